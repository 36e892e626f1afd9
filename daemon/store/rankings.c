#include "daemon/store/rankings.h"

#include "daemon/rank/score.h"
#include "daemon/store/contests.h"
#include "daemon/store/ranking_cache.h"

/* About the most that a disturbed run is off by. */
#define DISTURBANCE_REACH 0.15

/* Narrows `frozen_us` to the freeze that applies, if one does. */
static struct ranking *look_up(struct store *store, struct db *db, const struct ranking_query *query,
                               const char *problem, const struct contest *contest, int64_t *frozen_us)
{
    struct ranking_filter filter = {contest ? contest->start_us : 0, contest ? contest->end_us : INT64_MAX,
                                    NULL, query->all};
    if (query->as_of_us >= 0)
        filter.until_us = MIN(filter.until_us, query->as_of_us);
    int64_t freeze_us = query->frozen ? contests_frozen_since(db, problem) : -1;
    if (freeze_us >= 0 && freeze_us < filter.until_us) {
        filter.until_us = freeze_us;
        *frozen_us = *frozen_us < 0 ? freeze_us : MIN(*frozen_us, freeze_us);
    }
    filter.language = g_intern_string(query->language);
    return ranking_cache_ranking(store->rankings, db, problem, &filter);
}

static json_t *describe_basis(struct db *db, const char *problem, const struct ranking *ranking)
{
    return db_row(
        db,
        "SELECT p.id AS problem, p.name, r.number AS revision, r.rank_by, r.machine_class, ? AS method, "
        "iif(r.machine_class LIKE '%-pmu', 'pmu', iif(r.machine_class IS NULL, NULL, 'estimated')) AS "
        "cycles_source, "
        "? AS left_out FROM problems p JOIN revisions r ON r.id = p.revision WHERE p.id = ?",
        SCORE_METHOD, ranking->left_out, problem);
}

static json_t *describe_placing(struct db *db, const struct ranking *ranking, size_t index)
{
    const struct placing *placing = placing_at(ranking, index);
    bool tied = placing->rank != (int64_t)index + 1 ||
                (index + 1 < ranking->placings->len && placing[1].rank == placing->rank);
    return db_row(db,
                  "SELECT ? AS rank, s.contestant, s.id AS submission, j.cycles, j.low, j.high, "
                  "j.task_clock_ns, j.avg_ghz, "
                  "j.flags AS \"flags:json\", j.cycles_source, j.value, ? AS \"tied:bool\", s.language, "
                  "j.instructions, "
                  "j.peak_memory_bytes, s.created_us AS \"created_at:time\" "
                  "FROM judgings j JOIN submissions s ON s.id = j.submission WHERE j.id = ?",
                  placing->rank, tied, placing->judging);
}

static json_t *with_position(json_t *whole, int64_t frozen_us, size_t total, size_t next)
{
    json_object_update_new(
        whole, json_pack("{so? sI so?}", "frozen_at", frozen_us < 0 ? NULL : json_time(frozen_us), "total",
                         (json_int_t)total, "next_cursor", next < total ? json_sprintf("%zu", next) : NULL));
    return whole;
}

json_t *rankings_of_problem(struct store *store, const struct ranking_query *query, GError **error)
{
    struct db *db = db_read(store->database);
    int64_t frozen_us = -1;
    ranking_cache_lock(store->rankings);
    g_auto(Contest) contest = query->contest ? contests_load(db, query->contest) : (struct contest){0};
    g_autoptr(Ranking) ranking =
        look_up(store, db, query, query->problem, query->contest ? &contest : NULL, &frozen_us);
    const struct contestant *only =
        query->contestant ? ranking_cache_contestant(store->rankings, query->contestant) : NULL;
    ranking_cache_unlock(store->rankings);
    size_t at = (size_t)page_position(db, &query->page, 0);
    if (!db_ok(db))
        return db_end_with(db, NULL, error);

    size_t total = ranking->placings->len, end = total;
    if (query->contestant) {
        const struct placing *best = ranking_find(ranking, only);
        at = best ? MAX(at, (size_t)(best - placing_at(ranking, 0))) : total;
        end = best && !query->all ? (size_t)(best - placing_at(ranking, 0)) + 1 : total;
    }
    for (int64_t taken = 0; at < end && taken < query->page.limit && db_ok(db); at++) {
        json_t *entry =
            !only || placing_at(ranking, at)->contestant == only ? describe_placing(db, ranking, at) : NULL;
        if (entry)
            query->take_entry(entry, query->data);
        taken += entry != NULL;
    }
    return db_end_with(
        db,
        with_position(describe_basis(db, query->problem, ranking), frozen_us, total, at < end ? at : total),
        error);
}

static json_t *describe_standing(const struct standing *standing, const struct contest *contest,
                                 const GPtrArray *rankings)
{
    json_t *problems = json_object();
    for (guint i = 0; i < rankings->len; i++) {
        const struct placing *placing = ranking_find(rankings->pdata[i], standing->contestant);
        if (placing)
            json_object_set_new(
                problems, json_string_value(json_array_get(contest->problems, i)),
                json_pack("{sf sI sI sI}", "points", ranking_points(rankings->pdata[i], placing), "rank",
                          (json_int_t)placing->rank, "submission", (json_int_t)placing->submission, "value",
                          (json_int_t)placing->value));
    }
    return json_pack("{sI ss sf sI so}", "rank", (json_int_t)standing->rank, "contestant",
                     standing->contestant->name, "points", standing->points, "solved",
                     (json_int_t)json_object_size(problems), "problems", problems);
}

