#include "daemon/store/judgings.h"

#include "counters/clock.h"
#include "daemon/base/fields.h"
#include "daemon/store/problems.h"
#include "daemon/store/runs.h"

enum { RETRY_US = 100000, PAUSE_US = 1000000 };

#define UNFINISHED                                                                                           \
    "FROM judgings j JOIN submissions s ON s.id = j.submission JOIN revisions r ON r.id = j.revision WHERE " \
    "j.finished_us IS NULL "
#define TICKETS                                                                                            \
    "SELECT j.id, s.contestant, r.machine_class, s.language, j.toolchain, r.checker_language, r.rank_by, " \
    "j.kind, j.status " UNFINISHED

static const char *interned(sqlite3_stmt *query, int column)
{
    return g_intern_string(db_column_text(query, column));
}

static struct task read_ticket(sqlite3_stmt *query)
{
    const char *kind = db_column_text(query, 7);
    bool repeating = g_str_equal(kind, "final") || g_str_equal(db_column_text(query, 8), "measuring");
    return (struct task){db_column_count(query, 0),
                         interned(query, 1),
                         {interned(query, 2), interned(query, 3), interned(query, 4), interned(query, 5),
                          (enum metric)choice_parse("", db_column_text(query, 6), metric_names, NULL)},
                         g_str_equal(kind, "rejudge") ? PRIORITY_REJUDGE
                         : repeating                  ? PRIORITY_REPEAT
                                                      : PRIORITY_FIRST_PASS};
}

struct task judgings_ticket(struct db *db, int64_t judging)
{
    sqlite3_stmt *query = db_query(db, TICKETS "AND j.id = ?", judging);
    struct task ticket = db_next(db, query) ? read_ticket(query) : (struct task){.judging = -1};
    sqlite3_reset(query);
    return ticket;
}

GArray *judgings_unfinished(struct db *db)
{
    GArray *tickets = g_array_new(false, false, sizeof(struct task));
    for (sqlite3_stmt *query = db_query(db, TICKETS "ORDER BY j.id"); db_next(db, query);) {
        struct task ticket = read_ticket(query);
        g_array_append_val(tickets, ticket);
    }
    return tickets;
}

/* A result that a grader had reopened stays the submission's until the new one is there. */
static void supersede(struct db *db, int64_t submission)
{
    int64_t judging = db_count(db, "SELECT judging FROM submissions WHERE id = ?", submission);
    if (judging >= 0 && db_run(db,
                               "UPDATE judgings SET status = 'superseded', finished_us = ?, next = NULL "
                               "WHERE id = ? AND finished_us IS NULL",
                               g_get_real_time(), judging))
        runs_retire(db, judging);
}

struct task judgings_add(struct db *db, const struct judging_order *order)
{
    supersede(db, order->submission);
    db_run(db,
           "INSERT INTO judgings (submission, revision, kind, rejudge, repeats, created_us) VALUES (?, ?, ?, "
           "?, ?, ?)",
           order->submission, order->revision, order->kind, order->rejudge, order->repeats,
           g_get_real_time());
    int64_t judging = db_inserted_id(db);
    db_run(db, "UPDATE submissions SET judging = ? WHERE id = ?", judging, order->submission);
    return judgings_ticket(db, judging);
}

static json_t *read_state(struct db *db, int64_t judging)
{
    return db_row(db,
                  "SELECT j.id, j.submission, j.revision, j.kind, j.rejudge, j.repeats, j.step, j.faults, "
                  "j.machine_class, "
                  "j.toolchain, s.language, r.machine_class AS problem_class, r.hash, "
                  "ifnull((SELECT revision FROM problems WHERE id = s.problem), j.revision) AS "
                  "current_revision " UNFINISHED "AND j.id = ?",
                  judging);
}

static bool conflicts(const char *recorded, const char *offered)
{
    return recorded && offered && !g_str_equal(recorded, offered);
}

/* The runs of one judging share a revision, a class and a compiler. */
static bool must_start_again(const json_t *state, const struct claimant *claimant)
{
    return get_integer(state, "revision") != get_integer(state, "current_revision") ||
           conflicts(get_text(state, "machine_class"), claimant->machine_class) ||
           conflicts(get_text(state, "toolchain"), claimant->toolchain);
}

