/* The daemon and its machine. */
#include "api/v1/handlers.h"
#include "daemon/judge/host_checks.h"
#include "daemon/service/fleet.h"
#include "daemon/store/runs.h"

static const char *const priority_names[PRIORITY_COUNT] = {"first_pass", "repeat", "rejudge"};

json_t *get_health(struct request *request, GError **error)
{
    return service_is_ready(request->service, error) ? json_pack("{ss}", "status", "ok") : NULL;
}

json_t *get_host(struct request *request, GError **error)
{
    struct service *service = request->service;
    struct queue_counts counts = queue_count(service->queue);
    json_t *host = judge_describe(service->judge),
           *queue = json_pack("{sI}", "running", (json_int_t)counts.running);
    for (size_t i = 0; i < PRIORITY_COUNT; i++)
        json_object_set_new(queue, priority_names[i], json_integer(counts.waiting[i]));
    json_object_update_new(host, json_pack("{ss sb so}", "version", VERSION, "coordinator",
                                           service->fleet != NULL, "queue", queue));
    return host;
}

json_t *get_findings(struct request *request, GError **error)
{
    const struct judge *judge = request->service->judge;
    return json_pack("{so}", "findings",
                     host_checks_run(&(struct inspection){"/", &judge->cores, &judge->sandbox.hello}));
}

json_t *get_conditions(struct request *request, GError **error)
{
    struct db *db = request_read(request);
    return db_end_with(db, json_pack("{so}", "runs", runs_recent_conditions(db)), error);
}

json_t *get_languages(struct request *request, GError **error)
{
    return service_languages(request->service, NULL, error);
}

/* With `values`, there is a sample for each, told apart by the label. */
static void add_metric(GString *text, const char *name, const char *help, const char *label,
                       const char *const *values, const int64_t *samples, size_t count)
{
    g_string_append_printf(text, "# HELP cyclejudge_%s %s\n# TYPE cyclejudge_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(text, "cyclejudge_%s", name);
        if (values)
            g_string_append_printf(text, "{%s=\"%s\"}", label, values[i]);
        g_string_append_printf(text, " %" PRId64 "\n", samples[i]);
    }
}

static void add_figure(GString *text, const char *name, const char *help, int64_t value)
{
    add_metric(text, name, help, NULL, NULL, &value, 1);
}

static void add_workers(GString *text, struct fleet *fleet)
{
    static const char *const states[] = {"active", "drained", "offline", NULL};
    json_auto_t *view = fleet_describe(fleet);
    const json_t *workers = json_object_get(view, "workers");
    int64_t counts[3] = {0};
    for (size_t i = 0; i < json_array_size(workers); i++)
        counts[choice_parse("", get_text(json_array_get(workers, i), "state"), states, NULL)]++;
    add_metric(text, "workers", "Workers by state.", "state", states, counts, G_N_ELEMENTS(counts));
    add_figure(text, "broker_connected", "Whether the broker can be reached.",
               get_bool(view, "broker_connected"));
}

json_t *get_metrics(struct request *request, GError **error)
{
    struct service *service = request->service;
    struct traffic *traffic = request->traffic;
    struct db *db = request_read(request);
    int64_t open_flags = flags_count_open(db);
    if (!db_end(db, error))
        return NULL;
    struct queue_counts queue = queue_count(service->queue);
    int64_t verdicts[VERDICT_JE + 1],
        replies[] = {traffic->replies[2], traffic->replies[4], traffic->replies[5]};
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        verdicts[i] = service->verdicts[i];

    GString *text = g_string_new(NULL);
    add_figure(text, "submissions_total", "Submissions accepted.", service->submissions);
    add_metric(text, "verdicts_total", "Judgings finished.", "verdict", verdict_names, verdicts,
               G_N_ELEMENTS(verdicts));
    add_figure(text, "runs_total", "Runs stored.", service->runs);
    add_figure(text, "faults_total", "Steps that failed through the judge's fault.", service->faults);
    add_metric(text, "queue_waiting", "Judgings that wait for their next step.", "priority", priority_names,
               queue.waiting, PRIORITY_COUNT);
    add_figure(text, "queue_running", "Judgings that are being built or run.", queue.running);
    add_figure(text, "open_flags", "Flags that wait for a grader.", open_flags);
    add_metric(text, "http_replies_total", "HTTP replies.", "status", (const char *[]){"2xx", "4xx", "5xx"},
               replies, G_N_ELEMENTS(replies));
    add_figure(text, "http_connections", "Open connections.", traffic->connections);
    add_figure(text, "http_waiters", "Requests that wait for a submission.", traffic->waiters);
    if (service->fleet)
        add_workers(text, service->fleet);
    return reply_text(request, "text/plain; version=0.0.4; charset=utf-8", text);
}
