// Fitting a line of constant pieces to noisy values. Arenas must have an escape.
#pragma once

#include <stdint.h>

#include "base/arena.h"

// It holds from value `first` to the one before `end`.
typedef struct {
    uint32_t first, end;
    double value;
} Level;

typedef LIST(Level) Levels;

// The pieces that minimise the sum of log(1 + (error / scale)^2), plus `penalty` for each piece.
// That loss grows so slowly that outliers hardly count. Each value has its own scale, and the
// search tries heights that are `grain` apart. A piece's value is the median of those it covers.
Levels levels_fit(Arena *arena, const double *values, const double *scales, uint32_t count,
                  double grain, double penalty);

// The value that has `rank` values below it, in linear time. Reorders the values.
double select_rank(double *values, uint32_t count, uint32_t rank);

// Of at least one value. `scratch` has room for them all.
double median_by_copy(const double *values, uint32_t count, double *scratch);
