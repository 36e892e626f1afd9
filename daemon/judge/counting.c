#include "daemon/judge/counting.h"

#include "counters/clock.h"
#include "daemon/base/log.h"

#include <math.h>

/* No processor's lowest frequency is further below its highest. */
#define FREQUENCY_RANGE 6
#define FASTEST_GHZ 10
/* The known work never takes less than this share of the cycles that it took at first. */
#define WORK_SHARE 0.4
/* Where reference cycles give the frequency, the cycles must account for this share of the time. */
#define ACCOUNTED_SHARE 0.6
/* Time that no counter sees, because a hypervisor spends it: at the start, and on each fault or switch. */
#define UNSEEN_NS (2 * NS_PER_MS)
#define UNSEEN_EACH_NS (20 * NS_PER_US)
/* User time is sampled, and may be off by this much and by half. */
#define SAMPLING_ERROR_NS (30 * NS_PER_MS)
/* A program can have so few user cycles for its time, or instructions for its cycles. It is believed only if
 * the group then counts known work. */
#define ODD_USER_SHARE 0.02
#define ODD_INSTRUCTIONS_SHARE 0.01
/* A run of this length shows every event, and its cycles account for most of its time. */
#define LASTING_NS (5 * NS_PER_MS)
#define RECHECK_NS NS_PER_S

static const char starved[] = "another user of the counters keeps taking them: stop other profilers";

/* The lock is held. */
static void set_paused(struct counting *counting, const char *reason)
{
    if (reason != counting->paused)
        log_event(reason ? "judging_paused" : "judging_resumed", "{ss*}", "cause", reason);
    counting->paused = reason;
}

static void adopt(struct counting *counting, struct event_plan plan)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counting->lock);
    if (plan.proof[EVENT_CYCLES] == EVENT_PROVED && plan.work_cycles < counting->least_cycles) {
        plan.proof[EVENT_CYCLES] = EVENT_MISCOUNTS;
        memset(plan.rotations, 0, sizeof plan.rotations);
    }
    if (counting->least_cycles == 0) {
        counting->least_cycles = (int64_t)(WORK_SHARE * (double)plan.work_cycles);
        counting->least_ghz = plan.ghz / FREQUENCY_RANGE;
    }
    if (counting->checked_ns && memcmp(plan.rotations, counting->plan.rotations, sizeof plan.rotations) != 0)
        log_event("counters_planned", "{si}", "groups", (int)plan.rotations[NEED_ONLY_CYCLES].count);
    counting->plan = plan;
    counting->checked_ns = clock_ns(CLOCK_MONOTONIC);
    if (plan.proof[EVENT_CYCLES] != EVENT_PROVED &&
        events_exist(&counting->sandbox->hello.events, EVENT_CYCLES))
        set_paused(counting, event_proof_text(plan.proof[EVENT_CYCLES]));
}

void counting_init(struct counting *counting, const struct sandbox *sandbox)
{
    *counting = (struct counting){sandbox};
    g_mutex_init(&counting->lock);
    adopt(counting, sandbox->hello.events);
}

struct event_plan counting_plan(struct counting *counting)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counting->lock);
    return counting->plan;
}

const char *counting_paused(struct counting *counting)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counting->lock);
    return counting->paused;
}

static bool check_group(struct counting *counting, int core, uint32_t events)
{
    g_mutex_lock(&counting->lock);
    int64_t least_cycles = counting->least_cycles;
    g_mutex_unlock(&counting->lock);
    return sandbox_check_events(counting->sandbox, core, events, least_cycles);
}

static void plan_anew(struct counting *counting, int core)
{
    struct event_plan plan;
    if (sandbox_plan_events(counting->sandbox, core, &plan) == 0)
        adopt(counting, plan);
}

/* Now and then, looks whether counters have been given back. */
static void recheck(struct counting *counting, int core, enum event_need need)
{
    g_mutex_lock(&counting->lock);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    bool due = now_ns - counting->checked_ns >= RECHECK_NS, lost = counting->plan.rotations[need].count == 0;
    uint32_t crowded_out = counting->plan.crowded_out;
    counting->checked_ns = due ? now_ns : counting->checked_ns;
    g_mutex_unlock(&counting->lock);
    if (due && (lost || (crowded_out && check_group(counting, core, crowded_out))))
        plan_anew(counting, core);
}

static bool refuse(const char *reason, GError **error)
{
    return error_set(error, ERROR_UNAVAILABLE, "the score cannot be counted: %s", reason);
}

