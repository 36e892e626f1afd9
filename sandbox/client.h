/* The daemon's side of the sandbox. Failures are a negative errno, with words in `error`. */
#pragma once

#include "sandbox/protocol.h"

struct sandbox {
    pid_t launcher;
    int control;
    int program;       /* the launcher's executable */
    int launcher_exit; /* becomes readable when the launcher has gone */
    struct launcher_hello hello;
};

/* A place to run boxes one after another, for one thread. The next box is prepared during a run. */
struct sandbox_slot {
    const struct sandbox *sandbox;
    int core;
    int fork_servers[2], next_fork_server; /* they take turns */
    int prepared_box;
};

struct box_file {
    const char *name;
    int fd;
};

struct box_spec {
    struct box_limits limits;
    int64_t warm_up_ns;
    unsigned options, rotation;
    const char *const *argv, *const *envp;
    int program; /* with BOX_PROGRAM_FD */
    int streams[BOX_STREAMS_MAX];
    unsigned stream_count;
    const struct box_file *files;
    unsigned file_count;
};

/* Starts the cyclejudge-box that lies beside this program. Call it as root. */
int sandbox_start(const struct launcher_config *config, struct sandbox *ret_sandbox,
                  char error[BOX_ERROR_MAX]);
/* Ends every box, and returns when the launcher has cleaned up. */
void sandbox_stop(struct sandbox *sandbox);

bool sandbox_is_gone(const struct sandbox *sandbox);

struct sandbox_slot sandbox_slot(const struct sandbox *sandbox, int core);
/* Gives up the prepared box. The slot stays usable. */
void sandbox_slot_rest(struct sandbox_slot *slot);

/* Starts a run. Returns a descriptor that becomes readable when it has ended; the caller closes it. */
int sandbox_run(struct sandbox_slot *slot, const struct box_spec *spec, char error[BOX_ERROR_MAX]);
void sandbox_cancel(int run);
/* Waits for the result, in whose `error` a failure is described. `ret_scratch` may be NULL. */
int sandbox_collect(int run, struct box_result *ret_result, int *ret_scratch);
