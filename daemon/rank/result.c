#include "daemon/rank/result.h"

const char *const status_names[] = {"queued", "running", "measuring", "done", NULL};

struct result result_of_failure(enum verdict verdict, const char *reason)
{
    /* A checker's last words may quote the test. */
    const char *public_reason =
        verdict == VERDICT_JE ? "the judge failed, through no fault of the submission" : reason;
    return (struct result){STATUS_DONE, verdict, g_strdup(reason), g_strdup(public_reason)};
}

static void blame(const struct problem *problem, const struct run *run, struct result *result)
{
    const struct test *test = &problem->tests[run->test_index];
    result->verdict = run->verdict;
    result->reason =
        g_strdup_printf("test '%s': %s", test->name, run->reason ? run->reason : cause_text(run->cause));
    result->public_reason = test->sample ? g_strdup(result->reason)
                                         : g_strdup_printf("a secret test: %s", cause_text(run->cause));
}

struct result result_of_runs(const struct plan_rules *rules, GArray *runs)
{
    struct plan plan = plan_make(rules, runs);
    struct result result = {plan.first_pass  ? STATUS_RUNNING
                            : plan.next->len ? STATUS_MEASURING
                                             : STATUS_DONE,
                            VERDICT_AC};
    for (guint i = 0; i < runs->len; i++)
        run_at(runs, i)->scored = false;
    if (plan.unmeasurable) {
        result = result_of_failure(VERDICT_JE,
                                   "the counters missed part of every run of a test, so it cannot be scored");
    } else if (plan.failure && !plan.first_pass) {
        blame(rules->problem, plan.failure, &result);
    } else if (!plan.first_pass) {
        result.has_score = score_compute(rules, runs, &result.score);
        if (!result.has_score && result.status == STATUS_DONE) {
            result.reason = g_strdup("every run of a test was voided, so there is no score");
            result.public_reason = g_strdup(result.reason);
        }
    }
    result.plan = plan;
    return result;
}

void result_clear(struct result *result)
{
    g_clear_pointer(&result->reason, g_free);
    g_clear_pointer(&result->public_reason, g_free);
    g_clear_pointer(&result->plan.next, g_array_unref);
}
