#include "daemon/service/fleet.h"

#include "daemon/base/log.h"
#include "daemon/judge/toolchain.h"
#include "daemon/queue/broker.h"
#include "daemon/queue/wire.h"
#include "daemon/store/workers.h"

enum { LOOK_PERIOD_US = 250000 };

struct lease {
    int64_t number;
    struct task ticket;
    struct pool *pool;
    char *worker; /* NULL until it is claimed */
    int64_t until_us;
};

struct fleet {
    struct service *service;
    struct broker *broker;
    GThread *dispatcher;
    size_t local_tested;
    struct abilities local;

    GMutex lock; /* over the rest; taken before the queue's */
    bool has_local;
    struct worker_registry registry;
    GHashTable *leases; /* by number */
    int64_t next_number;
};

static void lease_free(void *pointer)
{
    struct lease *lease = pointer;
    lease->pool->leases--;
    g_free(lease->worker);
    g_free(lease);
}

struct fleet *fleet_new(struct service *service, struct broker *broker)
{
    struct fleet *fleet = g_new0(struct fleet, 1);
    fleet->service = service;
    fleet->broker = broker;
    fleet->registry = worker_registry_new(service->config);
    fleet->leases = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, lease_free);
    /* No ticket from before a restart has one of these numbers. */
    fleet->next_number = g_get_real_time();
    return fleet;
}

void fleet_free(struct fleet *fleet)
{
    g_hash_table_unref(fleet->leases);
    worker_registry_clear(&fleet->registry);
    json_decref(fleet->local.languages);
    json_decref(fleet->local.metrics);
    broker_close(fleet->broker);
    g_free(fleet);
}

const struct abilities *fleet_local_ability(struct fleet *fleet)
{
    if (g_once_init_enter(&fleet->local_tested)) {
        struct judge *judge = fleet->service->judge;
        json_auto_t *host = judge_describe(judge);
        fleet->local = (struct abilities){g_intern_string(judge->machine_class), toolchains_offered(judge),
                                          json_incref(json_object_get(host, "metrics"))};
        g_mutex_lock(&fleet->lock);
        fleet->has_local = true;
        g_mutex_unlock(&fleet->lock);
        g_once_init_leave(&fleet->local_tested, 1);
    }
    return &fleet->local;
}

static bool meets(const struct abilities *ability, const struct need *need, bool exactly)
{
    return ability_meets(ability, need) &&
           (!exactly || !need->toolchain ||
            !g_strcmp0(need->toolchain, ability_toolchain(ability, need->language)));
}

static bool anyone_meets(struct fleet *fleet, const struct need *need, bool exactly)
{
    g_autoptr(GList) pools = g_hash_table_get_values(fleet->registry.pools);
    for (const GList *item = pools; item; item = item->next) {
        const struct pool *pool = item->data;
        if (meets(&pool->ability, need, exactly) && pool_capacity(&fleet->registry, pool) > 0)
            return true;
    }
    return fleet->has_local && meets(&fleet->local, need, exactly);
}

bool fleet_can_do(struct fleet *fleet, const struct need *need)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    return anyone_meets(fleet, need, false);
}

struct offer {
    struct fleet *fleet;
    struct pool *pool;
};

/* A judging stays with its compiler's version while anyone has that; otherwise it starts again. */
static bool pool_can_do(const struct need *need, void *pointer)
{
    const struct offer *offer = pointer;
    return meets(&offer->pool->ability, need, true) ||
           (meets(&offer->pool->ability, need, false) && !anyone_meets(offer->fleet, need, true));
}

static int64_t lease_end_us(const struct fleet *fleet)
{
    return g_get_monotonic_time() + fleet->service->config->lease_ms * 1000;
}

