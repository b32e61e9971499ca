// How noisy the repetitions of a measurement are.
#pragma once

#include "base/arena.h"

// Their standard deviation, from the median distance to `centre` where there are enough: a slow
// first repetition then counts as little as it does for a median. The arena must have an escape.
double spread_about(const double *samples, uint32_t count, double centre, Arena *arena);

// Half the width of a mean's 99% interval, for two or more repetitions.
double doubt_99(double spread, double count);
