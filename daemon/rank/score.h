/* From the runs of an accepted submission to its score and interval. docs/measurement.md has the method. */
#pragma once

#include "daemon/rank/plan.h"

/* Changes whenever scores stop being comparable with those computed before. */
enum { SCORE_METHOD = 1 };

struct interval {
    int64_t low;
    int64_t reach; /* what `low` would be without the parts that depend on the program */
    int64_t high;
};

/* Whether the two overlap. The other's own part counts only as far as the leader's does, so that a program
 * cannot reach the leader by making its interval wide. */
bool interval_ties(const struct interval *leader, const struct interval *other);

struct score {
    int64_t value; /* in the problem's metric */
    struct interval interval;
    struct flag unstable;
    const struct run *least_stable; /* the scored run that is farthest from its fellows */

    int64_t cycles, instructions, task_clock_ns, peak_memory_bytes;
    double avg_ghz;
};

/* Marks the runs that are scored. Returns false, and marks none, if some test has no usable run. */
bool score_compute(const struct plan_rules *rules, GArray *runs, struct score *ret_score);