/* Returns the pool, which is never freed while the fleet lives, or NULL if no job can be handed out. */
static struct pool *lease_next(struct fleet *fleet, int64_t *ret_number)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    g_autoptr(GList) pools = g_hash_table_get_values(fleet->registry.pools);
    for (const GList *item = pools; item; item = item->next) {
        struct offer offer = {fleet, item->data};
        struct task ticket;
        if (offer.pool->leases >= pool_capacity(&fleet->registry, offer.pool) ||
            !queue_take(fleet->service->queue,
                        &(struct taker){STAGE_UNBUILT | STAGE_BUILT, 0, pool_can_do, &offer}, &ticket))
            continue;
        struct lease *lease = g_new(struct lease, 1);
        *lease = (struct lease){fleet->next_number++, ticket, offer.pool, NULL, lease_end_us(fleet)};
        g_hash_table_insert(fleet->leases, &lease->number, lease);
        offer.pool->leases++;
        *ret_number = lease->number;
        return offer.pool;
    }
    return NULL;
}

/* With `next` NULL, the job goes back as it was. */
static void end_lease(struct fleet *fleet, int64_t number, const struct task *next)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    const struct lease *lease = g_hash_table_lookup(fleet->leases, &number);
    if (lease)
        queue_release(fleet->service->queue, lease->ticket.judging, next ? next : &lease->ticket,
                      STAGE_UNBUILT);
    g_hash_table_remove(fleet->leases, &number);
}

/* A broker that has come back may have lost what it had not delivered. */
static void expire_leases(struct fleet *fleet, bool all_unclaimed)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, fleet->leases);
    for (struct lease *lease; g_hash_table_iter_next(&iterator, NULL, (void **)&lease);) {
        if (lease->until_us > g_get_monotonic_time() && (lease->worker || !all_unclaimed))
            continue;
        log_event("lease_expired", "{sI ss?}", "judging", (json_int_t)lease->ticket.judging, "worker",
                  lease->worker);
        queue_release(fleet->service->queue, lease->ticket.judging, &lease->ticket, STAGE_UNBUILT);
        g_hash_table_iter_remove(&iterator);
    }
}

static void *dispatch(void *pointer)
{
    struct fleet *fleet = pointer;
    struct service *service = fleet->service;
    uint64_t reconnections = 0;
    for (int64_t look_us = 0; !service->stopping;) {
        uint64_t generation = queue_generation(service->queue);
        if (g_get_monotonic_time() >= look_us) {
            uint64_t before = reconnections;
            reconnections = broker_reconnections(fleet->broker);
            expire_leases(fleet, reconnections != before);
            look_us = g_get_monotonic_time() + LOOK_PERIOD_US;
        }
        int64_t number = 0;
        const struct pool *pool = broker_is_connected(fleet->broker) ? lease_next(fleet, &number) : NULL;
        g_autoptr(GError) error = NULL;
        if (!pool) {
            queue_wait(service->queue, generation, look_us);
        } else if (!broker_publish(fleet->broker, get_text(service->store->settings, "instance"), pool->name,
                                   number, &error)) {
            log_event("publish_failed", "{ss}", "error", error->message);
            end_lease(fleet, number, NULL);
            g_usleep(LOOK_PERIOD_US);
        }
    }
    return NULL;
}

void fleet_start(struct fleet *fleet)
{
    fleet->dispatcher = g_thread_new("dispatcher", dispatch, fleet);
}

void fleet_stop(struct fleet *fleet)
{
    g_clear_pointer(&fleet->dispatcher, g_thread_join);
}

void fleet_add_languages(struct fleet *fleet, json_t *languages)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    g_autoptr(GList) workers = g_hash_table_get_values(fleet->registry.workers);
    for (const GList *item = workers; item; item = item->next)
        if (worker_is_live(&fleet->registry, item->data))
            json_object_update_missing(languages,
                                       ((const struct worker *)item->data)->pool->ability.languages);
}

json_t *fleet_describe(struct fleet *fleet)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(fleet->registry.workers), (GCompareFunc)strcmp);
    json_t *workers = json_array();
    for (const GList *item = names; item; item = item->next)
        json_array_append_new(
            workers,
            worker_describe(&fleet->registry, g_hash_table_lookup(fleet->registry.workers, item->data)));
    return json_pack("{so sb}", "workers", workers, "broker_connected", broker_is_connected(fleet->broker));
}

