/* Chooses from a problem's doubts the judgings that share the next session's rounds. */
#pragma once

#include "daemon/rank/ranking.h"

enum { COHORT_MAX = 32 };

struct cohort {
    size_t count;
    struct candidate candidates[COHORT_MAX + 1]; /* one more may be there only as an anchor */
    size_t rivals;                               /* the first this many are in some doubt */
};

/* `rankings` are those of the problem that matter, the most important first; the last has every contestant.
 * The cohort is empty if there is nothing to settle. It is kept so small that `budget_s` is enough for many
 * rounds. */
struct cohort cohort_choose(const GPtrArray *rankings, double budget_s);
/* The time that one round takes, roughly. */
double cohort_round_s(const struct cohort *cohort);
bool cohort_has(const struct cohort *cohort, int64_t judging);
/* The number of its judgings that are still in doubt with one another. */
size_t cohort_count_in_doubt(const struct cohort *cohort, const GPtrArray *rankings);
