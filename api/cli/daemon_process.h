/* The start-up and shutdown that the long-lived commands, serve and worker, share. */
#pragma once

#include "daemon/base/data_folder.h"
#include "daemon/judge/judge.h"

struct daemon_process {
    struct config *config;
    struct data_folder data;
    struct judge *judge;
    struct broker *broker; /* NULL without NATS */
    int signals;
};

/* As root: takes the data folder, starts the sandbox and connects to the broker. Takes over the
 * configuration. */
bool daemon_process_open(struct daemon_process *process, struct config *config, GError **error);
void daemon_process_close(struct daemon_process *process);
typedef struct daemon_process DaemonProcess;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DaemonProcess, daemon_process_close)

/* Returns false after `timeout_ms`, and true when it is time to stop: on a signal or, with an error, when
 * the launcher has died. After that, a second signal ends the process at once. */
bool daemon_process_wait(struct daemon_process *process, int timeout_ms, GError **error);
