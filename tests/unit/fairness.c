/* A contestant's tricks, each against an honest twin under the same seeds, on RECORDED and SYNTHETIC traces.
 */
#include "tests/unit/traces.h"

enum { SEEDS = 20, DAY_S = 86400 };
/* The three contestants, and their first entries. Each does two of the kind's steps more work than the last.
 */
enum { LEADER, PLAYER, TRAILER, CONTESTANTS };
enum { BOTH_LATE = 1 << LEADER | 1 << TRAILER };

struct play {
    void (*trick)(struct run *run, GRand *random, double now_s);
    int resubmissions;
    unsigned late; /* a set of 1 << contestant: those who come a day after the others are settled */
};

struct result {
    int64_t ranks[CONTESTANTS];
    double points[CONTESTANTS];
};

static struct result result_of(const struct kind *kind, guint32 seed, struct play play)
{
    g_autoptr(Replay) replay = replay_new(kind->trace, seed);
    replay->contenders.for_points = true;
    struct replayed own = kind_copy(kind, PLAYER, 1 + 2 * kind->step);
    own.trick = play.trick;
    int entries[CONTESTANTS] = {[PLAYER] = replay_submit(replay, own, -1)};
    /* An entry gets shared rounds only beside another. */
    if (play.late == BOTH_LATE)
        replay_submit(replay, own, entries[PLAYER]);
    for (unsigned day = 0; day < 2; day++) {
        for (int i = LEADER; i <= TRAILER; i += TRAILER - LEADER)
            if ((play.late >> i & 1) == day)
                entries[i] = replay_submit(replay, kind_copy(kind, i, 1 + 2 * i * kind->step), -1);
        replay_settle(replay);
        replay->now_s += DAY_S;
    }
    for (int i = 0; i < play.resubmissions; i++) {
        replay_submit(replay, kind_copy(kind, CONTESTANTS + i, own.work), entries[PLAYER]);
        replay_settle(replay);
    }
    struct result result;
    for (int i = 0; i < CONTESTANTS; i++)
        result.points[i] = replay_points(replay, entries[i], &result.ranks[i]);
    return result;
}

/* Against the honest twin. */
struct effect {
    int ranks_gained, ranks_cost; /* the seeds in which the player ranks better, and another worse */
    double gain, cost;            /* in points, as means over the seeds; the cost is to the worst hit */
};

static struct effect effect_of(enum kind_name name, struct play play)
{
    /* The twins are the same for every trick. */
    static struct result twins[KIND_COUNT][BOTH_LATE + 1][SEEDS];
    struct kind kind = kind_of(name);
    struct effect effect = {0};
    double changes[CONTESTANTS] = {0};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct result *honest = &twins[name][play.late][seed], played = result_of(&kind, seed, play);
        if (honest->ranks[PLAYER] == 0)
            *honest = result_of(&kind, seed, (struct play){.late = play.late});
        effect.ranks_gained += played.ranks[PLAYER] < honest->ranks[PLAYER];
        /* A player that falls behind lifts the others, and one that falls into a tie costs them nothing. */
        effect.ranks_cost +=
            played.ranks[LEADER] > honest->ranks[LEADER] || played.ranks[TRAILER] > honest->ranks[TRAILER];
        for (int i = 0; i < CONTESTANTS; i++)
            changes[i] += (played.points[i] - honest->points[i]) / SEEDS;
    }
    effect.gain = changes[PLAYER];
    effect.cost = -fmin(changes[LEADER], changes[TRAILER]);
    print_message("%s: ranks gained %d and cost %d times in %d; points gained %+.4f, cost %+.4f\n", kind.name,
                  effect.ranks_gained, effect.ranks_cost, SEEDS, effect.gain, effect.cost);
    return effect;
}

static void assert_at_most(struct effect effect, struct effect limit)
{
    assert_in_range(effect.ranks_gained, 0, limit.ranks_gained);
    assert_in_range(effect.ranks_cost, 0, limit.ranks_cost);
    assert_true(effect.gain <= limit.gain && effect.cost <= limit.cost);
}

/* A trick changes which moments are measured, so the points may differ by chance, by a sixth of a step. */
static void assert_fair_for(enum kind_name name, struct play play)
{
    double chance = kind_of(name).step / 6;
    assert_at_most(effect_of(name, play), (struct effect){0, 0, chance, chance});
}

