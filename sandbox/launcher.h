#pragma once

#include "sandbox/cgroup_parent.h"
#include "sandbox/protocol.h"

#include <linux/filter.h>

/* What the launcher sets up once. Fork servers inherit it, and boxes only read it. */
struct launcher {
    struct launcher_config config;
    struct launcher_hello hello;
    struct cgroup_parent cgroup_parent;
    struct sock_fprog filter;
    int host_proc; /* the host's /proc, through which a box init learns its process id on the host */
};
