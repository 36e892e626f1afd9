/* From the runs of a submission so far to its verdict, and to what is run next. */
#pragma once

#include "daemon/rank/run.h"

struct plan_rules {
    const struct problem *problem;
    int64_t repeats;
    int64_t patience_ns; /* the time allowed for replacing disturbed runs */
};

struct attempt {
    int64_t test_index, repeat;
};

struct plan {
    GArray *next;              /* of struct attempt, in order; empty when the judging is done */
    bool first_pass;           /* some test has no verdict yet */
    const struct run *failure; /* the run that decides against the submission, or NULL */
    bool unmeasurable;         /* a test's counters failed every time */
    bool spaced;               /* the next runs start a round that should not follow the last at once */
};

/* `runs` are in the order in which they were made. The caller frees `next`. */
struct plan plan_make(const struct plan_rules *rules, const GArray *runs);

/* Whether the run can go into a score. */
bool run_is_usable(const struct run *run, enum metric metric);
