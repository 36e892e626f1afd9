#include "daemon/rank/evidence.h"

#include "counters/clock.h"
#include "daemon/rank/statistics.h"

#include <math.h>

#define SHORTEST_JUDGED_NS (5 * NS_PER_MS)
/* Without a PMU the kernel's share is sampled by the tick, and needs several. */
#define SHORTEST_SAMPLED_NS (40 * NS_PER_MS)

#define SETTLED_READINGS 32
/* How far in eight runs lasting contention comes to pass for usual. */
#define HABITUATION 0.0005

/* Where each kind of evidence raises its flag. */
#define FREQUENCY_CHANGE 0.08
#define FREQUENCY_DEVIATIONS 4
#define SIBLING_SHARE 0.08
#define MEMORY_SLOWDOWN 0.08
#define LOST_SHARE 0.03
#define LOST_NS (NS_PER_MS / 2)
#define KERNEL_SHARE 0.4

/* The share of the issue width that a sibling takes while it is busy. */
#define WIDTH_LOST_TO_SIBLING 0.45

/* Contention only ever lowers the width and raises the latency, so their usual values are taken from the
 * good side, and hold while most runs are disturbed. */
static const double usual_quantiles[SIGNAL_COUNT] = {
    [SIGNAL_AVG_GHZ] = 0.5, [SIGNAL_START_GHZ] = 0.5, [SIGNAL_ISSUE_WIDTH] = 0.85, [SIGNAL_MEMORY_NS] = 0.25};

void baseline_add(struct baseline *baseline, enum signal_kind signal, double reading)
{
    struct window *window = &baseline->windows[signal];
    if (!(reading > 0))
        return;
    window->readings[window->total++ % BASELINE_WINDOW] = reading;
    if (window->total > SETTLED_READINGS && window->total % 8 != 0)
        return;
    double sorted[BASELINE_WINDOW];
    size_t count = MIN(window->total, BASELINE_WINDOW);
    memcpy(sorted, window->readings, count * sizeof *sorted);
    sort_reals(sorted, count);
    double usual = quantile(sorted, count, usual_quantiles[signal]);
    if (window->total > SETTLED_READINGS && signal == SIGNAL_MEMORY_NS)
        usual = fmin(usual, window->usual * (1 + HABITUATION));
    if (window->total > SETTLED_READINGS && signal == SIGNAL_ISSUE_WIDTH)
        usual = fmax(usual, window->usual * (1 - HABITUATION));
    window->usual = usual;
    window->deviation = robust_deviation(sorted, count);
}

void baseline_learn(struct baseline *baseline, const struct run *run)
{
    if (run->task_clock_ns < SHORTEST_JUDGED_NS)
        return;
    baseline_add(baseline, SIGNAL_AVG_GHZ, run->avg_ghz);
    baseline_add(baseline, SIGNAL_START_GHZ, run->start_ghz);
    baseline_add(baseline, SIGNAL_ISSUE_WIDTH, run->issue_width);
    baseline_add(baseline, SIGNAL_MEMORY_NS, run->memory_latency_ns);
}

/* `level` is 1 at the flag's threshold, and NAN where there is no evidence. Returns it, or 0. */
static double weigh(struct run *run, enum flag_kind kind, double level, double observed, double expected)
{
    if (level > 1)
        run->flags[kind] = (struct flag){true, observed, expected};
    return level > 0 ? level : 0;
}

static double frequency_level(const struct window *window, double ghz)
{
    double allowed = fmax(FREQUENCY_CHANGE * window->usual, FREQUENCY_DEVIATIONS * window->deviation);
    return allowed > 0 ? fabs(ghz - window->usual) / allowed : NAN;
}

static double weigh_frequency(const struct baseline *baseline, struct run *run)
{
    const struct window *average = &baseline->windows[SIGNAL_AVG_GHZ];
    double level =
        weigh(run, FLAG_FREQUENCY, frequency_level(average, run->avg_ghz), run->avg_ghz, average->usual);
    /* A program can move the frequency itself, so it is the host's doing only if it was off beforehand. */
    return level > 1 && frequency_level(&baseline->windows[SIGNAL_START_GHZ], run->start_ghz) > 1 ? level : 0;
}

static double weigh_sibling(const struct baseline *baseline, struct run *run)
{
    double usual = baseline->windows[SIGNAL_ISSUE_WIDTH].usual;
    double probed = usual > 0 ? (1 - run->issue_width / usual) / WIDTH_LOST_TO_SIBLING : NAN;
    /* A virtual machine's sibling may be idle while the real one is not. */
    bool sees_more = run->smt_source == SMT_SOURCE_SIBLING && probed > run->smt_share;
    if (!isnan(probed) && (run->smt_source == SMT_SOURCE_NONE || sees_more)) {
        run->smt_share = CLAMP(probed, 0, 1);
        run->smt_source = SMT_SOURCE_PROBE;
    }
    return weigh(run, FLAG_SMT_CONTENTION, run->smt_share / SIBLING_SHARE, run->smt_share, 0);
}

