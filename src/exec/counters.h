// The counters of exec/counters.def.
#pragma once

#include "trace/log.h"

typedef enum {
#define COUNTER(id) COUNTER_##id,
#include "exec/counters.def"
    COUNTER_COUNT,
    LOCATED_COUNTERS = COUNTER_DIVERGENT_BRANCHES + 1,
    SITE_COUNTERS = COUNTER_SHARED_REQUESTS + 1,
} Counter;

typedef struct {
    uint64_t of[COUNTER_COUNT];
    uint64_t by_code[CODE_BINS]; // warp instructions
} Counts;

// A site is an instruction that touches memory or ends a basic block. It has the first counters,
// and the sectors beyond the fewest that could have held its bytes.
enum { TALLY_WASTED_SECTORS = SITE_COUNTERS, SITE_TALLIES };

typedef struct {
    uint64_t of[SITE_TALLIES];
} SiteTally;

typedef struct {
    uint64_t visits, threads; // groups of lanes that ran the block, and the lanes in them
} BlockTally;

typedef struct {
    BlockTally *blocks; // as in the program
    SiteTally *sites;
} Tallies;
