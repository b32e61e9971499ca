// Matrices move between memory and registers in pieces of up to 16 bytes, 32 to a request.
#pragma once

#include "exec/access.h"
#include "exec/check.h"
#include "ptx/windows.h"

// Shared memory serves this many whole pieces at once, if each is in its own group of banks.
enum { PIECE_BYTES = 16, PIECES_PER_PHASE = 8 };

static inline unsigned bank_group(uint64_t offset) {
    return offset / PIECE_BYTES % PIECES_PER_PHASE;
}

// How far into shared memory a step's address is; past its end for an address in another space.
static inline uint64_t shared_offset(const Step *step, uint64_t address) {
    if (step->space == SPACE_GLOBAL)
        return WINDOW_BYTES;
    return step->space == SPACE_SHARED ? address : address - SHARED_WINDOW;
}

// What access_resolve would count and trace.
static inline void price_shared_pieces(Runner *run, const Op *op, unsigned pieces,
                                       unsigned conflicts) {
    count_at(run, op->site, COUNTER_SHARED_REQUESTS, divide_up(pieces, WARP_SIZE));
    count_at(run, op->site, COUNTER_SHARED_BANK_CONFLICTS, conflicts);
    run->trace_sites[op->traced].passes = (uint8_t)(pieces / PIECES_PER_PHASE + conflicts);
}

// The whole warp moves a matrix together, so --check must not hold one lane to account for a piece.
static inline bool resolve_pieces(Runner *run, const Op *op, Access *access) {
    if (!run->grid->launch.check)
        return access_resolve(run, op, access);
    uint32_t partners[WARP_SIZE];
    memset(partners, 0xff, sizeof partners);
    check_lanes_meet(run, ALL_LANES, partners);
    bool resolved = access_resolve(run, op, access);
    check_lanes_meet(run, ALL_LANES, partners);
    return resolved;
}