json_t *rankings_of_contest(struct store *store, const struct ranking_query *query, GError **error)
{
    struct db *db = db_read(store->database);
    int64_t frozen_us = -1;
    g_autoptr(GPtrArray) rankings = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_unref);
    json_t *bases = json_array(), *whole = json_pack("{ss so}", "contest", query->contest, "problems", bases);
    ranking_cache_lock(store->rankings);
    g_auto(Contest) contest = contests_load(db, query->contest);
    for (size_t i = 0; db_ok(db) && i < json_array_size(contest.problems); i++) {
        const char *problem = json_string_value(json_array_get(contest.problems, i));
        struct ranking *ranking = look_up(store, db, query, problem, &contest, &frozen_us);
        if (ranking) {
            g_ptr_array_add(rankings, ranking);
            json_array_append_new(bases, describe_basis(db, problem, ranking));
        }
    }
    g_autofree char *name = g_strdup_printf("%s %" PRId64 " %" PRId64 " %s", query->contest, frozen_us,
                                            query->as_of_us, query->language ? query->language : "");
    g_autoptr(GArray) standings = db_ok(db) ? ranking_cache_standings(store->rankings, name, rankings) : NULL;
    const struct contestant *only =
        query->contestant ? ranking_cache_contestant(store->rankings, query->contestant) : NULL;
    ranking_cache_unlock(store->rankings);
    size_t at = (size_t)page_position(db, &query->page, 0);
    if (!db_end_with(db, whole, error) || !standings)
        return NULL;

    for (int64_t taken = 0; at < standings->len && taken < query->page.limit; at++) {
        const struct standing *standing = &g_array_index(standings, struct standing, at);
        if (query->contestant && standing->contestant != only)
            continue;
        query->take_entry(describe_standing(standing, &contest, rankings), query->data);
        taken++;
    }
    return with_position(whole, frozen_us, standings->len, query->contestant ? standings->len : at);
}

struct case_for_review {
    int64_t judging, rank;
    bool consequential;
};

static bool has_close_rival(const struct ranking *ranking, const struct placing *placing)
{
    size_t index = (size_t)(placing - placing_at(ranking, 0));
    double reach = DISTURBANCE_REACH * (double)placing->value;
    return (index > 0 && (double)(placing->value - placing[-1].value) < reach) ||
           (index + 1 < ranking->placings->len && (double)(placing[1].value - placing->value) < reach);
}

static int by_consequence(const void *a, const void *b)
{
    const struct case_for_review *first = a, *second = b;
    if (first->consequential != second->consequential)
        return first->consequential ? -1 : 1;
    if (first->rank != second->rank)
        return (uint64_t)first->rank < (uint64_t)second->rank ? -1 : 1;
    return (first->judging > second->judging) - (first->judging < second->judging);
}

static GArray *weigh_cases(struct store *store, struct db *db)
{
    GArray *cases = g_array_new(false, false, sizeof(struct case_for_review));
    g_autoptr(GHashTable) rankings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ranking_unref);
    sqlite3_stmt *query = db_query(
        db, "SELECT j.id, s.problem, s.contestant, j.verdict != 'AC', j.value, "
            "j.flags LIKE '%kernel_heavy%' OR j.flags LIKE '%unstable%' FROM judgings j "
            "CROSS JOIN submissions s ON s.id = j.submission WHERE j.flags != '[]' AND NOT s.disqualified");
    while (db_next(db, query)) {
        const char *problem = db_column_text(query, 1);
        struct ranking *ranking = g_hash_table_lookup(rankings, problem);
        if (!ranking && (ranking = ranking_cache_ranking(store->rankings, db, problem,
                                                         &(struct ranking_filter){.until_us = INT64_MAX})))
            g_hash_table_insert(rankings, g_strdup(problem), ranking);
        const struct placing *best =
            ranking
                ? ranking_find(ranking, ranking_cache_contestant(store->rankings, db_column_text(query, 2)))
                : NULL;
        struct case_for_review item = {db_column_count(query, 0), -1, false};
        if (best && best->judging == item.judging) {
            item.rank = best->rank;
            item.consequential =
                has_close_rival(ranking, best) || (db_column_count(query, 5) && ranking->placings->len > 1);
        } else {
            /* A time limit that may be lifted could put a contestant on the board. */
            item.consequential = !best && db_column_count(query, 3);
        }
        g_array_append_val(cases, item);
    }
    g_array_sort(cases, by_consequence);
    return cases;
}

json_t *rankings_review_queue(struct store *store, const struct page *page, GError **error)
{
    struct db *db = db_read(store->database);
    ranking_cache_lock(store->rankings);
    g_autoptr(GArray) cases = weigh_cases(store, db);
    ranking_cache_unlock(store->rankings);
    json_t *rows = json_array();
    size_t at = (size_t)page_position(db, page, 0);
    for (; at < cases->len && (int64_t)json_array_size(rows) < page->limit && db_ok(db); at++) {
        const struct case_for_review *item = &g_array_index(cases, struct case_for_review, at);
        json_array_append_new(
            rows,
            db_row(
                db,
                "SELECT s.id AS submission, s.problem, s.contestant, j.verdict, j.flags AS \"flags:json\", "
                "? AS rank, ? AS \"could_change_rank:bool\" FROM judgings j "
                "JOIN submissions s ON s.id = j.submission WHERE j.id = ?",
                item->rank, item->consequential, item->judging));
    }
    json_t *whole = with_position(json_pack("{so}", "submissions", rows), -1, cases->len, at);
    json_object_del(whole, "frozen_at");
    return db_end_with(db, whole, error);
}
