#include "daemon/store/tokens.h"

#include "daemon/base/fields.h"

const char *const role_names[] = {"submitter", "grader", "admin", "worker", NULL};

#define RECORD                                                                                          \
    "SELECT id, name, role, created_us AS \"created_at:time\", revoked_us AS \"revoked_at:time\" FROM " \
    "tokens "

void tokens_load(struct store *store, struct db *db)
{
    g_hash_table_remove_all(store->tokens);
    sqlite3_stmt *query = db_query(db, "SELECT hash, id, role, name FROM tokens WHERE revoked_us IS NULL");
    while (db_next(db, query)) {
        struct token *token = g_new(struct token, 1);
        token->id = db_column_count(query, 1);
        token->role = (enum role)choice_parse("role", db_column_text(query, 2), role_names, db_error(db));
        g_strlcpy(token->name, db_column_text(query, 3), sizeof token->name);
        g_hash_table_insert(store->tokens, g_strdup(db_column_text(query, 0)), token);
    }
}

bool tokens_find(struct store *store, const char *secret, struct token *ret_token)
{
    /* How long the look-up takes tells only of the hash, which does not lead to the secret. */
    struct hash hash = hash_text(secret);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    const struct token *token = g_hash_table_lookup(store->tokens, hash.hex);
    if (token)
        *ret_token = *token;
    return token != NULL;
}

/* Commits, and makes the change take effect. */
static json_t *commit(struct store *store, struct db *db, json_t *record, GError **error)
{
    if (!db_end_with(db, record, error))
        return NULL;
    /* The snapshot begins under the lock, so the last to load sees every change. */
    db = db_read(store->database);
    g_mutex_lock(&store->lock);
    tokens_load(store, db);
    g_mutex_unlock(&store->lock);
    return db_end_with(db, record, error);
}

json_t *tokens_add(struct store *store, const char *secret, const char *name, enum role role, GError **error)
{
    struct hash hash = hash_text(secret);
    struct db *db = db_write(store->database);
    db_run(db, "INSERT OR IGNORE INTO tokens (hash, name, role, created_us) VALUES (?, ?, ?, ?)", hash.hex,
           name, role_names[role], g_get_real_time());
    return commit(store, db, db_row(db, RECORD "WHERE hash = ?", hash.hex), error);
}

json_t *tokens_revoke(struct store *store, int64_t id, GError **error)
{
    struct db *db = db_write(store->database);
    if (!db_run(db, "UPDATE tokens SET revoked_us = ifnull(revoked_us, ?) WHERE id = ?", g_get_real_time(),
                id))
        db_fail(db, ERROR_NOT_FOUND, "there is no token %" PRId64, id);
    return commit(store, db, db_row(db, RECORD "WHERE id = ?", id), error);
}

json_t *tokens_list(struct db *db, const struct page *page)
{
    json_t *rows =
        db_rows(db, RECORD "WHERE id > ? ORDER BY id LIMIT ?", page_position(db, page, 0), page->limit + 1);
    return page_wrap(page, "tokens", rows, "id");
}
