/* The parent cgroup, which holds the cgroups of all runs. The launcher creates it beneath the cgroup that
 * it was started in. It holds a lock on it while it lives, so the next launcher can recognise and remove
 * one that a crash left behind. */
#pragma once

#include <stdbool.h>

/* In version 2 these are one folder. */
enum controller { CONTROLLER_MEMORY, CONTROLLER_PIDS, CONTROLLER_CPU, CONTROLLER_COUNT };

struct cgroup_parent {
    int version;
    char name[48];
    int start_dirs[CONTROLLER_COUNT], dirs[CONTROLLER_COUNT];
    int cpu_root; /* version 1: the top of the cpuacct hierarchy */
    bool moved;   /* version 2: our processes left the parent for a leaf */
};

/* -EBUSY means that our version 2 cgroup is not ours to subdivide. */
int cgroup_parent_create(struct cgroup_parent *parent);
void cgroup_parent_remove(const struct cgroup_parent *parent);
