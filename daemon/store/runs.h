/* The rows of runs, and of the flags that they raise. */
#pragma once

#include "daemon/rank/result.h"
#include "daemon/store/store.h"

/* In the order in which they were made, without flags or streams. */
GArray *runs_load(struct db *db, int64_t judging);
/* Sets the run's id. */
void runs_insert(struct db *db, int64_t judging, struct run *run);
/* Records which runs the result of a judging rests on, and so which of their flags are open. */
void runs_mark(struct db *db, int64_t judging, const GArray *runs, const struct result *result);
/* Copies the kinds of its open flags into the judging. */
void runs_summarise_flags(struct db *db, int64_t judging);
/* Nothing rests on the judging's runs any more. */
void runs_retire(struct db *db, int64_t judging);

struct run_filter {
    int64_t judging;
    int64_t test_index; /* or -1 */
    bool with_secrets;  /* else only the runs of sample tests */
};

/* As the API shows them. */
json_t *runs_describe(struct store *store, struct db *db, const struct run_filter *filter,
                      const struct page *page);
/* What the newest runs saw of their machines, oldest first. */
json_t *runs_recent_conditions(struct db *db);
/* The start of what a run wrote, where that was kept; else NULL. */
GBytes *runs_stream(struct db *db, int64_t run, bool errors);
