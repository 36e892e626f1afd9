/* A box is one run. Its keeper is process 1 of new PID, mount and IPC namespaces, and stays root.
 * Ahead of the request, and away from the measuring core, the keeper mounts, makes the cgroup and
 * starts the child, which waits. Once the request has come, the child moves to the core, drops its
 * privileges, loads the filter and executes the program while the keeper watches. Until then both live
 * in their rack's memory. When the keeper goes, the kernel takes everything else with it. */
#pragma once

#include "sandbox/cgroup.h"
#include "sandbox/launcher.h"

/* What passes between the keeper and its child before the exec. */
struct exec_state {
    struct box_request request;
    struct box_strings strings;
    int program;

    char error[BOX_ERROR_MAX];
    _Atomic int listener; /* of the filter; 0 until that is loaded */
    int exec_errno;
    double start_ghz;
    int64_t set_up_cpu_ns;
    _Atomic int64_t started_ns;
};

struct box {
    const struct launcher *launcher;
    int socket, core;
    pid_t host_pid, child;
    struct cgroup cgroup;
    struct exec_state exec;
    int start_event, child_signals;
    struct event_group software, hardware;
};

static inline bool box_is_probed(const struct box *box)
{
    return box->core != BOX_SERVICE_CORE && box->launcher->hello.probing;
}
