#include "daemon/rank/statistics.h"

#include <glib.h>
#include <math.h>

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void sort_reals(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double quantile(const double *sorted, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    return sorted[below] + (sorted[MIN(below + 1, count - 1)] - sorted[below]) * (position - (double)below);
}

double sort_for_median(double *values, size_t count)
{
    sort_reals(values, count);
    return quantile(values, count, 0.5);
}

double robust_deviation(const double *sorted, size_t count)
{
    double median = quantile(sorted, count, 0.5);
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(sorted[i] - median);
    return 1.4826 * sort_for_median(distances, count);
}
