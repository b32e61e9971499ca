// The general way to memory: any space and any addresses, checked, counted and traced.
// exec/simd has faster ways for the common cases, and leaves the rest to this.
#pragma once

#include "exec/lanes.h"

typedef enum { ACCESS_LOAD, ACCESS_STORE, ACCESS_ATOMIC } AccessKind;

enum { MAX_ACCESS_BYTES = 32 };

typedef struct {
    AccessKind kind;
    PtxSpace space;
    LaneMask lanes;
    uint32_t bytes;     // for each lane, up to MAX_ACCESS_BYTES
    uint32_t alignment; // 0 for the same as bytes, which must then be a power of two
    uint64_t addresses[WARP_SIZE];
    // A store's bytes, if they are at hand: --check sees no race between writes of one value.
    uint8_t (*stored)[MAX_ACCESS_BYTES];

    // The answer.
    uint8_t *host[WARP_SIZE];
    LaneMask in_shared, in_local;
    bool host_visible;
} Access;

// Starts an access by the active lanes, at the address that an operand gives each.
void access_start(const Runner *run, const Operand *address, AccessKind kind, PtxSpace space,
                  uint32_t bytes, Access *access);

// Finds each lane's bytes; false after a fault. An instruction may make several accesses: each
// counts as a request, and the trace gives their sum. In a draft, a store to device memory is given
// the journal's bytes instead, and must fill them all; an atomic is left to note itself there.
bool access_resolve(Runner *run, const Op *op, Access *access);

// Counts and traces memory that has no device address, such as the texels of an array.
// `priced` holds the timing model's address for each of `lanes`.
void access_price(Runner *run, const Op *op, AccessKind kind, LaneMask lanes, uint32_t bytes,
                  const uint64_t priced[WARP_SIZE]);

// One lane's bytes at a generic address, unpriced; NULL when they are not all there.
uint8_t *access_peek(const Runner *run, unsigned lane, uint64_t address, uint64_t bytes);

#define VIEW_STEP (UINT64_C(1) << 30)

// The part of a region around an address that 32-bit offsets can reach. A region of up to two
// steps has only one.
View view_around(const Region *region, uint64_t address);

// Notes what a lane saw in memory that another thread may change, so that a spin can be told.
static inline void note_poll(Runner *run, uint64_t lane, uint64_t address, uint64_t value) {
    Warp *warp = run->warp;
    uint32_t before = warp->polled & lane_bit(lane) ? warp->poll[lane] : 0;
    warp->poll[lane] = (uint32_t)hash_mix(hash_mix(before, address), value);
    warp->polled |= lane_bit(lane);
    run->seen = (uint32_t)hash_mix(hash_mix(run->seen, address), value);
    run->polled = true;
}

// After the last lane. This finds the spins whose turns are too long or too busy for a loop edge
// to.
static inline void end_poll(Runner *run) {
    Warp *warp = run->warp;
    bool is_stale = false;
    for (uint32_t i = 0; i < MIN(warp->poll_count, COUNT_OF(warp->recent_polls)); i++)
        is_stale |= warp->recent_polls[i] == run->seen;
    if (!is_stale)
        warp->recent_polls[warp->poll_count++ % COUNT_OF(warp->recent_polls)] = run->seen;
    run->block->stale_polls = is_stale ? run->block->stale_polls + 1 : 0;
    run->seen = 0;
}
