// Arithmetic as a roofline counts it.
#pragma once

#include "metrics/metrics.h"
#include "ptx/program.h"

enum { OPERATION_KINDS = METRIC_TENSOR_OPERATIONS - METRIC_FP16_OPERATIONS + 1 };

// In the order of their metrics.
typedef struct {
    double of[OPERATION_KINDS];
} Operations;

// For each thread that runs the block, whatever its guard predicates.
Operations operations_in(const PtxBlock *block);
