/* A job is one step of a judging: build the submission, and make the runs that are due. It holds everything
 * that this takes except the blobs, so any machine can do it, and doing it twice does no harm. */
#pragma once

#include "daemon/judge/build.h"
#include "daemon/rank/outcome.h"
#include "daemon/rank/plan.h"

struct job {
    int64_t judging, step, revision;
    struct hash definition; /* of the revision */
    struct problem *problem;
    struct program *program; /* with the files that the problem adds */
    struct build *built;     /* in place of the program, or NULL */
    GArray *attempts;        /* of struct attempt: the runs that are due */
};

void job_free(struct job *job);
typedef struct job Job;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

struct outcome *outcome_of_fault(const struct job *job, const GError *fault);

/* Only builds, which leaves the program in the cache. Returns NULL unless the build ends the step. */
struct outcome *job_build(struct core_context *context, const struct job *job);
/* Stops after half a second of runs, so that other judgings get their turn. The rest is due in the next step.
 */
struct outcome *job_run(struct core_context *context, const struct job *job);
