/* What a host can measure and what makes it noisy, each with its remedy. */
#pragma once

#include "daemon/base/json.h"
#include "sandbox/protocol.h"

struct inspection {
    const char *root; /* holds sys and proc */
    const struct core_plan *cores;
    const struct launcher_hello *hello; /* NULL if the sandbox could not be set up, and then: */
    const char *fault;
};

/* An array of {check, status, detail, remedy}. A status is ok, warning, failure or unknown. */
json_t *host_checks_run(const struct inspection *inspection);
json_t *host_check_new(const char *check, const char *status, const char *remedy, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
