// Whether one value of one case changed by more than its threshold and its noise.
#pragma once

#include "history/judge.h"

// The most runs that noise is learnt from, and the fewest.
enum { LONGEST_PAST = 60, SHORTEST_PAST = 8 };

// The value in earlier runs of the same setting and benchmark version, oldest first.
typedef struct {
    double values[LONGEST_PAST];
    uint32_t count;
} Past;

// The two have the same unit, and origins that can be compared. The arena must have an escape.
ValueChange value_change(const CaseValue *before, const CaseValue *after, double threshold,
                         const Past *past, Arena *arena);

// The change, positive where it is for the worse.
static inline double value_worsening(const ValueChange *change) {
    return change->after->better == BETTER_HIGHER ? -change->change : change->change;
}
