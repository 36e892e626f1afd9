#include "daemon/store/submissions.h"

#include "daemon/store/problems.h"

static struct hash request_hash(const struct submission_order *order)
{
    struct hash source = hash_bytes(g_bytes_get_data(order->source, NULL), g_bytes_get_size(order->source));
    g_autofree char *text = g_strjoin("\n", source.hex, order->problem, order->contestant, order->language,
                                      order->callback_url, NULL);
    return hash_text(text);
}

int64_t submissions_find_repeat(struct db *db, const struct submission_order *order)
{
    if (!order->idempotency_key)
        return -1;
    json_auto_t *row =
        db_row(db, "SELECT id, request_hash FROM submissions WHERE token = ? AND idempotency_key = ?",
               order->token->id, order->idempotency_key);
    if (row && !g_str_equal(get_text(row, "request_hash"), request_hash(order).hex))
        db_fail(db, ERROR_CONFLICT, "Idempotency-Key: was used for a different submission, %" PRId64,
                get_integer(row, "id"));
    return get_integer(row, "id");
}

int64_t submissions_add(struct db *db, const struct submission_order *order, struct task *ret_ticket)
{
    int64_t revision = order->problem ? problems_current_revision(db, order->problem)
                                      : problems_add_revision(db, order->own_problem);
    struct hash hash = order->idempotency_key ? request_hash(order) : (struct hash){""};
    g_autofree char *attributes = order->attributes ? json_compact(order->attributes) : NULL;
    db_run(db,
           "INSERT INTO submissions (problem, contestant, language, created_us, token, idempotency_key, "
           "request_hash, "
           "callback_url, alias, attributes) VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?)",
           order->problem, order->contestant, order->language, g_get_real_time(), order->token->id,
           order->idempotency_key, hash.hex, order->callback_url, order->alias, attributes);
    int64_t id = db_inserted_id(db);
    db_run(db, "INSERT INTO sources VALUES (?, ?)", id, order->source);
    *ret_ticket = judgings_add(db, &(struct judging_order){id, revision, "live", -1, -1});
    return id;
}

bool token_sees_secrets(const struct token *token)
{
    return token->role == ROLE_GRADER || token->role == ROLE_ADMIN;
}

/* The token whose submissions the viewer is kept to, or -1. */
static int64_t confinement(const struct token *viewer)
{
    return token_sees_secrets(viewer) ? -1 : viewer->id;
}

static void not_found(struct db *db, int64_t id)
{
    db_fail(db, ERROR_NOT_FOUND, "there is no submission %" PRId64, id);
}

#define SCORE                                                                                              \
    "iif(j.verdict = 'AC' AND j.value IS NOT NULL, json_object('cycles', j.cycles, 'low', j.low, 'high', " \
    "j.high, "                                                                                             \
    "'cycles_source', j.cycles_source, 'rank_by', r.rank_by, 'value', j.value, 'instructions', "           \
    "j.instructions, "                                                                                     \
    "'task_clock_ns', j.task_clock_ns, 'avg_ghz', j.avg_ghz, 'peak_memory_bytes', j.peak_memory_bytes), "  \
    "NULL) AS \"score:json\", "
#define PROVENANCE                                                                                     \
    "j.id AS judging, r.number AS revision, j.toolchain, j.machine_class, j.method, j.finished_us AS " \
    "\"finished_at:time\" "
/* ?1 is the viewer's confinement. */
#define VIEW(extra)                                                                                          \
    "SELECT s.id, s.problem, s.contestant, s.language, j.status, j.verdict, "                                \
    "iif(?1 IS NULL, j.reason, j.public_reason) AS reason, " extra "j.flags AS \"flags:json\", " SCORE       \
    "s.disqualified AS \"disqualified:bool\", s.created_us AS \"created_at:time\", "                         \
    "ifnull(j.revision != (SELECT revision FROM problems WHERE id = s.problem), 0) AS "                      \
    "\"stale:bool\", " PROVENANCE "FROM submissions s CROSS JOIN judgings j ON j.id = s.judging CROSS JOIN " \
    "revisions r ON r.id = j.revision "
/* One that belongs to no problem holds its sender's own input and output. */
#define VISIBLE "(?1 IS NULL OR s.problem IS NOT NULL OR s.token = ?1) "

json_t *submissions_describe(struct db *db, int64_t id, const struct token *viewer)
{
    json_t *row =
        db_row(db, VIEW("ifnull(j.compile_output, '') AS compile_output, ") "WHERE s.id = ?2 AND " VISIBLE,
               confinement(viewer), id);
    if (!row)
        not_found(db, id);
    return row;
}

