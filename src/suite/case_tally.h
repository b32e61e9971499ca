// The values of a simulated case, from the launches and copies that ran while it was measured.
#pragma once

#include "gpu/gpu.h"
#include "profile/cases.h"

// Set the card, and leave the rest zero.
typedef struct {
    const Gpu *gpu;
    MetricTotal total;
    uint64_t launches;
    Text spans; // the start and the duration of each, as doubles
} CaseTally;

enum { MOST_TALLY_VALUES = 6 };

void case_tally_add(void *tally, const Sample *sample);

// Gives how many values there are; 0 when memory ran out. Sums are for one iteration.
uint32_t case_tally_values(CaseTally *tally, bool is_timed, double iterations, double peak_bytes,
                           CaseValue values[MOST_TALLY_VALUES]);

void case_tally_release(CaseTally *tally);
