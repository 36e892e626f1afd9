/* The cgroup of one run, in version 1 or 2. Every run gets a new one beneath the parent cgroup, because
 * a cgroup's peak memory never resets. */
#pragma once

#include "sandbox/cgroup_parent.h"
#include "sandbox/protocol.h"
#include "sandbox/spawn.h"

struct cgroup {
    const struct cgroup_parent *parent;
    int dirs[CONTROLLER_COUNT];
    int cpu_usage;
};

int cgroup_create(const struct cgroup_parent *parent, pid_t owner, struct cgroup *ret_group);
void cgroup_remove(const struct cgroup_parent *parent, pid_t owner);
/* The child is in the group once it calls cgroup_enter. */
pid_t cgroup_spawn(const struct cgroup *group, struct spawn spawn);
int cgroup_enter(const struct cgroup *group);
int cgroup_limit(const struct cgroup *group, const struct box_limits *limits);

int cgroup_cpu_ns(const struct cgroup *group, int64_t *ret_ns);
/* A clock that advances while `core` runs anything but the group; -1 if the kernel keeps none. */
int64_t cgroup_preempted_ns(const struct cgroup *group, int core);
/* Fills in the peak, and which limits were hit. */
int cgroup_report(const struct cgroup *group, struct box_result *result);
