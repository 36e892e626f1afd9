/* The threads that judge on this machine: builders on the service cores, and one for each measuring core. */
#pragma once

#include "daemon/service/service.h"

struct executor_pool *executors_start(struct service *service);
/* Once the service is stopping, waits for the steps under way. */
void executors_stop(struct executor_pool *executors);
