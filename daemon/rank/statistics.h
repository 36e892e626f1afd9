#pragma once

#include <stddef.h>

void sort_reals(double *figures, size_t count);
/* Of sorted figures, interpolated; NAN if there are none. */
double quantile(const double *sorted, size_t count, double fraction);
/* Sorts the figures, and gives their median. */
double sort_for_median(double *figures, size_t count);
/* The standard deviation that the median distance from the median implies. */
double robust_deviation(const double *sorted, size_t count);
