/* Keeps the states of unfinished judgings between their steps, so that a step does not read the earlier runs
 * again. A state that is missing, as after a restart, is built from the stored runs. */
#pragma once

#include "daemon/rank/judging.h"

struct state_cache *state_cache_new(void);
void state_cache_free(struct state_cache *cache);

/* Takes over the state. The oldest ones are dropped when the cache is full. */
void state_cache_put(struct state_cache *cache, struct judging_state *state);
/* Removes the judging's state, and returns it if it is at that step. */
struct judging_state *state_cache_take(struct state_cache *cache, int64_t judging, int64_t step);
