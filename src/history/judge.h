// Whether one run's benchmark cases are worse than another's. docs/results.md gives the rules.
#pragma once

#include "history/compare.h"
#include "profile/cases.h"

// In the order in which reports list them.
typedef enum {
    JUDGED_BROKEN, // fails or times out, and did not before
    JUDGED_REGRESSED,
    JUDGED_UNSURE,
    JUDGED_INCOMPARABLE, // another version of the benchmark, another unit, or no value in common
    JUDGED_IMPROVED,
    JUDGED_FIXED,
    JUDGED_ADDED,
    JUDGED_REMOVED,
    JUDGED_NOT_RUN, // skipped now, or failing in both
    JUDGED_SAME,
    JUDGED_COUNT
} Judged;

extern const char *const judged_names[JUDGED_COUNT];

// What a value's threshold and uncertainty rest on.
typedef enum {
    BASIS_EXACT,    // simulated
    BASIS_INTERVAL, // projected or predicted, or measured with only an interval
    BASIS_HISTORY,
    BASIS_SAMPLES,
    BASIS_NONE, // measured once, with no past
    BASIS_COUNT
} Basis;

extern const char *const basis_names[BASIS_COUNT];

typedef struct {
    const CaseValue *before, *after;
    Judged judged;    // regressed, unsure, incomparable, improved or same
    double change;    // of the value, as a fraction; infinite from zero
    double low, high; // where the true change lies
    double threshold; // the fraction that was applied
    Basis basis;
} ValueChange;

typedef struct {
    const Case *before, *after; // one is NULL for a case that was added or removed
    Judged judged;
    ValueChange *values; // those that both have; the one that decided comes first
    uint32_t value_count;
    const char *note; // why it is broken, unsure or incomparable; else NULL
    bool is_accepted; // the caller's to set, before case_comparison_conclude
} CaseChange;

static inline const Case *changed_case(const CaseChange *change) {
    return change->after ? change->after : change->before;
}

// A zeroed JudgeOptions has the defaults, but for `threshold`.
typedef struct {
    double threshold; // a fraction, usually 0.01; noise may raise it for measured values
    // Optional: the threshold of one value in place of that. INFINITY leaves the value unjudged.
    double (*threshold_of)(const Case *of, const CaseValue *value, void *context);
    void *context;
    // Earlier runs, oldest first, from which noise is learnt. Other settings are passed over.
    const CaseSet *history;
    uint32_t history_count;
    double unsure_share;  // so many of the compared cases may be unsure, as a fraction
    bool across_settings; // a different machine, GPU or model is a warning, and no obstacle
} JudgeOptions;

typedef struct {
    Arena arena;
    const CaseSet *before, *after;
    double threshold, unsure_share;
    LIST(CaseChange) cases; // by judgement, then the largest change first
    uint32_t count_of[JUDGED_COUNT];
    LIST(const char *) obstacles; // why nothing can be concluded
    LIST(const char *) warnings;
    // None with an obstacle; else a regression if a case is broken or regressed; else none if too
    // many are unsure; else fine. Accepted cases do not count.
    Verdict verdict;
} CaseComparison;

// The sets must outlive the comparison. Release it whether or not this succeeds.
bool case_comparison_make(CaseComparison *comparison, const CaseSet *before, const CaseSet *after,
                          const JudgeOptions *options, Error *error);

// Whether the unsure cases are within their share of those that were compared.
bool unsure_are_allowed(const uint32_t count_of[JUDGED_COUNT], double share);

// Finds the verdict again, after cases were accepted.
void case_comparison_conclude(CaseComparison *comparison);

void case_comparison_release(CaseComparison *comparison);
