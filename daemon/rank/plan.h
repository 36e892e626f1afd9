/* From the runs of a submission so far to its verdict, and to what is run next. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/rank/run.h"

struct plan_rules {
    const struct problem *problem;
    int64_t repeats;
    int64_t retry_budget_ns; /* the time allowed for replacing disturbed runs */
    int64_t spacing_ns;      /* from the start of one round of repeats to the next */
    bool interleaved;        /* one round at a time however short, so that others' rounds come between */
};

struct plan_rules plan_rules_of(const struct config *config, const struct problem *problem, int64_t repeats);

struct attempt {
    int64_t test_index, repeat;
};

/* Arrays of struct attempt. */
GArray *attempts_first(const struct problem *problem);
json_t *attempts_to_json(const GArray *attempts);
GArray *attempts_from_json(const json_t *json, const struct problem *problem, GError **error);

struct plan {
    GArray *next;              /* of struct attempt, in order; empty when the judging is done */
    bool first_pass;           /* some test has no verdict yet */
    const struct run *failure; /* the run that decides against the submission, or NULL */
    bool unmeasurable;         /* a test's counters failed every time */
    int64_t wait_ns;           /* before the next runs */
};

/* `runs` are in the order in which they were made. The caller frees `next`. */
struct plan plan_make(const struct plan_rules *rules, const GArray *runs);

/* Whether the run can go into a score. */
bool run_is_usable(const struct run *run, enum metric metric);
