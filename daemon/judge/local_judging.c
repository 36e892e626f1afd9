#include "daemon/judge/local_judging.h"

#include "counters/clock.h"
#include "counters/reference.h"
#include "daemon/judge/build.h"

struct local_judging *local_judging_new(const struct config *config, struct problem *problem,
                                        const struct program *program)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.problem = problem_ref(problem),
                        .language = g_strdup(program->language),
                        .main = g_strdup(program->main),
                        .source = program->source ? g_bytes_ref(program->source) : NULL,
                        .files = json_incref(program->files),
                        .attempts = attempts_first(problem)};
    struct local_judging *judging = g_new(struct local_judging, 1);
    *judging = (struct local_judging){job, plan_rules_of(config, problem, problem->repeats), run_array_new()};
    judging->rules.interleaved = true;
    return judging;
}

struct local_judging *local_judging_of_reference(const struct judge *judge, int64_t repeats, GError **error)
{
    json_auto_t *json =
        json_pack("{sI s{si} s{ss} s[{ss ss ss}]}", "repeats", (json_int_t)repeats, "limits", "cpu_ms", 60000,
                  "checker", "kind", "none", "tests", "input_sha256", HASH_OF_NOTHING, "answer_sha256",
                  HASH_OF_NOTHING, "arguments", REFERENCE_OPTION);
    g_autoptr(Problem) problem = problem_read(json, NULL, error);
    struct build *build = problem ? build_of_executable(judge->sandbox.program, error) : NULL;
    if (!build)
        return NULL;
    struct local_judging *judging = local_judging_new(judge->config, problem, &(struct program){0});
    judging->job->built = build;
    return judging;
}

void local_judging_free(struct local_judging *judging)
{
    job_free(judging->job);
    result_clear(&judging->result);
    g_array_unref(judging->runs);
    g_bytes_unref(judging->compile_output);
    g_free(judging);
}

bool local_judging_is_done(const struct local_judging *judging)
{
    return judging->result.status == STATUS_DONE;
}

static void take_runs(struct local_judging *judging, struct outcome *outcome)
{
    size_t count = 0;
    g_autofree struct run *runs = g_array_steal(outcome->runs, &count);
    g_array_append_vals(judging->runs, runs, (guint)count);
    judging->result = result_of_runs(&judging->rules, judging->runs);
    judging->faults = 0;
    g_array_unref(judging->job->attempts);
    judging->job->attempts = g_array_ref(judging->result.plan.next);
}

void local_judging_step(struct local_judging *judging, struct core_context *context)
{
    int64_t wait_ns = judging->due_ns - clock_ns(CLOCK_MONOTONIC);
    if (wait_ns > 0)
        g_usleep((gulong)(wait_ns / NS_PER_US));
    g_autoptr(Outcome) outcome = job_run(context, judging->job);
    if (outcome->fault && ++judging->faults < FAULTS_MAX)
        return;
    if (!judging->compile_output)
        judging->compile_output = g_steal_pointer(&outcome->compile_output);
    result_clear(&judging->result);
    if (outcome->fault)
        judging->result = result_of_failure(VERDICT_JE, outcome->fault);
    else if (outcome->compile_failure)
        judging->result = result_of_failure(VERDICT_CE, outcome->compile_failure);
    else
        take_runs(judging, outcome);
    judging->due_ns = clock_ns(CLOCK_MONOTONIC) + judging->result.plan.wait_ns;
}

bool local_judgings_step(const GPtrArray *judgings, struct core_context *context)
{
    struct local_judging *next = NULL;
    for (guint i = 0; i < judgings->len; i++) {
        struct local_judging *judging = judgings->pdata[i];
        if (!local_judging_is_done(judging) && (!next || judging->due_ns < next->due_ns))
            next = judging;
    }
    if (next)
        local_judging_step(next, context);
    return next != NULL;
}
