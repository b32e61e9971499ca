// Ways to divide samples for validation.
#pragma once

#include "predict/samples.h"

#define NEVER_TESTED UINT32_MAX

typedef struct {
    Rows rows;
    uint32_t *fold_of; // for each of the rows
    uint32_t count;
} Folds;

// Mangrove's: the `pinned` largest targets always train, and the rest are dealt out by size.
Folds folds_of_mangrove(Study *study, const Samples *samples, uint32_t count, uint32_t pinned);

// Each group lies in one fold. There are fewer than `most` folds where groups are too few.
Folds folds_by_group(Study *study, const Samples *samples, Rows rows, uint32_t most);

Folds folds_by_sample(Study *study, Rows rows);

// Those in the fold, or those not in it.
Rows folds_select(Arena *arena, const Folds *folds, uint32_t fold, bool inside);
