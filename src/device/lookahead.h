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
    // Adds the logs of many slices to `log`, using the whole crew. Gives their number, which may be
    // 0.
    uint32_t (*run_burst)(void *context, TraceLog *log);
    void *context;
    TraceLog *log;   // where slices write; empty at first, and after any batch that is not RUNNING
    uint64_t places; // the slices of one round
} SliceSource;

typedef struct Lookahead Lookahead;

// From here on, the source may be touched only after a pause. Nothing runs beyond a slice that is
// not RUNNING until its batch has been passed, and the next asked for. NULL when memory runs out.
Lookahead *lookahead_create(Crew *crew, SliceSource source);
void lookahead_destroy(Lookahead *lookahead); // after a pause
void lookahead_pause(Lookahead *lookahead);

// The oldest batch, which stays until it is passed. If none is ready, this waits or makes one.
const Batch *lookahead_next(Lookahead *lookahead);
void lookahead_pass(Lookahead *lookahead);

// Says that this is a good time to get further ahead.
void lookahead_urge(Lookahead *lookahead);
