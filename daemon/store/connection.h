/* What database.c, which runs the transactions, shares with statement.c. */
#pragma once

#include "daemon/store/db.h"

struct db {
    struct database *database;
    sqlite3 *handle;
    GHashTable *statements; /* by their SQL */
    GError *error;
    GArray *owned; /* what the current transaction has read, in that order */
};

/* Records SQLite's last error, unless there is one already. */
void db_fail_sqlite(struct db *db);

/* Makes the list that `owned` starts as. */
GArray *db_owned_new(void);
