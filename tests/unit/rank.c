/* Evidence, replacing, scores and ties. Every run here is a SYNTHETIC record. */
#include "daemon/rank/evidence.h"
#include "daemon/rank/ranking.h"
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
    assert_true(stormy.score.interval.high > stormy.score.value * 13 / 10);
    assert_true(calm.score.interval.low < calm.score.value &&
                calm.score.interval.high < calm.score.value * 101 / 100);
}

static void a_programs_own_scatter_buys_nothing(void **state)
{
    struct judged erratic =
        judge_these(with(run.cycles /= 2), with(run.cycles *= 2), quiet(),
                    with(run.cycles = run.cycles * 3 / 2), with(run.cycles = run.cycles * 2 / 3));
    assert_true(erratic.runs == 5 && erratic.score.value == quiet().cycles && erratic.score.unstable.raised);
    struct judged leader = judge_these(with(run.cycles = run.cycles * 98 / 100)),
                  padded = judge_these(with(run.peak_memory_bytes = 64 << 20));
    assert_true(padded.score.interval.low < leader.score.value &&
                erratic.score.interval.low < leader.score.value);
    assert_false(interval_ties(&leader.score.interval, &erratic.score.interval));
    assert_false(interval_ties(&leader.score.interval, &padded.score.interval));
    struct judged alike =
        judge_these(with(run.peak_memory_bytes = 64 << 20; run.cycles = run.cycles * 106 / 100));
    assert_true(interval_ties(&padded.score.interval, &alike.score.interval));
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

static void ties_do_not_chain_and_earn_the_same(void **state)
{
    static const int64_t values[] = {1000, 1015, 1030, 1045, 2060}, ranks[] = {1, 1, 3, 3, 5};
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    g_autoptr(GPtrArray) contestants = g_ptr_array_new_with_free_func(g_free), rankings = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        struct contestant *contestant = g_malloc0(sizeof *contestant + 1);
        contestant->index = i;
        g_ptr_array_add(contestants, contestant);
        struct entry entry = {.value = values[i],
                              {values[i] - 10, values[i] - 10, values[i] + 10},
                              contestant,
                              .copied_us = -1};
        g_array_append_val(entries, entry);
    }
    g_autoptr(Ranking) ranking =
        ranking_make(entries, &(struct ranking_filter){.until_us = INT64_MAX}, entries->len);
    g_ptr_array_add(rankings, ranking);
    g_autoptr(GArray) standings = standings_make(rankings, entries->len);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const struct standing *standing = &g_array_index(standings, struct standing, i);
        assert_true(placing_at(ranking, i)->rank == ranks[i] && standing->rank == ranks[i]);
        assert_float_equal(standing->points, 1000.0 / (double)values[ranks[i] - 1], 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_disturbance_has_its_flag),
        cmocka_unit_test(lasting_contention_is_still_flagged),
        cmocka_unit_test(what_a_program_does_itself_is_no_disturbance),
        cmocka_unit_test(disturbed_runs_are_replaced_within_bounds),
        cmocka_unit_test(a_programs_own_scatter_buys_nothing),
        cmocka_unit_test(only_a_disturbed_time_limit_is_tried_again),
        cmocka_unit_test(counters_that_always_fail_give_no_score),
        cmocka_unit_test(ties_do_not_chain_and_earn_the_same),
    };
    return cmocka_run_group_tests(tests, learn, NULL);
}
