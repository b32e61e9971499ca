// Runs slices ahead of their turn, on any thread. Nothing that they do counts until it is kept.
#pragma once

#include "exec/execution.h"
#include "exec/journal.h"

// One slice of a batch.
typedef struct {
    // For a block that has yet to start: spare storage or NULL, and afterwards its own if it
    // outlives the slice.
    Block *block;
    bool starts, was_saved, has_ended;
    uint32_t drafter;
    uint64_t index, end_clock; // of the block
    Place place;
    size_t saved_at, log_from, log_end;
} Draft;

// What a thread keeps from launch to launch, so that its pages stay mapped. A zeroed one is ready.
typedef struct {
    _Alignas(64) Journal journal;
    TraceLog logs[2]; // one is read while the other is written
    Text saved;       // resident blocks, as they were before their slices
} Desk;

void desk_release(Desk *desk);

// One thread's part in one launch. A zeroed one is not yet in use.
typedef struct Drafter {
    Runner run;
    Arena arena;
    Block *storage; // for the blocks that end in their first slice
    SiteReach *reaches;
    Desk *desk; // NULL unless it has a part in the present batch
} Drafter;

// Takes a part in a batch. False when memory runs out.
bool drafter_join(Drafter *drafter, const Execution *execution, Desk *desk, unsigned side);

// False when the slice cannot be kept: it faulted, spun, or did what only its real turn may.
bool drafter_run(Drafter *drafter, Draft *draft);

// Adds what it counted in the batch to `keeper`, or drops that where it is NULL.
void drafter_leave(Drafter *drafter, Runner *keeper);

// All but its storage.
void drafter_release(Drafter *drafter);
