/* The accepted submissions of each problem, kept sorted in memory so that a ranking costs the same at any
 * size. A board catches up with the database when it is read, by loading the contestants who changed. */
#pragma once

#include "daemon/rank/ranking.h"
#include "daemon/store/db.h"

struct ranking_cache *ranking_cache_new(void);
void ranking_cache_free(struct ranking_cache *cache);

/* Lock before the transaction's first statement, so that no board is ahead of its snapshot. What the
 * functions below return stays valid after the lock is gone. */
void ranking_cache_lock(struct ranking_cache *cache);
void ranking_cache_unlock(struct ranking_cache *cache);

/* NULL if the transaction has failed. */
struct ranking *ranking_cache_ranking(struct ranking_cache *cache, struct db *db, const char *problem,
                                      const struct ranking_filter *filter);
/* `name` tells the contest and its filter apart from others, for the cache. */
GArray *ranking_cache_standings(struct ranking_cache *cache, const char *name, GPtrArray *rankings);
/* NULL for one that is on no board. */
const struct contestant *ranking_cache_contestant(const struct ranking_cache *cache, const char *name);
