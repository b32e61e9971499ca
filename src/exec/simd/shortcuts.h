// The commonest loads of words, each in the fewest steps. False leaves a load to simd/memory.h.
#pragma once

#include "exec/simd/drafting.h"

// A whole warp reads within one row of the banks, and each eight lanes within eight words: a run,
// one word for all, or part of a tile.
ALWAYS_INLINE bool load_from_one_row(Runner *run, const Op *op) {
#ifdef __AVX2__
    const uint32_t *words = words_at(run, op->a);
    uint32_t first = words[0] + (uint32_t)op->offset, bytes = run->grid->shared_bytes;
    if (run->active != ALL_LANES || first >= bytes || bytes - first < 4 || first % 4)
        return false;
    __m256i start = _mm256_set1_epi32((int)words[0]), steps[4];
    __m256i reach = _mm256_set1_epi32((int)MIN(bytes - first - 4, BANK_ROW_BYTES - 4));
    __m256i farthest = reach, all_distances = _mm256_setzero_si256(), all_steps = all_distances;
    for (unsigned i = 0; i < 4; i++) {
        __m256i places = _mm256_load_si256((const __m256i *)words + i);
        __m256i distances = _mm256_sub_epi32(places, start);
        steps[i] = _mm256_sub_epi32(places, _mm256_set1_epi32((int)words[8 * i]));
        farthest = _mm256_max_epu32(farthest, distances);
        all_distances |= distances;
        all_steps |= steps[i];
    }
    __m256i wrong =
        (farthest ^ reach) | _mm256_slli_epi32(all_distances, 30) | _mm256_srli_epi32(all_steps, 5);
    if (!_mm256_testz_si256(wrong, wrong))
        return false;
    // The result may be in the addresses' slot, so each part is read before it is written.
    const uint8_t *shared = run->block->shared;
    uint32_t offset = (uint32_t)op->offset;
    __m256i *results = slot_at(run, op->d);
    for (unsigned i = 0; i < 4; i++) {
        __m256i row = _mm256_loadu_si256((const __m256i *)(shared + (words[8 * i] + offset)));
        results[i] = _mm256_permutevar8x32_epi32(row, _mm256_srli_epi32(steps[i], 2));
    }
    count_at(run, op->site, COUNTER_SHARED_REQUESTS, 1);
    run->trace_sites[op->traced].passes = 1;
    return true;
#else
    (void)run, (void)op;
    return false;
#endif
}

enum { MOST_STRAGGLERS = 2 };

// One or two lanes are left in a loop, as at the end of the longest rows of a sparse matrix. Their
// values are blended in: a scalar store would stall the next instruction's vector load until the
// host's own cache miss had been served.
ALWAYS_INLINE bool load_for_stragglers(Runner *run, const Op *op) {
    LaneMask active = run->active;
    if (count_bits(active) > MOST_STRAGGLERS)
        return false;
    const View *view = &run->sites[op->site].view;
    const uint64_t *longs = longs_at(run, op->a);
    unsigned low = lowest_bit(active), high = WARP_SIZE - 1 - (unsigned)__builtin_clz(active);
    uint64_t first = longs[low] + op->offset, second = longs[high] + op->offset;
    uint64_t at = first - view->base, other_at = second - view->base;
    if (MAX(at, other_at) >= view->bytes || MAX(at, other_at) + 4 > view->bytes ||
        (first | second) % 4)
        return false;
    if (is_drafted(run, SPACE_GLOBAL)) {
        journal_run(run->journal, op->site, EFFECT_LOAD, view->host + at, 4);
        journal_run(run->journal, op->site, EFFECT_LOAD, view->host + other_at, 4);
    }
    uint32_t value = *(const uint32_t *)(view->host + at);
    uint32_t other = *(const uint32_t *)(view->host + other_at);
    uint32_t *results = words_at(run, op->d);
    FOR_EACH_INDEPENDENT_LANE (lane) {
        uint32_t loaded = lane == low ? value : other;
        results[lane] ^= (results[lane] ^ loaded) & (uint32_t)lane_fill(active, lane);
    }

    at += view->priced_base;
    other_at += view->priced_base;
    TraceLine line = line_at(view, at) | 1U << at / SECTOR_BYTES % 4;
    TraceLine other_line = line_at(view, other_at) | 1U << other_at / SECTOR_BYTES % 4;
    bool are_apart = at / LINE_BYTES != other_at / LINE_BYTES;
    uint8_t *end = put_line(run->trace_end, are_apart ? line : line | other_line);
    put_line(end, other_line);
    keep_lines(run, op, end + are_apart * sizeof line);
    count_global(run, op, ACCESS_LOAD, 1 + (line != other_line), 4 * count_bits(active));
    return true;
}