json_t *fleet_drain(struct fleet *fleet, const char *name, bool drained, GError **error)
{
    struct db *db = db_write(fleet->service->store->database);
    workers_set_drained(db, name, drained);
    g_mutex_lock(&fleet->lock);
    struct worker *worker = g_hash_table_lookup(fleet->registry.workers, name);
    if (!worker)
        db_fail(db, ERROR_NOT_FOUND, "there is no worker '%s'", name);
    else
        worker->drained = drained;
    json_t *view = worker ? worker_describe(&fleet->registry, worker) : NULL;
    g_mutex_unlock(&fleet->lock);
    queue_wake(fleet->service->queue);
    return db_end_with(db, view, error);
}

json_t *fleet_report(struct fleet *fleet, const char *name, json_t *report, GError **error)
{
    const struct service *service = fleet->service;
    struct db *db = db_read(service->store->database);
    bool drained = workers_is_drained(db, name);
    if (!db_end(db, error))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    json_t *held = NULL;
    bool known = g_hash_table_contains(fleet->registry.workers, name);
    struct worker *worker = worker_registry_report(&fleet->registry, name, report, &held, error);
    if (!worker)
        return NULL;
    worker->drained = known ? worker->drained : drained;
    for (size_t i = 0; i < json_array_size(held); i++) {
        struct lease *lease =
            g_hash_table_lookup(fleet->leases, &(int64_t){json_integer_value(json_array_get(held, i))});
        if (lease && !g_strcmp0(lease->worker, name))
            lease->until_us = lease_end_us(fleet);
    }
    queue_wake(service->queue);
    return json_pack("{ss ss sb sI sI}", "instance", get_text(service->store->settings, "instance"), "pool",
                     worker->pool->name, "active", worker_is_active(&fleet->registry, worker), "lease_ms",
                     (json_int_t)service->config->lease_ms, "reference_s",
                     (json_int_t)service->config->reference_s);
}

static bool take_lease(struct fleet *fleet, int64_t number, const char *name, int64_t *ret_judging,
                       struct claimant *ret_claimant, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    struct lease *lease = g_hash_table_lookup(fleet->leases, &number);
    const struct worker *worker = g_hash_table_lookup(fleet->registry.workers, name);
    if (!lease || lease->worker)
        return error_set(error, ERROR_CONFLICT, "ticket %" PRId64 " is taken or out of date", number);
    if (!worker || worker->pool != lease->pool || !worker_is_active(&fleet->registry, worker))
        return error_set(error, ERROR_FORBIDDEN, "worker: '%s' is drained, or has not reported", name);
    lease->worker = g_strdup(name);
    lease->until_us = lease_end_us(fleet);
    *ret_judging = lease->ticket.judging;
    *ret_claimant = (struct claimant){lease->pool->ability.machine_class,
                                      ability_toolchain(&lease->pool->ability, lease->ticket.need.language)};
    return true;
}

json_t *fleet_claim(struct fleet *fleet, int64_t ticket, const char *name, GError **error)
{
    int64_t judging = 0;
    struct claimant claimant;
    struct task next;
    if (!take_lease(fleet, ticket, name, &judging, &claimant, error))
        return NULL;
    g_autoptr(GError) fault = NULL;
    g_autoptr(Job) job = judgings_claim(fleet->service->store, judging, &claimant, &next, &fault);
    if (job)
        return job_to_json(job);
    /* After a fault the lease is left to run out, which spaces the attempts. */
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    end_lease(fleet, ticket, &next);
    g_set_error(error, ERROR_DOMAIN, ERROR_CONFLICT, "ticket %" PRId64 " has no job for this worker any more",
                ticket);
    return NULL;
}

static bool is_lease_of(struct fleet *fleet, int64_t number, int64_t judging)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fleet->lock);
    const struct lease *lease = g_hash_table_lookup(fleet->leases, &number);
    return lease && lease->ticket.judging == judging;
}

bool fleet_commit(struct fleet *fleet, int64_t ticket, const struct outcome *outcome, GError **error)
{
    struct task next;
    if (!service_commit(fleet->service, outcome, &next, error))
        return false;
    /* Without a lease the judging is in the queue or with another worker, and is looked at again there. */
    if (is_lease_of(fleet, ticket, outcome->judging))
        end_lease(fleet, ticket, &next);
    return true;
}
