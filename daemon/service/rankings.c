#include "daemon/service/rankings.h"

#include "daemon/store/judgings.h"
#include "daemon/store/ranking_cache.h"

/* With `repeats: 1` nothing is ever run again. */
static bool problem_settles(const struct pipeline *pipeline, struct db *db, const char *id)
{
    g_autoptr(Problem) problem = revisions_load(pipeline->store, db, revisions_current(db, id).id);
    return problem && problem->repeats > 1 && pipeline->config->settle_s > 0;
}

/* The filter of a contest's ranking or, with no contest, of the all-time one. These are the ones that are
 * settled. */
static struct ranking_filter whole_filter(const struct pipeline *pipeline, struct db *db, const char *problem,
                                          const struct contest *contest)
{
    return (struct ranking_filter){contest ? contest->start_us : 0, contest ? contest->end_us : INT64_MAX,
                                   .settles = problem_settles(pipeline, db, problem),
                                   .for_points = contest != NULL, .whole = true};
}

static bool has_doubts(const struct pipeline *pipeline, struct db *db, const char *problem,
                       const struct ranking_filter *filter)
{
    g_autoptr(Ranking) ranking = ranking_cache_ranking(pipeline->store->rankings, db, problem, filter);
    return ranking && ranking->doubts->len > 0;
}

/* Lowers `frozen_us` to the freeze that applies, if one does. The cache must be locked. */
static struct ranking *look_up(const struct pipeline *pipeline, struct db *db,
                               const struct ranking_query *query, const char *problem,
                               const struct contest *contest, int64_t *frozen_us, bool *ret_settled)
{
    const struct ranking_filter whole = whole_filter(pipeline, db, problem, contest);
    struct ranking_filter filter = whole;
    filter.language = g_intern_string(query->language);
    filter.all = query->all;
    if (query->as_of_us >= 0)
        filter.until_us = MIN(filter.until_us, query->as_of_us);
    int64_t freeze_us = query->frozen ? contests_frozen_since(db, problem) : -1;
    if (freeze_us >= 0 && freeze_us < filter.until_us) {
        filter.until_us = freeze_us;
        *frozen_us = *frozen_us < 0 ? freeze_us : MIN(*frozen_us, freeze_us);
    }
    filter.whole = !filter.language && !filter.all && filter.until_us == whole.until_us;
    struct ranking *ranking = ranking_cache_ranking(pipeline->store->rankings, db, problem, &filter);
    /* Doubts that only a narrower view has are not worked on. Those that only a wider one has are not told,
     * since they may come from entries that a freeze hides. */
    filter.all = false;
    *ret_settled = !has_doubts(pipeline, db, problem, &filter) || !has_doubts(pipeline, db, problem, &whole);
    return ranking;
}

static const struct contestant *find_contestant(const struct pipeline *pipeline, const char *name)
{
    return name ? ranking_cache_contestant(pipeline->store->rankings, name) : NULL;
}

struct ranking_view rankings_of_problem(const struct pipeline *pipeline, struct db *db, const char *problem,
                                        const struct ranking_query *query)
{
    struct ranking_view view = {.frozen_us = -1};
    ranking_cache_lock(pipeline->store->rankings);
    struct contest contest = query->contest ? contests_get(db, query->contest) : (struct contest){0};
    view.ranking = look_up(pipeline, db, query, problem, query->contest ? &contest : NULL, &view.frozen_us,
                           &view.settled);
    view.contestant = find_contestant(pipeline, query->contestant);
    ranking_cache_unlock(pipeline->store->rankings);
    view.revision = revisions_current(db, problem);
    return view;
}

void ranking_view_clear(struct ranking_view *view)
{
    g_clear_pointer(&view->ranking, ranking_unref);
}

