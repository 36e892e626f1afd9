/* From shared rounds to scores. Every round here is SYNTHETIC. */
#include "daemon/rank/rounds.h"

#include "tests/unit/unit.h"

enum { ROUNDS = 64, VALUE = 100000000, RIVALS_MAX = 5 };

/* Its rounds lie `swing` above and below `level` in turn. Both are logarithms, relative to VALUE. */
struct runner {
    double level, swing;
    bool anchor; /* it is finished, with a score of VALUE */
    int64_t memory_bytes;
    double last_factor; /* by which its last round is slower, or 0 */
    double step;        /* added to the level in the second half of its rounds */
};

/* The first program's new score. */
static struct score score_among(const struct runner *programs, size_t count, struct scoring scoring)
{
    struct participant participants[RIVALS_MAX] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct runner *program = &programs[i];
        participants[i] = (struct participant){.contestant = program,
                                               .score = {VALUE, .peak_memory_bytes = program->memory_bytes},
                                               .rival = true,
                                               .rounds = g_array_new(false, false, sizeof(struct round))};
        if (program->anchor) {
            participants[i].score.settling = SETTLING_FINISHED;
            participants[i].score.batches.rounds = ROUNDS;
        }
        for (int at = 0; at < ROUNDS; at++) {
            struct round round = {VALUE * exp(program->level + (at % 2 ? program->swing : -program->swing))};
            round.value *= at == ROUNDS - 1 ? fmax(program->last_factor, 1) : 1;
            round.value *= at < ROUNDS / 2 ? 1 : exp(program->step);
            g_array_append_val(participants[i].rounds, round);
        }
    }
    scoring.rounds = ROUNDS;
    rounds_score(participants, count, &scoring);
    for (size_t i = 0; i < count; i++)
        g_array_unref(participants[i].rounds);
    return participants[0].score;
}

static void assert_level(struct score score, double level)
{
    assert_float_equal(log((double)score.value / VALUE), level, 1e-6);
}

static void only_the_slowest_rounds_are_capped(void **state)
{
    const struct runner stalled = {.swing = 0.05, .last_factor = 100};
    assert_level(score_among(&stalled, 1, (struct scoring){METRIC_CYCLES}), 0);
}

static double drift_of(int64_t memory_bytes, double span_s, bool last)
{
    return score_among(&(struct runner){.memory_bytes = memory_bytes}, 1,
                       (struct scoring){METRIC_CYCLES, .span_s = span_s, .last = last, .cache_spread = 0.5})
        .batches.drift;
}

static void the_allowance_for_spells_falls_with_time_and_ends_at_the_last_look(void **state)
{
    assert_float_equal(drift_of(MIB, 30, false), 0.0015, 1e-6);
    assert_float_equal(drift_of(16 * MIB, 30, false), 0.0015 + 0.02, 1e-6);
    assert_float_equal(drift_of(16 * MIB, 150, false), 0.0015 + 0.01, 1e-6);
    assert_float_equal(drift_of(16 * MIB, 30, true), 0.0015, 1e-6);
}

static void an_anchor_corrects_only_what_the_machine_can_have_done(void **state)
{
    const struct runner pair[] = {{0.25, 0.05}, {0.2, 0.05, true}};
    assert_level(score_among(pair, 2, (struct scoring){METRIC_CYCLES, .displacement = 1}), 0.05);
    assert_level(score_among(pair, 2, (struct scoring){METRIC_CYCLES}), 0.25);
}

static void away_from_the_standard_only_unlike_programs_are_in_more_doubt(void **state)
{
    const struct runner alike[] = {{0, 0.05}, {0, 0.04, true}}, unlike[] = {{0, 0.05}, {0, 0.01, true}};
    const struct scoring displaced = {METRIC_CYCLES, .displacement = 1};
    assert_float_equal(score_among(alike, 2, displaced).batches.drift, 0.0015, 1e-6);
    assert_float_equal(score_among(unlike, 2, displaced).batches.drift, 0.0015 + 3 * 0.025, 0.001);
}

/* The two other rivals suit the first anchor, which is unmoved. The second has moved by 0.5%. */
static struct score score_between_anchors(double swing)
{
    const struct runner programs[] = {{0, swing}, {0, 0.01}, {0, 0.01}, {0, 0.01, true}, {0.005, 0.05, true}};
    return score_among(programs, G_N_ELEMENTS(programs), (struct scoring){METRIC_CYCLES});
}

static void a_rival_leaves_the_common_anchor_only_for_a_much_better_one(void **state)
{
    assert_level(score_between_anchors(0.032), 0);
    assert_level(score_between_anchors(0.045), -0.005);
}

static bool ties_with_the_anchor(struct score score)
{
    const struct score anchor = {VALUE, VALUE, VALUE, .batches = {ROUNDS}};
    struct estimate own = score_estimate(&score), other = score_estimate(&anchor);
    return !is_shown_slower(&own, &other) && !is_shown_slower(&other, &own);
}

static struct score score_of_a_copy(double shift, enum metric metric)
{
    const struct runner pair[] = {{shift}, {shift, .anchor = true}};
    return score_among(pair, 2, (struct scoring){metric});
}

static void a_copy_still_ties_when_the_host_slows_both_a_little(void **state)
{
    struct score copy = score_of_a_copy(0.02, METRIC_CYCLES);
    assert_level(copy, 0);
    assert_true(ties_with_the_anchor(copy));
    /* The anchor may have moved by itself, so that much stays in doubt. */
    assert_float_equal(copy.batches.drift, 0.0015 + 0.02 - metric_floor(METRIC_CYCLES), 1e-6);
    assert_level(score_of_a_copy(0.05, METRIC_CYCLES), 0);
    assert_level(score_of_a_copy(0.07, METRIC_CYCLES), 0.07);
    assert_level(score_of_a_copy(0.02, METRIC_INSTRUCTIONS), 0.02);
}

static void away_from_the_standard_an_anchor_may_move_by_twelve_deviations(void **state)
{
    const struct runner near[] = {{0.6, 0.05}, {0.6, 0.05, true}}, far[] = {{0.8, 0.05}, {0.8, 0.05, true}};
    const struct scoring displaced = {METRIC_CYCLES, .displacement = 1};
    assert_level(score_among(near, 2, displaced), 0);
    assert_level(score_among(far, 2, displaced), 0.8);
}

static void scatter_buys_no_tie_at_the_last_look(void **state)
{
    const struct runner pair[] = {{0.03, 0.1}, {0, 0.001, true}};
    struct scoring displaced = {METRIC_CYCLES, .displacement = 1};
    assert_true(ties_with_the_anchor(score_among(pair, 2, displaced)));
    displaced.last = true;
    assert_false(ties_with_the_anchor(score_among(pair, 2, displaced)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_slowest_rounds_are_capped),
        cmocka_unit_test(the_allowance_for_spells_falls_with_time_and_ends_at_the_last_look),
        cmocka_unit_test(an_anchor_corrects_only_what_the_machine_can_have_done),
        cmocka_unit_test(away_from_the_standard_only_unlike_programs_are_in_more_doubt),
        cmocka_unit_test(a_rival_leaves_the_common_anchor_only_for_a_much_better_one),
        cmocka_unit_test(a_copy_still_ties_when_the_host_slows_both_a_little),
        cmocka_unit_test(away_from_the_standard_an_anchor_may_move_by_twelve_deviations),
        cmocka_unit_test(scatter_buys_no_tie_at_the_last_look),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
