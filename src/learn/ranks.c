#include "learn/ranks.h"

#include <math.h>
#include <stdlib.h>

int least_first(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static int index_of_least_first(const void *a, const void *b, void *values) {
    return least_first((double *)values + *(const uint32_t *)a,
                       (double *)values + *(const uint32_t *)b);
}

double median_of(double *values, uint32_t count) {
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, least_first);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// Each rank less the mean rank.
static double *centred_ranks(Arena *arena, const double *values, uint32_t count) {
    uint32_t *order = ARENA_NEW(arena, uint32_t, count);
    double *ranks = ARENA_NEW(arena, double, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, index_of_least_first, (void *)values);
    for (uint32_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && values[order[end]] == values[order[first]];)
            end++;
        for (uint32_t i = first; i < end; i++)
            ranks[order[i]] = ((double)first + end - count) / 2;
    }
    return ranks;
}

double rank_correlation(Arena *arena, const double *x, const double *y, uint32_t count) {
    if (count < 3)
        return NAN;
    const double *a = centred_ranks(arena, x, count), *b = centred_ranks(arena, y, count);
    double product = 0, a_squares = 0, b_squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        product += a[i] * b[i];
        a_squares += a[i] * a[i];
        b_squares += b[i] * b[i];
    }
    return a_squares > 0 && b_squares > 0 ? product / sqrt(a_squares * b_squares) : NAN;
}
