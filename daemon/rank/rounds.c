#include "daemon/rank/rounds.h"

#include "daemon/rank/statistics.h"

/* Figures in this file are logarithms, so differences are ratios. */

/* The slowest rounds count as this quantile, so that a rare stall does not move a score. */
#define CAPPED_QUANTILE 0.9
/* No difference is shown below about this share of the metric's floor. Two builds of one program differ by as
 * much. */
#define DRIFT_FLOOR_SHARE 0.15
/* Rounds that span a short time have seen one spell of the cache, in which the gauge cannot tell all that
 * bears on a program. For a program that lives in the cache, this share of the gauge's spread is allowed for,
 * and it falls with the root of the number of spells. */
#define SPELL_DRIFT_SHARE 0.08
#define SPELL_S 10.0
/* A program that scatters by 1% from round to round moves by about this many percent when the gauge moves by
 * a factor of e, and by at most four times that. */
#define SENSITIVITY_PER_DEVIATION 3
/* Two programs' scatter must differ by more than this share before they are taken to respond differently. */
#define ALIKE_SHARE 0.3
/* Now and then a host changes every program's cycles by up to this much, with no sign of it in the evidence.
 */
#define HOST_SHIFT_MAX 0.05
/* A round in which a program fails counts as this many times its score, since it may have stopped early. */
#define FAILURE_FACTOR 2
/* A rival takes another anchor than the rest only if that leaves it this share of the variance, or less. */
#define OWN_ANCHOR_VARIANCE 0.5

struct summary {
    double batches[BATCH_COUNT];
    double level;     /* their mean */
    double deviation; /* of single rounds */
    double *logs;     /* of each round, capped */
};

static struct summary summarise(const struct participant *participant, size_t count)
{
    struct summary summary = {.logs = g_new(double, count)};
    for (size_t i = 0; i < count; i++) {
        const struct round *round = &g_array_index(participant->rounds, struct round, i);
        summary.logs[i] =
            log(fmax(round->value, round->failed ? FAILURE_FACTOR * participant->first_value : 1));
    }
    g_autofree double *sorted = g_memdup2(summary.logs, count * sizeof *sorted);
    sort_reals(sorted, count);
    double cap = quantile(sorted, count, CAPPED_QUANTILE);
    for (size_t i = 0; i < count; i++)
        summary.logs[i] = fmin(summary.logs[i], cap);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        size_t from = i * count / BATCH_COUNT, to = (i + 1) * count / BATCH_COUNT;
        summary.batches[i] = mean(summary.logs + from, to - from);
    }
    summary.level = mean(summary.batches, BATCH_COUNT);
    summary.deviation = standard_deviation(summary.logs, count);
    return summary;
}

/* What a session's look at its rounds works with. */
struct look {
    struct participant *participants;
    struct summary *summaries;
    size_t count;
    const struct scoring *scoring;
};

static bool is_rescored(const struct look *look, size_t index)
{
    const struct participant *participant = &look->participants[index];
    return participant_is_open(participant) &&
           (participant->rescored || (int64_t)look->scoring->rounds > participant->score.batches.rounds);
}

/* How much slower the anchor is in these rounds than its score says. */
static double shift_of(const struct look *look, size_t anchor)
{
    return look->summaries[anchor].level - log((double)look->participants[anchor].score.value);
}

/* How much further the anchor has moved than the machine usually moves both programs. It may have changed its
 * work with the date. */
static double unexplained_shift(const struct look *look, size_t rival, size_t anchor)
{
    double deviation = fmin(look->summaries[rival].deviation, look->summaries[anchor].deviation);
    double usual = metric_floor(look->scoring->metric) +
                   deviation * (1 + 4 * SENSITIVITY_PER_DEVIATION * look->scoring->displacement);
    return fmax(fabs(shift_of(look, anchor)) - usual, 0);
}

/* The variance of the difference between a rival's rounds and an anchor's, or infinity if the anchor has
 * moved unusually far. */
