// Samples condensed into a few knots, each the mean of samples of about one size.
#pragma once

#include "diagnose/laws.h"

typedef struct {
    Shape shape;
    double bulk;
    double *values, *weights; // for each counter: its mean or NaN, and the samples that had it
    double weight;
} Knot;

typedef LIST(Knot) Knots;

Knot knot_of_row(Arena *arena, const Counters *counters, const Landmarks *landmarks,
                 const Row *row);

// Gives at most MOST_POINTS. Samples of one shape stay apart where their instructions or loads
// differ.
Knots knots_condense(Arena *arena, const Knots *knots, uint32_t counters,
                     const Landmarks *landmarks);
