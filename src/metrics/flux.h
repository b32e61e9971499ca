// GPU Mangrove's classes of PTX instructions, and the totals that its features are made of. Both
// the simulator and the reader of CUDA Flux's databases count with these.
#pragma once

#include "metrics/metrics.h"

typedef enum {
    FLUX_INT,
    FLUX_FLOAT,
    FLUX_SPECIAL,
    FLUX_COMPARE,
    FLUX_LOGIC,
    FLUX_MOVE,
    FLUX_CONVERT,
    FLUX_LOAD_GLOBAL,
    FLUX_STORE_GLOBAL,
    FLUX_LOAD_SHARED,
    FLUX_STORE_SHARED,
    FLUX_LOAD_PARAM,
    FLUX_STORE_PARAM,
    FLUX_LOAD_LOCAL,
    FLUX_STORE_LOCAL,
    FLUX_LOAD_CONST,
    FLUX_ATOMIC_GLOBAL,
    FLUX_ATOMIC_SHARED,
    FLUX_CONTROL,
    FLUX_BARRIER,
    FLUX_OTHER,
    FLUX_CLASS_COUNT
} FluxClass;

typedef struct {
    const char *name;
    unsigned counted_widths; // a sum of those that have a column, in bits; 0 if it has no width
} FluxClassInfo;

extern const FluxClassInfo flux_classes[FLUX_CLASS_COUNT];

typedef struct {
    FluxClass class;
    unsigned bits; // of all its elements; 0 in a class without widths
} FluxKind;

// `opcode` is spelled as in PTX: "ld.global.v4.f32".
FluxKind flux_classify(const char *opcode);

// Whether it is one of the fifty that have a column, and add to the total of instructions.
bool flux_is_counted(FluxKind kind);

enum { FLUX_TOTALS = METRIC_FLUX_SHARED_BYTES - METRIC_FLUX_INSTRUCTIONS + 1 };

// In the order of their metrics.
typedef struct {
    double of[FLUX_TOTALS];
} FluxTotals;

static inline double *flux_total(FluxTotals *totals, Metric metric) {
    return &totals->of[metric - METRIC_FLUX_INSTRUCTIONS];
}

void flux_add(FluxTotals *totals, FluxKind kind, double count);
