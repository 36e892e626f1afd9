/* A judging that is kept in memory, for work that has no daemon or database behind it. */
#pragma once

#include "daemon/judge/job.h"
#include "daemon/rank/result.h"

struct local_judging {
    struct job *job;
    struct plan_rules rules;
    GArray *runs;
    struct result result;
    GBytes *compile_output;
    int faults;
    int64_t due_ns; /* of the next step, on the monotonic clock */
};

struct local_judging *local_judging_new(const struct config *config, struct problem *problem,
                                        const struct program *program);
/* A fixed amount of mixed work that needs no compiler, for comparing machines and moments. */
struct local_judging *local_judging_of_reference(const struct judge *judge, int64_t repeats, GError **error);
void local_judging_free(struct local_judging *judging);
typedef struct local_judging LocalJudging;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalJudging, local_judging_free)

bool local_judging_is_done(const struct local_judging *judging);
/* Waits until the next step is due, and takes it. */
void local_judging_step(struct local_judging *judging, struct core_context *context);
/* Takes a step of whichever is due first, so that they are measured side by side. False once all are done. */
bool local_judgings_step(const GPtrArray *judgings, struct core_context *context);
