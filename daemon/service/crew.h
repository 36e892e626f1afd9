/* The threads that judge on this machine: builders on the service cores, and one for each measuring core. */
#pragma once

#include "daemon/service/service.h"

struct crew *crew_start(struct service *service);
/* Once the service is stopping, waits for the steps under way. */
void crew_stop(struct crew *crew);
