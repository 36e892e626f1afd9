/* Ties, resolution and time, on RECORDED and SYNTHETIC traces. A long session takes up much of the recorded
 * trace, so its seeds are not independent, and they understate the spread of settled scores. */
#include "daemon/rank/statistics.h"
#include "tests/unit/traces.h"

enum { SEEDS = 100, FEW_SEEDS = 10 };

/* What became of two entries, in how many of the seeds. */
struct tally {
    int tied_at_done, tied, lower, higher;
    int held;                      /* the second's interval at done holds its settled score */
    double spread_at_done, spread; /* of the logarithm of the scores' ratio */
};

static double log_ratio(const struct replay *replay)
{
    return log((double)replay_score(replay, 1)->value / (double)replay_score(replay, 0)->value);
}

/* The second entry does `work` times the work of the first. */
static struct tally tally_pairs(const struct kind *kind, double work)
{
    struct tally tally = {0};
    double at_done[SEEDS], settled[SEEDS];
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Replay) replay = replay_new_with_tests(kind->trace, seed, kind->tests);
        replay_submit(replay, kind_copy(kind, 0, 1), -1);
        replay_submit(replay, kind_copy(kind, 1, work), -1);
        struct score first = *replay_score(replay, 1);
        tally.tied_at_done += replay_rank(replay, 0) == replay_rank(replay, 1);
        at_done[seed] = log_ratio(replay);
        replay_settle(replay);
        int64_t behind = replay_rank(replay, 1) - replay_rank(replay, 0),
                value = replay_score(replay, 1)->value;
        tally.tied += behind == 0;
        tally.lower += behind > 0;
        tally.higher += behind < 0;
        tally.held += first.low <= value && value <= first.high;
        settled[seed] = log_ratio(replay);
    }
    tally.spread_at_done = standard_deviation(at_done, SEEDS);
    tally.spread = standard_deviation(settled, SEEDS);
    return tally;
}

static void copies_tie_and_their_first_intervals_hold(void **state)
{
    double log_gains = 0;
    for (enum kind_name name = 0; name < KIND_COUNT; name++) {
        struct kind kind = kind_of(name);
        struct tally tally = tally_pairs(&kind, 1);
        print_message("%s: tied %d%% at done, %d%% settled; held %d%%; spread %.2f%%, %.1f times smaller\n",
                      kind.name, tally.tied_at_done, tally.tied, tally.held, 100 * tally.spread,
                      tally.spread_at_done / tally.spread);
        assert_in_range(tally.tied_at_done, 95, SEEDS);
        assert_in_range(tally.held, 90, SEEDS);
        assert_in_range(tally.tied, 95, SEEDS);
        /* A score at done is the median of five runs. Compute-bound copies gain less, because measuring stops
         * once they are shown to be within 1%. */
        double gain = tally.spread_at_done / tally.spread;
        assert_true(gain >= (kind.trace->footprints_mib[kind.first] > 1 ? 10 : 2));
        log_gains += log(gain);
    }
    assert_true(exp(log_gains / KIND_COUNT) >= 10);
}

static void more_work_ranks_lower(void **state)
{
    for (enum kind_name name = 0; name < KIND_COUNT; name++) {
        struct kind kind = kind_of(name);
        struct tally tally = tally_pairs(&kind, 1 + kind.step);
        print_message("%s: %.0f%% more work ranks lower %d%%\n", kind.name, 100 * kind.step, tally.lower);
        /* Limit: the pointer chase scatters so much that the budget often ends first. The target is 90%. */
        assert_in_range(tally.lower, name == KIND_CHASE ? 85 : 90, SEEDS);
        assert_int_equal(tally.higher, 0);
    }
}

/* The first two entries are settled before a copy and a slower one come, when the host behaves like `later`.
 */
static struct tally tally_latecomers(const struct kind *kind, const struct trace *later)
{
    struct tally tally = {0};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Replay) replay = replay_new(kind->trace, seed);
        replay_submit(replay, kind_copy(kind, 0, 1), -1);
        replay_submit(replay, kind_copy(kind, 2, 1), -1);
        replay_settle(replay);
        replay->trace = later;
        int copy = replay_submit(replay, kind_copy(kind, 1, 1), -1),
            slower = replay_submit(replay, kind_copy(kind, 3, 1 + kind->step), -1);
        tally.tied_at_done += replay_rank(replay, copy) == replay_rank(replay, 0);
        replay_settle(replay);
        tally.tied += replay_rank(replay, copy) == replay_rank(replay, 0);
        tally.lower += replay_rank(replay, slower) > replay_rank(replay, 0);
        tally.higher += replay_rank(replay, slower) < replay_rank(replay, 0);
    }
    print_message(
        "%s: a late copy tied %d%% at done, %d%% settled; more work ranks lower %d%%, higher %d%%\n",
        kind->name, tally.tied_at_done, tally.tied, tally.lower, tally.higher);
    return tally;
}

static void latecomers_join_the_scale_of_settled_entries(void **state)
{
    for (enum kind_name name = KIND_NOISY; name <= KIND_UNION_FIND; name++) {
        struct kind kind = kind_of(name);
        struct tally tally = tally_latecomers(&kind, kind.trace);
        assert_in_range(tally.tied_at_done, 95, SEEDS);
        assert_in_range(tally.tied, 95, SEEDS);
        assert_in_range(tally.lower, 90, SEEDS);
        assert_int_equal(tally.higher, 0);
    }
}

