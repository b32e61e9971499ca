// Gauss-Newton steps on the logarithms of the weights, reweighted so that errors count by their
// size, not its square.
#include "learn/blend.h"

#include <lapacke.h>
#include <math.h>

enum { STEPS = 25 };

#define PULL 1.0         // towards the common value, in units of a row's say
#define LEAST_ERROR 0.05 // smaller errors count by their square
#define LONGEST_STEP 0.5

// `slopes` may be NULL. It gets the value's elasticity to each weight.
static double evaluate(const Blend *blend, const double *parts, double *slopes) {
    double first = blend->weights[0] * parts[0], sum = 0;
    for (uint32_t i = 1; i < blend->parts; i++) {
        double term = parts[i] > 0 ? pow(blend->weights[i] * parts[i], blend->norm) : 0;
        sum += term;
        if (slopes)
            slopes[i] = term;
    }
    double rest = pow(sum, 1 / blend->norm), value = first + rest;
    for (uint32_t i = 0; slopes && i < blend->parts; i++)
        slopes[i] = !i ? first / value : sum > 0 ? slopes[i] / sum * rest / value : 0;
    return value;
}

double blend_value(const Blend *blend, const double *parts) {
    return evaluate(blend, parts, NULL);
}

// The penalty is on each logarithm's distance from their mean.
static void start_with_pull(const Blend *blend, Matrix *system, double *step) {
    uint32_t count = blend->parts;
    double mean = 0;
    for (uint32_t i = 0; i < count; i++)
        mean += log(blend->weights[i]) / count;
    for (uint32_t i = 0; i < count; i++) {
        step[i] = PULL * (mean - log(blend->weights[i]));
        for (uint32_t j = 0; j < count; j++)
            matrix_row(system, i)[j] = PULL * ((i == j) - 1.0 / count);
    }
}

Blend blend_fit(Arena *arena, const Matrix *parts, const double *targets, const double *say,
                double norm) {
    uint32_t count = parts->columns;
    Blend blend = {count, norm, ARENA_NEW(arena, double, count)};
    Matrix system = matrix_of_zeros(arena, count, count);
    double *step = ARENA_NEW(arena, double, count), *slopes = ARENA_NEW(arena, double, count);
    for (uint32_t i = 0; i < count; i++)
        blend.weights[i] = 1;
    for (unsigned round = 0; round < STEPS; round++) {
        start_with_pull(&blend, &system, step);
        for (uint32_t row = 0; row < parts->rows; row++) {
            double error = log(targets[row] / evaluate(&blend, matrix_row(parts, row), slopes));
            double weight = say[row] / hypot(error, LEAST_ERROR);
            for (uint32_t i = 0; i < count; i++) {
                step[i] += weight * slopes[i] * error;
                for (uint32_t j = 0; j < count; j++)
                    matrix_row(&system, i)[j] += weight * slopes[i] * slopes[j];
            }
        }
        if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', count, 1, system.values, count, step, count))
            break;
        for (uint32_t i = 0; i < count; i++)
            blend.weights[i] *= exp(fmax(fmin(step[i], LONGEST_STEP), -LONGEST_STEP));
    }
    return blend;
}
