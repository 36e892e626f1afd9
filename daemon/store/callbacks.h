/* Callbacks that are still to be delivered. They are added in the transaction that finishes a judging. */
#pragma once

#include "daemon/store/store.h"

/* The first few by their time: {id, submission, attempts, due_us, url}. */
json_t *callbacks_next(struct db *db, int64_t count);
void callbacks_succeeded(struct db *db, int64_t id);
/* With a `due_us` of -1 it is given up. */
void callbacks_failed(struct db *db, int64_t id, const char *why, int64_t due_us);
json_t *callbacks_list(struct db *db, const struct page *page);
