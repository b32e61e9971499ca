// How long ago the sectors that a launch touches were last touched, in bytes of other lines. A
// cache larger than that still has them, so one run gives the misses of any L2. It follows one line
// in REUSE_SAMPLING, chosen by hash, through an LRU stack for each of a few sets.
#pragma once

#include "metrics/metrics.h"
#include "trace/trace.h"

enum { REUSE_SAMPLING = 64, REUSE_SETS = 64, REUSE_DEPTH = 254 };

// What a card's launches have left.
typedef struct ReuseHistory ReuseHistory;

// NULL when memory runs out. Release it with free.
ReuseHistory *reuse_history_create(void);
void reuse_history_clear(ReuseHistory *history);

// Of one launch, in sampled sectors.
typedef struct {
    ReuseHistory *history;
    uint32_t launch;
    uint64_t fresh[2], reused[2]; // read, then written
    uint64_t by_depth[REUSE_DEPTH];
    uint64_t lines, dirtied, earlier_lines;
} Reuse;

void reuse_start(Reuse *reuse, ReuseHistory *history);

// Neighbouring lines get hashes that are spread evenly, so a range is sampled almost exactly.
static inline uint64_t reuse_hash(TraceLine line) {
    return trace_line_number(line) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline bool reuse_samples(uint64_t hash) {
    return hash <= UINT64_MAX / REUSE_SAMPLING;
}

// For a line that is sampled.
void reuse_touch(Reuse *reuse, TraceLine line, bool reads, bool writes);

void reuse_report(const Reuse *reuse, MetricValues *values);
