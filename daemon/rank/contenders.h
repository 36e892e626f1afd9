/* Settles a handful of scores in memory, for the commands that have no database. */
#pragma once

#include "daemon/rank/session.h"

/* One judging. Its id is its index. */
struct contender {
    struct score score;
    size_t contestant; /* the index of its contestant's first contender */
};

struct contenders {
    struct problem *problem;
    GArray *all;        /* of struct contender; one whose score has no value takes no part */
    double standard_ns; /* NAN at first */
    int64_t budget_ns;  /* of each */
    bool for_points;    /* as in struct ranking_filter */
    bool brief;         /* the budget is small, so it is better to have more programs share fewer rounds */
    /* Makes the session's due turns, for about a second. Returns NULL to stop settling. */
    struct turns *(*make_turns)(const struct session *session, void *data);
    void *data;
};

/* In the ranking, judgings and submissions are numbered by their index among the contenders. Its placings
 * point to no contestant. */
struct ranking *contenders_rank(const struct contenders *contenders);
/* Runs sessions until no doubt is left that they could remove. */
void contenders_settle(struct contenders *contenders);
