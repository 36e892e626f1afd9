#include "daemon/rank/ratio.h"

#include "daemon/rank/statistics.h"

#include <math.h>

/* The signed-rank interval lies between two of the sorted means of every pair of differences. With 18 of the
 * 136 means left out at each end, it misses 0.76% of the time. A session looks at its rounds at most six
 * times, which together stays under 5%. */
enum { PAIR_MEANS = BATCH_COUNT * (BATCH_COUNT + 1) / 2, MEANS_LEFT_OUT = 18 };

#define EQUIVALENT 0.01
/* Measuring that stopped as soon as a difference showed would keep the false ones. So it stops only once the
 * interval's near end is this share of the lead. */
#define CLEAR_SHARE 0.5

static bool are_paired(const struct estimate *a, const struct estimate *b)
{
    return a->batches && b->batches;
}

static double root_of_squares(double first, double second)
{
    return sqrt(first * first + second * second);
}

/* The means are relative to the logarithm of the ratio. */
static void pair_means(const struct batches *a, const struct batches *b, float means[PAIR_MEANS])
{
    float halves[BATCH_COUNT];
    for (int i = 0; i < BATCH_COUNT; i++)
        halves[i] = (a->offsets[i] - b->offsets[i]) / 2;
    for (int i = 0, count = 0; i < BATCH_COUNT; i++)
        for (int j = i; j < BATCH_COUNT; j++)
            means[count++] = halves[i] + halves[j];
}

/* How far the low end lies below the ratio. The interval always holds the ratio of the two scores. */
static double distance_below(const struct estimate *a, const struct estimate *b)
{
    if (!are_paired(a, b))
        return root_of_squares(a->below, b->above);
    float means[PAIR_MEANS];
    double sorted[PAIR_MEANS];
    pair_means(a->batches, b->batches, means);
    for (int i = 0; i < PAIR_MEANS; i++)
        sorted[i] = means[i];
    sort_reals(sorted, PAIR_MEANS);
    return fmax(-sorted[MEANS_LEFT_OUT], 0) + root_of_squares(a->batches->drift, b->batches->drift);
}

struct ratio ratio_of(const struct estimate *a, const struct estimate *b)
{
    double level = a->level - b->level;
    return (struct ratio){exp(level), exp(level - distance_below(a, b)), exp(level + distance_below(b, a))};
}

bool ratio_exceeds(const struct estimate *a, const struct estimate *b, double level)
{
    double room = a->level - b->level - level;
    if (!are_paired(a, b))
        return room > distance_below(a, b);
    room -= root_of_squares(a->batches->drift, b->batches->drift);
    if (room <= 0)
        return false;
    float means[PAIR_MEANS];
    pair_means(a->batches, b->batches, means);
    int too_low = 0;
    for (int i = 0; i < PAIR_MEANS; i++)
        too_low += means[i] <= -room;
    return too_low <= MEANS_LEFT_OUT;
}

static bool leads_clearly(const struct estimate *slower, const struct estimate *faster)
{
    return slower->level > faster->level &&
           ratio_exceeds(slower, faster, CLEAR_SHARE * (slower->level - faster->level));
}

bool order_is_known(const struct estimate *a, const struct estimate *b)
{
    return leads_clearly(a, b) || leads_clearly(b, a) ||
           (ratio_exceeds(a, b, -EQUIVALENT) && ratio_exceeds(b, a, -EQUIVALENT));
}
