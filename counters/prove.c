/* Tests at start-up which events really work. An unknown event can open and count nothing, and a group can
 * open and never be scheduled on the PMU. So each event counts a small workload, in a group with the events
 * that it will be used with. */
#include "counters/clock.h"
#include "counters/events.h"

#include <errno.h>
#include <sys/mman.h>

enum { WORK_BYTES = 4 << 20, WORK_STEPS = 200000 };

/* Causes page faults, branch misses and cache misses, so that the events have something to count. */
static void test_workload(void)
{
    volatile char *memory =
        mmap(NULL, WORK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    uint64_t state = 1;
    for (int step = 0; step < WORK_STEPS; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        if (state >> 63)
            memory[(state >> 32) % WORK_BYTES]++;
    }
    munmap((void *)memory, WORK_BYTES);
}

static enum event_proof try_event(const struct event_plan *plan, uint32_t other_events, enum event event)
{
    struct event_group group;
    int r = events_open(plan, EVENT_BIT(event), 0, &group);
    if (r < 0)
        return r == -EACCES || r == -EPERM ? EVENT_DENIED : EVENT_UNSUPPORTED;
    events_close(&group);
    if (events_open(plan, other_events | EVENT_BIT(event), 0, &group) < 0)
        return EVENT_NO_ROOM;
    int64_t counts[EVENT_COUNT];
    test_workload();
    r = events_read(&group, counts);
    events_close(&group);
    if (r < 0)
        return EVENT_NO_ROOM;
    bool may_be_zero = event == EVENT_CONTEXT_SWITCHES || event == EVENT_MIGRATIONS;
    return counts[event] > 0 || may_be_zero ? EVENT_PROVED : EVENT_COUNTS_NOTHING;
}

/* Reference cycles tick at the rate of the time-stamp counter. */
static double reference_ghz(void)
{
#ifdef __x86_64__
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC_RAW);
    uint64_t start_ticks = __builtin_ia32_rdtsc();
    nanosleep(&(struct timespec){.tv_nsec = 5 * NS_PER_MS}, NULL);
    int64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC_RAW) - start_ns;
    return (double)(__builtin_ia32_rdtsc() - start_ticks) / (double)elapsed_ns;
#else
    return 0;
#endif
}

static uint32_t prove_constant_events(struct event_plan *plan)
{
    uint32_t set = EVENT_BIT(EVENT_CYCLES);
    for (enum event event = EVENT_INSTRUCTIONS; event < EVENT_CACHE_MISSES; event++) {
        bool unknown = event >= EVENT_ONE_THREAD_ACTIVE && plan->smt.formula == SMT_NONE;
        plan->proof[event] = unknown ? EVENT_UNSUPPORTED : try_event(plan, set, event);
        if (plan->proof[event] == EVENT_PROVED)
            set |= EVENT_BIT(event);
    }
    /* Neither hyperthread event is of use without the other. */
    enum event_proof *alone = &plan->proof[EVENT_ONE_THREAD_ACTIVE],
                     *both = &plan->proof[EVENT_SMT_COMPANION];
    if (*alone != EVENT_PROVED || *both != EVENT_PROVED) {
        *alone = *both = *alone != EVENT_PROVED ? *alone : *both;
        set &= ~(EVENT_BIT(EVENT_ONE_THREAD_ACTIVE) | EVENT_BIT(EVENT_SMT_COMPANION));
    }
    return set;
}

static void prove_rotated_events(struct event_plan *plan, uint32_t constant)
{
    plan->rotations[0] = constant;
    plan->rotation_count = 1;
    for (enum event event = EVENT_CACHE_MISSES; event < EVENT_TASK_CLOCK; event++) {
        uint32_t *last = &plan->rotations[plan->rotation_count - 1];
        plan->proof[event] = try_event(plan, *last, event);
        if (plan->proof[event] == EVENT_PROVED) {
            *last |= EVENT_BIT(event);
        } else if (plan->proof[event] == EVENT_NO_ROOM && *last != constant) {
            plan->proof[event] = try_event(plan, constant, event);
            if (plan->proof[event] == EVENT_PROVED)
                plan->rotations[plan->rotation_count++] = constant | EVENT_BIT(event);
        }
    }
}

void events_prove(struct event_plan *plan, bool use_pmu)
{
    for (enum event event = EVENT_TASK_CLOCK; event < EVENT_COUNT; event++)
        plan->proof[event] = try_event(plan, EVENT_BIT(EVENT_TASK_CLOCK), event);

    enum event_proof cycles = use_pmu ? try_event(plan, 0, EVENT_CYCLES) : EVENT_NO_PMU;
    for (enum event event = 0; event < EVENT_TASK_CLOCK; event++)
        plan->proof[event] = cycles == EVENT_UNSUPPORTED ? EVENT_NO_PMU : cycles;
    if (cycles != EVENT_PROVED)
        return;
    prove_rotated_events(plan, prove_constant_events(plan));
    if (plan->proof[EVENT_REF_CYCLES] == EVENT_PROVED)
        plan->reference_ghz = reference_ghz();
}
