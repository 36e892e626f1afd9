#include "api/v1/handlers.h"
#include "daemon/store/rankings.h"

enum { LEADERS = 10, LEADERS_MAX = 1000, FINAL_REPEATS = 15 };

static json_t *start(struct request *request, const struct rejudge_order *order, GError **error)
{
    json_t *rejudge =
        service_is_ready(request->service, error) ? service_rejudge(request->service, order, error) : NULL;
    request->reply.status = 202;
    request->reply.location =
        rejudge ? g_strdup_printf("/v1/rejudges/%" PRId64, get_integer(rejudge, "id")) : NULL;
    return rejudge;
}

json_t *post_rejudge(struct request *request, GError **error)
{
    struct rejudge_order order = {.submission = -1, .admin = &request->token};
    const struct field fields[] = {
        {"submission", .integer = &order.submission, .max = ID_NUMBER_MAX},
        {"problem", .label = &order.problem, .max = LABEL_MAX_BYTES},
        {"contest", .label = &order.contest, .max = LABEL_MAX_BYTES},
        {"stale_only", .flag = &order.stale_only},
        {0},
    };
    json_auto_t *body = request_fields(request, fields, error);
    if (body && (order.submission >= 0) + !!order.problem + !!order.contest != 1)
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID,
                    "give exactly one of submission, problem and contest");
    order.scope = body;
    return *error ? NULL : start(request, &order, error);
}

struct leaders {
    int64_t top;
    GArray *ids;
};

/* By rank, so that a tie is not cut in two. */
static void take_leader(json_t *entry, void *pointer)
{
    const struct leaders *leaders = pointer;
    if (get_integer(entry, "rank") <= leaders->top)
        g_array_append_vals(leaders->ids, &(int64_t){get_integer(entry, "submission")}, 1);
    json_decref(entry);
}

json_t *post_remeasurement(struct request *request, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    struct leaders leaders = {LEADERS, ids};
    struct ranking_query query = {request->id, .as_of_us = -1, .page.limit = LEADERS_MAX,
                                  .take_entry = take_leader, .data = &leaders};
    struct rejudge_order order = {
        .submission = -1, .leaders = ids, .repeats = FINAL_REPEATS, .admin = &request->token};
    const struct field fields[] = {
        {"top", .integer = &leaders.top, .min = 1, .max = LEADERS_MAX},
        {"repeats", .integer = &order.repeats, .min = 2, .max = REPEATS_MAX},
        {"contest", .label = &query.contest, .max = LABEL_MAX_BYTES},
        {0},
    };
    json_auto_t *body = request_fields(request, fields, error);
    json_auto_t *ranking = body ? rankings_of_problem(request->service->store, &query, error) : NULL;
    if (!ranking)
        return NULL;
    json_auto_t *scope = json_pack("{ss sI sI}", "problem", request->id, "top", (json_int_t)leaders.top,
                                   "repeats", (json_int_t)order.repeats);
    order.scope = scope;
    return start(request, &order, error);
}

json_t *list_rejudges(struct request *request, GError **error)
{
    return request_list(request, rejudges_list, error);
}

json_t *get_rejudge(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    if (id < 0)
        return NULL;
    struct db *db = request_read(request);
    return db_end_with(db, rejudges_describe(db, id), error);
}
