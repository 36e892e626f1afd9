/* What database.c, which runs the transactions, shares with statement.c. */
#pragma once

#include "daemon/store/db.h"

struct db {
    struct database *database;
    sqlite3 *handle;
    GHashTable *statements; /* by their SQL */
    GError *error;
    /* What the current transaction has read. */
    GStringChunk *texts;
    GPtrArray *bytes, *arrays;
};

/* Records SQLite's last error, unless there is one already. */
void db_fail_sqlite(struct db *db);