struct standings_view rankings_of_contest(const struct pipeline *pipeline, struct db *db,
                                          const struct ranking_query *query)
{
    struct ranking_cache *cache = pipeline->store->rankings;
    ranking_cache_lock(cache);
    struct standings_view view = {contests_get(db, query->contest),
                                  g_ptr_array_new_with_free_func((GDestroyNotify)ranking_unref),
                                  .frozen_us = -1};
    const struct contest *contest = &view.contest;
    for (size_t i = 0; contest->problems[i]; i++) {
        struct ranking *ranking =
            look_up(pipeline, db, query, contest->problems[i], contest, &view.frozen_us, &view.settled[i]);
        if (ranking)
            g_ptr_array_add(view.rankings, ranking);
    }
    g_autofree char *name = g_strdup_printf("%s %" PRId64 " %" PRId64 " %s", query->contest, view.frozen_us,
                                            query->as_of_us, query->language ? query->language : "");
    view.standings = db_ok(db) ? ranking_cache_standings(cache, name, view.rankings) : NULL;
    view.contestant = find_contestant(pipeline, query->contestant);
    ranking_cache_unlock(cache);

    view.final = view.frozen_us < 0 && g_get_real_time() > contest->end_us;
    for (guint i = 0; view.final && i < view.rankings->len; i++) {
        const struct ranking *ranking = view.rankings->pdata[i];
        view.final = view.settled[i] && ranking->left_out == 0 && ranking->unsettleable == 0 &&
                     !judgings_are_pending(db, contest->problems[i], contest->start_us, contest->end_us);
    }
    return view;
}

void standings_view_clear(struct standings_view *view)
{
    g_clear_pointer(&view->rankings, g_ptr_array_unref);
    g_clear_pointer(&view->standings, g_array_unref);
}

const GArray *rankings_review_queue(const struct pipeline *pipeline, struct db *db)
{
    struct ranking_cache *cache = pipeline->store->rankings;
    g_autoptr(GHashTable) rankings =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)ranking_unref);
    ranking_cache_lock(cache);
    GArray *cases = judgings_flagged(db);
    for (guint i = 0; i < cases->len; i++) {
        struct review_case *item = &g_array_index(cases, struct review_case, i);
        struct ranking *ranking = g_hash_table_lookup(rankings, item->problem);
        if (!ranking) {
            struct ranking_filter filter = whole_filter(pipeline, db, item->problem, NULL);
            if (!(ranking = ranking_cache_ranking(cache, db, item->problem, &filter)))
                break;
            g_hash_table_insert(rankings, (char *)item->problem, ranking);
        }
        review_case_weigh(item, ranking, ranking_find(ranking, find_contestant(pipeline, item->contestant)));
    }
    ranking_cache_unlock(cache);
    g_array_sort(cases, review_case_compare);
    return cases;
}

GPtrArray *rankings_to_settle(const struct pipeline *pipeline, struct db *db, const char *problem)
{
    GPtrArray *rankings = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_unref);
    ranking_cache_lock(pipeline->store->rankings);
    const GArray *contests = contests_of_problem(db, problem);
    for (guint i = 0; i <= contests->len; i++) {
        struct ranking_filter filter = whole_filter(
            pipeline, db, problem, i < contests->len ? &g_array_index(contests, struct contest, i) : NULL);
        struct ranking *ranking = ranking_cache_ranking(pipeline->store->rankings, db, problem, &filter);
        if (ranking)
            g_ptr_array_add(rankings, ranking);
    }
    ranking_cache_unlock(pipeline->store->rankings);
    return rankings;
}

static const struct placing *find_placing(const struct pipeline *pipeline, const struct ranking *ranking,
                                          const char *name)
{
    ranking_cache_lock(pipeline->store->rankings);
    const struct contestant *contestant = find_contestant(pipeline, name);
    ranking_cache_unlock(pipeline->store->rankings);
    return ranking_find(ranking, contestant);
}

/* `best` is the placing of the judging's contestant, or NULL. A contestant's other entries take turns at
 * challenging it. */
