// Which branches are to blame for the lanes that sat idle.
#pragma once

#include "ptx/program.h"

// For one basic block.
typedef struct {
    double visits, threads;
    double splits; // of the branch that ends it
    double loss;   // warp instructions that full warps would have saved, charged to that branch
} BlockFlow;

// Fills in each block's loss. The arena must have an escape.
void divergence_charge(Arena *scratch, const PtxProgram *program, BlockFlow *flows);
