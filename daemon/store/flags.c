#include "daemon/store/flags.h"

#include "daemon/base/fields.h"
#include "daemon/rank/evidence.h"
#include "daemon/store/runs.h"

const char *const decision_names[] = {"accept", "rerun", "void", NULL};
/* The states that decisions lead to come first, in their order. */
const char *const flag_state_names[] = {"accepted", "rerun", "voided", "open", "replaced", "pending", NULL};

#define VIEW                                                                                              \
    "SELECT f.id, f.submission, f.problem, s.contestant, f.judging, f.run, f.kind, f.state, f.observed, " \
    "f.expected, "                                                                                        \
    "v.decision, v.note, v.created_by AS by, v.created_us AS \"at:time\" "                                \
    "FROM flags f CROSS JOIN submissions s ON s.id = f.submission "                                       \
    "LEFT JOIN reviews v ON v.submission = f.submission AND v.flag = f.id "

static json_t *move_members(json_t *from, const char *const *keys)
{
    json_t *to = json_object();
    for (; *keys; keys++) {
        json_object_set(to, *keys, json_object_get(from, *keys));
        json_object_del(from, *keys);
    }
    return to;
}

static json_t *explain(json_t *row)
{
    enum flag_kind kind = (enum flag_kind)choice_parse("", get_text(row, "kind"), flag_kind_names, NULL);
    g_autofree char *detail =
        flag_describe(kind, &(struct flag){true, get_real(row, "observed"), get_real(row, "expected")});
    json_t *evidence = move_members(row, (const char *[]){"observed", "expected", NULL});
    json_auto_t *review = move_members(row, (const char *[]){"decision", "note", "by", "at", NULL});
    json_object_set_new(evidence, "unit", json_string(flag_unit(kind)));
    json_object_set_new(row, "detail", json_string(detail));
    json_object_set_new(row, "evidence", evidence);
    json_object_set(row, "review", get_text(review, "decision") ? review : json_null());
    return row;
}

json_t *flags_list(struct db *db, const struct flag_filter *filter, const struct page *page)
{
    /* A plus sign keeps SQLite from choosing the index of the wider filter. */
    bool narrow = filter->submission >= 0;
    g_autofree char *sql =
        g_strconcat(VIEW "WHERE f.id > ?1 ", narrow ? "AND f.submission = ?3 " : "",
                    !filter->state ? ""
                    : narrow       ? "AND +f.state = ?4 "
                                   : "AND f.state = ?4 ",
                    !filter->problem ? ""
                    : narrow         ? "AND +f.problem = ?5 "
                                     : "AND f.problem = ?5 ",
                    filter->kind ? "AND f.kind = ?6 " : "", "ORDER BY f.id LIMIT ?2", NULL);
    json_t *rows = db_rows(db, sql, page_position(db, page, 0), page->limit + 1, filter->submission,
                           filter->state, filter->problem, filter->kind);
    for (size_t i = 0; i < json_array_size(rows); i++)
        explain(json_array_get(rows, i));
    return page_wrap(page, "flags", rows, "id");
}

json_t *flags_describe(struct store *store, struct db *db, int64_t id, bool fellows)
{
    json_t *row = db_row(db, VIEW "WHERE f.id = ?", id);
    if (!row) {
        db_fail(db, ERROR_NOT_FOUND, "there is no flag %" PRId64, id);
        return NULL;
    }
    if (fellows) {
        struct run_filter filter = {
            get_integer(row, "judging"),
            db_count(db, "SELECT test_index FROM runs WHERE id = ?", get_integer(row, "run")), true};
        json_auto_t *page = runs_describe(store, db, &filter, &(struct page){.limit = 1000});
        json_object_set(row, "runs", json_object_get(page, "runs"));
    }
    return explain(row);
}

int64_t flags_count_open(struct db *db)
{
    return db_count(db, "SELECT count(*) FROM flags WHERE state = 'open'");
}

static void decide(struct db *db, const struct review *review, int64_t flag)
{
    db_run(db, "UPDATE flags SET state = ? WHERE id = ?", flag_state_names[review->decision], flag);
    db_run(db,
           "INSERT INTO reviews (submission, flag, decision, note, created_us, created_by) "
           "SELECT submission, id, ?, ?, ?, ? FROM flags WHERE id = ?",
           decision_names[review->decision], review->note, g_get_real_time(), review->grader->name, flag);
    if (review->decision != DECISION_ACCEPT)
        db_run(db, "UPDATE runs SET ruling = ? WHERE id = (SELECT run FROM flags WHERE id = ?)",
               decision_names[review->decision], flag);
}

/* Refuses what cannot be decided, and returns the submission. */
static int64_t check_flag(struct db *db, int64_t id)
{
    json_auto_t *flag = db_row(db, "SELECT submission, state FROM flags WHERE id = ?", id);
    if (!flag)
        db_fail(db, ERROR_NOT_FOUND, "there is no flag %" PRId64, id);
    else if (!g_str_equal(get_text(flag, "state"), "open"))
        db_fail(db, ERROR_CONFLICT, "flag %" PRId64 " is %s; only an open flag takes a decision", id,
                get_text(flag, "state"));
    return get_integer(flag, "submission");
}

int64_t flags_review(struct db *db, const struct review *review, json_t *decided)
{
    int64_t submission = review->flag >= 0 ? check_flag(db, review->flag) : review->submission;
    int64_t judging = submissions_judging(db, submission, -1, review->grader);
    if (db_count(db, "SELECT result FROM submissions WHERE id = ?", submission) != judging)
        db_fail(db, ERROR_CONFLICT, "submission %" PRId64 " is being judged; decide once that is done",
                submission);
    /* Dropping a run settles its other flags too. */
    json_auto_t *rows =
        db_rows(db,
                "SELECT id FROM flags WHERE judging = ?1 AND +state = 'open' AND "
                "(?2 IS NULL OR id = ?2 OR (?3 AND run = (SELECT run FROM flags WHERE id = ?2))) ORDER BY id",
                judging, review->flag, review->decision != DECISION_ACCEPT);
    if (json_array_size(rows) == 0)
        db_fail(db, ERROR_CONFLICT, "submission %" PRId64 " has no open flags", submission);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        decide(db, review, get_integer(json_array_get(rows, i), "id"));
        json_array_append(decided, json_object_get(json_array_get(rows, i), "id"));
    }
    return judging;
}
