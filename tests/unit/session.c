/* Which turns of a settling session count, and when it looks and ends. Every run here is SYNTHETIC. */
#include "daemon/rank/session.h"

#include "counters/clock.h"
#include "tests/unit/synthetic.h"

enum { STANDARD_NS = 50, FAR_NS = 200, BUDGET_S = 100 };

static void turns_count_within_a_band_and_stay_centred(void **state)
{
    struct condition condition = condition_new(STANDARD_NS);
    assert_false(condition_admit(&condition, STANDARD_NS * 1.9, false));
    assert_false(condition_admit(&condition, STANDARD_NS, true));
    assert_true(condition_admit(&condition, STANDARD_NS * 1.7, false));
    assert_false(condition_admit(&condition, STANDARD_NS * 1.7, false));
    assert_true(condition_admit(&condition, STANDARD_NS / 1.7, false));
    for (int i = 0; i < 1000; i++)
        assert_true(condition_admit(&condition, STANDARD_NS * 1.02, false));
    condition_clear(&condition);
}

static bool moves_after(struct condition *condition, int readings, double reading_ns)
{
    for (int i = 0; i < readings; i++)
        condition_admit(condition, reading_ns, false);
    return condition_review(condition, 1, 1);
}

static void the_target_follows_the_host_twice_and_then_any_turn_counts(void **state)
{
    struct condition condition = condition_new(STANDARD_NS);
    assert_true(condition_admit(&condition, STANDARD_NS, false));
    assert_false(moves_after(&condition, 20, FAR_NS));
    assert_false(moves_after(&condition, 7, FAR_NS));
    assert_true(moves_after(&condition, 1, FAR_NS));
    assert_true(condition_awaited_ns(&condition) == FAR_NS);
    assert_true(moves_after(&condition, 8, STANDARD_NS));
    assert_true(condition_awaited_ns(&condition) == STANDARD_NS);
    assert_true(moves_after(&condition, 8, FAR_NS));
    assert_true(isnan(condition_awaited_ns(&condition)) && condition_admit(&condition, 1, true));
    condition_clear(&condition);
}

/* Of two programs that live in the last cache. */
static struct session *session_of(int tests)
{
    g_autoptr(Problem) problem = synthetic_problem(tests, 5);
    const struct cohort cohort = {
        .count = 2, .candidates = {{0, .round_s = 0.1F}, {1, .round_s = 0.1F}}, .rivals = 2};
    struct session *session = session_new(1, problem, &cohort, STANDARD_NS);
    for (size_t i = 0; i < 2; i++)
        session->participants[i].score =
            (struct score){tests * quiet().cycles, .peak_memory_bytes = 16 * MIB};
    session_begin(session, BUDGET_S * NS_PER_S);
    return session;
}

static enum session_event take_runs(struct session *session, struct run first, struct run second,
                                    double gauge_ns, int64_t elapsed_ns)
{
    g_autoptr(Turns) turns = turns_new(session->id);
    struct run runs[] = {first, second};
    runs[0].cache_latency_ns = runs[1].cache_latency_ns = gauge_ns;
    g_array_append_vals(turns->runs, runs, 2);
    turns->elapsed_ns = elapsed_ns;
    return session_advance(session, turns, NULL);
}

/* The first program's run is `run`, and the second's is quiet. */
static enum session_event take_turn(struct session *session, struct run run, double gauge_ns,
                                    int64_t elapsed_ns)
{
    return take_runs(session, run, quiet(), gauge_ns, elapsed_ns);
}

static void a_session_looks_six_times(void **state)
{
    g_autoptr(Session) session = session_of(1);
    for (int round = 1; round <= 512; round++) {
        bool looks = round >= 16 && (round & (round - 1)) == 0;
        assert_int_equal(take_turn(session, quiet(), STANDARD_NS, 1), round == 512 ? SESSION_SPENT
                                                                      : looks      ? SESSION_LOOKED
                                                                                   : SESSION_MEASURING);
    }
    assert_int_equal(session->participants[0].score.settling, SETTLING_FINISHED);
}

static void many_tests_bound_the_stored_runs_and_the_due_turns(void **state)
{
    g_autoptr(Session) session = session_of(100);
    g_autoptr(GArray) due = session_due_turns(session);
    assert_int_equal(session->rounds_max, 40);
    assert_int_equal(due->len, 1024);
}

static void a_round_with_failed_tests_counts_as_twice_the_score(void **state)
{
    enum { TESTS = 4 };
    for (int failing = 1; failing <= TESTS; failing++) {
        g_autoptr(Session) session = session_of(TESTS);
        for (int turn = 0; turn < BATCH_COUNT * TESTS; turn++) {
            struct run passed = with(run.test_index = turn % TESTS), failed = passed;
            failed.verdict = VERDICT_RTE;
            failed.cycles = 1;
            take_runs(session, passed.test_index < failing ? failed : passed, passed, STANDARD_NS, 1);
        }
        assert_int_equal(session->participants[0].score.value, 2 * quiet().cycles * TESTS);
        assert_int_equal(session->participants[1].score.value, quiet().cycles * TESTS);
    }
}

