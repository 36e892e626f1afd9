/* What came of one step of a judging: a failure of the judge, a compile error, or some runs. */
#pragma once

#include "daemon/rank/run.h"

struct outcome {
    int64_t judging, step;
    char *fault;    /* why the judge could not take the step, or NULL */
    bool transient; /* the fault will go away, like a full disk, and does not count against the judging */
    char *compile_failure;
    GBytes *compile_output;
    char *toolchain, *machine_class;
    char *identity; /* of the built program; only the first step has it */
    GArray *runs;
};

struct outcome *outcome_new(int64_t judging, int64_t step);
void outcome_free(struct outcome *outcome);
typedef struct outcome Outcome;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)
