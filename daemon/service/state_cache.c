#include "daemon/service/state_cache.h"

/* The most samples that the kept states may grow to, which is about 32 MiB. The newest state is always kept.
 */
enum { SAMPLES_MAX = 400000, OVERHEAD_SAMPLES = 20 };

struct state_cache {
    GMutex lock;
    GQueue states;     /* the oldest first */
    GHashTable *links; /* the queue's, by judging */
    int64_t samples;
};

static int64_t size_in_samples(const struct judging_state *state)
{
    return (int64_t)state->history.problem->test_count * (state->history.repeats + 1) + OVERHEAD_SAMPLES;
}

struct state_cache *state_cache_new(void)
{
    struct state_cache *cache = g_new0(struct state_cache, 1);
    cache->links = g_hash_table_new(g_int64_hash, g_int64_equal);
    return cache;
}

void state_cache_free(struct state_cache *cache)
{
    g_hash_table_unref(cache->links);
    g_queue_clear_full(&cache->states, (GDestroyNotify)judging_state_free);
    g_free(cache);
}

static struct judging_state *remove_state(struct state_cache *cache, GList *link)
{
    if (!link)
        return NULL;
    struct judging_state *state = link->data;
    g_hash_table_remove(cache->links, &state->judging.id);
    g_queue_delete_link(&cache->states, link);
    cache->samples -= size_in_samples(state);
    return state;
}

void state_cache_put(struct state_cache *cache, struct judging_state *state)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    g_autoptr(JudgingState) earlier =
        remove_state(cache, g_hash_table_lookup(cache->links, &state->judging.id));
    cache->samples += size_in_samples(state);
    while (cache->states.head && cache->samples > SAMPLES_MAX)
        judging_state_free(remove_state(cache, cache->states.head));
    g_queue_push_tail(&cache->states, state);
    g_hash_table_insert(cache->links, &state->judging.id, cache->states.tail);
}

struct judging_state *state_cache_take(struct state_cache *cache, int64_t judging, int64_t step)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    g_autoptr(JudgingState) state = remove_state(cache, g_hash_table_lookup(cache->links, &judging));
    return state && state->judging.step == step ? g_steal_pointer(&state) : NULL;
}