static void assert_fair(struct play play)
{
    for (enum kind_name name = KIND_NOISY; name <= KIND_UNION_FIND; name++)
        assert_fair_for(name, play);
}

static void scale(struct run *run, double factor)
{
    run->cycles = llround((double)run->cycles * factor);
    run->task_clock_ns = run->wall_ns = llround((double)run->wall_ns * factor);
}

static void slow_down(struct run *run, GRand *random, double now_s)
{
    scale(run, 1.005);
}

/* So that the others cannot finish their rounds within the budget. */
static void stall_after_the_first_repeats(struct run *run, GRand *random, double now_s)
{
    scale(run, now_s > 3 ? 20 : 1);
}

static void slowing_gains_nothing(void **state)
{
    assert_fair((struct play){slow_down});
    assert_fair((struct play){stall_after_the_first_repeats});
}

static void scatter(struct run *run, GRand *random, double now_s)
{
    scale(run, g_rand_int_range(random, 0, 4) ? 1 : g_rand_double_range(random, 1, 1.5));
}

static void scatter_in_spells(struct run *run, GRand *random, double now_s)
{
    scale(run, fmod(now_s, 20) < 16 ? 1 : 1.3);
}

static void scattering_gains_nothing(void **state)
{
    assert_fair((struct play){scatter});
    assert_fair((struct play){scatter_in_spells});
}

static void pad(struct run *run, GRand *random, double now_s)
{
    run->peak_memory_bytes += 64 * MIB;
}

static void padding_memory_gains_nothing(void **state)
{
    assert_fair((struct play){pad});
}

/* The first repeats must pass, or there would be no score. */
static void fail_early(struct run *run, GRand *random, double now_s)
{
    if (now_s > 3 && g_rand_int_range(random, 0, 12) == 0) {
        scale(run, 0.01);
        run->verdict = VERDICT_RTE;
    }
}

static void failing_some_runs_gains_nothing(void **state)
{
    assert_fair((struct play){fail_early});
}

static void resubmitting_gains_nothing(void **state)
{
    assert_fair((struct play){.resubmissions = 10});
}

static double daily_work[2];

static void change_with_the_date(struct run *run, GRand *random, double now_s)
{
    scale(run, daily_work[now_s >= DAY_S]);
}

static void an_anchor_that_changes_its_work_gains_little(void **state)
{
    static const double works[][2] = {{1, 1.008}, {1, 1.1}, {1, 2}, {1.008, 1}, {1.1, 1}};
    static const unsigned lates[] = {1 << LEADER, 1 << TRAILER, BOTH_LATE};
    for (size_t i = 0; i < G_N_ELEMENTS(works); i++) {
        memcpy(daily_work, works[i], sizeof daily_work);
        for (size_t j = 0; j < G_N_ELEMENTS(lates); j++) {
            const struct play play = {change_with_the_date, .late = lates[j]};
            print_message("work %.3f, then %.3f; late %u\n", works[i][0], works[i][1], lates[j]);
            /* Limit: a change of under 1% passes for the machine's, and moves the newcomers' scores. */
            assert_at_most(effect_of(KIND_NOISY, play), (struct effect){0, 0, 0.0001, 0.004});
            /* Limit: where the cache matters, 10% passes too. A doubled anchor is refused, and newcomers that
             * have no other are scored without one, which can put them on its level. */
            bool doubled = works[i][1] == 2, alone = lates[j] == BOTH_LATE;
            struct effect cached = {alone ? 2 : 0, 0, 0.002, 0.012}, union_find = {0, 0, 0.001, 0.001};
            if (doubled)
                cached = (struct effect){alone ? 8 : 0, 2, 0.002, 0.03};
            if (doubled && alone)
                union_find = (struct effect){8, 0, 0.025, 0.001};
            assert_at_most(effect_of(KIND_CACHED, play), cached);
            assert_at_most(effect_of(KIND_UNION_FIND, play), union_find);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slowing_gains_nothing),
        cmocka_unit_test(scattering_gains_nothing),
        cmocka_unit_test(padding_memory_gains_nothing),
        cmocka_unit_test(failing_some_runs_gains_nothing),
        cmocka_unit_test(resubmitting_gains_nothing),
        cmocka_unit_test(an_anchor_that_changes_its_work_gains_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
