#include "daemon/store/rejudges.h"

#include "daemon/rank/score.h"
#include "daemon/store/contests.h"
#include "daemon/store/problems.h"

static void collect(struct db *db, sqlite3_stmt *query, GArray *ids)
{
    while (db_next(db, query))
        g_array_append_vals(ids, &(int64_t){db_column_count(query, 0)}, 1);
}

static void collect_problem(struct db *db, const struct rejudge_order *order, const char *problem,
                            int64_t from_us, int64_t until_us, GArray *ids)
{
    int64_t revision = problems_current_revision(db, problem);
    json_auto_t *row = db_row(db, "SELECT machine_class FROM revisions WHERE id = ?", revision);
    const char *machine_class = get_text(row, "machine_class");
    if (machine_class && !order->class_is_present(machine_class, order->data)) {
        db_run(db, "UPDATE revisions SET machine_class = NULL WHERE id = ?", revision);
        machine_class = NULL;
    }
    collect(
        db,
        db_query(
            db,
            "SELECT s.id FROM submissions s JOIN judgings j ON j.id = s.judging WHERE s.problem = ?1 AND "
            "s.created_us BETWEEN ?2 AND ?3 AND (NOT ?4 OR j.revision != ?5 OR ifnull(j.method != ?6, 0) OR "
            "(j.machine_class IS NOT NULL AND j.machine_class IS NOT ?7)) ORDER BY s.id",
            problem, from_us, until_us, order->stale_only, revision, SCORE_METHOD, machine_class),
        ids);
}

static GArray *choose(struct db *db, const struct rejudge_order *order)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    if (order->leaders) {
        g_array_append_vals(ids, order->leaders->data, order->leaders->len);
    } else if (order->problem) {
        collect_problem(db, order, order->problem, 0, INT64_MAX, ids);
    } else if (order->contest) {
        g_auto(Contest) contest = contests_load(db, order->contest);
        for (size_t i = 0; i < json_array_size(contest.problems); i++)
            collect_problem(db, order, json_string_value(json_array_get(contest.problems, i)),
                            contest.start_us, contest.end_us, ids);
    } else if (submissions_judging(db, order->submission, -1, order->admin) >= 0) {
        g_array_append_val(ids, order->submission);
    }
    return ids;
}

int64_t rejudges_add(struct db *db, const struct rejudge_order *order, GArray *tickets)
{
    g_autoptr(GArray) ids = choose(db, order);
    g_autofree char *scope = json_compact(order->scope);
    db_run(db, "INSERT INTO rejudges (scope, created_us, created_by) VALUES (?, ?, ?)", scope,
           g_get_real_time(), order->admin->name);
    int64_t rejudge = db_inserted_id(db);
    for (guint i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        sqlite3_stmt *query = db_query(
            db,
            "SELECT ifnull((SELECT revision FROM problems WHERE id = s.problem), j.revision), s.result "
            "FROM submissions s JOIN judgings j ON j.id = s.judging WHERE s.id = ?",
            id);
        if (!db_next(db, query))
            break;
        /* One that still waits for its first result keeps its place among the live ones. */
        const char *kind = order->leaders ? "final" : db_column_count(query, 1) < 0 ? "live" : "rejudge";
        struct judging_order judging = {id, db_column_count(query, 0), kind, rejudge,
                                        order->leaders ? order->repeats : -1};
        sqlite3_reset(query);
        struct task ticket = judgings_add(db, &judging);
        g_array_append_val(tickets, ticket);
    }
    return rejudge;
}

/* A judging that had to start again is counted once. */
#define VIEW                                                                                           \
    "SELECT id, scope AS \"scope:json\", created_by AS by, created_us AS \"created_at:time\", total, " \
    "total - unfinished AS done, iif(unfinished, 'running', 'done') AS status FROM (SELECT *, "        \
    "(SELECT count(DISTINCT submission) FROM judgings WHERE rejudge = r.id) AS total, "                \
    "(SELECT count(*) FROM judgings WHERE rejudge = r.id AND finished_us IS NULL) AS unfinished FROM " \
    "rejudges r "

json_t *rejudges_describe(struct db *db, int64_t id)
{
    json_t *row = db_row(db, VIEW "WHERE id = ? LIMIT 1)", id);
    if (!row)
        db_fail(db, ERROR_NOT_FOUND, "there is no rejudge %" PRId64, id);
    return row;
}

json_t *rejudges_list(struct db *db, const struct page *page)
{
    json_t *rows = db_rows(db, VIEW "WHERE id < ? ORDER BY id DESC LIMIT ?)",
                           page_position(db, page, INT64_MAX), page->limit + 1);
    return page_wrap(page, "rejudges", rows, "id");
}
