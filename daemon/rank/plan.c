#include "daemon/rank/plan.h"

#include "counters/clock.h"

enum {
    EXCUSES_MAX = 2,    /* disturbed TLEs, and runs with broken counters, that a test is forgiven */
    ATTEMPTS_FACTOR = 4 /* a test gets at most this many times its repeats */
};

/* Shorter rounds are dominated by starting a process, which does not drift. */
#define SHORTEST_SPACED_NS (5 * NS_PER_MS)
#define WAIT_CHARGED_MAX_NS NS_PER_S

struct tally {
    int64_t made, passed, counted, quiet, excused, broken;
    const struct run *failure;
};

bool run_is_usable(const struct run *run, enum metric metric)
{
    return run->verdict == VERDICT_AC && run->ruling == RULING_NONE && run_metric(run, metric) >= 0;
}

static void tally_run(struct tally *tally, const struct run *run, enum metric metric)
{
    tally->made++;
    if (run->verdict == VERDICT_AC) {
        /* A voided run keeps its place among the repeats; one that is to be rerun gives it up. */
        bool usable = run_is_usable(run, metric), counted = usable || run->ruling == RULING_VOID;
        tally->passed++;
        tally->counted += counted;
        tally->quiet += counted && (!usable || run->conditions != CONDITIONS_DISTURBED);
        tally->broken += !usable && run->ruling == RULING_NONE;
    } else if (run->ruling != RULING_NONE || tally->failure) {
        return;
    } else if (run->verdict == VERDICT_TLE && run->conditions == CONDITIONS_DISTURBED && tally->excused < EXCUSES_MAX) {
        tally->excused++;
    } else {
        tally->failure = run;
    }
}

/* What replacing has cost so far: the runs beyond the repeats, and the waits before them. */
static int64_t patience_spent_ns(const struct plan_rules *rules, const GArray *runs)
{
    int64_t spent_ns = 0;
    for (guint i = 1; i < runs->len; i++) {
        const struct run *run = run_at(runs, i);
        int64_t since_ns = (run->ended_us - run_at(runs, i - 1)->ended_us) * NS_PER_US;
        if (run->repeat >= rules->repeats)
            spent_ns += CLAMP(since_ns, run->wall_ns, run->wall_ns + WAIT_CHARGED_MAX_NS);
    }
    return spent_ns;
}

static bool wants_repeat(const struct plan_rules *rules, const struct tally *tally, bool patient)
{
    return tally->counted < rules->repeats || (patient && rules->repeats > 1 && tally->quiet < rules->repeats &&
                                               tally->made < ATTEMPTS_FACTOR * rules->repeats);
}

/* Repeats go in rounds: no test is run again while another that wants it has had fewer runs. */
static void plan_repeats(const struct plan_rules *rules, const GArray *runs, const struct tally *tallies,
                         struct plan *plan)
{
    bool patient = patience_spent_ns(rules, runs) < rules->patience_ns;
    int64_t round = INT64_MAX, round_ns = 0, newest_round = -1;
    for (size_t i = 0; i < rules->problem->test_count; i++) {
        plan->unmeasurable |= tallies[i].broken > EXCUSES_MAX && tallies[i].counted == 0;
        if (!wants_repeat(rules, &tallies[i], patient) || tallies[i].broken > EXCUSES_MAX || tallies[i].made > round)
            continue;
        if (tallies[i].made < round)
            g_array_set_size(plan->next, 0);
        round = tallies[i].made;
        g_array_append_vals(plan->next, &(struct attempt){(int64_t)i, round}, 1);
    }
    if (plan->unmeasurable)
        g_array_set_size(plan->next, 0);
    for (guint i = 0; i < runs->len; i++) {
        newest_round = run_at(runs, i)->repeat;
        if (newest_round == 0)
            round_ns = MAX(round_ns, run_at(runs, i)->task_clock_ns);
    }
    plan->spaced = plan->next->len > 0 && newest_round != round && round_ns >= SHORTEST_SPACED_NS;
}

struct plan plan_make(const struct plan_rules *rules, const GArray *runs)
{
    const struct problem *problem = rules->problem;
    g_autofree struct tally *tallies = g_new0(struct tally, problem->test_count);
    for (guint i = 0; i < runs->len; i++)
        tally_run(&tallies[run_at(runs, i)->test_index], run_at(runs, i), problem->rank_by);

    struct plan plan = {.next = g_array_new(false, false, sizeof(struct attempt))};
    for (size_t i = 0; i < problem->test_count && !(plan.failure && problem->stop_on_failure); i++) {
        if (tallies[i].failure && !plan.failure)
            plan.failure = tallies[i].failure;
        if (!tallies[i].failure && !tallies[i].passed)
            g_array_append_vals(plan.next, &(struct attempt){(int64_t)i, tallies[i].made}, 1);
    }
    plan.first_pass = plan.next->len > 0;
    if (!plan.first_pass && !plan.failure)
        plan_repeats(rules, runs, tallies, &plan);
    return plan;
}