static double link_variance(const struct look *look, size_t rival, size_t anchor)
{
    if (unexplained_shift(look, rival, anchor) > 0)
        return INFINITY;
    size_t count = look->scoring->rounds;
    g_autofree double *differences = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        differences[i] = look->summaries[rival].logs[i] - look->summaries[anchor].logs[i];
    return pow(standard_deviation(differences, count), 2);
}

/* When every anchor has moved, the host probably has. Returns the one that moved least, or -1. */
static int least_moved_anchor(const struct look *look, size_t rival, const size_t *anchors,
                              size_t anchor_count)
{
    int best = -1;
    double least = look->scoring->metric == METRIC_INSTRUCTIONS ? 0 : HOST_SHIFT_MAX;
    for (size_t i = 0; i < anchor_count; i++) {
        double shift = unexplained_shift(look, rival, anchors[i]);
        if (shift < least) {
            least = shift;
            best = (int)anchors[i];
        }
    }
    return best;
}

/* Anchors that are rivals come first, since it is the order against them that is wanted. */
static size_t list_anchors(const struct look *look, size_t *anchors)
{
    size_t count = 0;
    for (int rival = true; count == 0 && rival >= 0; rival--)
        for (size_t i = 0; i < look->count; i++)
            if (!is_rescored(look, i) && look->participants[i].rival == rival &&
                look->participants[i].score.batches.rounds > 0)
                anchors[count++] = i;
    return count;
}

/* The anchor that suits the rescored rivals best together. Rivals that share one are compared most precisely.
 */
static size_t common_anchor(const struct look *look, const size_t *anchors, size_t anchor_count)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < anchor_count; i++) {
        double total = 0;
        for (size_t rival = 0; rival < look->count; rival++)
            total += is_rescored(look, rival) ? fmin(link_variance(look, rival, anchors[i]), 1) : 0;
        if (total < least) {
            least = total;
            best = i;
        }
    }
    return best;
}

/* Returns the index of the rival's anchor among the participants, or -1. */
static int anchor_for(const struct look *look, size_t rival, const size_t *anchors, size_t anchor_count,
                      size_t common)
{
    int best = -1;
    double least = INFINITY;
    for (size_t i = 0; i < anchor_count; i++) {
        double variance = link_variance(look, rival, anchors[i]) * (i == common ? OWN_ANCHOR_VARIANCE : 1);
        if (variance < least) {
            least = variance;
            best = (int)anchors[i];
        }
    }
    return best >= 0 ? best : least_moved_anchor(look, rival, anchors, anchor_count);
}

/* Over the rounds that have the figure, since events may take turns. */
static double median_of(const struct look *look, size_t rival, size_t offset)
{
    size_t known = 0;
    g_autofree double *values = g_new(double, look->scoring->rounds);
    for (size_t i = 0; i < look->scoring->rounds; i++) {
        values[known] = G_STRUCT_MEMBER(
            double, &g_array_index(look->participants[rival].rounds, struct round, i), offset);
        known += !isnan(values[known]);
    }
    return sort_for_median(values, known);
}

/* The error that all of a rival's batches may share. `unlike` is how far its scatter is from its anchor's. */
static double drift_of(const struct look *look, size_t rival, double unlike)
{
    const struct scoring *scoring = look->scoring;
    double floor = DRIFT_FLOOR_SHARE * metric_floor(scoring->metric);
    if (scoring->metric == METRIC_INSTRUCTIONS)
        return floor;
    /* The last look allows nothing that a program could get by touching memory, or by scattering more than
     * the steadier half of its cohort. */
    if (scoring->last) {
        g_autofree double *deviations = g_new(double, look->count);
        for (size_t i = 0; i < look->count; i++)
            deviations[i] = look->summaries[i].deviation;
        sort_reals(deviations, look->count);
        unlike = fmin(unlike, deviations[(look->count - 1) / 2]);
    }
    double exposure = scoring->last ? 0 : cache_exposure(look->participants[rival].score.peak_memory_bytes);
    double spell = SPELL_DRIFT_SHARE * exposure * scoring->cache_spread / sqrt(1 + scoring->span_s / SPELL_S);
    return floor + spell + SENSITIVITY_PER_DEVIATION * unlike * scoring->displacement;
}

