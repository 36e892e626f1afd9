/* Problems and their revisions. A revision never changes, but for the machine class that measures it. */
#pragma once

#include "daemon/store/store.h"

/* Makes a new revision unless only the name differs. Returns the summary, with "created" and "changed". */
json_t *problems_put(struct db *db, const char *id, const struct problem *problem);
/* A revision that belongs to no problem. */
int64_t problems_add_revision(struct db *db, const struct problem *problem);

/* These fail the transaction with ERROR_NOT_FOUND. */
int64_t problems_current_revision(struct db *db, const char *id);
struct problem *problems_load(struct store *store, struct db *db, int64_t revision);
/* The summary and the definition; secret tests and the checker only `with_secrets`. */
json_t *problems_describe(struct store *store, struct db *db, const char *id, bool with_secrets);
json_t *problems_list(struct db *db, const struct page *page);

/* Notes that a submission's place in its problem's ranking may have changed. */
void problems_touch_ranking(struct db *db, int64_t submission);
