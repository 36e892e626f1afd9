/* From the runs of an accepted submission to its score and interval. docs/measurement.md has the method. */
#pragma once

#include "daemon/rank/history.h"

#include <math.h>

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
    int64_t value; /* in the problem's metric; -1 where there is no score */
    struct interval interval;
    struct flag unstable;
    int64_t least_stable_run; /* the id of the scored run that is farthest from its test's median */

    int64_t cycles, instructions, task_clock_ns, peak_memory_bytes;
    double avg_ghz;
};

#define SCORE_NONE ((struct score){-1, {-1, -1, -1}, {0}, -1, -1, -1, -1, -1, NAN})

/* Rests on every sample of the history. Gives SCORE_NONE if some test has none. */
struct score score_compute(const struct history *history);
