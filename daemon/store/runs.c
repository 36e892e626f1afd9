#include "daemon/store/runs.h"

#include "daemon/base/fields.h"
#include "daemon/store/problems.h"

enum { FIXED_COLUMNS = 3, COLUMNS_MAX = 64, STREAMS_SHOWN_BYTES = 65536 };

static struct statements {
    char *select, *insert;
} statements;

static void compose_statements(void)
{
    static size_t composed;
    if (!g_once_init_enter(&composed))
        return;
    g_autoptr(GString) names = g_string_new(NULL), marks = g_string_new(NULL);
    for (const struct run_column *column = run_columns; column->name; column++) {
        g_string_append_printf(names, ", %s", column->name);
        g_string_append(marks, ", ?");
    }
    statements.select = g_strdup_printf(
        "SELECT id, scored, ruling%s FROM runs WHERE judging = ? AND id > ? ORDER BY id", names->str);
    statements.insert = g_strdup_printf("INSERT INTO runs (judging%s) VALUES (?%s)", names->str, marks->str);
    g_once_init_leave(&composed, 1);
}

static int read_choice(sqlite3_stmt *query, int column, const char *const *choices)
{
    const char *text = db_column_text(query, column);
    return text ? choice_parse("", text, choices, NULL) : -1;
}

static struct run read_run(sqlite3_stmt *query)
{
    struct run run = {.id = db_column_count(query, 0),
                      .scored = db_column_count(query, 1),
                      .ruling = read_choice(query, 2, ruling_names)};
    int i = FIXED_COLUMNS;
    for (const struct run_column *column = run_columns; column->name; column++, i++) {
        void *member = G_STRUCT_MEMBER_P(&run, column->offset);
        if (column->type == COLUMN_INTEGER)
            *(int64_t *)member = db_column_count(query, i);
        else if (column->type == COLUMN_REAL)
            *(double *)member = db_column_figure(query, i);
        else if (column->type == COLUMN_TEXT)
            *(char **)member = g_strdup(db_column_text(query, i));
        else
            *(int *)member = read_choice(query, i, column->choices);
    }
    return run;
}

static sqlite3_stmt *select_runs(struct db *db, int64_t judging, int64_t after)
{
    compose_statements();
    return db_query(db, statements.select, judging, after);
}

GArray *runs_load(struct db *db, int64_t judging)
{
    GArray *runs = run_array_new();
    for (sqlite3_stmt *query = select_runs(db, judging, 0); db_next(db, query);) {
        struct run run = read_run(query);
        g_array_append_val(runs, run);
    }
    return runs;
}

static struct db_value column_value(const struct run_column *column, const struct run *run)
{
    const void *member = (const char *)run + column->offset;
    if (column->type == COLUMN_INTEGER)
        return db_integer(*(const int64_t *)member);
    return column->type == COLUMN_REAL ? db_real(*(const double *)member)
                                       : db_text(run_column_text(column, run));
}

static void add_flag(struct db *db, int64_t judging, int64_t run, enum flag_kind kind,
                     const struct flag *flag)
{
    db_run(db,
           "INSERT OR IGNORE INTO flags (judging, submission, problem, run, kind, state, observed, expected) "
           "SELECT j.id, s.id, s.problem, ?, ?, 'pending', ?, ? FROM judgings j JOIN submissions s ON s.id = "
           "j.submission "
           "WHERE j.id = ?",
           run, flag_kind_names[kind], flag->observed, flag->expected, judging);
}

void runs_insert(struct db *db, int64_t judging, struct run *run)
{
    struct db_value values[COLUMNS_MAX] = {db_integer(judging)};
    for (size_t i = 0; run_columns[i].name; i++)
        values[i + 1] = column_value(&run_columns[i], run);
    compose_statements();
    db_finish(db, db_bind(db, statements.insert, values));
    run->id = db_inserted_id(db);
    if (run->output && run->errors)
        db_run(db, "INSERT INTO run_streams VALUES (?, ?, ?)", run->id, run->output, run->errors);
    for (enum flag_kind kind = 0; kind < FLAG_KIND_COUNT; kind++)
        if (run->flags[kind].raised)
            add_flag(db, judging, run->id, kind, &run->flags[kind]);
}

void runs_summarise_flags(struct db *db, int64_t judging)
{
    db_run(db,
           "UPDATE judgings SET flags = (SELECT json_group_array(DISTINCT kind) FROM flags "
           "WHERE judging = ?1 AND +state = 'open') WHERE id = ?1",
           judging);
}

