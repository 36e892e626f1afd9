/* perf events for a process tree, from exec to exit.
 *
 * Hardware events form one unpinned group, which the kernel runs whole or not at all; a group that
 * did not run all the time is reported as incomplete and never scaled. Events that do not all fit
 * the PMU at once are split into rotations, each of which has those that score and flag. */
#pragma once

#include "counters/model.h"

#include <sys/types.h>

enum event {
    /* In every run. */
    EVENT_CYCLES,
    EVENT_INSTRUCTIONS,
    EVENT_KERNEL_CYCLES,
    EVENT_REF_CYCLES,
    EVENT_ONE_THREAD_ACTIVE,
    EVENT_SMT_COMPANION,
    /* Rotated. */
    EVENT_CACHE_MISSES,
    EVENT_CACHE_REFERENCES,
    EVENT_BRANCH_MISSES,
    EVENT_BRANCHES,
    /* Software. */
    EVENT_TASK_CLOCK,
    EVENT_PAGE_FAULTS,
    EVENT_CONTEXT_SWITCHES,
    EVENT_MIGRATIONS,
    EVENT_COUNT
};

#define EVENT_BIT(event) (1U << (event))
#define EVENTS_SOFTWARE (EVENT_BIT(EVENT_COUNT) - EVENT_BIT(EVENT_TASK_CLOCK))
enum { EVENT_ROTATIONS_MAX = EVENT_TASK_CLOCK - EVENT_CACHE_MISSES };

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
/* Stores the group's counts. -EBUSY, and nothing stored, if it was off the PMU at any time. */
int events_read(const struct event_group *group, int64_t counts[EVENT_COUNT]);
void events_close(struct event_group *group);

/* Fills in the plan, whose pmu_type and smt are given, by counting known work on the calling CPU. */
void events_prove(struct event_plan *plan, bool use_pmu);
/* The hybrid PMU that `cpu` belongs to, or 0. */
uint32_t events_pmu_type(int sys, int cpu, bool *ret_efficiency_core);
