/* A contest is a set of problems, and the time in which submissions to them count. */
#pragma once

#include "daemon/store/store.h"

enum { CONTEST_PROBLEMS_MAX = 100 };

struct contest {
    const char *id, *name;
    const char *problems[CONTEST_PROBLEMS_MAX + 1]; /* their ids, followed by NULL */
    int64_t start_us, end_us;
    int64_t freeze_us, thaw_us; /* or -1 */
};

/* Returns whether it is new. */
bool contests_put(struct db *db, const struct contest *contest);
/* Fails the transaction with ERROR_NOT_FOUND if there is none. */
struct contest contests_get(struct db *db, const char *id);
/* Of struct contest. */
GArray *contests_list(struct db *db, const struct page *page);

/* Of the contests that have the problem and are frozen now, the earliest time of freezing; or -1. */
int64_t contests_frozen_since(struct db *db, const char *problem);
/* The contests that have the problem, as an array of struct contest, those that end last first. */
GArray *contests_of_problem(struct db *db, const char *problem);
