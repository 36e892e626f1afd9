/* From the runs of an accepted submission to its score and interval. docs/measurement.md has the method. */
#pragma once

#include "daemon/rank/plan.h"

/* Changes whenever scores stop being comparable with those computed before. */
enum { SCORE_METHOD = 1 };

struct score {
    int64_t value, low, high; /* in the problem's metric */
    /* The lowest that ties may take the value to be. It is above `low` only for an unstable program,
     * which must not reach a leader by making its own interval wide. */
    int64_t reach;
    struct flag unstable;
    const struct run *least_stable; /* the scored run that is farthest from its fellows */

    int64_t cycles, instructions, task_clock_ns, peak_memory_bytes;
    double avg_ghz;
};

/* Marks the runs that are scored. Returns false, and marks none, if some test has no usable run. */
bool score_compute(const struct plan_rules *rules, GArray *runs, struct score *ret_score);
