/* Control groups, version 1 or 2.
 *
 * The launcher makes a home beneath the cgroup it was started in, and every run gets a new group in
 * that home, because a peak never resets. A home is locked while its launcher lives, so that the
 * next launcher can tell what a crash left behind. */
#pragma once

#include "sandbox/protocol.h"
#include "sandbox/spawn.h"

/* In version 2 these are one folder. */
enum controller { CONTROLLER_MEMORY, CONTROLLER_PIDS, CONTROLLER_CPU, CONTROLLER_COUNT };

struct cgroup_parent {
    int version;
    char name[48];
    int start_dirs[CONTROLLER_COUNT], dirs[CONTROLLER_COUNT];
    int cpu_root; /* version 1: the top of the cpuacct hierarchy */
    bool moved;   /* version 2: our processes left the parent for a leaf */
};

struct cgroup {
    const struct cgroup_parent *parent;
    int dirs[CONTROLLER_COUNT];
    int cpu_usage;
};

/* -EBUSY means that our version 2 cgroup is not ours to subdivide. */
int cgroup_parent_create(struct cgroup_parent *parent);
void cgroup_parent_remove(const struct cgroup_parent *parent);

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
