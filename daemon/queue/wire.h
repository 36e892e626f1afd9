/* Jobs and outcomes as they travel between a coordinator and its workers, to and from JSON. */
#pragma once

#include "daemon/judge/job.h"

/* The problem is left out, because a worker fetches each revision once. */
json_t *job_to_json(const struct job *job);
/* Does not set the job's problem or attempts. The caller fetches the problem, and then parses `ret_attempts`
 * against it. */
struct job *job_from_json(json_t *json, json_t **ret_attempts, GError **error);

json_t *outcome_to_json(const struct outcome *outcome);
struct outcome *outcome_from_json(json_t *json, GError **error);
