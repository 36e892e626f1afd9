/* The rule by which two scores are compared. Every score here is SYNTHETIC. */
#include "daemon/rank/ratio.h"

#include "tests/unit/unit.h"

#include <glib.h>
#include <math.h>

enum { RANK_SUM_MAX = BATCH_COUNT * (BATCH_COUNT + 1) / 2, LOOKS_MAX = 6 };

static const struct batches flat = {BATCH_COUNT};

/* Between equal programs, every pattern of signs of the batches' differences is as likely as any other. */
static void the_signed_rank_interval_is_the_narrowest_that_allows_for_six_looks(void **state)
{
    int misses = 0, patterns[RANK_SUM_MAX + 1] = {0}, largest_missed = -1;
    for (int signs = 0; signs < 1 << BATCH_COUNT; signs++) {
        struct batches batches = flat;
        int negative_ranks = 0;
        /* The level is 1 and the offsets make up for it, so that only the signed ranks decide. */
        for (int i = 0; i < BATCH_COUNT; i++) {
            bool negative = signs >> i & 1;
            batches.offsets[i] = (float)(negative ? -1 - i : 1 + i) / 64 - 1;
            negative_ranks += negative ? i + 1 : 0;
        }
        patterns[negative_ranks]++;
        if (is_shown_slower(&(struct estimate){1, .batches = &batches},
                            &(struct estimate){.batches = &flat})) {
            misses++;
            largest_missed = MAX(largest_missed, negative_ranks);
        }
    }
    double both_ends = 2.0 / (1 << BATCH_COUNT);
    assert_float_equal(misses * both_ends, 0.0076, 0.00005);
    assert_true(LOOKS_MAX * misses * both_ends <= 0.05);
    assert_true(LOOKS_MAX * (misses + patterns[largest_missed + 1]) * both_ends > 0.05);
}

static struct estimate random_estimate(GRand *random, struct batches *batches)
{
    double width = g_rand_double_range(random, 0.001, 0.1);
    *batches = (struct batches){BATCH_COUNT, (float)g_rand_double_range(random, 0, 0.01)};
    for (int i = 0; i < BATCH_COUNT; i++)
        batches->offsets[i] = (float)g_rand_double_range(random, -width, width);
    return (struct estimate){g_rand_double_range(random, 20, 20.1), (float)width, (float)(width / 2),
                             g_rand_int_range(random, 0, 4) ? batches : NULL};
}

static void the_fast_test_agrees_with_the_interval(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        struct batches first, second;
        struct estimate a = random_estimate(random, &first), b = random_estimate(random, &second);
        struct ratio ratio = ratio_of(&a, &b);
        assert_true(ratio.low <= ratio.value && ratio.value <= ratio.high);
        assert_true(ratio_exceeds(&a, &b, log(ratio.low) - 1e-9) &&
                    !ratio_exceeds(&a, &b, log(ratio.low) + 1e-9));
        assert_true(ratio_exceeds(&b, &a, -log(ratio.high) - 1e-9) &&
                    !ratio_exceeds(&b, &a, -log(ratio.high) + 1e-9));
        assert_int_equal(is_shown_slower(&a, &b), ratio.low > 1);
    }
}

static bool is_known(double lead, float half_width)
{
    return order_is_known(&(struct estimate){lead, half_width, half_width}, &(struct estimate){0});
}

static void an_order_is_known_by_a_clear_lead_or_within_one_percent(void **state)
{
    assert_true(is_known(0.1, 0.049F) && is_known(-0.1, 0.049F));
    assert_false(is_known(0.1, 0.051F));
    assert_true(is_known(0.002, 0.007F));
    assert_false(is_known(0.002, 0.009F));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_signed_rank_interval_is_the_narrowest_that_allows_for_six_looks),
        cmocka_unit_test(the_fast_test_agrees_with_the_interval),
        cmocka_unit_test(an_order_is_known_by_a_clear_lead_or_within_one_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
