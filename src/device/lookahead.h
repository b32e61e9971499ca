// Runs execution on another thread, a bounded way ahead of timing. Its log comes out in the order
// in which it was written, so whoever reads it cannot tell how far ahead execution was.
#pragma once

#include "base/crew.h"
#include "exec/exec.h"

typedef struct {
    TraceLog log; // whole slices
    uint32_t slices;
    ExecutionStatus status; // of the last
} Batch;

typedef struct {
    ExecutionStatus (*run_slice)(void *context);
    void *context;
    TraceLog *log;   // where slices write; empty at first, and after any batch that is not RUNNING
    uint64_t places; // the slices of one round
} SliceSource;

typedef struct Lookahead Lookahead;

// NULL when memory runs out.
Lookahead *lookahead_create(Crew *crew);
void lookahead_destroy(Lookahead *lookahead);

// From here on, the source is touched only through the lookahead or after a pause. Nothing runs
// beyond a slice that is not RUNNING until its batch has been passed, and the next asked for.
void lookahead_begin(Lookahead *lookahead, SliceSource source);
void lookahead_pause(Lookahead *lookahead);

// The oldest batch, which stays until it is passed. If none is ready, this waits or makes one.
const Batch *lookahead_next(Lookahead *lookahead);
void lookahead_pass(Lookahead *lookahead);

// Says that this is a good time to get further ahead.
void lookahead_urge(Lookahead *lookahead);
