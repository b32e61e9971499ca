#include "predict/folds.h"

#include <stdlib.h>
#include <string.h>

static Folds start_folds(Study *study, Rows rows, uint32_t count) {
    return (Folds){rows, ARENA_NEW(&study->arena, uint32_t, rows.count), count};
}

static int by_falling_target(const void *a, const void *b, void *targets) {
    uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    double x = ((const double *)targets)[i], y = ((const double *)targets)[j];
    return x != y ? (x < y) - (x > y) : (i > j) - (i < j);
}

static unsigned stratum_of(double target) {
    return (target >= 1e3) + (target >= 1e5);
}

Folds folds_of_mangrove(Study *study, const Samples *samples, uint32_t count, uint32_t pinned) {
    uint32_t rows = samples->all.count, *order = ARENA_NEW(&study->arena, uint32_t, rows);
    if (rows < (uint64_t)pinned + count)
        study_fail(study,
                   "%s has %u usable samples, too few for %u folds beside the %u largest; "
                   "lower -s or -k",
                   samples->sheet->origin, rows, count, pinned);
    Folds folds = start_folds(study, samples->all, count);
    memcpy(order, samples->all.at, rows * sizeof *order);
    qsort_r(order, rows, sizeof *order, by_falling_target, samples->targets);
    for (uint32_t first = pinned, end = first; first < rows; first = end) {
        unsigned stratum = stratum_of(samples->targets[order[first]]);
        while (end < rows && stratum_of(samples->targets[order[end]]) == stratum)
            end++;
        random_draw(&study->random, order + first, end - first, end - first);
    }
    for (uint32_t i = 0; i < rows; i++)
        folds.fold_of[order[i]] = i < pinned ? NEVER_TESTED : (i - pinned) % count;
    return folds;
}

Folds folds_by_group(Study *study, const Samples *samples, Rows rows, uint32_t most) {
    uint32_t *present = ARENA_NEW(&study->arena, uint32_t, samples->group_count), count = 0;
    uint32_t *fold_of_group = ARENA_NEW(&study->arena, uint32_t, samples->group_count);
    for (uint32_t i = 0; i < rows.count; i++)
        if (!fold_of_group[samples->groups[rows.at[i]]]++)
            present[count++] = samples->groups[rows.at[i]];
    random_draw(&study->random, present, count, count);
    Folds folds = start_folds(study, rows, MIN(most, count));
    for (uint32_t i = 0; i < count; i++)
        fold_of_group[present[i]] = i % folds.count;
    for (uint32_t i = 0; i < rows.count; i++)
        folds.fold_of[i] = fold_of_group[samples->groups[rows.at[i]]];
    return folds;
}

Folds folds_by_sample(Study *study, Rows rows) {
    Folds folds = start_folds(study, rows, rows.count);
    for (uint32_t i = 0; i < rows.count; i++)
        folds.fold_of[i] = i;
    return folds;
}

Rows folds_select(Arena *arena, const Folds *folds, uint32_t fold, bool inside) {
    Rows rows = {ARENA_NEW(arena, uint32_t, folds->rows.count), 0};
    for (uint32_t i = 0; i < folds->rows.count; i++)
        if ((folds->fold_of[i] == fold) == inside)
            rows.at[rows.count++] = folds->rows.at[i];
    return rows;
}
