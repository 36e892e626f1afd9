/* Transactions on the SQLite database.
 *
 * One connection writes. Writers that arrive together share a commit, each under a savepoint of its
 * own, and db_end returns once that commit is on the disk. Readers see a snapshot and never wait
 * for a writer. Errors stick: after the first, statements do nothing, and db_end rolls back and
 * reports it. So a function that is given a `struct db` needs no error path of its own. */
#pragma once

#include "daemon/base/json.h"

#include <sqlite3.h>

struct database;
struct db;

/* Creates the database or brings it up to date. One from a newer version is refused. */
struct database *database_open(const char *path, GError **error);
void database_close(struct database *database);
/* Writes a consistent copy into the empty file at `path`. */
bool database_copy(struct database *database, const char *path, GError **error);

/* A thread has one transaction at a time. */
struct db *db_read(struct database *database);
struct db *db_write(struct database *database);
bool db_end(struct db *db, GError **error);
/* Ends the transaction and returns `value`, or frees it and returns NULL. */
json_t *db_end_with(struct db *db, json_t *value, GError **error);

bool db_ok(const struct db *db);
void db_fail(struct db *db, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* For a function that reports through a GError; NULL if the transaction has failed already. */
GError **db_error(struct db *db);

/* A parameter. A negative integer, NAN and NULL are all bound as NULL. */
struct db_value {
    enum { DB_INTEGER, DB_REAL, DB_TEXT, DB_BLOB } type;
    union {
        int64_t integer;
        double real;
        const char *text;
        GBytes *blob;
    };
};

static inline struct db_value db_integer(int64_t value)
{
    return (struct db_value){DB_INTEGER, .integer = value};
}

static inline struct db_value db_real(double value)
{
    return (struct db_value){DB_REAL, .real = value};
}

static inline struct db_value db_text(const char *value)
{
    return (struct db_value){DB_TEXT, .text = value};
}

static inline struct db_value db_blob(GBytes *value)
{
    return (struct db_value){DB_BLOB, .blob = value};
}

/* Returns the prepared statement, or NULL. Texts and blobs must outlive its use. */
sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values);

/* db_query(db, sql, ...) binds up to 16 parameters, each by its C type. */
// clang-format off
#define DB_V(x) _Generic((x), char *: db_text, const char *: db_text, double: db_real, GBytes *: db_blob, default: db_integer)(x)
#define DB_BIND(db, sql, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                              \
    db_bind(db, sql, (const struct db_value[]){DB_V(a), DB_V(b), DB_V(c), DB_V(d), DB_V(e), DB_V(f), DB_V(g), \
            DB_V(h), DB_V(i), DB_V(j), DB_V(k), DB_V(l), DB_V(m), DB_V(n), DB_V(o), DB_V(p)})
#define db_query(db, ...) DB_BIND(db, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
// clang-format on

/* Moves to the next row, if there is one. */
bool db_next(struct db *db, sqlite3_stmt *query);
int64_t db_column_count(sqlite3_stmt *query, int column);
double db_column_figure(sqlite3_stmt *query, int column);
const char *db_column_text(sqlite3_stmt *query, int column);
GBytes *db_column_bytes(sqlite3_stmt *query, int column);

int64_t db_finish(struct db *db, sqlite3_stmt *query);
int64_t db_first_count(struct db *db, sqlite3_stmt *query);
json_t *db_first_row(struct db *db, sqlite3_stmt *query);
json_t *db_all_rows(struct db *db, sqlite3_stmt *query);
/* The number of rows changed. */
#define db_run(db, ...) db_finish(db, db_query(db, __VA_ARGS__))
/* The first column of the first row, or -1. */
#define db_count(db, ...) db_first_count(db, db_query(db, __VA_ARGS__))
/* The first row as an object, or NULL. A column's name may end in :time, :json or :bool, to say what it
 * holds. */
#define db_row(db, ...) db_first_row(db, db_query(db, __VA_ARGS__))
#define db_rows(db, ...) db_all_rows(db, db_query(db, __VA_ARGS__))
int64_t db_inserted_id(const struct db *db);

/* A part of a list. The cursor is NULL at the start. */
struct page {
    int64_t limit;
    const char *cursor;
};

/* A cursor that is a number, or `start` if there is none. */
int64_t page_position(struct db *db, const struct page *page, int64_t start);
/* {name: rows, "next_cursor": ...} from up to limit + 1 rows, whose member `key` is the cursor. */
json_t *page_wrap(const struct page *page, const char *name, json_t *rows, const char *key);
