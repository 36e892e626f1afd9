/* Counts perf events for a process tree, from exec to exit.
 *
 * Hardware events form one unpinned group, which the kernel schedules whole or not at all. A group that
 * did not run all the time is reported as incomplete, and its counts are never scaled. If the events do
 * not all fit the PMU at once, they are split into groups called rotations, and each run counts one. Every
 * rotation includes the events that scores and flags depend on. */
#pragma once

#include "counters/model.h"

#include <sys/types.h>

enum event {
    /* These are counted in every run. */
    EVENT_CYCLES,
    EVENT_INSTRUCTIONS,
    EVENT_KERNEL_CYCLES,
    EVENT_REF_CYCLES,
    EVENT_ONE_THREAD_ACTIVE,
    EVENT_SMT_COMPANION,
    /* These are spread over the rotations. */
    EVENT_CACHE_MISSES,
    EVENT_CACHE_REFERENCES,
    EVENT_BRANCH_MISSES,
    EVENT_BRANCHES,
    /* These are software events, which need no PMU. */
    EVENT_TASK_CLOCK,
    EVENT_PAGE_FAULTS,
    EVENT_CONTEXT_SWITCHES,
    EVENT_MIGRATIONS,
    EVENT_COUNT
};

#define EVENT_BIT(event) (1U << (event))
#define EVENTS_SOFTWARE (EVENT_BIT(EVENT_COUNT) - EVENT_BIT(EVENT_TASK_CLOCK))
enum { EVENT_ROTATIONS_MAX = EVENT_TASK_CLOCK - EVENT_CACHE_MISSES };

/* The outcome of testing an event at start-up. */
enum event_proof {
    EVENT_PROVED,
    EVENT_NO_PMU,
    EVENT_UNSUPPORTED,
    EVENT_DENIED,
    EVENT_COUNTS_NOTHING,
    EVENT_NO_ROOM,
};

struct event_plan {
    uint32_t pmu_type; /* of a hybrid processor's core type, else 0 */
    struct smt_events smt;
    enum event_proof proof[EVENT_COUNT];
    uint32_t rotations[EVENT_ROTATIONS_MAX]; /* sets of EVENT_BIT */
    unsigned rotation_count;                 /* 0 without a PMU */
    double reference_ghz;                    /* the rate of EVENT_REF_CYCLES, or 0 */
};

struct event_group {
    uint32_t set;
    int count;
    int fds[EVENT_COUNT];
};

const char *event_name(enum event event);
const char *event_proof_text(enum event_proof proof);

/* Counts `pid` and its descendants from its next exec; with a pid of 0, the caller from now on. */
int events_open(const struct event_plan *plan, uint32_t set, pid_t pid, struct event_group *ret_group);
/* Stores the group's counts. Returns -EBUSY and stores nothing if the group was off the PMU at any time. */
int events_read(const struct event_group *group, int64_t counts[EVENT_COUNT]);
void events_close(struct event_group *group);

/* Tests which events work by counting a small workload on the calling CPU, and fills in the plan. The
 * caller sets its pmu_type and smt first. */
void events_prove(struct event_plan *plan, bool use_pmu);
/* Returns the perf type of `cpu`'s PMU on a hybrid processor, and otherwise 0. */
uint32_t events_pmu_type(int sys, int cpu, bool *ret_efficiency_core);
