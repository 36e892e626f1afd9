/* Ties, points, doubts and cohorts. Every score here is SYNTHETIC. */
#include "daemon/rank/contenders.h"
#include "daemon/rank/standings.h"
#include "tests/unit/synthetic.h"

/* Its interval is 1% to each side. */
static struct score first_score(int64_t value)
{
    return (struct score){value, value * 99 / 100, value * 101 / 100, .task_clock_ns = 100L * MILLION};
}

/* Each score is of another contestant. */
static GArray *contenders_of(const struct score *scores, size_t count)
{
    GArray *all = g_array_new(false, false, sizeof(struct contender));
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(all, &(struct contender){scores[i], i}, 1);
    return all;
}

/* A tie reaches 5% behind the leader and no further, though each entry ties with the last. */
static void ties_do_not_chain_without_end_and_earn_the_same(void **state)
{
    static const int64_t values[] = {10000, 10120, 10240, 10360, 10480, 10600, 10720, 20600},
                         ranks[] = {1, 1, 1, 1, 1, 6, 6, 8};
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    g_autoptr(GPtrArray) contestants = g_ptr_array_new_with_free_func(g_free), rankings = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        struct contestant *contestant = g_malloc0(sizeof *contestant + 1);
        contestant->index = i;
        g_ptr_array_add(contestants, contestant);
        struct score score = first_score(values[i]);
        struct entry entry = entry_of_score((int64_t)i, &score);
        entry.contestant = contestant;
        g_array_append_val(entries, entry);
    }
    g_autoptr(Ranking) ranking =
        ranking_make(entries, &(struct ranking_filter){.until_us = INT64_MAX}, entries->len);
    g_ptr_array_add(rankings, ranking);
    g_autoptr(GArray) standings = standings_make(rankings, entries->len);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const struct standing *standing = &g_array_index(standings, struct standing, i);
        assert_true(placing_at(ranking, i)->rank == ranks[i] && standing->rank == ranks[i]);
        assert_float_equal(standing->points, 10000.0 / (double)values[ranks[i] - 1], 1e-6);
    }
}

static void a_wide_tie_forgives_five_percent_and_goes_to_the_graders(void **state)
{
    struct score scores[] = {first_score(10000), first_score(12000)};
    scores[1].low = 9000;
    g_autoptr(GArray) all = contenders_of(scores, 2);
    g_autoptr(Ranking) ranking = contenders_rank(&(struct contenders){.all = all});
    const struct placing *second = placing_at(ranking, 1);
    assert_true(second->rank == 1 && placing_is_unsettleable(second));
    assert_float_equal(ranking_points(ranking, second), 1.05 / 1.2, 1e-6);
}

static guint doubts_about_points(float drift)
{
    struct score scores[] = {first_score(10000), first_score(20000)};
    scores[0].batches = (struct batches){BATCH_COUNT};
    scores[1].batches = (struct batches){BATCH_COUNT, drift};
    g_autoptr(GArray) all = contenders_of(scores, 2);
    g_autoptr(Ranking) ranking =
        contenders_rank(&(struct contenders){.all = all, .budget_ns = 1, .for_points = true});
    return ranking->doubts->len;
}

/* The second entry has half a point, so 0.025 points are 5% of its score. */
static void points_are_measured_until_they_are_precise(void **state)
{
    assert_int_equal(doubts_about_points(0.045F), 0);
    assert_int_equal(doubts_about_points(0.055F), 1);
}

static struct turns *note_the_cohort(const struct session *session, void *ret_count)
{
    *(size_t *)ret_count = session->cohort.count;
    return NULL;
}

/* Of fifty equal entries, with a budget of 480 s. */
static size_t first_cohort_size(int64_t task_clock_ns, bool brief)
{
    struct score scores[50];
    for (size_t i = 0; i < G_N_ELEMENTS(scores); i++) {
        scores[i] = first_score(10000);
        scores[i].task_clock_ns = task_clock_ns;
    }
    size_t count = 0;
    g_autoptr(GArray) all = contenders_of(scores, G_N_ELEMENTS(scores));
    g_autoptr(Problem) problem = synthetic_problem(1, 5);
    contenders_settle(&(struct contenders){problem, all, NAN, 480000L * MILLION, .brief = brief,
                                           .make_turns = note_the_cohort, .data = &count});
    return count;
}

static void a_cohort_leaves_room_for_many_rounds(void **state)
{
    assert_int_equal(first_cohort_size(MILLION, false), 32);
    /* A round may take 480 s / 128, and each run takes 10 ms more than its task-clock. */
    assert_int_equal(first_cohort_size(150L * MILLION, false), 23);
    assert_int_equal(first_cohort_size(10000L * MILLION, false), 2);
}

static void brief_contenders_share_a_cohort_six_times_as_long(void **state)
{
    assert_int_equal(first_cohort_size(990L * MILLION, false), 3);
    assert_int_equal(first_cohort_size(990L * MILLION, true), 22);
}

