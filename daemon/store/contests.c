#include "daemon/store/contests.h"

#define VIEW                                                                                               \
    "SELECT id, name, problems AS \"problems:json\", start_us AS \"start:time\", end_us AS \"end:time\", " \
    "freeze_us AS \"freeze:time\", thaw_us AS \"thaw:time\" FROM contests "

void contest_clear(struct contest *contest)
{
    g_clear_pointer(&contest->problems, json_decref);
}

static void check(struct db *db, const struct contest *contest)
{
    if (contest->end_us <= contest->start_us)
        db_fail(db, ERROR_INVALID, "end: must be after start");
    if (contest->freeze_us >= 0 &&
        (contest->freeze_us < contest->start_us || contest->freeze_us > contest->end_us))
        db_fail(db, ERROR_INVALID, "freeze: must lie between start and end");
    if (contest->thaw_us >= 0 && (contest->freeze_us < 0 || contest->thaw_us < contest->freeze_us))
        db_fail(db, ERROR_INVALID, "thaw: must come after a freeze");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(contest->problems); i++) {
        const char *id = json_string_value(json_array_get(contest->problems, i));
        if (!id || db_count(db, "SELECT 1 FROM problems WHERE id = ?", id) < 0 ||
            strlen(id) != json_string_length(json_array_get(contest->problems, i)))
            db_fail(db, ERROR_INVALID, "problems[%zu]: is not the id of a problem", i);
        else if (!g_hash_table_add(seen, (char *)id))
            db_fail(db, ERROR_INVALID, "problems[%zu]: '%s' is there twice", i, id);
    }
}

json_t *contests_put(struct db *db, const char *id, const char *name, const struct contest *contest)
{
    check(db, contest);
    bool created = db_count(db, "SELECT 1 FROM contests WHERE id = ?", id) < 0;
    g_autofree char *problems = json_compact(contest->problems);
    db_run(db, "INSERT OR REPLACE INTO contests VALUES (?, ?, ?, ?, ?, ?, ?)", id, name, problems,
           contest->start_us, contest->end_us, contest->freeze_us, contest->thaw_us);
    json_t *view = contests_describe(db, id);
    json_object_set_new(view, "created", json_boolean(created));
    return view;
}

static json_t *required(struct db *db, json_t *row, const char *id)
{
    if (!row)
        db_fail(db, ERROR_NOT_FOUND, "contest: there is no contest '%s'", id);
    return row;
}

struct contest contests_load(struct db *db, const char *id)
{
    json_auto_t *row =
        required(db, db_row(db, "SELECT *, problems AS \"list:json\" FROM contests WHERE id = ?", id), id);
    return (struct contest){json_incref(json_object_get(row, "list")), get_integer(row, "start_us"),
                            get_integer(row, "end_us"), get_integer(row, "freeze_us"),
                            get_integer(row, "thaw_us")};
}

json_t *contests_describe(struct db *db, const char *id)
{
    return required(db, db_row(db, VIEW "WHERE id = ?", id), id);
}

json_t *contests_list(struct db *db, const struct page *page)
{
    json_t *rows = db_rows(db, VIEW "WHERE id > ? ORDER BY id LIMIT ?", page->cursor ? page->cursor : "",
                           page->limit + 1);
    return page_wrap(page, "contests", rows, "id");
}

int64_t contests_frozen_since(struct db *db, const char *problem)
{
    return db_count(
        db,
        "SELECT min(freeze_us) FROM contests c WHERE freeze_us <= ?1 AND ifnull(thaw_us > ?1, 1) AND "
        "EXISTS (SELECT 1 FROM json_each(c.problems) WHERE value = ?2)",
        g_get_real_time(), problem);
}
