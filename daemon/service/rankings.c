#include "daemon/service/rankings.h"

#include "daemon/store/judgings.h"
#include "daemon/store/ranking_cache.h"

/* Lowers `frozen_us` to the freeze that applies, if one does. */
static struct ranking *look_up(struct store *store, struct db *db, const struct ranking_query *query,
                               const char *problem, const struct contest *contest, int64_t *frozen_us)
{
    struct ranking_filter filter = {contest ? contest->start_us : 0, contest ? contest->end_us : INT64_MAX,
                                    g_intern_string(query->language), query->all};
    if (query->as_of_us >= 0)
        filter.until_us = MIN(filter.until_us, query->as_of_us);
    int64_t freeze_us = query->frozen ? contests_frozen_since(db, problem) : -1;
    if (freeze_us >= 0 && freeze_us < filter.until_us) {
        filter.until_us = freeze_us;
        *frozen_us = *frozen_us < 0 ? freeze_us : MIN(*frozen_us, freeze_us);
    }
    return ranking_cache_ranking(store->rankings, db, problem, &filter);
}

static const struct contestant *find_contestant(const struct store *store, const char *name)
{
    return name ? ranking_cache_contestant(store->rankings, name) : NULL;
}

struct ranking_view rankings_of_problem(struct store *store, struct db *db, const char *problem,
                                        const struct ranking_query *query)
{
    struct ranking_view view = {.frozen_us = -1};
    ranking_cache_lock(store->rankings);
    struct contest contest = query->contest ? contests_get(db, query->contest) : (struct contest){0};
    view.ranking = look_up(store, db, query, problem, query->contest ? &contest : NULL, &view.frozen_us);
    view.contestant = find_contestant(store, query->contestant);
    ranking_cache_unlock(store->rankings);
    view.revision = revisions_current(db, problem);
    return view;
}

void ranking_view_clear(struct ranking_view *view)
{
    g_clear_pointer(&view->ranking, ranking_unref);
}

struct standings_view rankings_of_contest(struct store *store, struct db *db,
                                          const struct ranking_query *query)
{
    ranking_cache_lock(store->rankings);
    struct standings_view view = {contests_get(db, query->contest),
                                  g_ptr_array_new_with_free_func((GDestroyNotify)ranking_unref),
                                  .frozen_us = -1};
    for (const char *const *problem = view.contest.problems; *problem; problem++) {
        struct ranking *ranking = look_up(store, db, query, *problem, &view.contest, &view.frozen_us);
        if (ranking)
            g_ptr_array_add(view.rankings, ranking);
    }
    g_autofree char *name = g_strdup_printf("%s %" PRId64 " %" PRId64 " %s", query->contest, view.frozen_us,
                                            query->as_of_us, query->language ? query->language : "");
    view.standings = db_ok(db) ? ranking_cache_standings(store->rankings, name, view.rankings) : NULL;
    view.contestant = find_contestant(store, query->contestant);
    ranking_cache_unlock(store->rankings);
    return view;
}

void standings_view_clear(struct standings_view *view)
{
    g_clear_pointer(&view->rankings, g_ptr_array_unref);
    g_clear_pointer(&view->standings, g_array_unref);
}

const GArray *rankings_review_queue(struct store *store, struct db *db)
{
    g_autoptr(GHashTable) rankings =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ranking_unref);
    ranking_cache_lock(store->rankings);
    GArray *cases = judgings_flagged(db);
    for (guint i = 0; i < cases->len; i++) {
        struct review_case *item = &g_array_index(cases, struct review_case, i);
        struct ranking *ranking = g_hash_table_lookup(rankings, item->problem);
        if (!ranking && (ranking = ranking_cache_ranking(store->rankings, db, item->problem,
                                                         &(struct ranking_filter){.until_us = INT64_MAX})))
            g_hash_table_insert(rankings, (char *)item->problem, ranking);
        if (ranking)
            review_case_weigh(item, ranking, ranking_find(ranking, find_contestant(store, item->contestant)));
    }
    ranking_cache_unlock(store->rankings);
    g_array_sort(cases, review_case_compare);
    return cases;
}
