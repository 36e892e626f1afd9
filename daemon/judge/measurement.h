/* A judging that is kept in memory, for work that has no daemon or database behind it. */
#pragma once

#include "daemon/judge/job.h"
#include "daemon/rank/result.h"

struct measurement {
    struct job *job;
    struct plan_rules rules;
    GArray *runs;
    struct result result;
    GBytes *compile_output;
    int faults;
    int64_t due_ns; /* of the next step, on the monotonic clock */
};

struct measurement *measurement_new(const struct config *config, struct problem *problem,
                                    const struct program *program);
/* A fixed amount of mixed work that needs no compiler, for comparing machines and moments. */
struct measurement *measurement_of_reference(const struct judge *judge, int64_t repeats, GError **error);
void measurement_free(struct measurement *measurement);
typedef struct measurement Measurement;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurement, measurement_free)

bool measurement_is_done(const struct measurement *measurement);
/* Waits until the next step is due, and takes it. */
void measurement_step(struct measurement *measurement, struct lane *lane);
/* Takes a step of whichever is due first, so that they are measured side by side. False once all are done. */
bool measurements_step(const GPtrArray *measurements, struct lane *lane);
