// A launch on one card, from its survey and the card's description alone: how long each unit would
// take if it were the only limit, the power that follows, and features that no size or card
// changes.
#pragma once

#include "gpu/gpu.h"
#include "profile/sample.h"

// Units work at the same time, but not perfectly: their times are joined by this norm.
#define OVERLAP_NORM 4

typedef enum {
#define QUANTITY(id, name) QUANTITY_##id,
#include "predict/quantities.def"
    QUANTITY_COUNT
} Quantity;

extern const char *const quantity_names[QUANTITY_COUNT];

static inline bool is_surveyed(const Sample *launch) {
    return launch->metrics.present[METRIC_WORK_ISSUES];
}

// For a surveyed launch. False where not one of its blocks fits on the card.
bool estimate_launch(const Gpu *gpu, const Sample *launch, double quantities[QUANTITY_COUNT]);
