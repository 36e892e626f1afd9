/* Jobs and outcomes as they travel between a coordinator and its workers, to and from JSON. */
#pragma once

#include "daemon/judge/job.h"
#include "daemon/judge/turns_job.h"

/* The problem is left out, because a worker fetches each revision once. */
json_t *job_to_json(const struct job *job);
/* Does not set the job's problem or attempts. The caller fetches the problem, and then parses `ret_attempts`
 * against it. */
struct job *job_from_json(json_t *json, json_t **ret_attempts, GError **error);

json_t *outcome_to_json(const struct outcome *outcome);
struct outcome *outcome_from_json(json_t *json, GError **error);

json_t *turns_job_to_json(const struct turns_job *job);
/* Leaves the problem and the attempts to the caller, as job_from_json does. */
struct turns_job *turns_job_from_json(json_t *json, json_t **ret_attempts, GError **error);
json_t *turns_to_json(const struct turns *turns);
struct turns *turns_from_json(json_t *json, GError **error);
