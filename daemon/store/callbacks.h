/* Callbacks that are still to be delivered, or were given up. */
#pragma once

#include "daemon/store/store.h"

struct callback {
    int64_t id, submission, attempts;
    int64_t due_us; /* -1 once it is given up */
    const char *url, *last_error;
};

void callbacks_insert(struct db *db, int64_t submission);
void callbacks_delete(struct db *db, int64_t id);
/* Counts a failed attempt. With a `due_us` of -1 the callback is given up. */
void callbacks_set_failed(struct db *db, int64_t id, const char *why, int64_t due_us);

/* Both give arrays of struct callback. The first has those that are due soonest. */
GArray *callbacks_next(struct db *db, int64_t count);
GArray *callbacks_list(struct db *db, const struct page *page);
