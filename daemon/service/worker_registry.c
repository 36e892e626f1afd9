#include "daemon/service/worker_registry.h"

#include "daemon/base/fields.h"
#include "daemon/base/log.h"
#include "daemon/rank/statistics.h"

#include <math.h>

/* One stray reading is noise; this many in a row are drift. */
enum { DRIFT_READINGS = 3, WORKERS_MAX = 10000 };

#define for_each_worker(worker, registry)                                             \
    for (GHashTableIter iterator,                                                     \
         *once = (g_hash_table_iter_init(&iterator, (registry)->workers), &iterator); \
         g_hash_table_iter_next(once, NULL, (void **)&(worker));)

bool ability_meets(const struct abilities *ability, const struct need *need)
{
    return (!need->machine_class || need->machine_class == ability->machine_class) &&
           (!need->language || json_object_get(ability->languages, need->language)) &&
           (!need->checker_language || json_object_get(ability->languages, need->checker_language)) &&
           json_has_text(ability->metrics, metric_names[need->metric]);
}

const char *ability_toolchain(const struct abilities *ability, const char *language)
{
    return get_text(json_object_get(ability->languages, language), "version");
}

static void worker_free(void *pointer)
{
    struct worker *worker = pointer;
    g_free(worker->name);
    json_decref(worker->host);
    g_free(worker);
}

static void pool_free(void *pointer)
{
    struct pool *pool = pointer;
    json_decref(pool->ability.languages);
    json_decref(pool->ability.metrics);
    g_free(pool);
}

struct worker_registry worker_registry_new(const struct config *config)
{
    return (struct worker_registry){config, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, worker_free),
                                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pool_free)};
}

void worker_registry_clear(struct worker_registry *registry)
{
    g_hash_table_unref(registry->workers);
    g_hash_table_unref(registry->pools);
}

static struct pool *pool_of(struct worker_registry *registry, const char *machine_class, json_t *languages,
                            json_t *metrics)
{
    json_auto_t *identity = json_pack("[sOO]", machine_class, languages, metrics);
    g_autofree char *text = json_dumps(identity, JSON_SORT_KEYS);
    g_autofree struct pool *fresh = g_new0(struct pool, 1);
    g_strlcpy(fresh->name, hash_text(text).hex, sizeof fresh->name);
    struct pool *pool = g_hash_table_lookup(registry->pools, fresh->name);
    if (pool)
        return pool;
    fresh->ability =
        (struct abilities){g_intern_string(machine_class), json_incref(languages), json_incref(metrics)};
    g_hash_table_insert(registry->pools, fresh->name, fresh);
    return g_steal_pointer(&fresh);
}

bool worker_is_live(const struct worker_registry *registry, const struct worker *worker)
{
    return !worker->left && g_get_monotonic_time() - worker->contact_us < registry->config->lease_ms * 1000;
}

static bool is_classmate(const struct worker_registry *registry, const struct worker *worker,
                         const struct worker *other)
{
    return worker_is_live(registry, other) &&
           other->pool->ability.machine_class == worker->pool->ability.machine_class;
}

bool worker_is_active(const struct worker_registry *registry, const struct worker *worker)
{
    if (!worker_is_live(registry, worker) || worker->drained || !worker->drifting)
        return worker_is_live(registry, worker) && !worker->drained;
    const struct worker *other = NULL;
    for_each_worker(other, registry) if (is_classmate(registry, worker, other) && !other->drained &&
                                         !other->drifting) return false;
    return true;
}

struct readings {
    double typical, noise;
};

static struct readings summarise_readings(const struct worker *worker)
{
    double sorted[REFERENCE_READINGS];
    size_t count = (size_t)MIN(worker->reading_count, REFERENCE_READINGS);
    memcpy(sorted, worker->readings, sizeof sorted);
    double typical = sort_for_median(sorted, count);
    return (struct readings){typical,
                             count >= DRIFT_READINGS ? robust_deviation(sorted, count) / typical : NAN};
}

/* The middle one of the class's workers. Of two, the faster is believed, since faults slow a machine down. */
static double class_reading(const struct worker_registry *registry, const struct worker *worker)
{
    g_autofree double *typical = g_new(double, g_hash_table_size(registry->workers));
    size_t count = 0;
    const struct worker *other = NULL;
    for_each_worker(other, registry) if (is_classmate(registry, worker, other) && other->reading_count > 0)
        typical[count++] = summarise_readings(other).typical;
    sort_reals(typical, count);
    return count ? typical[(count - 1) / 2] : NAN;
}

