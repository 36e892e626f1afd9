/* What the long-lived commands, serve and worker, do first and last. */
#pragma once

#include "daemon/base/home.h"
#include "daemon/judge/judge.h"

struct resident {
    struct config *config;
    struct home home;
    struct judge *judge;
    struct broker *broker; /* NULL without NATS */
    int signals;
};

/* As root: takes the data folder, starts the sandbox and connects to the broker. Takes over the
 * configuration. */
bool resident_open(struct resident *resident, struct config *config, GError **error);
void resident_close(struct resident *resident);
typedef struct resident Resident;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Resident, resident_close)

/* Returns false after `timeout_ms`, and true when it is time to stop: on a signal or, with an error, when
 * the launcher has died. After that, a second signal ends the process at once. */
bool resident_wait(struct resident *resident, int timeout_ms, GError **error);
