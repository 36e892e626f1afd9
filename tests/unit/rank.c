/* Evidence, replacing and first scores. Every run here is a SYNTHETIC record. */
#include "daemon/rank/evidence.h"
#include "tests/unit/synthetic.h"

static struct baseline baseline;

static int learn(void **state)
{
    for (int i = 0; i < 64; i++) {
        struct run run = quiet();
        run.avg_ghz = i % 8 ? 3 : 1.2;
        baseline_learn(&baseline, &run);
    }
    return 0;
}

static void assert_flag(struct run run, enum flag_kind kind, enum conditions conditions)
{
    evidence_assess(&baseline, &run);
    for (enum flag_kind each = 0; each < FLAG_KIND_COUNT; each++)
        assert_int_equal(run.flags[each].raised, each == kind);
    assert_int_equal(run.conditions, conditions);
}

static void each_disturbance_has_its_flag(void **state)
{
    assert_flag(quiet(), FLAG_KIND_COUNT, CONDITIONS_QUIET);
    assert_flag(with(run.avg_ghz = run.start_ghz = 2.5), FLAG_FREQUENCY, CONDITIONS_DISTURBED);
    assert_flag(with(run.avg_ghz = run.start_ghz = 3.6), FLAG_FREQUENCY, CONDITIONS_DISTURBED);
    assert_flag(with(run.smt_share = 0.4; run.smt_source = SMT_SOURCE_PMU), FLAG_SMT_CONTENTION,
                CONDITIONS_DISTURBED);
    assert_flag(with(run.issue_width = 4), FLAG_SMT_CONTENTION, CONDITIONS_DISTURBED);
    assert_flag(with(run.memory_latency_ns = 130), FLAG_MEMORY_CONTENTION, CONDITIONS_DISTURBED);
    assert_flag(with(run.steal_ns = 10L * MILLION), FLAG_PREEMPTED, CONDITIONS_DISTURBED);
    assert_flag(with(run.migrations = 1), FLAG_PREEMPTED, CONDITIONS_DISTURBED);
    assert_flag(with(run.throttle_events = 1), FLAG_THROTTLED, CONDITIONS_DISTURBED);
    assert_flag(with(run.task_clock_ns = MILLION; run.avg_ghz = 1), FLAG_KIND_COUNT, CONDITIONS_TOO_SHORT);
}

static void lasting_contention_is_still_flagged(void **state)
{
    static struct baseline worn;
    struct run busy = with(run.memory_latency_ns = 130; run.issue_width = 4);
    worn = baseline;
    for (int i = 0; i < 2 * BASELINE_WINDOW; i++)
        baseline_learn(&worn, &busy);
    evidence_assess(&worn, &busy);
    assert_true(busy.flags[FLAG_MEMORY_CONTENTION].raised && busy.flags[FLAG_SMT_CONTENTION].raised);
}

static void a_new_steady_frequency_soon_becomes_the_usual_one(void **state)
{
    static struct baseline own;
    own = baseline;
    int disturbed = 0;
    for (int i = 0; i < 221; i++) {
        struct run slower = with(run.avg_ghz = run.start_ghz = 2.46 + 0.01 * (i % 3));
        evidence_assess(&own, &slower);
        baseline_learn(&own, &slower);
        disturbed += slower.conditions == CONDITIONS_DISTURBED;
    }
    assert_int_equal(disturbed, 8);
    struct run odd = quiet();
    evidence_assess(&own, &odd);
    assert_true(odd.flags[FLAG_FREQUENCY].raised);
}

static void what_a_program_does_itself_is_no_disturbance(void **state)
{
    assert_flag(with(run.avg_ghz = 2.5), FLAG_FREQUENCY, CONDITIONS_QUIET);
    assert_flag(with(run.kernel_cycles = run.cycles), FLAG_KERNEL_HEAVY, CONDITIONS_QUIET);
    assert_flag(with(run.cycles = -1), FLAG_COUNTERS_INCOMPLETE, CONDITIONS_QUIET);
    assert_flag(with(run.wall_ns *= 20; run.preempted_ns = 10L * MILLION; run.context_switches = 9999),
                FLAG_KIND_COUNT, CONDITIONS_QUIET);
}

struct judged {
    enum verdict verdict;
    guint runs;
    struct score score;
};

/* Makes the runs that the plan asks for, from these in turn. */
static struct judged judge(const struct run *samples, size_t count)
{
    g_autoptr(JudgingState) state = synthetic_state(1, 5, &(struct config){.retry_budget_ms = 3600000});
    guint made = 0;
    while (state->judging.status != STATUS_DONE) {
        struct run run = samples[made++ % count];
        evidence_assess(&baseline, &run);
        take_run(state, run);
    }
    return (struct judged){state->judging.verdict, made, state->judging.score};
}

#define judge_these(...) \
    judge((const struct run[]){__VA_ARGS__}, sizeof((const struct run[]){__VA_ARGS__}) / sizeof(struct run))

