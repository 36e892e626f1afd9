#include "daemon/rank/outcome.h"

struct outcome *outcome_new(int64_t judging, int64_t step)
{
    struct outcome *outcome = g_new(struct outcome, 1);
    *outcome = (struct outcome){.judging = judging, .step = step, .runs = run_array_new()};
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    g_free(outcome->fault);
    g_free(outcome->compile_failure);
    g_bytes_unref(outcome->compile_output);
    g_free(outcome->toolchain);
    g_free(outcome->identity);
    g_free(outcome->machine_class);
    g_array_unref(outcome->runs);
    g_free(outcome);
}