static void take_reading(struct worker_registry *registry, struct worker *worker, double cycles)
{
    worker->readings[worker->reading_count++ % REFERENCE_READINGS] = cycles;
    double usual = class_reading(registry, worker);
    int64_t astray = 0;
    for (int64_t i = MAX(worker->reading_count - DRIFT_READINGS, 0); i < worker->reading_count; i++)
        astray += fabs(worker->readings[i % REFERENCE_READINGS] / usual - 1) * 100 >
                  (double)registry->config->drift_percent;
    worker->drift = cycles / usual - 1;
    if (astray == (worker->drifting ? 0 : DRIFT_READINGS)) {
        worker->drifting = !worker->drifting;
        log_event(worker->drifting ? "worker_drifting" : "worker_recovered", "{ss sf}", "worker",
                  worker->name, "drift", worker->drift);
    }
}

static gboolean is_long_gone(void *name, void *worker, void *unused)
{
    return g_get_monotonic_time() - ((struct worker *)worker)->contact_us > G_TIME_SPAN_DAY;
}

static struct worker *find_or_enrol(struct worker_registry *registry, const char *name, GError **error)
{
    struct worker *worker = g_hash_table_lookup(registry->workers, name);
    if (worker)
        return worker;
    g_hash_table_foreach_remove(registry->workers, is_long_gone, NULL);
    if (g_hash_table_size(registry->workers) >= WORKERS_MAX) {
        g_set_error(error, ERROR_DOMAIN, ERROR_TOO_MANY, "there are %d workers already", WORKERS_MAX);
        return NULL;
    }
    worker = g_new(struct worker, 1);
    *worker = (struct worker){.name = g_strdup(name), .drift = NAN};
    g_hash_table_insert(registry->workers, worker->name, worker);
    log_event("worker_joined", "{ss}", "worker", name);
    return worker;
}

struct worker *worker_registry_report(struct worker_registry *registry, const char *name, json_t *report,
                                      json_t **ret_held, GError **error)
{
    json_t *host = NULL, *languages = NULL;
    int64_t slots = 1, cycles = 0, serial = 0;
    bool leaving = false;
    const struct field fields[] = {
        {"host", .object = &host, .required = true},
        {"languages", .object = &languages, .required = true},
        {"slots", .integer = &slots, .min = 1, .max = 4096},
        {"held", .array = ret_held, .max = 4096},
        {"reference_cycles", .integer = &cycles, .max = ID_NUMBER_MAX},
        {"reference_serial", .integer = &serial, .max = ID_NUMBER_MAX},
        {"leaving", .flag = &leaving},
        {0},
    };
    if (!fields_read(report, "", fields, error))
        return NULL;
    if (!get_text(host, "machine_class") || !json_is_array(json_object_get(host, "metrics"))) {
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID, "host: must have machine_class and metrics");
        return NULL;
    }
    struct worker *worker = find_or_enrol(registry, name, error);
    if (!worker)
        return NULL;
    worker->pool =
        pool_of(registry, get_text(host, "machine_class"), languages, json_object_get(host, "metrics"));
    json_decref(worker->host);
    worker->host = json_incref(host);
    worker->slots = slots;
    worker->left = leaving;
    worker->contact_us = g_get_monotonic_time();
    worker->contact_real_us = g_get_real_time();
    if (cycles > 0 && serial != worker->reading_serial && !leaving)
        take_reading(registry, worker, (double)cycles);
    worker->reading_serial = serial;
    return worker;
}

int64_t pool_capacity(const struct worker_registry *registry, const struct pool *pool)
{
    int64_t slots = 0;
    const struct worker *worker = NULL;
    for_each_worker(worker, registry) slots +=
        worker->pool == pool && worker_is_active(registry, worker) ? worker->slots : 0;
    return slots;
}

json_t *worker_describe(const struct worker_registry *registry, const struct worker *worker)
{
    struct readings readings = summarise_readings(worker);
    json_t *languages = json_array(), *language = NULL;
    const char *id = NULL;
    json_object_foreach(worker->pool->ability.languages, id, language)
        json_array_append_new(languages, json_string(id));
    const char *state = !worker_is_live(registry, worker)    ? "offline"
                        : worker_is_active(registry, worker) ? "active"
                                                             : "drained";
    return json_pack("{ss ss ss sO? sO? so sb sb so so so so}", "name", worker->name, "state", state,
                     "machine_class", worker->pool->ability.machine_class, "cycles_source",
                     json_object_get(worker->host, "cycles_source"), "cores",
                     json_object_get(worker->host, "cores"), "languages", languages, "drained",
                     worker->drained, "drifting", worker->drifting, "reference_cycles",
                     json_integer_or_null(worker->reading_count ? llround(readings.typical) : -1), "drift",
                     json_real_or_null(worker->drift), "noise", json_real_or_null(readings.noise),
                     "last_contact", json_time(worker->contact_real_us));
}
