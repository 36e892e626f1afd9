#include "daemon/service/executors.h"

#include "daemon/base/log.h"
#include "daemon/judge/toolchain.h"
#include "daemon/service/fleet.h"

enum { REST_AFTER_US = 1000000, PAUSE_US = 500000 };

struct hand {
    struct service *service;
    struct taker taker;
    int core;
    GThread *thread;
};

struct executor_pool {
    GPtrArray *hands;
};

/* A full disk holds the outcome here, and so pauses judging, until there is room again. */
static bool commit(struct service *service, const struct outcome *outcome, struct task *ret_next)
{
    for (bool first = true;; first = false) {
        g_autoptr(GError) error = NULL;
        if (service_commit(service, outcome, ret_next, &error))
            return true;
        if (first)
            log_event("commit_failed", "{sI ss}", "judging", (json_int_t)outcome->judging, "error",
                      error->message);
        if (error_code(error) != ERROR_DISK_FULL || service->stopping)
            return false;
        g_usleep(PAUSE_US);
    }
}

static void take_turn(struct hand *hand, struct core_context *context, const struct task *ticket)
{
    struct service *service = hand->service;
    const struct toolchain *toolchain = toolchain_require(service->judge, ticket->need.language, NULL);
    struct claimant claimant = {service->judge->machine_class, toolchain ? toolchain->version : NULL,
                                !service->fleet};
    struct task next;
    g_autoptr(GError) error = NULL;
    g_autoptr(Job) job = judgings_claim(service->store, ticket->judging, &claimant, &next, &error);
    g_autoptr(Outcome) outcome = !job                             ? NULL
                                 : hand->core == BOX_SERVICE_CORE ? job_build(context, job)
                                                                  : job_run(context, job);
    if (job && !outcome) {
        queue_release_built(service->queue, ticket);
        return;
    }
    if (error)
        log_event("claim_failed", "{sI ss}", "judging", (json_int_t)ticket->judging, "error", error->message);
    if (error || (outcome && !commit(service, outcome, &next))) {
        next = *ticket;
        next.delay_us = PAUSE_US;
    }
    queue_release(service->queue, ticket->judging, &next,
                  outcome && !outcome->fault ? STAGE_BUILT : STAGE_UNBUILT);
    /* What stopped this step would stop the next one too. */
    if (error || (outcome && outcome->transient && !service->stopping))
        g_usleep(PAUSE_US);
}

static bool can_do(const struct need *need, void *ability)
{
    return ability_meets(ability, need);
}

static void *work(void *pointer)
{
    struct hand *hand = pointer;
    struct service *service = hand->service;
    g_auto(CoreContext) context = core_context_open(service->judge, hand->core);
    if (service->fleet) {
        hand->taker.can_do = can_do;
        hand->taker.data = (void *)fleet_local_ability(service->fleet);
    }
    int64_t rest_us = INT64_MAX;
    for (;;) {
        struct task ticket;
        uint64_t generation = queue_generation(service->queue);
        if (service->stopping)
            return NULL;
        if (queue_take(service->queue, &hand->taker, &ticket)) {
            take_turn(hand, &context, &ticket);
            rest_us = g_get_monotonic_time() + REST_AFTER_US;
        } else if (g_get_monotonic_time() >= rest_us) {
            core_context_rest(&context);
            rest_us = INT64_MAX;
        } else {
            queue_wait(service->queue, generation, rest_us);
        }
    }
}

static void hire(struct executor_pool *executors, struct service *service, int core, struct taker taker)
{
    struct hand *hand = g_new(struct hand, 1);
    *hand = (struct hand){service, taker, core};
    hand->thread = g_thread_new(core == BOX_SERVICE_CORE ? "builder" : "lane", work, hand);
    g_ptr_array_add(executors->hands, hand);
}

struct executor_pool *executors_start(struct service *service)
{
    const struct core_plan *cores = &service->judge->cores;
    struct executor_pool *executors = g_new(struct executor_pool, 1);
    executors->hands = g_ptr_array_new_with_free_func(g_free);
    for_each_cpu(core, &cores->measuring)
        hire(executors, service, core, (struct taker){STAGE_BUILT});
    int64_t contexts = executors->hands->len,
            builders = service->config->compilers ? service->config->compilers : CPU_COUNT(&cores->service);
    for (int64_t i = 0; contexts > 0 && i < builders; i++)
        hire(executors, service, BOX_SERVICE_CORE, (struct taker){STAGE_UNBUILT, .ahead_max = 2 * contexts});
    return executors;
}

void executors_stop(struct executor_pool *executors)
{
    for (guint i = 0; i < executors->hands->len; i++)
        g_thread_join(((struct hand *)executors->hands->pdata[i])->thread);
    g_ptr_array_unref(executors->hands);
    g_free(executors);
}
