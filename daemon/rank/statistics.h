#pragma once

#include <stddef.h>

void sort_figures(double *figures, size_t count);
/* Of sorted figures, interpolated; NAN if there are none. */
double quantile(const double *sorted, size_t count, double fraction);
/* The standard deviation that the median distance from the median implies. */
double robust_deviation(const double *sorted, size_t count);
