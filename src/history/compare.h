// What changed between two runs of one program, and whether it is a regression.
#pragma once

#include "history/causes.h"
#include "history/line_changes.h"

// In the order in which reports list them.
typedef enum {
    CHANGE_REGRESSED,
    CHANGE_ADDED,
    CHANGE_IMPROVED,
    CHANGE_REMOVED,
    CHANGE_NONE,
    CHANGE_KIND_COUNT
} ChangeKind;

// As a fraction: 0.5 is half as much again. Infinite from zero to more.
double costs_change(Costs costs);

typedef struct {
    ChangeKind kind;
    const KernelSummary *before, *after; // one is NULL for a kernel that was added or removed
    Costs total, per_launch;
    Cause causes[MAX_CAUSES]; // of the change per launch, if that passes the threshold
    uint32_t cause_count;
    LineChanges lines;
    bool is_renamed; // the two were matched by their code
} KernelChange;

// The new version where there is one.
static inline const KernelSummary *change_kernel(const KernelChange *change) {
    return change->after ? change->after : change->before;
}

typedef enum { VERDICT_FINE, VERDICT_REGRESSION, VERDICT_NONE } Verdict;

typedef struct {
    Arena arena;
    const Summary *before, *after;
    double threshold; // a fraction
    bool timed;
    Costs total;
    LIST(KernelChange) kernels; // by kind, then the largest change in total cost first
    uint32_t count_of[CHANGE_KIND_COUNT];
    LIST(const char *) obstacles; // why there is no verdict
    LIST(const char *) warnings;
    Verdict verdict;
} Comparison;

// The summaries must outlive the comparison. Release it whether or not this succeeds.
bool comparison_make(Comparison *comparison, const Summary *before, const Summary *after,
                     double threshold, Error *error);
void comparison_release(Comparison *comparison);