static void rescore(const struct look *look, size_t rival, int anchor)
{
    struct participant *participant = &look->participants[rival];
    const struct summary *own = &look->summaries[rival];
    const struct scoring *scoring = look->scoring;
    double batches[BATCH_COUNT], unlike = own->deviation;
    memcpy(batches, own->batches, sizeof batches);
    if (anchor >= 0) {
        const struct participant *other = &look->participants[anchor];
        const struct summary *now = &look->summaries[anchor];
        /* A contestant's own earlier entry may raise the score but not lower it, or slowing that one would
         * pay. */
        double shift = other->contestant == participant->contestant ? fmin(shift_of(look, (size_t)anchor), 0)
                                                                    : shift_of(look, (size_t)anchor);
        for (size_t i = 0; i < BATCH_COUNT; i++)
            batches[i] += other->score.batches.offsets[i] - (now->batches[i] - now->level) - shift;
        unlike = fmax(
            fabs(own->deviation - now->deviation) - ALIKE_SHARE * fmax(own->deviation, now->deviation), 0);
    }

    struct score *score = &participant->score;
    /* Another session may differ from this one as much as one batch does from the next. */
    double level = mean(batches, BATCH_COUNT),
           between_sessions = 2 * standard_deviation(batches, BATCH_COUNT);
    double drift =
        drift_of(look, rival, unlike) + (anchor >= 0 ? unexplained_shift(look, rival, (size_t)anchor) : 0);
    score->batches = (struct batches){(int32_t)scoring->rounds, (float)drift};
    for (size_t i = 0; i < BATCH_COUNT; i++)
        score->batches.offsets[i] = (float)(batches[i] - level);
    double half_width = hypot(between_sessions, fmax(drift, metric_floor(scoring->metric) / 2));
    score->value = round_or_missing(exp(level));
    score->low = round_or_missing(exp(level - half_width));
    score->high = round_or_missing(exp(level + half_width));
    score->session = scoring->session;
    score->unstable = (struct flag){0};
    double task_clock_ns = median_of(look, rival, offsetof(struct round, task_clock_ns));
    score->cycles = scoring->metric == METRIC_CYCLES
                        ? score->value
                        : round_or_missing(median_of(look, rival, offsetof(struct round, cycles)));
    score->instructions =
        scoring->metric == METRIC_INSTRUCTIONS
            ? score->value
            : round_or_missing(median_of(look, rival, offsetof(struct round, instructions)));
    score->task_clock_ns =
        scoring->metric == METRIC_TASK_CLOCK ? score->value : round_or_missing(task_clock_ns);
    score->avg_ghz = median_of(look, rival, offsetof(struct round, ghz_ns)) / task_clock_ns;
    participant->rescored = true;
}

void rounds_score(struct participant *participants, size_t count, const struct scoring *scoring)
{
    g_autofree struct summary *summaries = g_new(struct summary, count);
    g_autofree size_t *anchors = g_new(size_t, count);
    for (size_t i = 0; i < count; i++)
        summaries[i] = summarise(&participants[i], scoring->rounds);
    const struct look look = {participants, summaries, count, scoring};
    size_t anchor_count = list_anchors(&look, anchors), common = common_anchor(&look, anchors, anchor_count);
    for (size_t i = 0; i < count; i++)
        if (is_rescored(&look, i))
            rescore(&look, i, anchor_for(&look, i, anchors, anchor_count, common));
    for (size_t i = 0; i < count; i++)
        g_free(summaries[i].logs);
}