bool counting_choose(struct counting *counting, int core, enum metric metric, int64_t repeat, int tries_made,
                     uint32_t *ret_events, GError **error)
{
    *ret_events = 0;
    if (core == BOX_SERVICE_CORE || !events_exist(&counting->sandbox->hello.events, EVENT_CYCLES))
        return true;
    enum event_need need = metric == METRIC_INSTRUCTIONS   ? NEED_INSTRUCTIONS
                           : metric == METRIC_TOTAL_CYCLES ? NEED_KERNEL_CYCLES
                                                           : NEED_ONLY_CYCLES;
    recheck(counting, core, need);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counting->lock);
    const struct rotation *rotation = &counting->plan.rotations[need];
    if (rotation->count == 0) {
        set_paused(counting, counting->plan.proof[EVENT_CYCLES] != EVENT_PROVED
                                 ? counting->paused
                                 : event_proof_text(EVENT_NO_ROOM));
        return refuse(counting->paused, error);
    }
    *ret_events =
        tries_made + 1 < COUNTING_TRIES ? rotation->groups[repeat % rotation->count] : event_need_set(need);
    return true;
}

static bool are_plausible(const struct box_result *result, double slowest_ghz, double reference_ghz)
{
    const int64_t *counts = result->counts;
    double cycles = (double)counts[EVENT_CYCLES],
           all_cycles = cycles + (double)MAX(counts[EVENT_KERNEL_CYCLES], 0);
    int64_t unseen_ns = UNSEEN_NS + MAX(result->steal_ns, 0) +
                        (counts[EVENT_PAGE_FAULTS] + counts[EVENT_CONTEXT_SWITCHES]) * UNSEEN_EACH_NS;
    int64_t counted_ns =
        counts[EVENT_KERNEL_CYCLES] >= 0 ? counts[EVENT_TASK_CLOCK] : result->user_ns / 2 - SAMPLING_ERROR_NS;
    if (counts[EVENT_REF_CYCLES] > 0)
        slowest_ghz =
            fmax(slowest_ghz, ACCOUNTED_SHARE * reference_ghz * cycles / (double)counts[EVENT_REF_CYCLES]);
    return cycles > 0 && counts[EVENT_INSTRUCTIONS] != 0 &&
           all_cycles >= slowest_ghz * (double)(counted_ns - unseen_ns) &&
           all_cycles <= FASTEST_GHZ * (double)(counts[EVENT_TASK_CLOCK] + UNSEEN_NS);
}

static bool are_odd(const int64_t *counts, double ghz)
{
    double cycles = (double)counts[EVENT_CYCLES];
    bool lasted = counts[EVENT_TASK_CLOCK] >= LASTING_NS;
    double all_cycles = cycles + (double)MAX(counts[EVENT_KERNEL_CYCLES], 0);
    return (lasted && all_cycles < ACCOUNTED_SHARE * ghz * (double)counts[EVENT_TASK_CLOCK]) ||
           cycles < ODD_USER_SHARE * ghz * (double)counts[EVENT_TASK_CLOCK] ||
           counts[EVENT_KERNEL_CYCLES] == 0 ||
           (counts[EVENT_INSTRUCTIONS] > 0 &&
            (double)counts[EVENT_INSTRUCTIONS] < ODD_INSTRUCTIONS_SHARE * cycles) ||
           (lasted && (counts[EVENT_CACHE_MISSES] == 0 || counts[EVENT_CACHE_REFERENCES] == 0 ||
                       counts[EVENT_REF_CYCLES] == 0 || counts[EVENT_SMT_COMPANION] == 0 ||
                       counts[EVENT_BRANCHES] == 0 || counts[EVENT_BRANCH_MISSES] == 0));
}

bool counting_confirm(struct counting *counting, int core, uint32_t events, const struct box_result *result)
{
    /* These say nothing about the hardware. */
    if (!events || result->counters_incomplete || result->end == BOX_EXEC_FAILED)
        return true;
    g_mutex_lock(&counting->lock);
    double slowest_ghz = counting->least_ghz, reference_ghz = counting->plan.reference_ghz;
    g_mutex_unlock(&counting->lock);
    if (result->counters_starved || !are_plausible(result, slowest_ghz, reference_ghz) ||
        (are_odd(result->counts, slowest_ghz * FREQUENCY_RANGE) && !check_group(counting, core, events))) {
        plan_anew(counting, core);
        return false;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counting->lock);
    set_paused(counting, NULL);
    return true;
}

bool counting_give_way(struct counting *counting, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&counting->lock);
    set_paused(counting, starved);
    return refuse(starved, error);
}
