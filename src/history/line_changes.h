// Which lines explain a change in a kernel's cost. Lines are paired by their text, as diff does,
// so that they may have moved.
#pragma once

#include "findings/listing.h"
#include "history/causes.h"

// A cost is time in nanoseconds or, where the comparison is not timed, summary_work.
typedef struct {
    double before, after;
} Costs;

typedef struct {
    const ListingLine *before, *after; // one is NULL for a line that was added or removed
    bool is_edited;                    // the two stand at the same place, but their texts differ
    double old_cost, new_cost;         // its part of one launch's cost
    DetailMetric metric;               // that best explains the change; DETAIL_COUNT for none
    double old_value, new_value;       // of that metric, for one launch
} LineChange;

enum { MAX_BLAMED_LINES = 3 };

typedef struct {
    LIST(LineChange) all; // in the order of the new listing; empty unless both have detail
    const LineChange *blamed[MAX_BLAMED_LINES]; // the most to blame first
    uint32_t blamed_count;
} LineChanges;

// The arena must have an escape.
LineChanges line_changes_make(Arena *arena, const KernelSummary *before, const KernelSummary *after,
                              bool timed);

// Finds the lines on which the causes grew, and points each cause at its own. Stalls spread to
// innocent lines, so a line's cost alone would mislead.
void line_changes_blame(Arena *arena, LineChanges *changes, const KernelSummary *before,
                        const KernelSummary *after, bool is_worse, Cause *causes, uint32_t count);
