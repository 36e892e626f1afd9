/* A job is one step of a judging: build the submission, and make the runs that are due. It holds all that
 * is needed but the blobs, so it can be done on any machine, and more than once. */
#pragma once

#include "daemon/judge/judge.h"
#include "daemon/rank/plan.h"

/* A step that fails this often in a row makes the verdict JE. */
enum { FAULTS_MAX = 3 };

struct job {
    int64_t judging, step, revision;
    struct hash definition; /* of the revision */
    struct problem *problem;
    char *language, *main;
    GBytes *source;
    json_t *files;
    struct build *built; /* in place of all those, or NULL */
    GArray *attempts;    /* of struct attempt */
};

struct outcome {
    int64_t judging, step;
    char *fault;    /* ours: the step is tried again */
    bool transient; /* the fault will pass, and does not count against the judging */
    char *compile_failure;
    GBytes *compile_output;
    char *toolchain, *identity, *machine_class;
    GArray *runs;
};

void job_free(struct job *job);
typedef struct job Job;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

struct outcome *outcome_new(int64_t judging, int64_t step);
struct outcome *outcome_of_fault(const struct job *job, const GError *fault);
void outcome_free(struct outcome *outcome);
typedef struct outcome Outcome;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* Builds only, which leaves the program in the cache. Returns NULL unless that ends the step. */
struct outcome *job_build(struct core_context *context, const struct job *job);
/* Stops after half a second of runs, so that others get their turn; the rest is due in the next step. */
struct outcome *job_run(struct core_context *context, const struct job *job);