int64_t submissions_judging(struct db *db, int64_t id, int64_t wanted, const struct token *viewer)
{
    int64_t current =
        db_count(db, "SELECT judging FROM submissions s WHERE id = ?2 AND " VISIBLE, confinement(viewer), id);
    if (current < 0)
        not_found(db, id);
    if (wanted >= 0 && db_count(db, "SELECT submission FROM judgings WHERE id = ?", wanted) != id)
        db_fail(db, ERROR_NOT_FOUND, "judging: %" PRId64 " is not a judging of this submission", wanted);
    return wanted >= 0 ? wanted : current;
}

GBytes *submissions_source(struct db *db, int64_t id, const struct token *viewer)
{
    sqlite3_stmt *query = db_query(
        db, "SELECT content, token FROM submissions JOIN sources ON submission = id WHERE id = ?", id);
    if (!db_next(db, query))
        not_found(db, id);
    else if (!token_sees_secrets(viewer) && db_column_count(query, 1) != viewer->id)
        db_fail(db, ERROR_FORBIDDEN, "a submitter token reads only the sources that it sent");
    return db_ok(db) ? db_column_bytes(query, 0) : NULL;
}

GBytes *submissions_compile_output(struct db *db, int64_t id)
{
    sqlite3_stmt *query = db_query(
        db, "SELECT compile_output FROM judgings WHERE id = (SELECT judging FROM submissions WHERE id = ?)",
        id);
    return db_next(db, query) ? db_column_bytes(query, 0) : NULL;
}

json_t *submissions_history(struct db *db, int64_t id)
{
    json_t *judgings =
        db_rows(db,
                "SELECT j.kind, j.rejudge, j.status, j.verdict, j.reason, " SCORE
                "j.created_us AS \"created_at:time\", " PROVENANCE
                "FROM judgings j JOIN revisions r ON r.id = j.revision WHERE j.submission = ? ORDER BY j.id",
                id);
    if (json_array_size(judgings) == 0)
        not_found(db, id);
    return json_pack(
        "{so so}", "judgings", judgings, "reviews",
        db_rows(db,
                "SELECT flag, decision, note, created_by AS by, created_us AS \"at:time\" FROM reviews "
                "WHERE submission = ? ORDER BY id",
                id));
}

bool submissions_is_done(struct db *db, int64_t id)
{
    return db_count(db,
                    "SELECT 1 FROM submissions s JOIN judgings j ON j.id = s.judging WHERE s.id = ? AND "
                    "finished_us IS NULL",
                    id) < 0;
}

json_t *submissions_list(struct db *db, const struct submission_filter *filter, const struct token *viewer,
                         const struct page *page)
{
    g_autofree char *sql = g_strconcat(
        VIEW("") "WHERE s.id < ?2 AND ifnull(s.token = ?1, 1) ", filter->problem ? "AND s.problem = ?4 " : "",
        filter->contestant ? "AND s.contestant = ?5 " : "", "ORDER BY s.id DESC LIMIT ?3", NULL);
    json_t *rows = db_rows(db, sql, confinement(viewer), page_position(db, page, INT64_MAX), page->limit + 1,
                           filter->problem, filter->contestant);
    return page_wrap(page, "submissions", rows, "id");
}

void submissions_disqualify(struct db *db, int64_t id, bool disqualified, const char *note,
                            const struct token *admin)
{
    if (!db_run(db, "UPDATE submissions SET disqualified = ? WHERE id = ?", disqualified, id))
        not_found(db, id);
    db_run(db,
           "INSERT INTO reviews (submission, decision, note, created_us, created_by) VALUES (?, ?, ?, ?, ?)",
           id, disqualified ? "disqualify" : "reinstate", note, g_get_real_time(), admin->name);
    problems_touch_ranking(db, id);
}

json_t *submissions_find_alias(struct db *db, const char *alias, int64_t id)
{
    return db_row(db,
                  "SELECT s.id, s.token, s.alias, j.revision, s.judging, s.attributes AS \"attributes:json\" "
                  "FROM submissions s "
                  "JOIN judgings j ON j.id = s.judging WHERE s.alias IS NOT NULL AND "
                  "s.id = ifnull(?2, (SELECT id FROM submissions WHERE alias = ?1))",
                  alias, id);
}

void submissions_delete(struct db *db, int64_t id)
{
    db_run(db,
           "DELETE FROM revisions WHERE problem IS NULL AND id IN (SELECT revision FROM judgings WHERE "
           "submission = ?)",
           id);
    db_run(db, "DELETE FROM submissions WHERE id = ? AND problem IS NULL", id);
}
