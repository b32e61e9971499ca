// What each instruction of a kernel has cost. Launches add up here, and reach the launcher less and
// less often, so that many small ones cost little more than they would without.
#pragma once

#include "device/divergence.h"
#include "device/kernel.h"
#include "device/operations.h"

typedef struct {
    double of[SITE_TALLIES];
} SiteTotal;

// A line of PTX whose number is known, from which to count to others.
typedef struct {
    const PtxSource *source;
    const char *at;
    uint32_t line;
} PtxCursor;

typedef struct Attribution {
    Arena arena;
    const Kernel *kernel;
    uint32_t *first_instruction; // of each block, among all; and then their number
    Operations *operations;      // of each block

    // Since the last sending. Timing adds to the kernel's own tallies.
    BlockFlow *blocks;
    SiteTotal *sites;
    double unsent, sent; // warp instructions

    double longest_ns; // of the launches whose activity was sent
    PtxCursor cursor;
    struct Attribution *next, **link; // among all that exist
} Attribution;

// Spills are in no PTX, so execution cannot count them. These are for a warp's run of one block.
typedef struct {
    double loaded, stored; // sectors
    uint32_t index;        // the instruction to blame
} SpillTraffic;

SpillTraffic spill_traffic(const Kernel *kernel, uint32_t block);

// NULL when memory runs out.
Attribution *attribution_create(const Kernel *kernel);

// Sends what is left first, so the kernel must still be whole.
void attribution_destroy(Attribution *attribution);

// Each weight makes up for blocks that were left out: of execution, and of timing.
void attribution_add(Attribution *attribution, const Execution *execution, double count_weight,
                     double timing_weight);
