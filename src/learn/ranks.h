// Statistics of order. The arena must have an escape.
#pragma once

#include <stdint.h>

#include "base/arena.h"

// Orders doubles, for qsort.
int least_first(const void *a, const void *b);

// Sorts the values. NaN where there are none.
double median_of(double *values, uint32_t count);

// Spearman's coefficient; equal values share the mean of their ranks. NaN for fewer than three
// pairs, which would always give 1 or -1, and where either side is constant.
double rank_correlation(Arena *arena, const double *x, const double *y, uint32_t count);
