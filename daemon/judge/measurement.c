#include "daemon/judge/measurement.h"

#include "counters/clock.h"
#include "counters/reference.h"
#include "daemon/judge/build.h"

struct measurement *measurement_new(const struct config *config, struct problem *problem,
                                    const struct program *program)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.problem = problem_ref(problem),
                        .language = g_strdup(program->language),
                        .main = g_strdup(program->main),
                        .source = program->source ? g_bytes_ref(program->source) : NULL,
                        .files = json_incref(program->files),
                        .attempts = attempts_first(problem)};
    struct measurement *measurement = g_new(struct measurement, 1);
    *measurement =
        (struct measurement){job, plan_rules_of(config, problem, problem->repeats), run_array_new()};
    measurement->rules.interleaved = true;
    return measurement;
}

struct measurement *measurement_of_reference(const struct judge *judge, int64_t repeats, GError **error)
{
    json_auto_t *json =
        json_pack("{sI s{si} s{ss} s[{ss ss ss}]}", "repeats", (json_int_t)repeats, "limits", "cpu_ms", 60000,
                  "checker", "kind", "none", "tests", "input_sha256", HASH_OF_NOTHING, "answer_sha256",
                  HASH_OF_NOTHING, "arguments", REFERENCE_OPTION);
    g_autoptr(Problem) problem = problem_read(json, NULL, error);
    struct build *build = problem ? build_of_executable(judge->sandbox.program, error) : NULL;
    if (!build)
        return NULL;
    struct measurement *measurement = measurement_new(judge->config, problem, &(struct program){0});
    measurement->job->built = build;
    return measurement;
}

void measurement_free(struct measurement *measurement)
{
    job_free(measurement->job);
    result_clear(&measurement->result);
    g_array_unref(measurement->runs);
    g_bytes_unref(measurement->compile_output);
    g_free(measurement);
}

bool measurement_is_done(const struct measurement *measurement)
{
    return measurement->result.status == STATUS_DONE;
}

static void take_runs(struct measurement *measurement, struct outcome *outcome)
{
    size_t count = 0;
    g_autofree struct run *runs = g_array_steal(outcome->runs, &count);
    g_array_append_vals(measurement->runs, runs, (guint)count);
    measurement->result = result_of_runs(&measurement->rules, measurement->runs);
    measurement->faults = 0;
    g_array_unref(measurement->job->attempts);
    measurement->job->attempts = g_array_ref(measurement->result.plan.next);
}

void measurement_step(struct measurement *measurement, struct lane *lane)
{
    int64_t wait_ns = measurement->due_ns - clock_ns(CLOCK_MONOTONIC);
    if (wait_ns > 0)
        g_usleep((gulong)(wait_ns / NS_PER_US));
    g_autoptr(Outcome) outcome = job_run(lane, measurement->job);
    if (outcome->fault && ++measurement->faults < FAULTS_MAX)
        return;
    if (!measurement->compile_output)
        measurement->compile_output = g_steal_pointer(&outcome->compile_output);
    result_clear(&measurement->result);
    if (outcome->fault)
        measurement->result = result_of_failure(VERDICT_JE, outcome->fault);
    else if (outcome->compile_failure)
        measurement->result = result_of_failure(VERDICT_CE, outcome->compile_failure);
    else
        take_runs(measurement, outcome);
    measurement->due_ns = clock_ns(CLOCK_MONOTONIC) + measurement->result.plan.wait_ns;
}

bool measurements_step(const GPtrArray *measurements, struct lane *lane)
{
    struct measurement *next = NULL;
    for (guint i = 0; i < measurements->len; i++) {
        struct measurement *measurement = measurements->pdata[i];
        if (!measurement_is_done(measurement) && (!next || measurement->due_ns < next->due_ns))
            next = measurement;
    }
    if (next)
        measurement_step(next, lane);
    return next != NULL;
}
