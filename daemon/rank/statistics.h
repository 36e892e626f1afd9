#pragma once

#include <stddef.h>
#include <stdint.h>

void sort_reals(double *values, size_t count);
/* Of sorted values, interpolated; NAN if there are none. */
double quantile(const double *sorted, size_t count, double fraction);
/* Sorts the values, and gives their median. */
double sort_for_median(double *values, size_t count);
double mean(const double *values, size_t count);
/* Of a sample of two or more. */
double standard_deviation(const double *values, size_t count);
/* The standard deviation that the median distance from the median implies. */
double robust_deviation(const double *sorted, size_t count);
/* The nearest whole number that is not negative, or -1 for NAN. */
int64_t round_or_missing(double value);
