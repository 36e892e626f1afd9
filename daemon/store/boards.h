/* The accepted submissions of each problem, kept sorted in memory so that a ranking costs the same at any
 * size. A board catches up with the database when it is read, by loading the contestants who changed. */
#pragma once

#include "daemon/rank/ranking.h"
#include "daemon/store/db.h"

struct boards *boards_new(void);
void boards_free(struct boards *boards);

/* Lock before the transaction's first statement, so that no board is ahead of its snapshot. What the
 * functions below return stays valid after the lock is gone. */
void boards_lock(struct boards *boards);
void boards_unlock(struct boards *boards);

/* NULL if the transaction has failed. */
struct ranking *boards_ranking(struct boards *boards, struct db *db, const char *problem,
                               const struct ranking_filter *filter);
/* `name` tells the contest and its filter apart from others, for the cache. */
GArray *boards_standings(struct boards *boards, const char *name, GPtrArray *rankings);
/* NULL for one that is on no board. */
const struct contestant *boards_contestant(const struct boards *boards, const char *name);