static void turns_of_another_shape_are_refused(void **state)
{
    g_autoptr(Session) session = session_of(2);
    assert_int_equal(take_turn(session, with(run.test_index = 1), STANDARD_NS, 1), SESSION_INVALID);
    assert_int_equal(take_turn(session, with(run.test_index = 2), STANDARD_NS, 1), SESSION_INVALID);
    assert_int_equal(session->spent_ns, 0);
}

/* The seconds for which a session that has those rounds waits for the host before it starts over, or -1. */
static int patience_s(int rounds)
{
    g_autoptr(Session) session = session_of(1);
    for (int round = 0; round < rounds; round++)
        take_turn(session, quiet(), STANDARD_NS, 0);
    for (int second = 1; take_turn(session, quiet(), FAR_NS, NS_PER_S) == SESSION_MEASURING; second++)
        if (session->id > 1)
            return second;
    return -1;
}

static void a_session_starts_over_only_while_it_can_make_its_rounds_again(void **state)
{
    assert_int_equal(patience_s(0), BUDGET_S / 5);
    /* The first review sees that the host did visit. */
    assert_int_equal(patience_s(20), 2 * BUDGET_S / 5);
    assert_int_equal(patience_s(200), -1);
}

/* How many such turns are made again before one counts, as a failure. */
static int excuses_for(struct session *session, struct run run)
{
    size_t round = session->rounds;
    int turns = 0;
    for (; session->rounds == round && turns < 100; turns++)
        take_turn(session, run, STANDARD_NS, 1);
    assert_int_equal(session->rounds, round + 1);
    assert_true(g_array_index(session->participants[0].rounds, struct round, round).failed);
    return turns - 1;
}

static void a_turn_that_the_machine_may_have_spoiled_is_made_again_twice(void **state)
{
    const struct run spoiled[] = {
        with(run.cycles = -1),
        with(run.verdict = VERDICT_JE),
        with(run.verdict = VERDICT_TLE; run.conditions = CONDITIONS_DISTURBED)
    };
    g_autoptr(Session) session = session_of(1);
    for (size_t i = 0; i < G_N_ELEMENTS(spoiled); i++) {
        assert_int_equal(excuses_for(session, spoiled[i]), 2);
        assert_int_equal(excuses_for(session, spoiled[i]), 0);
        take_turn(session, quiet(), STANDARD_NS, 1);
    }
    assert_int_equal(excuses_for(session, with(run.verdict = VERDICT_TLE)), 0);
}

static void a_turn_in_which_most_runs_have_no_count_never_counts(void **state)
{
    g_autoptr(Session) session = session_of(1);
    const struct run uncounted = with(run.cycles = -1);
    for (int turn = 0; turn < 100; turn++)
        take_runs(session, uncounted, uncounted, STANDARD_NS, 1);
    assert_int_equal(session->rounds, 0);
    take_turn(session, quiet(), STANDARD_NS, 1);
    assert_int_equal(session->rounds, 1);
}

/* It sleeps for a tenth of a budget in each round. */
static void a_sleeper_spends_its_own_budget_and_is_retired_after_two(void **state)
{
    g_autoptr(Session) session = session_of(1);
    const struct run sleeping = with(run.wall_ns += BUDGET_S * NS_PER_S / 10);
    for (int round = 1; round <= 20; round++) {
        enum session_event event =
            take_turn(session, sleeping, STANDARD_NS, sleeping.wall_ns + quiet().wall_ns);
        assert_int_equal(event == SESSION_SPENT, round == 20);
    }
    const struct score *rival = &session->participants[1].score;
    assert_int_equal(session->participants[0].score.settling, SETTLING_IMPOSSIBLE);
    assert_int_equal(rival->settling, SETTLING_OPEN);
    assert_int_equal(rival->spent_ns, quiet().wall_ns * 2 * 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_count_within_a_band_and_stay_centred),
        cmocka_unit_test(the_target_follows_the_host_twice_and_then_any_turn_counts),
        cmocka_unit_test(a_session_looks_six_times),
        cmocka_unit_test(many_tests_bound_the_stored_runs_and_the_due_turns),
        cmocka_unit_test(a_round_with_failed_tests_counts_as_twice_the_score),
        cmocka_unit_test(turns_of_another_shape_are_refused),
        cmocka_unit_test(a_session_starts_over_only_while_it_can_make_its_rounds_again),
        cmocka_unit_test(a_turn_that_the_machine_may_have_spoiled_is_made_again_twice),
        cmocka_unit_test(a_turn_in_which_most_runs_have_no_count_never_counts),
        cmocka_unit_test(a_sleeper_spends_its_own_budget_and_is_retired_after_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
