#include "daemon/store/workers.h"

bool workers_is_drained(struct db *db, const char *name)
{
    return db_get_integer(db, "SELECT 1 FROM drained_workers WHERE name = ?", name) > 0;
}

void workers_set_drained(struct db *db, const char *name, bool drained)
{
    db_run(db,
           drained ? "INSERT OR IGNORE INTO drained_workers VALUES (?)"
                   : "DELETE FROM drained_workers WHERE name = ?",
           name);
}
