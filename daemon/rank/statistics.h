#pragma once

#include <stddef.h>

void sort_reals(double *values, size_t count);
/* The interpolated quantile of sorted values, or NAN if there are none. */
double quantile(const double *sorted, size_t count, double fraction);
/* Sorts the values, and returns their median. */
double sort_for_median(double *values, size_t count);
/* Estimates the standard deviation from the median absolute deviation, which outliers barely move. */
double robust_deviation(const double *sorted, size_t count);
