// Takes a launch's trace from execution's log to timing, and the blocks that a projection leaves
// out to L2 alone.
#pragma once

#include "device/kernel.h"
#include "device/lookahead.h"
#include "online/projection.h"

// A resident block.
typedef struct {
    TraceBlock *trace; // NULL if it is not timed
    BlockRole role;
    BlockWork work;
    uint32_t slices;
    size_t slice_bytes; // that the latest has added to its streams
} Seat;

typedef struct {
    Timing *timing;
    TraceQueue traces;
    Seat *seats;
    Text joined; // for stitching
    Kernel *kernel;
    uint64_t places;
    Lookahead *lookahead;   // NULL unless execution runs ahead
    Projection *projection; // NULL when every block is timed
    uint64_t skipped;       // blocks that execution must now pass over
} Feed;

// The feed must be zeroed, and must stay where it is. Release it whether or not this succeeds.
bool feed_start(Feed *feed, Kernel *kernel, uint64_t blocks, Occupancy occupancy, bool projects,
                Error *error);
void feed_release(Feed *feed);

// Hands over the slice at `*at`, and lets timing run as far as it can. `may_skip` says that blocks
// after this slice can still be left unexecuted.
TimingStatus feed_slice(Feed *feed, const TraceLog *log, size_t *at, bool may_skip);

// When DONE: puts what timing found, projected over the blocks that it did not see. Gives the share
// of the instructions that were executed.
double feed_report(const Feed *feed, MetricValues *values);
