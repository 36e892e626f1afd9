#include "daemon/store/contests.h"

#include "api/v1/handlers.h"
#include "daemon/base/log.h"

json_t *list_contests(struct request *request, GError **error)
{
    return request_list(request, contests_list, error);
}

json_t *get_contest(struct request *request, GError **error)
{
    struct db *db = request_read(request);
    return db_end_with(db, contests_describe(db, request->id), error);
}

json_t *put_contest(struct request *request, GError **error)
{
    struct contest contest = {.freeze_us = -1, .thaw_us = -1};
    const char *name = request->id;
    const struct field fields[] = {
        {"name", .label = &name, .min = 1, .max = LABEL_MAX_BYTES},
        {"problems", .array = &contest.problems, .min = 1, .max = CONTEST_PROBLEMS_MAX, .required = true},
        {"start", .time_us = &contest.start_us, .required = true},
        {"end", .time_us = &contest.end_us, .required = true},
        {"freeze", .time_us = &contest.freeze_us},
        {"thaw", .time_us = &contest.thaw_us},
        {0},
    };
    json_auto_t *body = id_check("id", request->id, error) ? request_fields(request, fields, error) : NULL;
    if (!body)
        return NULL;
    struct db *db = db_write(request->service->store->database);
    json_t *stored = db_end_with(db, contests_put(db, request->id, name, &contest), error);
    if (stored)
        log_event("contest_stored", "{ss ss}", "contest", request->id, "by", request->token.name);
    request->reply.status = get_bool(stored, "created") ? 201 : 200;
    return stored;
}
