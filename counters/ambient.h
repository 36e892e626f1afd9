/* What the kernel counts around a core, to be read before and after a run. Unknown figures are -1. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

struct ambient_source {
    cpu_set_t siblings; /* those to watch */
    int throttle_count; /* a descriptor, or -1 */
};

struct ambient {
    int64_t at_ns, sibling_idle_ns, throttle_events;
};

struct ambient_source ambient_open(int sys, int cpu, bool watch_siblings);
void ambient_close(struct ambient_source *source);
struct ambient ambient_read(const struct ambient_source *source, const char *proc_stat);

/* The share of the time between two readings in which a sibling was busy. Idle time is kept in
 * hundredths of a second, so this is the least it can have been, and NAN for a short span. */
double ambient_sibling_share(const struct ambient_source *source, const struct ambient *before,
                             const struct ambient *after);
