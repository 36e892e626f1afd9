/* What workers call, and what admins see of them. */
#include "api/v1/handlers.h"
#include "daemon/queue/wire.h"
#include "daemon/service/fleet.h"
#include "daemon/store/problems.h"

enum { REPORT_VALUES_MAX = 20000, RESULT_VALUES_MAX = 400000 };

static struct fleet *fleet_of(const struct request *request, GError **error)
{
    if (!request->service->fleet)
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID, "this daemon has no workers; start it with --nats");
    return request->service->fleet;
}

json_t *list_workers(struct request *request, GError **error)
{
    struct fleet *fleet = request->service->fleet;
    return fleet ? fleet_describe(fleet) : json_pack("{s[] sn}", "workers", "broker_connected");
}

json_t *post_drain(struct request *request, GError **error)
{
    bool drained = true;
    struct fleet *fleet = fleet_of(request, error);
    json_auto_t *body =
        fleet ? request_fields(request, (const struct field[]){{"drained", .flag = &drained}, {0}}, error)
              : NULL;
    return body ? fleet_drain(fleet, request->id, drained, error) : NULL;
}

json_t *put_worker(struct request *request, GError **error)
{
    struct fleet *fleet = fleet_of(request, error);
    json_auto_t *report = fleet && id_check("name", request->id, error)
                              ? request_json(request, REPORT_VALUES_MAX, error)
                              : NULL;
    return report ? fleet_report(fleet, request->id, report, error) : NULL;
}

json_t *post_claim(struct request *request, GError **error)
{
    const char *worker = NULL;
    const struct field fields[] = {{"worker", .label = &worker, .max = LABEL_MAX_BYTES, .required = true},
                                   {0}};
    struct fleet *fleet = fleet_of(request, error);
    int64_t ticket = fleet ? request_number(request, error) : -1;
    json_auto_t *body = ticket < 0 ? NULL : request_fields(request, fields, error);
    return body ? fleet_claim(fleet, ticket, worker, error) : NULL;
}

json_t *post_result(struct request *request, GError **error)
{
    struct fleet *fleet = fleet_of(request, error);
    int64_t ticket = fleet ? request_number(request, error) : -1;
    json_auto_t *body = ticket < 0 ? NULL : request_json(request, RESULT_VALUES_MAX, error);
    g_autoptr(Outcome) outcome = body ? outcome_from_json(body, error) : NULL;
    return outcome && fleet_commit(fleet, ticket, outcome, error) ? json_object() : NULL;
}

json_t *get_revision(struct request *request, GError **error)
{
    int64_t id = request_number(request, error);
    if (id < 0)
        return NULL;
    struct db *db = request_read(request);
    g_autoptr(Problem) problem = problems_load(request->service->store, db, id);
    return db_end(db, error) ? json_incref(problem->json) : NULL;
}
