/* Taking in problems and submissions: what cannot be judged rightly is refused before it is stored. */
#include "daemon/service/service.h"

#include "daemon/base/log.h"
#include "daemon/judge/build.h"
#include "daemon/judge/toolchain.h"
#include "daemon/service/callback_sender.h"
#include "daemon/service/fleet.h"
#include "daemon/store/problems.h"

#include <sys/statvfs.h>

/* What is left for the results of submissions that are already acknowledged. */
#define DISK_RESERVE_BYTES MIB

bool service_is_ready(struct service *service, GError **error)
{
    struct statvfs disk;
    if (service->stopping)
        return error_set(error, ERROR_UNAVAILABLE, "the daemon is shutting down");
    if (statvfs(".", &disk) == 0 && disk.f_blocks > 0 &&
        (int64_t)(disk.f_bavail * disk.f_frsize) < DISK_RESERVE_BYTES)
        return error_set(error, ERROR_DISK_FULL, "the disk is full; nothing was stored");
    return true;
}

/* With a broker, a worker that has the language may still come. */
static bool check_language(struct service *service, const char *id, GError **error)
{
    if (service->fleet && (config_language(service->config, id) ||
                           fleet_can_do(service->fleet, &(struct need){.language = g_intern_string(id)})))
        return true;
    return toolchain_require(service->judge, id, error) != NULL;
}

static bool check_checker(struct service *service, const struct program *checker, GError **error)
{
    if (!check_language(service, checker->language, error)) {
        g_prefix_error(error, "checker.");
        return false;
    }
    if (!toolchain_require(service->judge, checker->language, NULL))
        return true;
    g_auto(CoreContext) context = core_context_open(service->judge, BOX_SERVICE_CORE);
    g_autoptr(Build) build = build_program(&context, checker, error);
    return build && (!build->failure ||
                     error_set(error, ERROR_INVALID, "checker: does not build: %s\n%.2000s", build->failure,
                               (const char *)g_bytes_get_data(build->messages, NULL)));
}

json_t *service_put_problem(struct service *service, const char *id, const struct problem *problem,
                            GError **error)
{
    if (!service_measures(service, problem->rank_by)) {
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID,
                    "rank_by: %s cannot be measured without hardware counters; see GET /v1/host",
                    metric_names[problem->rank_by]);
        return NULL;
    }
    if (problem->checker >= CHECKER_VALIDATOR && !check_checker(service, &problem->checker_program, error))
        return NULL;
    struct db *db = db_write(service->store->database);
    json_t *summary = db_end_with(db, problems_put(db, id, problem), error);
    if (summary)
        log_event("problem_stored", "{ss sO}", "problem", id, "revision",
                  json_object_get(summary, "revision"));
    return summary;
}

static bool check_order(struct service *service, const struct submission_order *order,
                        const struct problem *problem, GError **error)
{
    const struct language *language = config_language(service->config, order->language);
    if ((int64_t)g_bytes_get_size(order->source) > problem->limits.source_kib * 1024)
        return error_set(error, ERROR_TOO_LARGE, "source: is larger than the limit of %" PRId64 " KiB",
                         problem->limits.source_kib);
    if (!check_language(service, order->language, error))
        return false;
    if (!problem_allows(problem, order->language))
        return error_set(error, ERROR_INVALID, "language: this problem does not allow '%s'", order->language);
    if (language && language->memory_min_mib > problem->limits.memory_mib)
        return error_set(error, ERROR_INVALID,
                         "language: %s needs %" PRId64 " MiB of memory to start, and the limit is %" PRId64
                         " MiB",
                         language->name, language->memory_min_mib, problem->limits.memory_mib);
    return (!order->callback_url || callback_check_url(service->config, order->callback_url, error)) &&
           service_is_ready(service, error);
}

int64_t service_submit(struct service *service, const struct submission_order *order, GError **error)
{
    struct store *store = service->store;
    struct db *db = db_read(store->database);
    int64_t id = submissions_find_repeat(db, order);
    g_autoptr(Problem) stored =
        order->problem ? problems_load(store, db, problems_current_revision(db, order->problem)) : NULL;
    if (!db_end(db, error))
        return -1;
    if (id >= 0)
        return id;
    if (!check_order(service, order, stored ? stored : order->own_problem, error) ||
        !queue_reserve(service->queue, order->contestant, service->config->queue_max,
                       service->config->contestant_queue_max, error))
        return -1;

    struct task ticket = {.judging = -1};
    db = db_write(store->database);
    id = submissions_find_repeat(db, order);
    if (id < 0)
        id = submissions_add(db, order, &ticket);
    bool committed = db_end(db, error);
    if (committed && ticket.judging >= 0) {
        queue_add(service->queue, &ticket);
        service->submissions++;
        log_event("submitted", "{sI ss? ss ss}", "submission", (json_int_t)id, "problem", order->problem,
                  "contestant", order->contestant, "language", order->language);
    }
    queue_unreserve(service->queue, order->contestant);
    return committed ? id : -1;
}
