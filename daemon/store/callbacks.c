#include "daemon/store/callbacks.h"

#define SELECT_CALLBACKS                                                   \
    "SELECT c.id, submission, attempts, due_us, callback_url, last_error " \
    "FROM callbacks c CROSS JOIN submissions s ON s.id = c.submission "

void callbacks_insert(struct db *db, int64_t submission)
{
    db_run(db, "INSERT INTO callbacks (submission, due_us) VALUES (?, ?)", submission, g_get_real_time());
}

void callbacks_delete(struct db *db, int64_t id)
{
    db_run(db, "DELETE FROM callbacks WHERE id = ?", id);
}

void callbacks_set_failed(struct db *db, int64_t id, const char *why, int64_t due_us)
{
    db_run(db, "UPDATE callbacks SET attempts = attempts + 1, last_error = ?, due_us = ? WHERE id = ?", why,
           due_us, id);
}

static void read_callback(struct row *row, void *ret_callback)
{
    struct callback *callback = ret_callback;
    callback->id = row_integer(row);
    callback->submission = row_integer(row);
    callback->attempts = row_integer(row);
    callback->due_us = row_integer(row);
    callback->url = row_text(row);
    callback->last_error = row_text(row);
}

GArray *callbacks_next(struct db *db, int64_t count)
{
    return row_collect(
        db_query(db, SELECT_CALLBACKS "WHERE due_us IS NOT NULL ORDER BY due_us LIMIT ?", count),
        sizeof(struct callback), read_callback);
}

GArray *callbacks_list(struct db *db, const struct page *page)
{
    return row_collect(db_query(db, SELECT_CALLBACKS "WHERE c.id > ? ORDER BY c.id LIMIT ?",
                                page_position(db, page, 0), page->limit + 1),
                       sizeof(struct callback), read_callback);
}