void runs_mark(struct db *db, int64_t judging, const GArray *runs, const struct result *result)
{
    for (guint i = 0; i < runs->len; i++)
        db_run(db, "UPDATE runs SET scored = ?1 WHERE id = ?2 AND scored != ?1", run_at(runs, i)->scored,
               run_at(runs, i)->id);
    bool unstable = result->has_score && result->score.unstable.raised;
    if (unstable)
        add_flag(db, judging, result->score.least_stable->id, FLAG_UNSTABLE, &result->score.unstable);
    /* Of the verdicts against a submission, a disturbance can explain only a time limit. A submission
     * that belongs to no problem is not ranked, so no grader need look at it. */
    const struct run *failure = result->plan.failure;
    db_run(db,
           "UPDATE flags SET state = iif(problem IS NOT NULL AND iif(kind = 'unstable', run IS ?2, "
           "(run IS ?3 AND kind != 'kernel_heavy') OR (SELECT scored FROM runs WHERE id = run)), 'open', "
           "'replaced') "
           "WHERE judging = ?1 AND +state IN ('pending', 'open', 'replaced')",
           judging, unstable ? result->score.least_stable->id : -1,
           failure && failure->verdict == VERDICT_TLE ? failure->id : -1);
    runs_summarise_flags(db, judging);
}

void runs_retire(struct db *db, int64_t judging)
{
    if (db_run(db, "UPDATE flags SET state = 'replaced' WHERE judging = ? AND +state IN ('pending', 'open')",
               judging))
        runs_summarise_flags(db, judging);
}

static json_t *describe_run(struct db *db, int64_t judging, const struct run *run, const struct test *test)
{
    json_t *json = json_pack("{sI ss sb sb ss?}", "id", (json_int_t)run->id, "test", test->name, "sample",
                             test->sample, "scored", run->scored, "ruling",
                             run->ruling == RULING_NONE ? NULL : ruling_names[run->ruling]);
    json_object_update_new(json, run_columns_to_json(run));
    json_object_del(json, "ended_us");
    json_object_set_new(json, "ended_at", json_time(run->ended_us));
    json_object_update_new(json, db_row(db,
                                        "SELECT (SELECT json_group_array(kind) FROM flags WHERE judging = ?1 "
                                        "AND run = ?2) AS \"flags:json\", "
                                        "substr(output, 1, ?3) AS output, substr(errors, 1, ?3) AS errors "
                                        "FROM (SELECT 1) LEFT JOIN run_streams ON run = ?2",
                                        judging, run->id, STREAMS_SHOWN_BYTES));
    return json;
}

json_t *runs_describe(struct store *store, struct db *db, const struct run_filter *filter,
                      const struct page *page)
{
    int64_t judging = filter->judging;
    g_autoptr(Problem) problem =
        problems_load(store, db, db_count(db, "SELECT revision FROM judgings WHERE id = ?", judging));
    json_t *rows = json_array();
    sqlite3_stmt *query = select_runs(db, judging, page_position(db, page, 0));
    while ((int64_t)json_array_size(rows) <= page->limit && db_next(db, query)) {
        struct run run = read_run(query);
        const struct test *test = &problem->tests[run.test_index];
        /* A checker's message is for graders, even on a sample. */
        if (!filter->with_secrets)
            g_clear_pointer(&run.checker_message, g_free);
        if ((filter->with_secrets || test->sample) &&
            (filter->test_index < 0 || filter->test_index == run.test_index))
            json_array_append_new(rows, describe_run(db, judging, &run, test));
        run_clear(&run);
    }
    return page_wrap(page, "runs", rows, "id");
}

json_t *runs_recent_conditions(struct db *db)
{
    return db_rows(db, "SELECT ended_us AS \"ended_at:time\", machine, core, avg_ghz, smt_share, "
                       "memory_latency_ns, conditions "
                       "FROM (SELECT * FROM runs WHERE id > (SELECT max(id) FROM runs) - 20000 "
                       "AND conditions != 'too_short' ORDER BY id DESC LIMIT 500) ORDER BY id");
}

GBytes *runs_stream(struct db *db, int64_t run, bool errors)
{
    sqlite3_stmt *query = db_query(db, "SELECT output, errors FROM run_streams WHERE run = ?", run);
    return db_next(db, query) ? db_column_bytes(query, errors) : NULL;
}
