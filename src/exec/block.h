// One thread block: its storage, and its slices.
#pragma once

#include "exec/warp.h"

// Storage for any block of the launch, in the runner's arena; NULL when memory runs out.
Block *block_create(Runner *run);
void block_destroy(const Runner *run, Block *block);

void block_start(const Runner *run, Block *block, Dim3 position, uint64_t clock);

// The latest of its warps' clocks.
uint64_t block_clock(const Runner *run, const Block *block);

// Appends all of a block's state but that of --check, and puts it back into the same storage.
size_t block_storage_bytes(const Runner *run);
void block_save(const Runner *run, const Block *block, Text *saved);
void block_restore(const Runner *run, Block *block, const char *saved);

// The first three are in order, the liveliest first.
typedef enum {
    SLICE_MOVED,
    SLICE_SPUN,  // some warp spins
    SLICE_IDLED, // nothing changed: every warp that can run spins
    SLICE_ENDED,
    SLICE_FAULTED,
} SliceResult;

SliceResult block_run_slice(Runner *run, Block *block);

// Faults at the place of one of the block's threads, preferring one that spins.
void block_blame(Runner *run, Block *block, FaultKind kind, const char *message);