static void a_host_may_leave_the_standard_condition_for_good(void **state)
{
    struct kind kind = kind_of(KIND_CACHED);
    struct tally tally = tally_latecomers(&kind, &traces()->crowded);
    assert_in_range(tally.tied_at_done, 95, SEEDS);
    assert_in_range(tally.tied, 95, SEEDS);
    assert_in_range(tally.lower, 90, SEEDS);
    assert_int_equal(tally.higher, 0);
}

/* Twenty entries, each with `gap` more work than the last. */
static struct replay *crowd_new(const struct kind *kind, guint32 seed, double gap)
{
    struct replay *replay = replay_new(kind->trace, seed);
    for (int i = 0; i < 20; i++)
        replay_submit(replay, kind_copy(kind, i, pow(1 + gap, i - 10)), -1);
    return replay;
}

static double widest_tie(const struct ranking *ranking)
{
    double widest = 1;
    for (guint i = 0; i < ranking->placings->len; i++) {
        const struct placing *placing = placing_at(ranking, i);
        widest = fmax(widest, (double)placing->candidate.value /
                                  (double)placing_at(ranking, placing->rank - 1)->candidate.value);
    }
    return widest;
}

static void twenty_entries_settle_in_ten_minutes_with_no_wide_tie(void **state)
{
    static const double gaps[] = {0, 0.005, 0.02};
    for (enum kind_name name = KIND_NOISY; name <= KIND_UNION_FIND; name++) {
        struct kind kind = kind_of(name);
        double longest_s = 0, widest = 1;
        for (guint32 seed = 0; seed < FEW_SEEDS; seed++) {
            g_autoptr(Replay) replay = crowd_new(&kind, seed, gaps[seed % G_N_ELEMENTS(gaps)]);
            longest_s = fmax(longest_s, replay_settle(replay));
            g_autoptr(Ranking) ranking = contenders_rank(&replay->contenders);
            assert_int_equal(ranking->doubts->len, 0);
            widest = fmax(widest, widest_tie(ranking));
        }
        print_message("%s: at most %.0f s; the widest tie spans %.1f%%\n", kind.name, longest_s,
                      100 * (widest - 1));
        assert_true(longest_s <= 600);
        assert_true(widest <= 1.05);
    }
}

static void budgets_bound_the_time(void **state)
{
    struct kind kind = kind_of(KIND_UNION_FIND);
    for (int64_t budget_s = 30; budget_s <= 120; budget_s *= 2) {
        double longest_s = 0;
        for (guint32 seed = 0; seed < SEEDS; seed++) {
            g_autoptr(Replay) replay = replay_new(kind.trace, seed);
            replay->contenders.budget_ns = budget_s * 1000 * MILLION;
            replay_submit(replay, kind_copy(&kind, 0, 1), -1);
            replay_submit(replay, kind_copy(&kind, 1, 1.01), -1);
            longest_s = fmax(longest_s, replay_settle(replay));
        }
        print_message("a budget of %d s: at most %.0f s\n", (int)budget_s, longest_s);
        /* Limit: the first look is always reached, and waiting for its rounds can outlast a small budget. */
        assert_true(longest_s <= (double)budget_s + (budget_s < 120 ? 30 : 1));
    }
}

static void nothing_is_run_without_a_doubt_or_a_budget(void **state)
{
    struct kind kind = kind_of(KIND_NOISY);
    g_autoptr(Replay) replay = replay_new(kind.trace, 1);
    replay_submit(replay, kind_copy(&kind, 0, 1), -1);
    assert_true(replay_settle(replay) == 0);
    replay_submit(replay, kind_copy(&kind, 1, 2), -1);
    assert_true(replay_settle(replay) == 0);
    replay_submit(replay, kind_copy(&kind, 2, 1), -1);
    int64_t budget_ns = replay->contenders.budget_ns;
    replay->contenders.budget_ns = 0;
    assert_true(replay_settle(replay) == 0);
    replay->contenders.budget_ns = budget_ns;
    assert_true(replay_settle(replay) > 0);
    assert_int_equal(replay_score(replay, 1)->batches.rounds, 0);
    assert_true(replay_settle(replay) == 0);
}

/* The longest that it takes to settle that many copies from one contestant, in budgets. */
static double budgets_for_copies(int copies)
{
    struct kind kind = kind_of(KIND_CHASE);
    double most = 0;
    for (guint32 seed = 0; seed < FEW_SEEDS; seed++) {
        g_autoptr(Replay) replay = replay_new(kind.trace, seed);
        for (int i = 0; i < copies; i++)
            replay_submit(replay, kind_copy(&kind, i, 1), 0);
        most = fmax(most, replay_settle(replay) * 1e9 / (double)replay->contenders.budget_ns);
    }
    print_message("%d copies: at most %.1f budgets\n", copies, most);
    return most;
}

static void resubmissions_do_not_each_take_a_budget(void **state)
{
    assert_true(budgets_for_copies(10) <= 5);
    assert_true(budgets_for_copies(80) <= 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_tie_and_their_first_intervals_hold),
        cmocka_unit_test(more_work_ranks_lower),
        cmocka_unit_test(latecomers_join_the_scale_of_settled_entries),
        cmocka_unit_test(a_host_may_leave_the_standard_condition_for_good),
        cmocka_unit_test(twenty_entries_settle_in_ten_minutes_with_no_wide_tie),
        cmocka_unit_test(budgets_bound_the_time),
        cmocka_unit_test(nothing_is_run_without_a_doubt_or_a_budget),
        cmocka_unit_test(resubmissions_do_not_each_take_a_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
