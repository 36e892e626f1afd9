#include "daemon/store/problems.h"
#include "api/v1/handlers.h"
#include "daemon/base/blobs.h"
#include "daemon/package/package.h"

/* Each test has at most a dozen. */
enum { PROBLEM_VALUES_MAX = 12 * TESTS_MAX };

json_t *list_problems(struct request *request, GError **error)
{
    return request_list(request, problems_list, error);
}

json_t *get_problem(struct request *request, GError **error)
{
    struct db *db = request_read(request);
    return db_end_with(
        db, problems_describe(request->service->store, db, request->id, token_sees_secrets(&request->token)),
        error);
}

static json_t *put_package(struct request *request, GError **error)
{
    struct package_options options = {0};
    int rank_by = -1;
    const struct field fields[] = {
        {"cpu_ms", .integer = &options.cpu_ms, .min = 1, .max = 600000},
        {"memory_mib", .integer = &options.memory_mib, .min = 4, .max = 65536},
        {"repeats", .integer = &options.repeats, .min = 1, .max = REPEATS_MAX},
        {"rank_by", .choice = &rank_by, .choices = metric_names},
        {0},
    };
    int archive = request_query(request, fields, error) ? request_file(request, error) : -1;
    if (archive < 0)
        return NULL;
    options.rank_by = rank_by < 0 ? NULL : metric_names[rank_by];
    g_auto(CoreContext) context = core_context_open(request->service->judge, BOX_SERVICE_CORE);
    g_autoptr(Package) package = package_import(&context, archive, &options, error);
    json_t *summary =
        package ? service_put_problem(request->service, request->id, package->problem, error) : NULL;
    if (summary)
        json_object_set_new(summary, "time_limit_source", json_string(package->time_limit_source));
    return summary;
}

static json_t *put_json(struct request *request, GError **error)
{
    json_auto_t *json = request_query(request, (const struct field[]){{0}}, error)
                            ? request_json(request, PROBLEM_VALUES_MAX, error)
                            : NULL;
    g_autoptr(Problem) problem = json ? problem_read(json, BLOBS_FOLDER, error) : NULL;
    return problem ? service_put_problem(request->service, request->id, problem, error) : NULL;
}

json_t *put_problem(struct request *request, GError **error)
{
    if (!id_check("id", request->id, error) || !service_is_ready(request->service, error))
        return NULL;
    json_t *summary =
        content_is_archive(request->content_type) ? put_package(request, error) : put_json(request, error);
    request->reply.status = get_bool(summary, "created") ? 201 : 200;
    return summary;
}
