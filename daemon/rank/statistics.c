#include "daemon/rank/statistics.h"

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

void sort_reals(double *values, size_t count)
{
    gsl_sort(values, 1, count);
}

double quantile(const double *sorted, size_t count, double fraction)
{
    return count > 0 ? gsl_stats_quantile_from_sorted_data(sorted, 1, count, fraction) : NAN;
}

double sort_for_median(double *values, size_t count)
{
    sort_reals(values, count);
    return quantile(values, count, 0.5);
}

double mean(const double *values, size_t count)
{
    return gsl_stats_mean(values, 1, count);
}

double standard_deviation(const double *values, size_t count)
{
    return gsl_stats_sd(values, 1, count);
}

double robust_deviation(const double *sorted, size_t count)
{
    g_autofree double *work = g_new(double, count);
    return gsl_stats_mad(sorted, 1, count, work);
}

int64_t round_or_missing(double value)
{
    return isnan(value) ? -1 : llround(CLAMP(value, 0, 0x1p62));
}
