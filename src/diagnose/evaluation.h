// How well norms tell good runs from bad, where both are known.
#pragma once

#include "diagnose/diagnosis.h"

// What calling every run with at least this score a regression would give.
typedef struct {
    double score;
    double false_alarm_rate, recall, precision;
} RocPoint;

typedef struct {
    uint32_t good_runs; // the diagnosis's first; the rest are bad
    uint32_t true_positives, false_negatives, false_positives, true_negatives, without_verdict;
    double false_alarm_rate, recall, precision, f1, area; // NaN where there is nothing to count
    LIST(RocPoint) curve;                                 // from the highest score down
} Evaluation;

// Runs without a verdict are left out of all but their own count. It lasts as long as the
// diagnosis.
bool evaluation_make(Evaluation *evaluation, Diagnosis *diagnosis, uint32_t good_runs,
                     Error *error);