/* It rests on shared rounds. Its interval is `width` to each side, and all of that is drift. */
static struct score shared_score(int64_t value, float width)
{
    struct score score = first_score(value);
    score.low = llround((double)value * exp(-(double)width));
    score.high = llround((double)value * exp((double)width));
    score.session = 1;
    score.batches = (struct batches){BATCH_COUNT, width};
    return score;
}

static struct ranking *ranking_of(const struct score *scores, size_t count)
{
    g_autoptr(GArray) all = contenders_of(scores, count);
    return contenders_rank(&(struct contenders){.all = all, .budget_ns = 1});
}

/* The contest has that many of the first entries. The last two are new. */
static struct cohort cohort_with_a_contest_of(size_t count)
{
    const struct score scores[] = {shared_score(10000, 0.02F), shared_score(10010, 0.02F), first_score(20000),
                                   first_score(20010)};
    g_autoptr(GPtrArray) rankings = g_ptr_array_new_with_free_func((GDestroyNotify)ranking_unref);
    g_ptr_array_add(rankings, ranking_of(scores, count));
    g_ptr_array_add(rankings, ranking_of(scores, G_N_ELEMENTS(scores)));
    return cohort_choose(rankings, 480);
}

static void a_contest_goes_before_new_entries_outside_it(void **state)
{
    struct cohort cohort = cohort_with_a_contest_of(2);
    assert_true(cohort.rivals == 2 && cohort_has(&cohort, 0) && cohort_has(&cohort, 1));
    cohort = cohort_with_a_contest_of(1);
    assert_true(cohort.rivals == 4 && cohort.candidates[0].judging == 2);
}

/* Of one contestant's five entries, of which the first is ranked and that many are finished. */
static int64_t challenger_after(size_t finished)
{
    struct score scores[5];
    for (size_t i = 0; i < G_N_ELEMENTS(scores); i++) {
        scores[i] = first_score(10000 + (int64_t)i);
        scores[i].settling = i < finished ? SETTLING_FINISHED : SETTLING_OPEN;
    }
    g_autoptr(GArray) all = contenders_of(scores, G_N_ELEMENTS(scores));
    for (guint i = 0; i < all->len; i++)
        g_array_index(all, struct contender, i).contestant = 0;
    g_autoptr(Ranking) ranking = contenders_rank(&(struct contenders){.all = all, .budget_ns = 1});
    return placing_at(ranking, 0)->challenger;
}

static void after_two_spent_challengers_only_the_latest_is_measured(void **state)
{
    assert_int_equal(challenger_after(1), 1);
    assert_int_equal(challenger_after(2), 2);
    assert_int_equal(challenger_after(3), 4);
}

/* The third is shown to be slower than the second, and neither to be slower than the leader. */
static int64_t third_rank(float second_width)
{
    const struct score scores[] = {shared_score(10000, 0.04F), shared_score(10010, second_width),
                                   shared_score(10300, 0.002F)};
    g_autoptr(Ranking) ranking = ranking_of(scores, G_N_ELEMENTS(scores));
    assert_int_equal(placing_at(ranking, 1)->rank, 1);
    return placing_at(ranking, 2)->rank;
}

static void an_erratic_leader_does_not_join_steady_entries_that_differ(void **state)
{
    assert_int_equal(third_rank(0.018F), 3);
    assert_int_equal(third_rank(0.022F), 1);
}

static void a_reopened_score_is_in_doubt_by_itself(void **state)
{
    struct score scores[] = {shared_score(10000, 0.002F), first_score(10000)};
    for (size_t i = 0; i < G_N_ELEMENTS(scores); i++) {
        struct score *score = &scores[i];
        g_autoptr(Ranking) before = ranking_of(score, 1);
        assert_int_equal(before->doubts->len, 0);
        score->settling = SETTLING_FINISHED;
        score->spent_ns = 1;
        score_reopen(score);
        g_autoptr(Ranking) after = ranking_of(score, 1);
        assert_true(after->doubts->len == 1 && placing_at(after, 0)->in_doubt);
        assert_true(score->value == 10000 && score->spent_ns == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_do_not_chain_without_end_and_earn_the_same),
        cmocka_unit_test(a_wide_tie_forgives_five_percent_and_goes_to_the_graders),
        cmocka_unit_test(points_are_measured_until_they_are_precise),
        cmocka_unit_test(a_cohort_leaves_room_for_many_rounds),
        cmocka_unit_test(brief_contenders_share_a_cohort_six_times_as_long),
        cmocka_unit_test(a_contest_goes_before_new_entries_outside_it),
        cmocka_unit_test(after_two_spent_challengers_only_the_latest_is_measured),
        cmocka_unit_test(an_erratic_leader_does_not_join_steady_entries_that_differ),
        cmocka_unit_test(a_reopened_score_is_in_doubt_by_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