static void disturbed_runs_are_replaced_within_bounds(void **state)
{
    struct run lucky = with(run.cycles /= 2; run.issue_width = 4);
    struct judged calm = judge_these(quiet()), mixed = judge_these(lucky, quiet()),
                  stormy = judge_these(lucky);
    assert_true(calm.runs == 5 && mixed.runs == 10 && stormy.runs == 20);
    assert_int_equal(mixed.score.value, calm.score.value);
    /* A busy sibling only adds cycles, so the doubt lies below the score. */
    assert_true(stormy.score.low < stormy.score.value * 10 / 13);
    assert_true(calm.score.low < calm.score.value && calm.score.high < calm.score.value * 102 / 100);
}

static bool ranks_below(const struct judged *a, const struct judged *b)
{
    struct estimate first = score_estimate(&a->score), second = score_estimate(&b->score);
    return is_shown_slower(&first, &second);
}

/* Until it is settled, an erratic program does tie with better ones. See fairness.c for what comes after. */
static void a_programs_own_scatter_is_flagged_and_padding_buys_nothing(void **state)
{
    struct judged erratic =
        judge_these(with(run.cycles /= 2), with(run.cycles *= 2), quiet(),
                    with(run.cycles = run.cycles * 3 / 2), with(run.cycles = run.cycles * 2 / 3));
    assert_true(erratic.runs == 5 && erratic.score.value == quiet().cycles && erratic.score.unstable.raised);
    struct judged leader = judge_these(with(run.cycles = run.cycles * 98 / 100)),
                  padded = judge_these(with(run.peak_memory_bytes = 64 << 20; run.cache_spread = 0.7));
    assert_true(ranks_below(&padded, &leader));
    struct run large = with(run.peak_memory_bytes = 64 << 20; run.cache_spread = 0.7), slower = large;
    large.cycles = large.cycles * 110 / 100;
    slower.cycles = slower.cycles * 112 / 100;
    struct judged cached = judge_these(large, slower);
    assert_false(ranks_below(&cached, &leader));
}

static void assert_half_width(struct score score, double expected)
{
    assert_float_equal(log((double)score.high / (double)score.value), expected, expected / 100);
}

static struct score score_of_copies(enum metric metric, int repeats, struct run run)
{
    g_autoptr(JudgingState) state = synthetic_state(1, repeats, &(struct config){0});
    state->history.problem->rank_by = metric;
    while (state->judging.status != STATUS_DONE)
        take_run(state, run);
    assert_int_equal(state->judging.method, 2);
    return state->judging.score;
}

static void equal_runs_still_leave_an_interval(void **state)
{
    assert_half_width(score_of_copies(METRIC_CYCLES, 5, quiet()), 0.01);
    assert_half_width(score_of_copies(METRIC_INSTRUCTIONS, 5, with(run.instructions = run.cycles)), 0.0001);
    /* Starting a process is 0.1% of 100 ms, and 10% of 1 ms. */
    assert_half_width(score_of_copies(METRIC_TASK_CLOCK, 5, quiet()), 0.031);
    assert_half_width(score_of_copies(METRIC_TASK_CLOCK, 5, with(run.task_clock_ns = MILLION)), 0.13);
    assert_half_width(score_of_copies(METRIC_CYCLES, 1, quiet()), hypot(0.01, log1p(1.96 * 0.02)));
}

static void scatter_widens_the_interval_by_students_t(void **state)
{
    struct run low = with(run.cycles = run.cycles * 98 / 100),
               high = with(run.cycles = run.cycles * 102 / 100);
    struct score score = judge_these(low, low, quiet(), high, high).score;
    assert_half_width(score, hypot(0.01, log1p(2.776 * 0.02 * sqrt(G_PI / 2 / 5))));
    assert_false(score.unstable.raised);
}

static void only_a_disturbed_time_limit_is_tried_again(void **state)
{
    struct run late = with(run.verdict = VERDICT_TLE; run.cause = CAUSE_CPU_LIMIT), stalled = late,
               wrong = with(run.verdict = VERDICT_WA; run.migrations = 1);
    stalled.preempted_ns = 50L * MILLION;
    assert_int_equal(judge_these(late, quiet()).verdict, VERDICT_TLE);
    assert_int_equal(judge_these(stalled, quiet(), quiet(), quiet(), quiet(), quiet()).verdict, VERDICT_AC);
    assert_int_equal(judge_these(stalled).runs, 3);
    assert_int_equal(judge_these(quiet(), wrong).verdict, VERDICT_WA);
}

static void counters_that_always_fail_give_no_score(void **state)
{
    assert_int_equal(judge_these(with(run.cycles = -1)).verdict, VERDICT_JE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_disturbance_has_its_flag),
        cmocka_unit_test(lasting_contention_is_still_flagged),
        cmocka_unit_test(a_new_steady_frequency_soon_becomes_the_usual_one),
        cmocka_unit_test(what_a_program_does_itself_is_no_disturbance),
        cmocka_unit_test(disturbed_runs_are_replaced_within_bounds),
        cmocka_unit_test(a_programs_own_scatter_is_flagged_and_padding_buys_nothing),
        cmocka_unit_test(equal_runs_still_leave_an_interval),
        cmocka_unit_test(scatter_widens_the_interval_by_students_t),
        cmocka_unit_test(only_a_disturbed_time_limit_is_tried_again),
        cmocka_unit_test(counters_that_always_fail_give_no_score),
    };
    return cmocka_run_group_tests(tests, learn, NULL);
}
