/* SYNTHETIC problems and runs, for tests of the code that only computes. */
#pragma once

#include "daemon/rank/judging.h"
#include "tests/unit/unit.h"

enum { MILLION = 1000000 };

/* A problem with that many tests. The first is a sample. */
static inline struct problem *synthetic_problem(int tests, int repeats)
{
    json_auto_t *json = json_pack("{si s[]}", "repeats", repeats, "tests");
    for (int i = 0; i < tests; i++)
        json_array_append_new(json_object_get(json, "tests"),
                              json_pack("{sb ss ss}", "sample", i == 0, "input_sha256", HASH_OF_NOTHING,
                                        "answer_sha256", HASH_OF_NOTHING));
    return problem_read(json, NULL, NULL);
}

/* 100 ms at 3 GHz on a quiet machine. */
static inline struct run quiet(void)
{
    struct run run = run_blank();
    run.test_index = run.repeat = run.preempted_ns = run.steal_ns = run.migrations = run.throttle_events =
        run.kernel_cycles = run.ended_us = 0;
    run.task_clock_ns = run.cpu_ns = run.wall_ns = 100L * MILLION;
    run.cycles = 300L * MILLION;
    run.avg_ghz = run.start_ghz = 3;
    run.issue_width = 6;
    run.memory_latency_ns = 100;
    run.peak_memory_bytes = 1 << 19;
    run.noise = 0;
    return run;
}

#define with(changes)             \
    ({                            \
        struct run run = quiet(); \
        changes;                  \
        run;                      \
    })

static inline struct judging_state *synthetic_state(int tests, int repeats, const struct config *config)
{
    g_autoptr(Problem) problem = synthetic_problem(tests, repeats);
    struct judging judging = judging_new(1, 1, JUDGING_LIVE);
    return judging_state_new(&judging, problem, config);
}

/* The outcome of a step in which the first run that is due went like `run`. The step's number is its id. */
static inline struct outcome *synthetic_outcome(const struct judging_state *state, struct run run)
{
    struct outcome *outcome = outcome_new(1, state->judging.step);
    const struct attempt *due = &g_array_index(state->plan.next, struct attempt, 0);
    run.id = state->judging.step;
    run.test_index = due->test_index;
    run.repeat = due->repeat;
    g_array_append_val(outcome->runs, run);
    outcome->machine_class = g_strdup("class");
    outcome->toolchain = g_strdup("compiler 1");
    return outcome;
}

static inline void take_run(struct judging_state *state, struct run run)
{
    g_autoptr(Outcome) outcome = synthetic_outcome(state, run);
    assert_int_equal(judging_advance(state, outcome, NULL), TRANSITION_ADVANCED);
}
