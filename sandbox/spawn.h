/* Starts a process in the caller's own memory, which saves copying and tearing down an address space. The
 * two also share errno, so they must take turns at anything that both use (see box.h). */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct spawn {
    uint64_t flags; /* besides CLONE_VM */
    int cgroup;     /* with CLONE_INTO_CGROUP */
    void *stack;    /* aligned to 16 bytes */
    size_t stack_size;
    void (*entry)(void *argument); /* never returns */
    void *argument;
};

/* Returns the process id, or a negative errno. */
pid_t spawn_sharing_memory(const struct spawn *spawn);
