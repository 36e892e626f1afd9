#include "daemon/store/callbacks.h"

#define JOINED "FROM callbacks c CROSS JOIN submissions s ON s.id = c.submission "

json_t *callbacks_next(struct db *db, int64_t count)
{
    return db_rows(db,
                   "SELECT c.id, submission, attempts, due_us, callback_url AS url " JOINED
                   "WHERE due_us IS NOT NULL ORDER BY due_us LIMIT ?",
                   count);
}

void callbacks_succeeded(struct db *db, int64_t id)
{
    db_run(db, "DELETE FROM callbacks WHERE id = ?", id);
}

void callbacks_failed(struct db *db, int64_t id, const char *why, int64_t due_us)
{
    db_run(db, "UPDATE callbacks SET attempts = attempts + 1, last_error = ?, due_us = ? WHERE id = ?", why,
           due_us, id);
}

json_t *callbacks_list(struct db *db, const struct page *page)
{
    json_t *rows = db_rows(db,
                           "SELECT c.id, submission, callback_url AS url, attempts, due_us AS "
                           "\"due_at:time\", last_error " JOINED "WHERE c.id > ? ORDER BY c.id LIMIT ?",
                           page_position(db, page, 0), page->limit + 1);
    return page_wrap(page, "callbacks", rows, "id");
}
