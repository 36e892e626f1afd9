/* Keeps a machine's counts true while its counters are taken and given back.
 *
 * Each run's counts are held against its task-clock. When they fail, the groups are planned anew and the run
 * is made again. While nothing can be counted, runs fail with an error that may pass, so judgings wait. A
 * machine that began by counting cycles never estimates them. */
#pragma once

#include "daemon/problem/problem.h"
#include "sandbox/client.h"

struct counting {
    const struct sandbox *sandbox;
    GMutex lock; /* guards the rest */
    struct event_plan plan;
    /* The fewest cycles that are believed, of the known work and of a nanosecond. Both are 0 until some have
     * been counted. */
    int64_t least_cycles;
    double least_ghz;
    int64_t checked_ns; /* when the plan was last made or questioned */
    const char *paused; /* why nothing can be counted, or NULL */
};

void counting_init(struct counting *counting, const struct sandbox *sandbox);
struct event_plan counting_plan(struct counting *counting);
const char *counting_paused(struct counting *counting);

/* A run is made at most this many times for its counts. The last has only the events that its score needs. */
enum { COUNTING_TRIES = 3 };

/* The hardware events of a test's run with that number, or none where cycles are estimated. */
bool counting_choose(struct counting *counting, int core, enum metric metric, int64_t repeat, int tries_made,
                     uint32_t *ret_events, GError **error);
/* Whether the result's counts of those events can be believed. If they cannot, it plans anew. */
bool counting_confirm(struct counting *counting, int core, uint32_t events, const struct box_result *result);
/* For when even the smallest group was starved. Sets an error that may pass, and returns false. */
bool counting_give_way(struct counting *counting, GError **error);