static struct job *read_job(struct store *store, struct db *db, const json_t *state)
{
    g_autoptr(Job) job = g_new0(struct job, 1);
    job->judging = get_integer(state, "id");
    job->step = get_integer(state, "step");
    job->revision = get_integer(state, "revision");
    job->language = g_strdup(get_text(state, "language"));
    g_strlcpy(job->definition.hex, get_text(state, "hash"), sizeof job->definition.hex);
    job->problem = problems_load(store, db, job->revision);
    sqlite3_stmt *query = db_query(
        db, "SELECT content, next FROM judgings JOIN sources USING (submission) WHERE id = ?", job->judging);
    if (!db_next(db, query))
        return NULL;
    job->source = db_column_bytes(query, 0);
    json_auto_t *next = db_column_text(query, 1) ? json_loads(db_column_text(query, 1), 0, NULL) : NULL;
    job->attempts =
        next ? attempts_from_json(next, job->problem, db_error(db)) : attempts_first(job->problem);
    return g_steal_pointer(&job);
}

/* Makes the judging one that the claimant can continue, if the problem is its to measure. */
static struct task adapt(struct db *db, int64_t judging, const struct claimant *claimant)
{
    json_auto_t *state = read_state(db, judging);
    int64_t revision = get_integer(state, "current_revision");
    bool ours = db_run(
        db,
        "UPDATE revisions SET machine_class = ?1 WHERE id = ?2 AND (ifnull(machine_class, ?1) = ?1 OR ?3)",
        claimant->machine_class, revision, claimant->sole);
    bool stale = revision != get_integer(state, "revision");
    if (!state || !(stale || (ours && must_start_again(state, claimant))))
        return judgings_ticket(db, judging);
    return judgings_add(db, &(struct judging_order){get_integer(state, "submission"), revision,
                                                    get_text(state, "kind"), get_integer(state, "rejudge"),
                                                    get_integer(state, "repeats")});
}

struct job *judgings_claim(struct store *store, int64_t judging, const struct claimant *claimant,
                           struct task *ret_ticket, GError **error)
{
    *ret_ticket = (struct task){.judging = -1};
    for (int round = 0; round < 2; round++) {
        struct db *db = db_read(store->database);
        json_auto_t *state = read_state(db, judging);
        bool fits = state && !must_start_again(state, claimant) &&
                    !g_strcmp0(get_text(state, "problem_class"), claimant->machine_class);
        g_autoptr(Job) job = fits ? read_job(store, db, state) : NULL;
        if (!db_end(db, error))
            return NULL;
        if (job || !state || round > 0)
            return g_steal_pointer(&job);
        db = db_write(store->database);
        *ret_ticket = adapt(db, judging, claimant);
        if (!db_end(db, error))
            return NULL;
    }
    return NULL;
}

static void record_score(struct db *db, int64_t judging, const struct result *result)
{
    const struct score *score = &result->score;
    if (result->has_score)
        db_run(db,
               "UPDATE judgings SET method = ?, value = ?, low = ?, high = ?, reach = ?, cycles = ?, "
               "instructions = ?, "
               "task_clock_ns = ?, peak_memory_bytes = ?, avg_ghz = ? WHERE id = ?",
               SCORE_METHOD, score->value, score->interval.low, score->interval.high, score->interval.reach,
               score->cycles, score->instructions, score->task_clock_ns, score->peak_memory_bytes,
               score->avg_ghz, judging);
    else if (result->status == STATUS_DONE)
        db_run(db, "UPDATE judgings SET method = ?, value = NULL WHERE id = ?", SCORE_METHOD, judging);
}

static void record_end(struct db *db, int64_t judging, int64_t submission)
{
    int64_t earlier = db_count(db, "SELECT result FROM submissions WHERE id = ?", submission);
    if (earlier >= 0 && earlier != judging)
        runs_retire(db, earlier);
    db_run(db, "UPDATE submissions SET result = ? WHERE id = ?", judging, submission);
    db_run(db,
           "INSERT INTO callbacks (submission, due_us) SELECT id, ? FROM submissions WHERE id = ? AND "
           "callback_url IS NOT NULL",
           g_get_real_time(), submission);
}

static struct progress record(struct db *db, const json_t *state, const GArray *runs,
                              const struct result *result)
{
    int64_t judging = get_integer(state, "id"), submission = get_integer(state, "submission");
    bool done = result->status == STATUS_DONE;
    const char *verdict = result->status >= STATUS_MEASURING ? verdict_names[result->verdict] : NULL;
    json_auto_t *attempts = done ? NULL : attempts_to_json(result->plan.next);
    g_autofree char *next = done ? NULL : json_compact(attempts);
    db_run(db,
           "UPDATE judgings SET status = ?, verdict = ?, reason = ?, public_reason = ?, next = ?, "
           "finished_us = ?, "
           "step = step + 1, faults = 0 WHERE id = ?",
           status_names[result->status], verdict, result->reason, result->public_reason, next,
           done ? g_get_real_time() : -1, judging);
    record_score(db, judging, result);
    bool ranks = done || db_count(db, "SELECT result FROM submissions WHERE id = ?", submission) == judging;
    if (done)
        record_end(db, judging, submission);
    if (ranks) {
        runs_mark(db, judging, runs, result);
        problems_touch_ranking(db, submission);
    }
    return (struct progress){judgings_ticket(db, judging), done ? submission : -1, verdict};
}