static double weigh_memory(const struct baseline *baseline, struct run *run)
{
    const struct window *window = &baseline->windows[SIGNAL_MEMORY_NS];
    /* The readings from start-up, taken with no program running, are a few percent lower than those in runs.
     */
    double usual = window->usual, allowed = MEMORY_SLOWDOWN * (window->total < SETTLED_READINGS ? 2 : 1);
    double level = usual > 0 ? (run->memory_latency_ns / usual - 1) / allowed : NAN;
    return weigh(run, FLAG_MEMORY_CONTENTION, level, run->memory_latency_ns, usual);
}

static double weigh_lost_time(struct run *run)
{
    /* Measured against the wall clock, so that sleeping through ordinary housekeeping earns nothing. */
    double lost_ns = (double)(MAX(run->preempted_ns, 0) + MAX(run->steal_ns, 0));
    double level = lost_ns / fmax(LOST_SHARE * (double)run->wall_ns, LOST_NS);
    return weigh(run, FLAG_PREEMPTED, run->migrations > 0 ? fmax(level, 2) : level, lost_ns / NS_PER_MS, 0);
}

static void weigh_kernel_share(struct run *run)
{
    double share = NAN;
    if (run->cycles_source == CYCLES_PMU && run->kernel_cycles >= 0)
        share = (double)run->kernel_cycles / (double)(run->kernel_cycles + run->cycles);
    else if (run->task_clock_ns >= SHORTEST_SAMPLED_NS)
        share = (double)run->system_ns / (double)run->task_clock_ns;
    weigh(run, FLAG_KERNEL_HEAVY, share / KERNEL_SHARE, share, KERNEL_SHARE);
}

void evidence_assess(const struct baseline *baseline, struct run *run)
{
    bool judged = run->task_clock_ns >= SHORTEST_JUDGED_NS;
    double levels[5] = {0};
    if (judged || run->cause == CAUSE_WALL_LIMIT)
        levels[0] = weigh_lost_time(run);
    if (judged) {
        levels[1] = weigh_frequency(baseline, run);
        levels[2] = weigh_sibling(baseline, run);
        levels[3] = weigh_memory(baseline, run);
        levels[4] =
            weigh(run, FLAG_THROTTLED, 2 * (double)run->throttle_events, (double)run->throttle_events, 0);
        weigh_kernel_share(run);
    }
    /* Only lost time explains a wall clock limit. */
    size_t count = run->cause == CAUSE_WALL_LIMIT ? 1 : G_N_ELEMENTS(levels);
    run->noise = 0;
    for (size_t i = 0; i < count; i++)
        run->noise = fmax(run->noise, levels[i]);
    if (run->cycles < 0 && run->cause != CAUSE_NOT_EXECUTABLE)
        run->flags[FLAG_COUNTERS_INCOMPLETE] = (struct flag){
            true, (double)MAX(run->task_clock_ns, 0) / NS_PER_MS, (double)run->cpu_ns / NS_PER_MS};
    run->conditions = run->noise > 1 ? CONDITIONS_DISTURBED
                      : judged       ? CONDITIONS_QUIET
                                     : CONDITIONS_TOO_SHORT;
}

char *flag_describe(enum flag_kind kind, const struct flag *flag)
{
    double observed = flag->observed, expected = flag->expected;
    switch (kind) {
    case FLAG_FREQUENCY:
        return g_strdup_printf(
            "The core averaged %.2f GHz, where this machine usually runs at %.2f GHz. Memory keeps "
            "its own clock, so the cycles may not compare.",
            observed, expected);
    case FLAG_SMT_CONTENTION:
        return g_strdup_printf(
            "Something else shared the core's hyperthread for %.0f%% of the run, which adds cycles.",
            100 * observed);
    case FLAG_MEMORY_CONTENTION:
        return g_strdup_printf(
            "Other work kept the memory busy: a load took %.0f ns instead of the usual %.0f ns. "
            "That adds cycles to a program that misses the cache.",
            observed, expected);
    case FLAG_PREEMPTED:
        return g_strdup_printf(
            "The program lost its core to other work, or was moved or stopped, for %.1f ms. That "
            "costs wall time and leaves cold caches.",
            observed);
    case FLAG_THROTTLED:
        return g_strdup_printf("The processor slowed down %.0f times during the run to cool off.", observed);
    case FLAG_COUNTERS_INCOMPLETE:
        return g_strdup_printf(
            "The counters did not cover the whole run (task-clock %.1f ms, CPU time %.1f ms), so it "
            "cannot be scored.",
            observed, expected);
    case FLAG_KERNEL_HEAVY:
        return g_strdup_printf(
            "The program spent %.0f%% of its time in the kernel; more than %.0f%% is unusual. Counted "
            "user-space cycles leave that work out.",
            100 * observed, 100 * expected);
    case FLAG_UNSTABLE:
    case FLAG_KIND_COUNT:
        break;
    }
    return g_strdup_printf(
        "The repeats differ so much that the score is uncertain by %.1f%%; the machine explains at "
        "most %.1f%%. The program's own work may vary.",
        100 * observed, 100 * expected);
}

const char *flag_unit(enum flag_kind kind)
{
    static const char *const units[FLAG_KIND_COUNT] = {"GHz",    "share", "ns",    "ms",
                                                       "events", "ms",    "share", "share"};
    return units[kind];
}
