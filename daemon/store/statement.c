/* Running statements, and turning their rows into values. */
#include "daemon/store/connection.h"

#include <math.h>

static int bind_value(sqlite3_stmt *query, int index, const struct db_value *value)
{
    size_t size = 0;
    if (value->type == DB_INTEGER && value->integer >= 0)
        return sqlite3_bind_int64(query, index, value->integer);
    if (value->type == DB_REAL && isfinite(value->real))
        return sqlite3_bind_double(query, index, value->real);
    if (value->type == DB_TEXT && value->text)
        return sqlite3_bind_text(query, index, value->text, -1, SQLITE_STATIC);
    if (value->type != DB_BLOB || !value->blob)
        return sqlite3_bind_null(query, index);
    const void *bytes = g_bytes_get_data(value->blob, &size);
    return sqlite3_bind_blob64(query, index, size ? bytes : "", size, SQLITE_STATIC);
}

sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values)
{
    if (!db_ok(db))
        return NULL;
    sqlite3_stmt *query = g_hash_table_lookup(db->statements, sql);
    if (query)
        sqlite3_reset(query);
    else if (sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &query, NULL) == SQLITE_OK)
        g_hash_table_insert(db->statements, g_strdup(sql), query);
    for (int i = 0; query && i < sqlite3_bind_parameter_count(query); i++)
        if (bind_value(query, i + 1, &values[i]) != SQLITE_OK)
            query = NULL;
    if (!query)
        db_fail_sqlite(db);
    return query;
}

bool db_next(struct db *db, sqlite3_stmt *query)
{
    int status = db_ok(db) ? sqlite3_step(query) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        db_fail_sqlite(db);
    return status == SQLITE_ROW;
}

int64_t db_column_count(sqlite3_stmt *query, int column)
{
    return sqlite3_column_type(query, column) == SQLITE_NULL ? -1 : sqlite3_column_int64(query, column);
}

double db_column_figure(sqlite3_stmt *query, int column)
{
    return sqlite3_column_type(query, column) == SQLITE_NULL ? NAN : sqlite3_column_double(query, column);
}

const char *db_column_text(sqlite3_stmt *query, int column)
{
    return (const char *)sqlite3_column_text(query, column);
}

GBytes *db_column_bytes(sqlite3_stmt *query, int column)
{
    const void *bytes = sqlite3_column_blob(query, column);
    return g_bytes_new(bytes, (size_t)sqlite3_column_bytes(query, column));
}

static json_t *column_to_json(sqlite3_stmt *query, int column, const char *kind)
{
    switch (sqlite3_column_type(query, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query, column));
    case SQLITE_INTEGER:
        if (g_str_equal(kind, ":bool"))
            return json_boolean(sqlite3_column_int(query, column));
        return (g_str_equal(kind, ":time") ? json_time
                                           : json_integer_or_null)(sqlite3_column_int64(query, column));
    default:
        break;
    }
    const char *text = sqlite3_column_blob(query, column);
    size_t size = (size_t)sqlite3_column_bytes(query, column);
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, size);
    return g_str_equal(kind, ":json") ? json_loadb(text, size, JSON_ALLOW_NUL, NULL) : json_bytes(bytes);
}

static json_t *db_columns(sqlite3_stmt *query)
{
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(query); i++) {
        const char *name = sqlite3_column_name(query, i);
        size_t length = strcspn(name, ":");
        json_object_setn_new_nocheck(row, name, length, column_to_json(query, i, name + length));
    }
    return row;
}

int64_t db_finish(struct db *db, sqlite3_stmt *query)
{
    while (db_next(db, query))
        continue;
    return db_ok(db) ? sqlite3_changes64(db->handle) : 0;
}

int64_t db_first_count(struct db *db, sqlite3_stmt *query)
{
    int64_t count = db_next(db, query) ? db_column_count(query, 0) : -1;
    sqlite3_reset(query);
    return count;
}

json_t *db_first_row(struct db *db, sqlite3_stmt *query)
{
    json_t *row = db_next(db, query) ? db_columns(query) : NULL;
    sqlite3_reset(query);
    return row;
}

json_t *db_all_rows(struct db *db, sqlite3_stmt *query)
{
    json_t *rows = json_array();
    while (db_next(db, query))
        json_array_append_new(rows, db_columns(query));
    return rows;
}

int64_t db_inserted_id(const struct db *db)
{
    return db_ok(db) ? sqlite3_last_insert_rowid(db->handle) : -1;
}

int64_t page_position(struct db *db, const struct page *page, int64_t start)
{
    gint64 position = start;
    if (page->cursor && !g_ascii_string_to_signed(page->cursor, 10, 0, INT64_MAX / 2, &position, NULL))
        db_fail(db, ERROR_INVALID, "cursor: is not a next_cursor of this list");
    return position;
}

json_t *page_wrap(const struct page *page, const char *name, json_t *rows, const char *key)
{
    json_t *cursor = NULL;
    if (json_array_remove(rows, (size_t)page->limit) == 0) {
        const json_t *last = json_array_get(rows, (size_t)page->limit - 1);
        cursor = get_text(last, key) ? json_string(get_text(last, key))
                                     : json_sprintf("%" PRId64, get_integer(last, key));
    }
    return json_pack("{so so?}", name, rows, "next_cursor", cursor);
}
