// The shapes that fast handlers share. Each is a plain loop over 32 lanes, written so that the
// compiler turns it into vector instructions.
#pragma once

#include "exec/decoders.h"
#include "exec/simd/simd.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// A result may be in the same slot as a source, but each lane touches only its own part.
#ifdef __clang__
#define FOR_EACH_INDEPENDENT_LANE(lane) FOR_EACH_LANE (lane)
#else
#define FOR_EACH_INDEPENDENT_LANE(lane)                                                            \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 8") FOR_EACH_LANE (lane)
#endif

// A table, since vector units before AVX2 cannot shift each lane by its own amount.
static const _Alignas(32) LaneMask lane_bits[WARP_SIZE] = {
    1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
    1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
    1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
    1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};

// All ones in a lane that the mask has, and zero in the others.
ALWAYS_INLINE int32_t lane_fill(LaneMask mask, unsigned lane) {
    return -(int32_t)((mask & lane_bits[lane]) != 0);
}

// The lanes whose fill is all ones.
ALWAYS_INLINE LaneMask lanes_filled(const int32_t fills[WARP_SIZE]) {
    LaneMask lanes = 0;
#ifdef __AVX2__
    const __m256i *parts = (const __m256i *)fills;
    __m256i bytes = _mm256_packs_epi16(
        _mm256_packs_epi32(_mm256_loadu_si256(parts), _mm256_loadu_si256(parts + 1)),
        _mm256_packs_epi32(_mm256_loadu_si256(parts + 2), _mm256_loadu_si256(parts + 3)));
    lanes = (LaneMask)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
#else
    FOR_EACH_LANE (lane)
        lanes |= lane_bits[lane] & (LaneMask)fills[lane];
#endif
    return lanes;
}

// Whether `count` vectors of 32 bytes are all zero. Folding them to a scalar would take longer.
ALWAYS_INLINE bool are_zero(const void *vectors, unsigned count) {
#ifdef __AVX2__
    __m256i all = _mm256_setzero_si256();
    for (unsigned i = 0; i < count; i++)
        all |= _mm256_loadu_si256((const __m256i *)vectors + i);
    return _mm256_testz_si256(all, all);
#else
    uint64_t all = 0;
    for (unsigned i = 0; i < 4 * count; i++)
        all |= ((const uint64_t *)vectors)[i];
    return !all;
#endif
}

ALWAYS_INLINE LaneMask lanes_equal_to(const uint32_t values[WARP_SIZE], uint32_t value) {
    _Alignas(32) int32_t fills[WARP_SIZE];
    FOR_EACH_INDEPENDENT_LANE (lane)
        fills[lane] = -(values[lane] == value);
    return lanes_filled(fills);
}

// GCC would make a loop into moves of 16 bytes, which the next handler's loads of 32 must wait for.
ALWAYS_INLINE void copy_words(void *to, const void *from) {
    typedef uint32_t Eight __attribute__((vector_size(32), aligned(4)));
    const Eight *parts = from;
    Eight first = parts[0], second = parts[1], third = parts[2], fourth = parts[3], *results = to;
    results[0] = first, results[1] = second, results[2] = third, results[3] = fourth;
}

static void merge_words(uint32_t *restrict to, const uint32_t *restrict from, LaneMask lanes) {
    FOR_EACH_INDEPENDENT_LANE (lane)
        to[lane] ^= (to[lane] ^ from[lane]) & (uint32_t)lane_fill(lanes, lane);
}

static void merge_longs(uint64_t *restrict to, const uint64_t *restrict from, LaneMask lanes) {
    FOR_EACH_INDEPENDENT_LANE (lane)
        to[lane] ^= (to[lane] ^ from[lane]) & (uint64_t)(int64_t)lane_fill(lanes, lane);
}

// Where to compute all 32 lanes of a result: in place, unless idle lanes must keep their values.
ALWAYS_INLINE void *open_result(Runner *run, const Op *op, Slot slot) {
    return run->idle & op->protect ? run->scratch : slot_at(run, slot);
}

ALWAYS_INLINE void close_result(Runner *run, Slot slot, const void *result, size_t lane_bytes) {
    if (LIKELY(result != run->scratch))
        return;
    if (lane_bytes == 4)
        merge_words(slot_at(run, slot), result, run->active);
    else
        merge_longs(slot_at(run, slot), result, run->active);
}

ALWAYS_INLINE const Op *give_predicate(Runner *run, const Op *op, LaneMask value) {
    write_predicate(run, op->d, run->active, value);
    return op + 1;
}

// Defines a handler whose result is `expression`, of the lane's sources a, b and c.
#define LANEWISE_MIXED(name, Result, A, B, C, expression)                                          \
    static const Op *name(Runner *run, const Op *op) {                                             \
        const A *as = slot_at(run, op->a);                                                         \
        const B *bs = slot_at(run, op->b);                                                         \
        const C *cs = slot_at(run, op->c);                                                         \
        Result *results = open_result(run, op, op->d);                                             \
        FOR_EACH_INDEPENDENT_LANE (lane) {                                                         \
            __attribute__((unused)) A a = as[lane];                                                \
            __attribute__((unused)) B b = bs[lane];                                                \
            __attribute__((unused)) C c = cs[lane];                                                \
            results[lane] = (Result)(expression);                                                  \
        }                                                                                          \
        close_result(run, op->d, results, sizeof(Result));                                         \
        return op + 1;                                                                             \
    }

#define LANEWISE(name, Result, Source, expression)                                                 \
    LANEWISE_MIXED(name, Result, Source, Source, Source, expression)

// The same, but left to exec/alu when `is_unusual`, of a, b, c and the result d, holds in any lane.
#define LANEWISE_UNLESS(name, Result, Source, expression, is_unusual)                              \
    static const Op *name(Runner *run, const Op *op) {                                             \
        const Source *as = slot_at(run, op->a), *bs = slot_at(run, op->b);                         \
        const Source *cs = slot_at(run, op->c);                                                    \
        Result *results = (Result *)run->scratch;                                                  \
        _Alignas(32) int32_t unusual[WARP_SIZE];                                                   \
        FOR_EACH_INDEPENDENT_LANE (lane) {                                                         \
            __attribute__((unused)) Source a = as[lane], b = bs[lane], c = cs[lane];               \
            Result d = results[lane] = (Result)(expression);                                       \
            (void)d;                                                                               \
            unusual[lane] = -(int32_t)(is_unusual);                                                \
        }                                                                                          \
        if (UNLIKELY(lanes_filled(unusual) & run->active))                                         \
            return run_alu_by_lane(run, op);                                                       \
        close_result(run, op->d, results, sizeof(Result));                                         \
        return op + 1;                                                                             \
    }

// The instructions that a handler serves, by their exact spellings.
typedef struct {
    Handler *handler;
    const char *spellings;
} FastForm;

static Handler *find_form(const FastForm *forms, size_t count, const char *spelling) {
    size_t length = strlen(spelling);
    for (size_t i = 0; i < count; i++)
        for (const char *at = forms[i].spellings; (at = strstr(at, spelling)); at += length)
            if ((at == forms[i].spellings || at[-1] == ' ') && (!at[length] || at[length] == ' '))
                return forms[i].handler;
    return NULL;
}
