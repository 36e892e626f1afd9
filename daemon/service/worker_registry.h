/* The workers that have reported to a coordinator, and what each can do. Not thread-safe. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/queue/task.h"

enum { REFERENCE_READINGS = 15 };

struct abilities {
    const char *machine_class; /* interned */
    json_t *languages;         /* as GET /v1/languages shows them, by id */
    json_t *metrics;
};

/* Leaves the toolchain's version aside. */
bool ability_meets(const struct abilities *ability, const struct need *need);
const char *ability_toolchain(const struct abilities *ability, const char *language);

/* Workers with the same class and toolchains share a subject on the broker. */
struct pool {
    char name[17];
    struct abilities ability;
    int64_t leases; /* of jobs that are published or claimed */
};

struct worker {
    char *name;
    struct pool *pool;
    json_t *host;
    int64_t slots, contact_us, contact_real_us;
    bool drained;  /* by an admin */
    bool drifting; /* its reference runs stray from its class */
    bool left;
    double readings[REFERENCE_READINGS]; /* cycles of the reference program */
    int64_t reading_count, reading_serial;
    double drift;
};

struct worker_registry {
    const struct config *config;
    GHashTable *workers, *pools; /* by name */
};

struct worker_registry worker_registry_new(const struct config *config);
void worker_registry_clear(struct worker_registry *registry);

/* Takes a worker's report. `ret_held` are the tickets that it is working on. */
struct worker *worker_registry_report(struct worker_registry *registry, const char *name, json_t *report,
                                      json_t **ret_held, GError **error);
bool worker_is_live(const struct worker_registry *registry, const struct worker *worker);
/* Whether it gets jobs. A drifting worker does not, unless its class has no other. */
bool worker_is_active(const struct worker_registry *registry, const struct worker *worker);
/* The number of jobs that the pool's active workers take at once. */
int64_t pool_capacity(const struct worker_registry *registry, const struct pool *pool);
json_t *worker_describe(const struct worker_registry *registry, const struct worker *worker);
