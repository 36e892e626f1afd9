#include "daemon/rank/plan.h"

#include "counters/clock.h"

enum {
    STEP_ATTEMPTS_MAX = 4096, /* more than a turn has time for */
    REPLACING_FACTOR = 2,     /* rounds of replacements lie this much farther apart, to outlast the spell */
    EXCUSES_MAX = 2,          /* disturbed TLEs, and runs with broken counters, that a test is forgiven */
    ATTEMPTS_FACTOR = 4       /* a test gets at most this many times its repeats */
};

/* Shorter rounds are dominated by starting a process, which does not drift. */
#define SHORTEST_SPACED_NS (5 * NS_PER_MS)
#define WAIT_CHARGED_MAX_NS NS_PER_S

struct tally {
    int64_t made, passed, counted, quiet, excused, broken;
    const struct run *failure;
};

struct plan_rules plan_rules_of(const struct config *config, const struct problem *problem, int64_t repeats)
{
    return (struct plan_rules){problem, repeats, config->retry_budget_ms * NS_PER_MS,
                               config->spacing_ms * NS_PER_MS};
}

static GArray *attempts_new(void)
{
    return g_array_new(false, false, sizeof(struct attempt));
}

static void attempts_add(GArray *attempts, int64_t test_index, int64_t repeat)
{
    g_array_append_vals(attempts, &(struct attempt){test_index, repeat}, 1);
}

GArray *attempts_first(const struct problem *problem)
{
    GArray *attempts = attempts_new();
    for (size_t i = 0; i < problem->test_count; i++)
        attempts_add(attempts, (int64_t)i, 0);
    return attempts;
}

json_t *attempts_to_json(const GArray *attempts)
{
    json_t *json = json_array();
    for (guint i = 0; i < MIN(attempts->len, STEP_ATTEMPTS_MAX); i++) {
        const struct attempt *attempt = &g_array_index(attempts, struct attempt, i);
        json_array_append_new(
            json, json_pack("[II]", (json_int_t)attempt->test_index, (json_int_t)attempt->repeat));
    }
    return json;
}

GArray *attempts_from_json(const json_t *json, const struct problem *problem, GError **error)
{
    g_autoptr(GArray) attempts = attempts_new();
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_int_t test = -1, repeat = -1;
        json_unpack(json_array_get(json, i), "[II]", &test, &repeat);
        if (test < 0 || (size_t)test >= problem->test_count || repeat < 0) {
            g_set_error(error, ERROR_DOMAIN, ERROR_INVALID, "attempts[%zu]: is not a test and a repeat", i);
            return NULL;
        }
        attempts_add(attempts, test, repeat);
    }
    return g_steal_pointer(&attempts);
}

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
    } else if (run->verdict == VERDICT_TLE && run->conditions == CONDITIONS_DISTURBED &&
               tally->excused < EXCUSES_MAX) {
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
    return tally->counted < rules->repeats ||
           (patient && rules->repeats > 1 && tally->quiet < rules->repeats &&
            tally->made < ATTEMPTS_FACTOR * rules->repeats);
}

/* Noise comes in spells, so rounds of runs that are long enough to feel it are spread out in time. Rounds
 * of shorter ones are all made in one step. */
static void pace(const struct plan_rules *rules, const GArray *runs, int64_t round, struct plan *plan)
{
    int64_t longest_ns = 0, last_round_ns = 0, last_round = run_at(runs, runs->len - 1)->repeat;
    for (guint i = 0; i < runs->len; i++) {
        const struct run *run = run_at(runs, i);
        longest_ns = MAX(longest_ns, run->repeat == 0 ? run->task_clock_ns : 0);
        last_round_ns += run->repeat == last_round ? run->wall_ns : 0;
    }
    guint count = plan->next->len;
    if (longest_ns >= SHORTEST_SPACED_NS)
        plan->wait_ns =
            last_round == round
                ? 0
                : MAX(rules->spacing_ns * (round < rules->repeats ? 1 : REPLACING_FACTOR) - last_round_ns, 0);
    else if (!rules->interleaved && count == rules->problem->test_count)
        for (int64_t later = round + 1; later < rules->repeats; later++)
            for (guint i = 0; i < count; i++)
                attempts_add(plan->next, i, later);
}

/* Repeats go in rounds: no test is run again while another that wants it has had fewer runs. */
static void plan_repeats(const struct plan_rules *rules, const GArray *runs, const struct tally *tallies,
                         struct plan *plan)
{
    bool patient = patience_spent_ns(rules, runs) < rules->retry_budget_ns;
    int64_t round = INT64_MAX;
    for (size_t i = 0; i < rules->problem->test_count; i++) {
        plan->unmeasurable |= tallies[i].broken > EXCUSES_MAX && tallies[i].counted == 0;
        if (!wants_repeat(rules, &tallies[i], patient) || tallies[i].broken > EXCUSES_MAX ||
            tallies[i].made > round)
            continue;
        if (tallies[i].made < round)
            g_array_set_size(plan->next, 0);
        round = tallies[i].made;
        attempts_add(plan->next, (int64_t)i, round);
    }
    if (plan->unmeasurable)
        g_array_set_size(plan->next, 0);
    if (plan->next->len > 0)
        pace(rules, runs, round, plan);
}

struct plan plan_make(const struct plan_rules *rules, const GArray *runs)
{
    const struct problem *problem = rules->problem;
    g_autofree struct tally *tallies = g_new0(struct tally, problem->test_count);
    for (guint i = 0; i < runs->len; i++)
        tally_run(&tallies[run_at(runs, i)->test_index], run_at(runs, i), problem->rank_by);

    struct plan plan = {.next = attempts_new()};
    for (size_t i = 0; i < problem->test_count && !(plan.failure && problem->stop_on_failure); i++) {
        if (tallies[i].failure && !plan.failure)
            plan.failure = tallies[i].failure;
        if (!tallies[i].failure && !tallies[i].passed)
            attempts_add(plan.next, (int64_t)i, tallies[i].made);
    }
    plan.first_pass = plan.next->len > 0;
    if (!plan.first_pass && !plan.failure)
        plan_repeats(rules, runs, tallies, &plan);
    return plan;
}
