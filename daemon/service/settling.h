/* What settling reads from the store and writes to it, for one problem. daemon/rank/session.h makes the
 * decisions, and settler.h chooses the problem and the machine. */
#pragma once

#include "daemon/judge/turns_job.h"
#include "daemon/service/pipeline.h"

/* A session lives in memory. Its scores are stored at each look, so a restart loses only the rounds since the
 * last. */
struct problem_settling {
    char *problem;
    int64_t revision, version; /* of the problem and its ranking, when they were last looked at */
    struct hash definition;
    bool for_contest;        /* some contest's ranking of it is in doubt */
    int64_t next_end_us;     /* of its contests; the plan holds until then */
    struct session *session; /* NULL while there is nothing to settle */

    /* One of each for each participant. */
    int64_t submissions[COHORT_MAX + 1], steps[COHORT_MAX + 1];
    struct need needs[COHORT_MAX + 1];
    GPtrArray *programs;
};

struct problem_settling *settling_new(const char *problem);
void settling_free(struct problem_settling *settling);

/* Looks at the problem's rankings. Ends the session if it is no longer useful, begins one if there are
 * doubts, and hands to the graders what cannot be settled. `session_id` is for a new session. */
bool settling_plan(struct problem_settling *settling, struct pipeline *pipeline, int64_t session_id,
                   GError **error);
struct turns_job *settling_job(const struct problem_settling *settling);
/* Stores a step's turns, and the scores that follow from them. */
bool settling_commit(struct problem_settling *settling, struct pipeline *pipeline, struct turns *turns,
                     GError **error);
