/* `cyclejudge worker`: judges for a coordinator, with the same code as the coordinator's own cores. */
#pragma once

#include "daemon/judge/judge.h"
#include "daemon/queue/broker.h"

#include <stdatomic.h>

struct worker_setup {
    const char *name, *server, *token;
    struct judge *judge;
    struct broker *broker;
    const atomic_bool *stopping;
};

/* Returns once it is stopping and its jobs are committed, or if the coordinator refuses its token. */
bool worker_run(const struct worker_setup *setup, GError **error);