static bool is_in_doubt(struct db *db, const struct placing *best, const struct judging *judging)
{
    if (!best || best->candidate.judging == judging->id)
        return best && best->in_doubt;
    if (best->challenger < 0 || best->challenger == judging->id)
        return best->challenger == judging->id;
    struct score ranked = judgings_get(db, best->candidate.judging).score;
    struct estimate own = score_estimate(&judging->score), other = score_estimate(&ranked);
    return !order_is_known(&own, &other);
}

bool rankings_is_settled(const struct pipeline *pipeline, struct db *db, const struct submission *submission,
                         const struct judging *judging)
{
    if (judging->status != STATUS_DONE)
        return false;
    if (judging->score.value < 0 || judging->score.settling != SETTLING_OPEN || !submission->problem ||
        !problem_settles(pipeline, db, submission->problem))
        return true;
    g_autoptr(GPtrArray) rankings = rankings_to_settle(pipeline, db, submission->problem);
    for (guint i = 0; i < rankings->len; i++) {
        const struct ranking *ranking = rankings->pdata[i];
        if (submission->created_us >= ranking->filter.from_us &&
            submission->created_us <= ranking->filter.until_us &&
            is_in_doubt(db, find_placing(pipeline, ranking, submission->contestant), judging))
            return false;
    }
    return true;
}

static void check_comparable(struct db *db, const struct submission pair[2], const struct judging results[2])
{
    for (size_t i = 0; i < 2; i++)
        if (results[i].verdict != VERDICT_AC || results[i].score.value < 0)
            db_fail(db, ERROR_CONFLICT,
                    "%c: submission %" PRId64 " has no score, since it is not accepted or not done", "ab"[i],
                    pair[i].id);
    if (!pair[0].problem || g_strcmp0(pair[0].problem, pair[1].problem) != 0)
        db_fail(db, ERROR_INVALID, "a and b must be submissions to the same problem");
    if (judging_is_stale(&results[0], results[1].revision, results[1].machine_class))
        db_fail(db, ERROR_CONFLICT,
                "a and b were measured on different revisions of the problem, or classes of machines; "
                "rejudge them");
}

/* NULL unless the submission is its contestant's ranked entry. */
static const struct placing *placing_of(const struct pipeline *pipeline, const struct ranking *ranking,
                                        const struct submission *submission)
{
    const struct placing *placing = find_placing(pipeline, ranking, submission->contestant);
    return placing && placing->submission == submission->id ? placing : NULL;
}

static bool is_settled_in(const struct pipeline *pipeline, struct db *db, const struct ranking_view *view,
                          const struct submission *submission, const struct judging *result)
{
    return view->settled ||
           !is_in_doubt(db, find_placing(pipeline, view->ranking, submission->contestant), result);
}

struct comparison_view rankings_compare(const struct pipeline *pipeline, struct db *db,
                                        const struct submission pair[2], const struct ranking_query *query)
{
    const struct judging results[2] = {judgings_get(db, pair[0].result), judgings_get(db, pair[1].result)};
    check_comparable(db, pair, results);
    g_auto(RankingView) view =
        db_ok(db) ? rankings_of_problem(pipeline, db, pair[0].problem, query) : (struct ranking_view){0};
    if (!view.ranking)
        return (struct comparison_view){0};
    struct estimate a = score_estimate(&results[0].score), b = score_estimate(&results[1].score);
    const struct placing *placed_a = placing_of(pipeline, view.ranking, &pair[0]),
                         *placed_b = placing_of(pipeline, view.ranking, &pair[1]);
    bool ranked = placed_a && placed_b;
    bool a_leads = ranked ? placed_a->rank < placed_b->rank : is_shown_slower(&b, &a),
         b_leads = ranked ? placed_b->rank < placed_a->rank : is_shown_slower(&a, &b);
    return (struct comparison_view){ratio_of(&a, &b),
                                    a_leads   ? 0
                                    : b_leads ? 1
                                              : -1,
                                    is_settled_in(pipeline, db, &view, &pair[0], &results[0]) &&
                                        is_settled_in(pipeline, db, &view, &pair[1], &results[1])};
}
