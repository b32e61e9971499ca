#include "diagnose/knots.h"

#include <math.h>
#include <string.h>

#include "learn/matrix.h"

Knot knot_of_row(Arena *arena, const Counters *counters, const Landmarks *landmarks,
                 const Row *row) {
    Knot knot = {row->shape, bulk_of(counters, landmarks, row->values), row->values,
                 ARENA_NEW(arena, double, counters->count), 1};
    for (uint32_t i = 0; i < counters->count; i++)
        knot.weights[i] =
            isfinite(row->values[i]) && !(row->is_crowded && counters->items[i].is_clock);
    return knot;
}

static void move_towards(double *mean, double value, double share) {
    *mean += (value - *mean) * share;
}

static void absorb(Knot *into, const Knot *knot, uint32_t counters) {
    into->weight += knot->weight;
    double share = knot->weight / into->weight;
    move_towards(&into->shape.size, knot->shape.size, share);
    move_towards(&into->shape.blocks, knot->shape.blocks, share);
    move_towards(&into->shape.across, knot->shape.across, share);
    move_towards(&into->shape.down, knot->shape.down, share);
    move_towards(&into->shape.threads, knot->shape.threads, share);
    move_towards(&into->bulk, knot->bulk, share);
    for (uint32_t i = 0; i < counters; i++) {
        if (knot->weights[i] <= 0)
            continue;
        into->weights[i] += knot->weights[i];
        move_towards(&into->values[i], knot->values[i], knot->weights[i] / into->weights[i]);
    }
}

enum { SIZE, THREADS, INSTRUCTIONS, LOADED, AXES };

// Numbers each place by its cell in a grid of that step. False where too many cells are used.
static bool find_cells(const Matrix *places, double step, uint32_t *cell_of, uint32_t *count) {
    int32_t cells[MOST_POINTS + 1][AXES];
    *count = 0;
    for (uint32_t i = 0; i < places->rows; i++) {
        for (int axis = 0; axis < AXES; axis++)
            cells[*count][axis] = (int32_t)lround(matrix_row(places, i)[axis] / step);
        uint32_t c = 0;
        while (memcmp(cells[c], cells[*count], sizeof *cells))
            c++;
        if (c == MOST_POINTS)
            return false;
        cell_of[i] = c;
        *count = MAX(*count, c + 1);
    }
    return true;
}

static double log_count(const Knot *knot, uint32_t counter) {
    return counter == NO_COUNTER ? 0 : log1p(fmax(knot->values[counter], 0));
}

Knots knots_condense(Arena *arena, const Knots *knots, uint32_t counters,
                     const Landmarks *landmarks) {
    static const double finest_step = 0.01, widening = 1.4;
    Matrix places = matrix_of_zeros(arena, knots->count, AXES);
    for (uint32_t i = 0; i < knots->count; i++) {
        const Knot *knot = &knots->items[i];
        double *place = matrix_row(&places, i);
        place[SIZE] = log(knot->shape.size);
        place[THREADS] = log(knot->shape.threads);
        place[INSTRUCTIONS] = log_count(knot, landmarks->instructions);
        place[LOADED] = log_count(knot, landmarks->loaded);
    }
    uint32_t *cell_of = ARENA_NEW(arena, uint32_t, knots->count), count;
    for (double step = finest_step; !find_cells(&places, step, cell_of, &count);)
        step *= widening;

    Knots condensed = {ARENA_NEW(arena, Knot, count), count, count};
    for (uint32_t c = 0; c < count; c++)
        condensed.items[c] = (Knot){.values = ARENA_NEW(arena, double, counters),
                                    .weights = ARENA_NEW(arena, double, counters)};
    for (uint32_t i = 0; i < knots->count; i++)
        absorb(&condensed.items[cell_of[i]], &knots->items[i], counters);
    for (uint32_t c = 0; c < count; c++)
        for (uint32_t i = 0; i < counters; i++)
            if (condensed.items[c].weights[i] <= 0)
                condensed.items[c].values[i] = NAN;
    return condensed;
}
