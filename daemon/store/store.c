#include "daemon/store/store.h"

#include "daemon/store/ranking_cache.h"
#include "daemon/store/tokens.h"

struct store *store_open(GError **error)
{
    struct database *database =
        blobs_prepare(BLOBS_FOLDER, error) ? database_open(DATABASE_FILE, error) : NULL;
    if (!database)
        return NULL;
    struct store *store = g_new0(struct store, 1);
    store->database = database;
    store->rankings = ranking_cache_new();
    store->tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    store->problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)problem_unref);
    struct db *db = db_read(database);
    json_auto_t *row = db_row(db, "SELECT json_group_object(name, value) AS \"settings:json\" FROM settings");
    store->settings = json_incref(json_object_get(row, "settings"));
    tokens_load(store, db);
    if (!db_end(db, error))
        g_clear_pointer(&store, store_close);
    return store;
}

void store_close(struct store *store)
{
    ranking_cache_free(store->rankings);
    g_hash_table_unref(store->tokens);
    g_hash_table_unref(store->problems);
    json_decref(store->settings);
    database_close(store->database);
    g_free(store);
}

int store_snapshot(struct store *store, GError **error)
{
    g_auto(BlobWriter) file = {0};
    if (!blob_begin(BLOBS_FOLDER, &file, error) || !database_copy(store->database, file.path, error))
        return -1;
    return file_reopen(file.fd, error);
}

json_t *snapshot_list_blobs(const char *path, GError **error)
{
    struct database *database = database_open(path, error);
    if (!database)
        return NULL;
    struct db *db = db_read(database);
    json_t *rows = db_end_with(db, db_rows(db, "SELECT DISTINCT hash FROM revision_blobs"), error);
    database_close(database);
    return rows;
}

/* In doubt, it is. */
static bool is_referred_to(const char *hex, void *store)
{
    struct db *db = db_read(((struct store *)store)->database);
    bool found = db_count(db, "SELECT 1 FROM revision_blobs WHERE hash = ?", hex) > 0;
    return !db_end(db, NULL) || found;
}

void store_sweep(struct store *store, int64_t grace_s)
{
    blobs_trim(BLOBS_FOLDER, 0, grace_s, is_referred_to, store);
}
