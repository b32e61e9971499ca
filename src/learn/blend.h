// A positive quantity as a blend of positive parts: the first, plus a norm of the rest. The norm 1
// adds them, and higher norms come nearer to the largest.
#pragma once

#include "learn/matrix.h"

typedef struct {
    uint32_t parts;
    double norm;
    double *weights;
} Blend;

double blend_value(const Blend *blend, const double *parts);

// Finds the weights with the least relative error, in a way that outliers do not sway. They are
// drawn to a common value, which few rows then hardly leave. A row counts as much as its `say`.
Blend blend_fit(Arena *arena, const Matrix *parts, const double *targets, const double *say,
                double norm);
