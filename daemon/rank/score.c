#include "daemon/rank/score.h"

#include "counters/clock.h"
#include "daemon/rank/statistics.h"

#include <math.h>

/* The parts of an interval's half-width. */
#define SCATTER_FACTOR 2.5  /* standard errors of the repeats */
#define DRIFT 0.005         /* of any program, from one measurement to the next */
#define MEMORY_DRIFT 0.03   /* more, for one whose memory is far beyond the caches */
#define NOISE_EFFECT 0.01   /* more, for each unit of noise in the scored runs */
#define LONE_RUN_SCATTER 0.02
#define START_UP_NS (60 * NS_PER_US) /* of each test, where the metric includes the kernel's work */
#define TASK_CLOCK_DRIFT 0.03
#define INSTRUCTION_DRIFT 0.0001
/* Scatter beyond this, and beyond what noise explains, is the program's own. */
#define SCATTER_MAX 0.04

struct sums {
    double value, variance, drift, noise, farthest;
    double cycles, instructions, task_clock_ns, ghz_ns;
};

/* By test, and within a test the quietest first. The figure itself plays no part in the choice. */
static int by_test_and_noise(const void *a, const void *b)
{
    const struct run *first = *(struct run *const *)a, *second = *(struct run *const *)b;
    if (first->test_index != second->test_index)
        return first->test_index < second->test_index ? -1 : 1;
    if (first->noise != second->noise)
        return first->noise < second->noise ? -1 : 1;
    return (first->repeat > second->repeat) - (first->repeat < second->repeat);
}

static double median_of(struct run *const *runs, size_t count, enum metric metric, double *sorted)
{
    for (size_t i = 0; i < count; i++)
        sorted[i] = (double)run_metric(runs[i], metric);
    sort_figures(sorted, count);
    return sorted[0] < 0 ? NAN : quantile(sorted, count, 0.5);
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

static double drift_of(const struct run *run, enum metric metric, double value)
{
    if (metric == METRIC_INSTRUCTIONS)
        return INSTRUCTION_DRIFT * value;
    double beyond_cache = log2(fmax((double)run->peak_memory_bytes / MIB, 1)) / 5;
    double share = DRIFT + MEMORY_DRIFT * fmin(beyond_cache, 1) + (metric == METRIC_TASK_CLOCK ? TASK_CLOCK_DRIFT : 0);
    bool has_kernel = metric != METRIC_CYCLES || run->cycles_source == CYCLES_ESTIMATED;
    double start_up_ns = has_kernel ? START_UP_NS : START_UP_NS / 20.0;
    return value * (share + fmin(start_up_ns / (double)MAX(run->task_clock_ns, 1), 0.3));
}

static void add_test(struct run *const *runs, size_t count, enum metric metric, struct sums *sums, struct score *score)
{
    double sorted[REPEATS_MAX], noise = 0, ghz = 0;
    sums->cycles += median_of(runs, count, METRIC_CYCLES, sorted);
    sums->instructions += median_of(runs, count, METRIC_INSTRUCTIONS, sorted);
    double task_clock_ns = median_of(runs, count, METRIC_TASK_CLOCK, sorted);
    double value = median_of(runs, count, metric, sorted);
    for (size_t i = 0; i < count; i++) {
        struct run *run = runs[i];
        double distance = fabs((double)run_metric(run, metric) - value);
        run->scored = true;
        noise += run->noise / (double)count;
        ghz += run->avg_ghz / (double)count;
        score->peak_memory_bytes = MAX(score->peak_memory_bytes, run->peak_memory_bytes);
        if (distance >= sums->farthest) {
            sums->farthest = distance;
            score->least_stable = run;
        }
    }
    sums->value += value;
    sums->task_clock_ns += task_clock_ns;
    sums->ghz_ns += ghz * task_clock_ns;
    /* Scatter averages out over tests. Drift and noise act on all of them alike. */
    sums->variance += pow(deviation(sorted, count, value), 2) / (double)count;
    sums->drift += drift_of(runs[0], metric, value);
    sums->noise += metric == METRIC_INSTRUCTIONS ? 0 : value * NOISE_EFFECT * fmin(noise * noise, 30);
}

static int64_t whole(double figure)
{
    return isnan(figure) ? -1 : llround(fmax(figure, 0));
}

static void finish(const struct sums *sums, struct score *score)
{
    double scatter = SCATTER_FACTOR * sqrt(sums->variance), steady = hypot(sums->drift, sums->noise);
    double explained = SCATTER_MAX * sums->value + steady;
    score->value = whole(sums->value);
    score->low = whole(sums->value - hypot(scatter, steady));
    score->high = whole(sums->value + hypot(scatter, steady));
    score->reach = whole(sums->value - hypot(fmin(scatter, explained), steady));
    score->unstable = (struct flag){scatter > explained, scatter / sums->value, explained / sums->value};
    score->cycles = whole(sums->cycles);
    score->instructions = whole(sums->instructions);
    score->task_clock_ns = whole(sums->task_clock_ns);
    score->avg_ghz = sums->ghz_ns / sums->task_clock_ns;
}

bool score_compute(const struct plan_rules *rules, GArray *runs, struct score *ret_score)
{
    enum metric metric = rules->problem->rank_by;
    g_autoptr(GPtrArray) usable = g_ptr_array_sized_new(runs->len);
    for (guint i = 0; i < runs->len; i++) {
        run_at(runs, i)->scored = false;
        if (run_is_usable(run_at(runs, i), metric))
            g_ptr_array_add(usable, run_at(runs, i));
    }
    g_ptr_array_sort(usable, by_test_and_noise);

    struct run **sorted = (struct run **)usable->pdata;
    struct sums sums = {0};
    struct score score = {.peak_memory_bytes = -1};
    size_t tests = 0;
    for (size_t start = 0, end = 0; start < usable->len; start = end, tests++) {
        while (end < usable->len && sorted[end]->test_index == sorted[start]->test_index)
            end++;
        add_test(sorted + start, MIN(end - start, (size_t)rules->repeats), metric, &sums, &score);
    }
    if (tests < rules->problem->test_count) {
        for (guint i = 0; i < runs->len; i++)
            run_at(runs, i)->scored = false;
        return false;
    }
    finish(&sums, &score);
    *ret_score = score;
    return true;
}
