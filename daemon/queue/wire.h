/* Jobs and outcomes as they travel between a coordinator and its workers, to and from JSON. */
#pragma once

#include "daemon/judge/job.h"

/* The problem is left out, because a worker fetches each revision once. */
json_t *job_to_json(const struct job *job);
/* Leaves the problem and the attempts to the caller, who needs the one to read the other. */
struct job *job_from_json(json_t *json, json_t **ret_attempts, GError **error);

json_t *outcome_to_json(const struct outcome *outcome);
struct outcome *outcome_from_json(json_t *json, GError **error);
