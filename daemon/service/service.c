#include "daemon/service/service.h"

#include "daemon/base/fields.h"
#include "daemon/base/log.h"
#include "daemon/judge/toolchain.h"
#include "daemon/queue/broker.h"
#include "daemon/service/callback_sender.h"
#include "daemon/service/executors.h"
#include "daemon/service/fleet.h"
#include "daemon/store/runs.h"

static bool refill_queue(struct service *service, GError **error)
{
    struct db *db = db_read(service->store->database);
    g_autoptr(GArray) tickets = judgings_unfinished(db);
    for (guint i = 0; i < tickets->len; i++)
        queue_add(service->queue, &g_array_index(tickets, struct task, i));
    return db_end(db, error);
}

struct service *service_open(const struct config *config, struct judge *judge, struct broker *broker,
                             GError **error)
{
    struct service *service = g_new0(struct service, 1);
    service->config = config;
    service->judge = judge;
    service->queue = queue_new();
    service->fleet = broker ? fleet_new(service, broker) : NULL;
    service->store = blobs_prepare(CACHE_FOLDER, error) ? store_open(error) : NULL;
    if (!service->store || !refill_queue(service, error))
        g_clear_pointer(&service, service_close);
    return service;
}

void service_start(struct service *service, const struct service_hooks *hooks)
{
    service->hooks = *hooks;
    service->sender = callback_sender_start(service);
    service->executors = executors_start(service);
    if (service->fleet)
        fleet_start(service->fleet);
}

void service_drain(struct service *service)
{
    service->stopping = true;
    queue_wake(service->queue);
    g_clear_pointer(&service->executors, executors_stop);
    if (service->fleet)
        fleet_stop(service->fleet);
}

void service_close(struct service *service)
{
    g_clear_pointer(&service->sender, callback_sender_stop);
    g_clear_pointer(&service->fleet, fleet_free);
    g_clear_pointer(&service->store, store_close);
    queue_free(service->queue);
    g_free(service);
}

static bool judges_here(const struct service *service)
{
    return !service->fleet || CPU_COUNT(&service->judge->cores.measuring) > 0;
}

bool service_measures(struct service *service, enum metric metric)
{
    return metric == METRIC_CYCLES || metric == METRIC_TASK_CLOCK ||
           (judges_here(service) && judge_measures(service->judge, metric)) ||
           (service->fleet && fleet_can_do(service->fleet, &(struct need){.metric = metric}));
}

json_t *service_languages(struct service *service, const struct language *only, GError **error)
{
    json_auto_t *offered = json_object(), *unavailable = json_object();
    for (guint i = 0; judges_here(service) && i < service->config->languages->len; i++) {
        const struct language *language = service->config->languages->pdata[i];
        if (only && language != only)
            continue;
        const struct toolchain *toolchain = toolchain_get(service->judge, language, error);
        if (!toolchain)
            return NULL;
        if (toolchain->fault)
            json_object_set_new(unavailable, language->id,
                                json_pack("{ss ss}", "id", language->id, "reason", toolchain->fault));
        else
            json_object_set_new(offered, language->id, toolchain_describe(toolchain));
    }
    if (service->fleet)
        fleet_add_languages(service->fleet, offered);
    json_t *languages = json_array(), *others = json_array(), *value = NULL;
    const char *id = NULL;
    json_object_foreach(offered, id, value)
        if (!only || g_str_equal(id, only->id))
            json_array_append(languages, value);
    json_object_foreach(unavailable, id, value)
        if (!json_object_get(offered, id))
            json_array_append(others, value);
    return json_pack("{so so}", "languages", languages, "unavailable", others);
}

json_t *service_annotate(struct service *service, json_t *submission)
{
    struct need need;
    bool started = false;
    if (!submission)
        return NULL;
    bool queued = !g_str_equal(get_text(submission, "status"), status_names[STATUS_DONE]) &&
                  queue_find(service->queue, get_integer(submission, "judging"), &need, &started);
    if (started && g_str_equal(get_text(submission, "status"), status_names[STATUS_QUEUED]))
        json_object_set_new(submission, "status", json_string(status_names[STATUS_RUNNING]));
    bool stuck = queued && !started &&
                 (service->fleet ? !fleet_can_do(service->fleet, &need)
                                 : CPU_COUNT(&service->judge->cores.measuring) == 0);
    json_object_set_new(
        submission, "waiting_for",
        stuck ? json_sprintf("no worker can take this job: it needs one with the language %s%s%s%s%s",
                             need.language, need.checker_language ? ", the checker's language " : "",
                             need.checker_language ? need.checker_language : "",
                             need.machine_class ? ", of the class " : "",
                             need.machine_class ? need.machine_class : "")
              : json_null());
    return submission;
}

static void announce(struct service *service, const struct progress *progress)
{
    service->runs += progress->new_runs;
    if (progress->finished < 0)
        return;
    service->verdicts[choice_parse("", progress->verdict, verdict_names, NULL)]++;
    service->hooks.finished(progress->finished, service->hooks.data);
    callback_sender_wake(service->sender);
    log_event("judged", "{sI ss}", "submission", (json_int_t)progress->finished, "verdict",
              progress->verdict);
}

bool service_commit(struct service *service, const struct outcome *outcome, struct task *ret_next,
                    GError **error)
{
    if (outcome->fault) {
        service->faults++;
        log_event("step_failed", "{sI ss}", "judging", (json_int_t)outcome->judging, "fault", outcome->fault);
    }
    struct db *db = db_write(service->store->database);
    struct progress progress = judgings_commit(service->store, db, service->config, outcome);
    if (!db_end(db, error))
        return false;
    announce(service, &progress);
    *ret_next = progress.ticket;
    return true;
}

json_t *service_review(struct service *service, const struct review *review, GError **error)
{
    json_auto_t *ids = json_array();
    struct progress progress = PROGRESS_NONE;
    struct db *db = db_write(service->store->database);
    int64_t judging = flags_review(db, review, ids);
    if (db_ok(db) && review->decision == DECISION_ACCEPT)
        runs_summarise_flags(db, judging);
    else if (db_ok(db))
        progress = judgings_reconsider(service->store, db, service->config, judging);
    json_t *decided = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++)
        json_array_append_new(
            decided, flags_describe(service->store, db, json_integer_value(json_array_get(ids, i)), false));
    if (!db_end_with(db, decided, error))
        return NULL;
    queue_add(service->queue, &progress.ticket);
    announce(service, &progress);
    log_event("reviewed", "{sO ss ss}", "flags", ids, "decision", decision_names[review->decision], "by",
              review->grader->name);
    return decided;
}

static bool class_is_present(const char *machine_class, void *data)
{
    struct service *service = data;
    return service->fleet
               ? fleet_can_do(service->fleet, &(struct need){.machine_class = g_intern_string(machine_class)})
               : g_str_equal(machine_class, service->judge->machine_class);
}

json_t *service_rejudge(struct service *service, const struct rejudge_order *order, GError **error)
{
    struct rejudge_order complete = *order;
    complete.class_is_present = class_is_present;
    complete.data = service;
    g_autoptr(GArray) tickets = g_array_new(false, false, sizeof(struct task));
    struct db *db = db_write(service->store->database);
    json_t *rejudge = rejudges_describe(db, rejudges_add(db, &complete, tickets));
    if (!db_end_with(db, rejudge, error))
        return NULL;
    for (guint i = 0; i < tickets->len; i++)
        queue_add(service->queue, &g_array_index(tickets, struct task, i));
    log_event("rejudge_started", "O", rejudge);
    return rejudge;
}
