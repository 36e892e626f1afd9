#include "daemon/rank/score.h"

#include "counters/clock.h"
#include "daemon/rank/statistics.h"

#include <math.h>

/* The parts of an interval's half-width that no program can change, as shares of the score. */
#define DRIFT 0.005 /* from one measurement to the next */
#define TASK_CLOCK_DRIFT 0.03
#define INSTRUCTION_DRIFT 0.0001
#define START_UP_NS (60 * NS_PER_US) /* of each test, where the metric includes the kernel's work */
#define SIBLING_EFFECT 0.7           /* of a sibling that is busy all the time */
#define SIBLING_UNSEEN 0.01          /* the share that a probe shows with an idle one */
#define NOISE_EFFECT 0.002           /* of each unit of noise */
#define NOISE_USUAL 0.5
#define NOISE_MAX 4

/* The parts that depend on the program. */
#define SCATTER_FACTOR 2.5 /* standard errors of the repeats */
#define LONE_RUN_SCATTER 0.02
/* Repeats are not independent: a program that scatters also drifts, by about as much. */
#define OWN_DRIFT_DEVIATIONS 2
#define OWN_DRIFT_MAX 0.02
/* What other tenants' use of the last cache, and the luck of its pages, do to one that lives in that cache.
 */
#define MEMORY_DRIFT 0.12
#define MEMORY_DRIFT_IF_STEADY 0.045
#define MEMORY_DRIFT_DEVIATIONS 6
#define BARE_METAL_SHARE 0.25
/* Scatter beyond this, and beyond what the rest explains, is the program's own doing. */
#define SCATTER_MAX 0.04

struct sums {
    double value, variance, drift, noise, own_drift, memory_noise, farthest;
    double cycles, instructions, task_clock_ns, ghz_ns;
    bool repeated;
};

/* The median of the member at `offset`, or NAN if a sample lacks it. Leaves the values in `sorted`. */
static double median_of(const struct sample *runs, size_t count, size_t offset, double *sorted)
{
    for (size_t i = 0; i < count; i++)
        sorted[i] = (double)G_STRUCT_MEMBER(int64_t, &runs[i], offset);
    double median = sort_for_median(sorted, count);
    return sorted[0] < 0 ? NAN : median;
}

static double deviation(const double *values, size_t count, double centre)
{
    if (count == 1)
        return LONE_RUN_SCATTER * centre;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - centre) * (values[i] - centre);
    /* One stray run does not move a median, so it does not widen the interval much either. */
    double plain = sqrt(squares / (double)(count - 1));
    return count < 4 ? plain : fmin(plain, 2 * robust_deviation(values, count));
}

static double drift_of(const struct sample *run, enum metric metric)
{
    bool has_kernel = metric != METRIC_CYCLES || run->estimated;
    double start_up_ns = has_kernel ? START_UP_NS : START_UP_NS / 20.0;
    return DRIFT + (metric == METRIC_TASK_CLOCK ? TASK_CLOCK_DRIFT : 0) +
           fmin(start_up_ns / (double)MAX(run->task_clock_ns, 1), 0.3);
}

/* Scatter averages out over tests. Drift and noise act on all of them alike. */
static void add_uncertainty(const struct sample *runs, size_t count, enum metric metric, double value,
                            double scatter, struct sums *sums)
{
    sums->variance += scatter * scatter / (double)count;
    sums->repeated |= count > 1;
    if (metric == METRIC_INSTRUCTIONS) {
        sums->drift += INSTRUCTION_DRIFT * value;
        return;
    }
    /* From 0 at 1 MiB to 1 at 8 MiB. */
    double exposure = fmin(log2(fmax((double)runs[0].peak_memory_bytes / MIB, 1)) / 3, 1);
    double most = MEMORY_DRIFT * exposure * (runs[0].bare_metal ? BARE_METAL_SHARE : 1) * value;
    sums->drift += drift_of(&runs[0], metric) * value;
    sums->own_drift +=
        fmax(fmin(fmax(MEMORY_DRIFT_DEVIATIONS * scatter, MEMORY_DRIFT_IF_STEADY * value), most),
             fmin(OWN_DRIFT_DEVIATIONS * scatter, OWN_DRIFT_MAX * value));
    for (size_t i = 0; i < count; i++) {
        double part = value / (double)count, noise = runs[i].noise;
        sums->noise += part * (SIBLING_EFFECT * fmax(runs[i].smt_share - SIBLING_UNSEEN, 0) +
                               NOISE_EFFECT * fmin(noise, NOISE_MAX));
        sums->memory_noise +=
            part * MEMORY_DRIFT * exposure * exposure * fmin(fmax(noise - NOISE_USUAL, 0), NOISE_MAX);
    }
}

static void add_test(const struct sample *runs, size_t count, enum metric metric, struct sums *sums,
                     struct score *score)
{
    double sorted[REPEATS_MAX], ghz = 0;
    sums->cycles += median_of(runs, count, offsetof(struct sample, cycles), sorted);
    sums->instructions += median_of(runs, count, offsetof(struct sample, instructions), sorted);
    double task_clock_ns = median_of(runs, count, offsetof(struct sample, task_clock_ns), sorted);
    double value = median_of(runs, count, offsetof(struct sample, value), sorted);
    for (size_t i = 0; i < count; i++) {
        const struct sample *run = &runs[i];
        double distance = fabs((double)run->value - value);
        ghz += run->avg_ghz / (double)count;
        score->peak_memory_bytes = MAX(score->peak_memory_bytes, run->peak_memory_bytes);
        if (distance >= sums->farthest) {
            sums->farthest = distance;
            score->least_stable_run = run->run;
        }
    }
    sums->value += value;
    sums->task_clock_ns += task_clock_ns;
    sums->ghz_ns += ghz * task_clock_ns;
    add_uncertainty(runs, count, metric, value, deviation(sorted, count, value), sums);
}

static int64_t whole(double figure)
{
    return isnan(figure) ? -1 : llround(fmax(figure, 0));
}

static void finish(const struct sums *sums, struct score *score)
{
    double scatter = SCATTER_FACTOR * sqrt(sums->variance),
           steady = hypot(sums->drift + sums->own_drift, sums->noise + sums->memory_noise);
    double explained = SCATTER_MAX * sums->value + steady, half = hypot(scatter, steady);
    score->value = whole(sums->value);
    score->interval =
        (struct interval){whole(sums->value - half), whole(sums->value - hypot(sums->drift, sums->noise)),
                          whole(sums->value + half)};
    score->unstable =
        (struct flag){sums->repeated && scatter > explained, scatter / sums->value, explained / sums->value};
    score->cycles = whole(sums->cycles);
    score->instructions = whole(sums->instructions);
    score->task_clock_ns = whole(sums->task_clock_ns);
    score->avg_ghz = sums->ghz_ns / sums->task_clock_ns;
}

struct score score_compute(const struct history *history)
{
    struct sums sums = {0};
    struct score score = SCORE_NONE;
    for (size_t i = 0; i < history->problem->test_count; i++) {
        const GArray *samples = history->tests[i].samples;
        if (!samples || samples->len == 0)
            return SCORE_NONE;
        add_test((const struct sample *)samples->data, samples->len, history->problem->rank_by, &sums,
                 &score);
    }
    finish(&sums, &score);
    return score;
}

bool interval_ties(const struct interval *leader, const struct interval *other)
{
    return MAX(other->low, other->reach - (leader->reach - leader->low)) <= leader->high;
}
