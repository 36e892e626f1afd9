/* A box is one run. Its keeper is process 1 of new PID, mount and IPC namespaces, and stays root.
 * Ahead of the request, and away from the measuring core, the keeper mounts, makes the cgroup and
 * forks the child, which drops its privileges, loads the filter and waits. Once the request has
 * come, the child moves to the core and executes the program while the keeper watches. When the
 * keeper goes, the kernel takes everything else with it. */
#pragma once

#include "sandbox/cgroup.h"
#include "sandbox/policy.h"

/* What boxes inherit from the launcher. */
struct launcher {
    struct launcher_config config;
    struct launcher_hello hello;
    struct cgroup_home cgroups;
    struct sock_fprog filter;
    int host_proc;
};

/* Memory that the keeper shares with its child until the exec. */
struct handover {
    struct box_request request;
    struct box_words words;
    int program;

    char error[BOX_ERROR_MAX];
    int listener, exec_errno;
    double start_ghz;
    int64_t set_up_cpu_ns;
    _Atomic int64_t started_ns;
};

struct box {
    const struct launcher *launcher;
    int socket, core;
    pid_t host_pid, child;
    struct cgroup cgroup;
    struct handover *handover;
    int ready, go, child_signals;
    struct event_group software, hardware;
};

static inline bool box_is_probed(const struct box *box)
{
    return box->core != BOX_SERVICE_CORE && box->launcher->hello.probing;
}

/* The keeper's whole life. */
_Noreturn void box_keep(const struct launcher *launcher, int socket, int core, int network);
/* The child's life until the exec. */
_Noreturn void box_child(const struct box *box);
/* Lets the child go, enforces the limits, and returns once no process is left. */
int box_watch(struct box *box, struct box_result *result);
