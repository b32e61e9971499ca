// Where a series of values changes: in a step, or by slow drift. docs/publishing.md has the rules.
#pragma once

#include "learn/levels.h"

typedef struct {
    const double *values;  // finite
    const double *margins; // half the width of each value's interval; 0 where it has none
    uint32_t count;
} Signal;

typedef enum {
    SHIFT_STEP,
    SHIFT_DRIFT,
    SHIFT_UNCONFIRMED, // the last noisy value alone is far off: a step, or an outlier
} ShiftKind;

typedef struct {
    ShiftKind kind;
    uint32_t from, to; // the last value that is surely old, and the first that is surely new
    uint32_t at;       // the likeliest first new one
    double before, after;
} Shift;

typedef struct {
    LIST(Shift) list; // in order
    Levels levels;    // the series without its noise
    double noise;     // a deviation, as a fraction of the value
} Shifts;

// In both, `threshold` is the fraction that a change must exceed, and the arena needs an escape.

// For values that repeat exactly: every change between neighbours that is beyond their margins.
Shifts shifts_in_exact(Arena *arena, Signal signal, double threshold);

// For measurements. Noise is learnt from the series; margins only say which values to trust less.
Shifts shifts_in_noisy(Arena *arena, Signal signal, double threshold);

// As a fraction of the size of `before`; infinite from zero.
double relative_change(double before, double after);
