/* Rankings and standings, as JSON or CSV. Entries are written out one by one, so that a long list costs
 * no more memory than its text. */
#include "daemon/store/rankings.h"
#include "api/v1/handlers.h"
#include "daemon/store/contests.h"

enum { ENTRIES_MAX = 1000000 };
enum format { FORMAT_JSON, FORMAT_CSV };

struct sheet {
    int format;
    GString *text;
    const char *const *columns;
    const json_t *problems; /* of a contest: a further column for each */
};

static void add_cell(GString *text, const json_t *value, bool first)
{
    if (!first)
        g_string_append_c(text, ',');
    if (json_is_number(value) || json_is_boolean(value)) {
        json_append_to(text, value);
        return;
    }
    g_autoptr(GString) cell = g_string_new(json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        g_string_append_printf(cell, "%s%s", i ? " " : "", json_string_value(json_array_get(value, i)));
    /* A spreadsheet would take it for a formula. */
    if (cell->len && strchr("=+-@", cell->str[strspn(cell->str, " ")]))
        g_string_prepend_c(cell, '\'');
    bool quoted = strpbrk(cell->str, "\",;") != NULL;
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(text, quoted ? "\"%s\"" : "%s", cell->str);
}

/* Without an entry, the heading. */
static void add_row(const struct sheet *sheet, const json_t *entry)
{
    for (const char *const *column = sheet->columns; *column; column++) {
        json_auto_t *value = entry ? json_incref(json_object_get(entry, *column)) : json_string(*column);
        add_cell(sheet->text, value, column == sheet->columns);
    }
    for (size_t i = 0; i < json_array_size(sheet->problems); i++) {
        const json_t *id = json_array_get(sheet->problems, i);
        add_cell(
            sheet->text,
            entry ? json_object_get(
                        json_object_get(json_object_get(entry, "problems"), json_string_value(id)), "points")
                  : id,
            false);
    }
    g_string_append(sheet->text, "\r\n");
}

static void take_entry(json_t *entry, void *pointer)
{
    const struct sheet *sheet = pointer;
    if (sheet->format == FORMAT_CSV) {
        add_row(sheet, entry);
    } else {
        if (sheet->text->len)
            g_string_append_c(sheet->text, ',');
        json_append_to(sheet->text, entry);
    }
    json_decref(entry);
}

static bool read_query(struct request *request, struct ranking_query *query, struct sheet *sheet,
                       GError **error)
{
    static const char *const formats[] = {"json", "csv", NULL};
    const struct field fields[] = {
        {"format", .choice = &sheet->format, .choices = formats},
        {"as_of", .time_us = &query->as_of_us},
        {"language", .label = &query->language, .max = LABEL_MAX_BYTES},
        {"contestant", .label = &query->contestant, .max = LABEL_MAX_BYTES},
        /* Standings take neither of these. */
        {query->problem ? "all" : NULL, .flag = &query->all},
        {"contest", .label = &query->contest, .max = LABEL_MAX_BYTES},
        {0},
    };
    query->as_of_us = -1;
    query->frozen = !token_sees_secrets(&request->token);
    query->take_entry = take_entry;
    query->data = sheet;
    query->page.limit = g_strcmp0(get_text(request->query, "format"), "csv") ? 0 : ENTRIES_MAX;
    return request_page(request, fields, ENTRIES_MAX, &query->page, error) &&
           (!query->language || config_language(request->service->config, query->language) ||
            g_quark_try_string(query->language) ||
            error_set(error, ERROR_INVALID, "language: '%s' is unknown; see GET /v1/languages",
                      query->language));
}

static json_t *answer(struct request *request, const struct ranking_query *query, struct sheet *sheet,
                      GError **error)
{
    g_autoptr(GString) text = sheet->text = g_string_new(NULL);
    if (sheet->format == FORMAT_CSV)
        add_row(sheet, NULL);
    json_auto_t *whole =
        (query->problem ? rankings_of_problem : rankings_of_contest)(request->service->store, query, error);
    if (!whole)
        return NULL;
    if (sheet->format == FORMAT_CSV)
        return reply_text(request, "text/csv; charset=utf-8", g_steal_pointer(&text));
    g_autoptr(GString) head = g_string_new(NULL);
    json_append_to(head, whole);
    g_string_append(g_string_truncate(head, head->len - 1), ",\"entries\":[");
    return reply_text(request, "application/json",
                      g_string_append(g_string_prepend(g_steal_pointer(&text), head->str), "]}\n"));
}

json_t *get_ranking(struct request *request, GError **error)
{
    static const char *const columns[] = {
        "rank",  "contestant", "submission", "language",      "cycles",  "cycles_source", "value",
        "low",   "high",       "tied",       "task_clock_ns", "avg_ghz", "instructions",  "peak_memory_bytes",
        "flags", "created_at", NULL};
    struct ranking_query query = {.problem = request->id};
    struct sheet sheet = {.columns = columns};
    return read_query(request, &query, &sheet, error) ? answer(request, &query, &sheet, error) : NULL;
}

json_t *get_standings(struct request *request, GError **error)
{
    static const char *const columns[] = {"rank", "contestant", "points", "solved", NULL};
    struct ranking_query query = {.contest = request->id};
    struct db *db = request_read(request);
    g_auto(Contest) contest = contests_load(db, request->id);
    struct sheet sheet = {.columns = columns, .problems = contest.problems};
    return db_end(db, error) && read_query(request, &query, &sheet, error)
               ? answer(request, &query, &sheet, error)
               : NULL;
}