static struct progress settle(struct store *store, struct db *db, const struct config *config,
                              const json_t *state)
{
    g_autoptr(Problem) problem = problems_load(store, db, get_integer(state, "revision"));
    g_autoptr(GArray) runs = runs_load(db, get_integer(state, "id"));
    if (!db_ok(db))
        return (struct progress)PROGRESS_NONE;
    int64_t repeats = get_integer(state, "repeats");
    struct plan_rules rules = plan_rules_of(config, problem, repeats > 0 ? repeats : problem->repeats);
    rules.interleaved = g_str_equal(get_text(state, "kind"), "final");
    g_auto(Result) result = result_of_runs(&rules, runs);
    struct progress progress = record(db, state, runs, &result);
    progress.ticket.delay_us = result.plan.wait_ns / NS_PER_US;
    return progress;
}

static struct progress end_with(struct db *db, const json_t *state, enum verdict verdict, const char *reason)
{
    g_autoptr(GArray) none = run_array_new();
    g_auto(Result) result = result_of_failure(verdict, reason);
    db_run(db, "UPDATE runs SET scored = 0 WHERE judging = ?", get_integer(state, "id"));
    return record(db, state, none, &result);
}

static struct progress take_fault(struct db *db, const json_t *state, const struct outcome *outcome)
{
    if (!outcome->transient && get_integer(state, "faults") + 1 >= FAULTS_MAX)
        return end_with(db, state, VERDICT_JE, outcome->fault);
    if (!outcome->transient)
        db_run(db, "UPDATE judgings SET faults = faults + 1, step = step + 1 WHERE id = ?", outcome->judging);
    struct progress progress = {judgings_ticket(db, outcome->judging), -1};
    progress.ticket.delay_us = outcome->transient ? PAUSE_US : RETRY_US;
    return progress;
}

static void take_runs(struct store *store, struct db *db, const json_t *state, const struct outcome *outcome)
{
    g_autoptr(Problem) problem = problems_load(store, db, get_integer(state, "revision"));
    if (outcome->runs->len == 0 || !outcome->machine_class)
        db_fail(db, ERROR_INVALID, "runs: a step that did not fail has some, and a machine class");
    for (guint i = 0; db_ok(db) && i < outcome->runs->len; i++) {
        struct run *run = run_at(outcome->runs, i);
        if (run->test_index < 0 || (size_t)run->test_index >= problem->test_count || run->repeat < 0 ||
            run->verdict >= VERDICT_CE)
            db_fail(db, ERROR_INVALID, "runs: run %u is not a run of one of the problem's tests", i);
        runs_insert(db, outcome->judging, run);
    }
    if (db_ok(db))
        db_run(db,
               "UPDATE judgings SET machine_class = ?, cycles_source = ?, identity = ifnull(identity, ?) "
               "WHERE id = ?",
               outcome->machine_class, cycles_source_names[run_at(outcome->runs, 0)->cycles_source],
               outcome->identity, outcome->judging);
}

struct progress judgings_commit(struct store *store, struct db *db, const struct config *config,
                                const struct outcome *outcome)
{
    json_auto_t *state = read_state(db, outcome->judging);
    if (!state || get_integer(state, "step") != outcome->step ||
        conflicts(get_text(state, "machine_class"), outcome->machine_class) ||
        conflicts(get_text(state, "toolchain"), outcome->toolchain))
        return (struct progress){judgings_ticket(db, outcome->judging), -1};
    if (outcome->fault)
        return take_fault(db, state, outcome);
    if (!get_text(state, "toolchain"))
        db_run(db, "UPDATE judgings SET toolchain = ?, compile_output = ? WHERE id = ?", outcome->toolchain,
               outcome->compile_output, outcome->judging);
    if (outcome->compile_failure)
        return end_with(db, state, VERDICT_CE, outcome->compile_failure);
    take_runs(store, db, state, outcome);
    struct progress progress = settle(store, db, config, state);
    progress.new_runs = outcome->runs->len;
    return progress;
}

struct progress judgings_reconsider(struct store *store, struct db *db, const struct config *config,
                                    int64_t judging)
{
    json_auto_t *state =
        db_row(db, "SELECT id, submission, revision, kind, repeats FROM judgings WHERE id = ?", judging);
    return settle(store, db, config, state);
}
