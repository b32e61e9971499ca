// Notes a draft's accesses to device memory in its journal.
#pragma once

#include "exec/simd/pattern.h"

ALWAYS_INLINE EffectKind effect_of(AccessKind kind) {
    return kind == ACCESS_LOAD    ? EFFECT_LOAD
           : kind == ACCESS_STORE ? EFFECT_STORE
                                  : EFFECT_ADD_WORDS;
}

// Neighbouring lanes that follow each other in memory make one effect.
static uint8_t *journal_request(Journal *journal, uint32_t site, const Request *request,
                                const View *view) {
    const uint32_t *offsets = request->offsets;
    uint32_t lowest = UINT32_MAX, highest = 0, bytes = request->bytes;
    FOR_EACH_INDEPENDENT_LANE (lane) {
        lowest = MIN(lowest, offsets[lane]);
        highest = MAX(highest, offsets[lane]);
    }
    EffectKind kind = effect_of(request->kind);
    if (!journal_reach(journal, site, kind, view->host + lowest, highest - lowest + bytes))
        return NULL;
    _Alignas(32) uint32_t steps[WARP_SIZE] = {0};
    for (unsigned lane = 1; lane < WARP_SIZE; lane++)
        steps[lane] = offsets[lane] - offsets[lane - 1];
    uint64_t followers = lanes_equal_to(steps, bytes) & request->lanes & request->lanes << 1;
    uint32_t data = journal_open(journal, kind == EFFECT_LOAD ? 0 : WARP_SIZE * bytes);
    FOR_EACH_BIT (lane, request->lanes & ~followers)
        journal_list(journal, kind, view->host + offsets[lane],
                     (1 + lowest_bit(~(followers >> (lane + 1)))) * bytes,
                     data + (uint32_t)lane * bytes);
    return journal->data + data;
}

ALWAYS_INLINE bool is_drafted(const Runner *run, PtxSpace space) {
    return UNLIKELY(run->journal) && (space == SPACE_GLOBAL || space == SPACE_CONST);
}

// Gives the place for what it writes, by lane.
ALWAYS_INLINE uint8_t *journal_pattern(Runner *run, const Op *op, const Pattern *pattern) {
    const Request *request = &pattern->request;
    if (!pattern->is_run)
        return journal_request(run->journal, op->site, request, pattern->view);
    return journal_run(run->journal, op->site, effect_of(request->kind),
                       pattern->view->host + pattern->first, WARP_SIZE * request->bytes);
}
