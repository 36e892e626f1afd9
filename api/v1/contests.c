#include "api/v1/handlers.h"

static json_t *render_contest(const struct request *request, struct db *db, const void *record)
{
    const struct contest *contest = record;
    return json_object_of({"id", json_text(contest->id)}, {"name", json_text(contest->name)},
                          {"problems", json_texts((char *const *)contest->problems)},
                          {"start", json_time(contest->start_us)}, {"end", json_time(contest->end_us)},
                          {"freeze", json_time(contest->freeze_us)}, {"thaw", json_time(contest->thaw_us)});
}

json_t *list_contests(struct request *request, GError **error)
{
    return request_list(request, "contests", contests_list, render_contest, error);
}

json_t *get_contest(struct request *request, GError **error)
{
    struct db *db = request_read(request);
    struct contest contest = contests_get(db, request->id);
    return db_end_with(db, render_contest(request, db, &contest), error);
}

json_t *put_contest(struct request *request, GError **error)
{
    struct contest contest = {request->id, request->id, .freeze_us = -1, .thaw_us = -1};
    json_t *problems = NULL;
    const struct field fields[] = {
        {"name", .label = &contest.name, .min = 1, .max = LABEL_MAX_BYTES},
        {"problems", .array = &problems, .min = 1, .max = CONTEST_PROBLEMS_MAX, .required = true},
        {"start", .time_us = &contest.start_us, .required = true},
        {"end", .time_us = &contest.end_us, .required = true},
        {"freeze", .time_us = &contest.freeze_us},
        {"thaw", .time_us = &contest.thaw_us},
        {0},
    };
    json_auto_t *body = id_check("id", request->id, error) ? request_fields(request, fields, error) : NULL;
    if (!body)
        return NULL;
    /* What is not a plain string becomes the empty id, which no problem has. */
    for (size_t i = 0; i < json_array_size(problems); i++) {
        const json_t *id = json_array_get(problems, i);
        contest.problems[i] = json_is_string(id) && strlen(json_string_value(id)) == json_string_length(id)
                                  ? json_string_value(id)
                                  : "";
    }
    bool created = false;
    if (!service_put_contest(request->service, &contest, request->token.name, &created, error))
        return NULL;
    json_t *stored = render_contest(request, NULL, &contest);
    json_object_set_new(stored, "created", json_boolean(created));
    request->reply.status = created ? 201 : 200;
    return stored;
}
