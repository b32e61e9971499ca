// From what each instruction cost to rows for lines and opcodes.
#pragma once

#include "device/attribution.h"

typedef LIST(DetailRow) DetailRows;

// The kernel's timing tallies are multiplied by the weight. The arena must have an escape.
DetailRows attribution_rows(Arena *arena, Attribution *attribution, double timing_weight);
