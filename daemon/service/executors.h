/* The pool of threads that judge on this machine. Builders compile on the service cores, and each measuring
 * core has one thread that makes runs. All of them take their tasks from the pipeline's queue. */
#pragma once

#include "daemon/service/fleet.h"

/* `fleet` is NULL if there are no workers. */
struct executor_pool *executors_start(struct pipeline *pipeline, struct judge *judge, struct fleet *fleet);
/* Once the pipeline is stopping, waits for the steps under way. */
void executors_stop(struct executor_pool *pool);
