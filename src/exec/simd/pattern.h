// Finds where the lanes of an access point, and what shape their addresses have.
#pragma once

#include "exec/simd/pricing.h"
#include "ptx/windows.h"

typedef struct {
    Request request;
    const View *view;
    PtxSpace space;
    uint32_t first; // the offset of the first active lane
    bool is_run;    // all 32 lanes, one after another
} Pattern;

// An instruction keeps only a view that it would find from any address in it. Otherwise its way
// to memory, and so its cost, would depend on what the same thread had run before.
static const View *refresh_view(Runner *run, View *kept, uint64_t address, AccessKind kind) {
    const Region *region = address_space_find(run->grid->launch.memory, address);
    if (!region || (region->read_only && kind != ACCESS_LOAD) ||
        (region->host_visible && kind == ACCESS_ATOMIC))
        return NULL;
    View *view = region->bytes <= 2 * VIEW_STEP ? kept : &run->passing_view;
    *view = view_around(region, address);
    return view;
}

// Finds the memory that the first active lane points into.
ALWAYS_INLINE bool find_view(Runner *run, const Op *op, PtxSpace space, uint64_t address,
                             Pattern *pattern) {
    View *view = &run->sites[op->site].view;
    uint64_t window = space == SPACE_GENERIC ? address - address % WINDOW_BYTES : 0;
    if (space == SPACE_GENERIC)
        space = window == SHARED_WINDOW  ? SPACE_SHARED
                : window == LOCAL_WINDOW ? SPACE_LOCAL
                                         : SPACE_GLOBAL;
    pattern->view = view;
    pattern->space = space;
    if (space == SPACE_GLOBAL || space == SPACE_CONST)
        return LIKELY(address - view->base < view->bytes) ||
               (pattern->view = refresh_view(run, view, address, pattern->request.kind));
    view->base = window;
    view->host = space == SPACE_SHARED ? run->block->shared : run->warp->local;
    view->bytes = space == SPACE_SHARED ? run->grid->shared_bytes : run->grid->stack_bytes;
    return true;
}

ALWAYS_INLINE bool are_words_a_run(const uint32_t *addresses, uint32_t step) {
    if (addresses[WARP_SIZE - 1] - addresses[0] != (WARP_SIZE - 1) * step)
        return false;
    _Alignas(32) uint32_t strays[WARP_SIZE];
    FOR_EACH_INDEPENDENT_LANE (lane)
        strays[lane] = (addresses[lane] - addresses[0]) ^ lane * step;
    return are_zero(strays, sizeof strays / 32);
}

ALWAYS_INLINE bool are_longs_a_run(const uint64_t *addresses, uint64_t step) {
    if (addresses[WARP_SIZE - 1] - addresses[0] != (WARP_SIZE - 1) * step)
        return false;
    _Alignas(32) uint64_t strays[WARP_SIZE];
    FOR_EACH_INDEPENDENT_LANE (lane)
        strays[lane] = (addresses[lane] - addresses[0]) ^ (uint64_t)lane * (uint32_t)step;
    return are_zero(strays, sizeof strays / 32);
}

// Turns addresses into offsets. False unless every active lane's is in bounds and aligned.
ALWAYS_INLINE bool locate(Runner *run, const Op *op, AccessKind kind, PtxSpace space, bool is_long,
                          uint32_t bytes, Pattern *pattern) {
    const uint64_t *longs = longs_at(run, op->a);
    const uint32_t *words = words_at(run, op->a);
    LaneMask active = run->active;
    unsigned leader = lowest_bit(active);
    uint64_t address =
        is_long ? longs[leader] + op->offset : (uint32_t)(words[leader] + op->offset);
    Request *request = &pattern->request;
    request->lanes = active;
    request->bytes = bytes;
    request->kind = kind;
    if (!find_view(run, op, space, address, pattern))
        return false;
    const View *view = pattern->view;
    uint64_t bias = op->offset - view->base;
    uint32_t first = (uint32_t)(address - view->base), last = view->bytes - bytes;

    // Most accesses are runs, which need no more than their ends checked.
    pattern->first = first;
    pattern->is_run = active == ALL_LANES && kind != ACCESS_ATOMIC &&
                      pattern->space != SPACE_LOCAL && pattern->space != SPACE_CONST &&
                      (is_long ? are_longs_a_run(longs, bytes) : are_words_a_run(words, bytes));
    if (pattern->is_run)
        return address - view->base < view->bytes && view->bytes - first >= WARP_SIZE * bytes &&
               !(address & (bytes - 1));

    _Alignas(32) uint32_t wrong[WARP_SIZE];
    FOR_EACH_INDEPENDENT_LANE (lane) {
        uint64_t offset = is_long ? longs[lane] + bias : (uint32_t)(words[lane] + (uint32_t)bias);
        uint32_t fill = (uint32_t)lane_fill(active, lane);
        uint32_t distance = ((uint32_t)offset - first) & fill;
        request->offsets[lane] = first + distance;
        wrong[lane] = ((uint32_t)(offset >> 32) & fill) | (distance & (bytes - 1)) |
                      -(uint32_t)(first + distance > last);
    }
    return are_zero(wrong, sizeof wrong / 32) && view->bytes >= bytes && !(address & (bytes - 1));
}

// Whether all lanes are within a row of the banks that starts at the first one's word.
ALWAYS_INLINE bool is_in_one_row(const Pattern *pattern) {
    _Alignas(32) uint32_t rows[WARP_SIZE];
    uint32_t start = pattern->first / BANK_BYTES * BANK_BYTES;
    FOR_EACH_INDEPENDENT_LANE (lane)
        rows[lane] = (pattern->request.offsets[lane] - start) / BANK_ROW_BYTES;
    return are_zero(rows, sizeof rows / 32);
}

ALWAYS_INLINE void price(Runner *run, const Op *op, const Pattern *pattern) {
    const Request *request = &pattern->request;
    uint32_t run_bytes = WARP_SIZE * request->bytes;
    if (pattern->space == SPACE_GLOBAL) {
        if (pattern->is_run)
            price_run(run, op, request->kind, pattern->view, pattern->first, run_bytes);
        else
            price_global(run, op, request, pattern->view);
    } else if (pattern->space == SPACE_SHARED) {
        bool is_one_row = !pattern->is_run && request->kind != ACCESS_ATOMIC &&
                          request->bytes <= BANK_BYTES && is_in_one_row(pattern);
        if (!pattern->is_run && !is_one_row) {
            price_shared(run, op, request);
            return;
        }
        count_at(run, op->site, COUNTER_SHARED_REQUESTS, 1);
        run->trace_sites[op->traced].passes = (uint8_t)divide_up(run_bytes, BANK_ROW_BYTES);
    } else if (op->traced != UNTRACED) {
        (pattern->space == SPACE_LOCAL ? price_local : price_constant)(run, op, request);
    }
}

// Gives every lane its offset in the host's memory.
ALWAYS_INLINE void spell_out(const Runner *run, Pattern *pattern) {
    uint32_t *offsets = pattern->request.offsets;
    uint32_t first = pattern->first, bytes = pattern->request.bytes;
    uint32_t stack_bytes = run->grid->stack_bytes;
    if (pattern->is_run)
        FOR_EACH_INDEPENDENT_LANE (lane)
            offsets[lane] = first + lane * bytes;
    else if (pattern->space == SPACE_LOCAL)
        FOR_EACH_INDEPENDENT_LANE (lane)
            offsets[lane] += lane * stack_bytes;
}
