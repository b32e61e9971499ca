#include "learn/levels.h"

#include <math.h>
#include <string.h>

enum { MOST_BINS = 1 << 15 };

double select_rank(double *values, uint32_t count, uint32_t rank) {
    for (int64_t low = 0, high = (int64_t)count - 1; low < high;) {
        double pivot = values[rank];
        int64_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (pivot < values[right])
                right--;
            if (left <= right) {
                double held = values[left];
                values[left++] = values[right];
                values[right--] = held;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
    return values[rank];
}

double median_by_copy(const double *values, uint32_t count, double *scratch) {
    memcpy(scratch, values, count * sizeof *values);
    double upper = select_rank(scratch, count, count / 2);
    return count % 2 ? upper : upper / 2 + select_rank(scratch, count / 2, count / 2 - 1) / 2;
}

// The cheapest fit so far whose last piece lies at this height.
typedef struct {
    double height, cost;
    uint32_t first;
} Candidate;

// One for each bin that holds a value.
static uint32_t find_candidates(Arena *arena, const double *values, uint32_t count, double grain,
                                Candidate *candidates) {
    double least = values[0], most = values[0];
    for (uint32_t i = 1; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    grain = fmax(grain, (most - least) / MOST_BINS);
    bool *taken = ARENA_NEW(arena, bool, (size_t)((most - least) / grain) + 1);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t bin = (size_t)((values[i] - least) / grain);
        if (!taken[bin])
            candidates[found++] = (Candidate){least + ((double)bin + 0.5) * grain, 1, 0};
        taken[bin] = true;
    }
    return found;
}

// Viterbi's algorithm. Costs are kept as exponentials, relative to the best, so that the inner loop
// multiplies and needs no logarithm.
Levels levels_fit(Arena *arena, const double *values, const double *scales, uint32_t count,
                  double grain, double penalty) {
    Levels levels = {0};
    if (!count)
        return levels;
    Candidate *candidates = ARENA_NEW(arena, Candidate, count);
    Candidate *end = candidates + find_candidates(arena, values, count, grain, candidates);
    uint32_t *first_of_last = ARENA_NEW(arena, uint32_t, count);
    double fresh_start = exp(penalty), best = 1;
    for (uint32_t i = 0; i < count; i++) {
        double rescale = 1 / best, sharpness = 1 / scales[i];
        best = INFINITY;
        for (Candidate *each = candidates; each < end; each++) {
            double cost = each->cost * rescale, error = (values[i] - each->height) * sharpness;
            each->first = cost > fresh_start ? i : each->first;
            each->cost = (cost > fresh_start ? fresh_start : cost) * (1 + error * error);
            if (each->cost < best) {
                best = each->cost;
                first_of_last[i] = each->first;
            }
        }
    }
    for (uint32_t at = count; at; at = first_of_last[at - 1])
        levels.count++;
    levels.items = ARENA_NEW(arena, Level, levels.capacity = levels.count);
    double *scratch = ARENA_NEW(arena, double, count);
    for (uint32_t at = count, place = levels.count; at; at = first_of_last[at - 1]) {
        uint32_t first = first_of_last[at - 1];
        levels.items[--place] =
            (Level){first, at, median_by_copy(values + first, at - first, scratch)};
    }
    return levels;
}
