// Moves values between memory and the lanes of registers, once the addresses have been checked.
#pragma once

#include "exec/simd/lanewise.h"

// How a lane's value gets from memory to its register.
typedef enum { MOVE_32, MOVE_64, MOVE_U8, MOVE_S8, MOVE_U16, MOVE_S16, MOVE_U32, MOVE_S32 } Move;

static const uint8_t moved_bytes[] = {4, 8, 1, 1, 2, 2, 4, 4};

// Every address has been checked to be aligned.
#define GATHER(Result, Stored)                                                                     \
    if (offsets)                                                                                   \
        FOR_EACH_INDEPENDENT_LANE (lane)                                                           \
            ((Result *)results)[lane] = (Result) * (const Stored *)(host + offsets[lane]);         \
    else                                                                                           \
        FOR_EACH_INDEPENDENT_LANE (lane)                                                           \
        ((Result *)results)[lane] = (Result)((const Stored *)host)[lane]

// Without offsets, it takes a run.
ALWAYS_INLINE void gather(Move move, const uint8_t *host, const uint32_t *offsets, void *results) {
    switch (move) {
    case MOVE_32: GATHER(uint32_t, uint32_t); break;
    case MOVE_64: GATHER(uint64_t, uint64_t); break;
    case MOVE_U8: GATHER(uint32_t, uint8_t); break;
    case MOVE_S8: GATHER(int32_t, int8_t); break; // NOLINT(bugprone-signed-char-misuse)
    case MOVE_U16: GATHER(uint32_t, uint16_t); break;
    case MOVE_S16: GATHER(int32_t, int16_t); break;
    case MOVE_U32: GATHER(uint64_t, uint32_t); break;
    case MOVE_S32: GATHER(int64_t, int32_t); break;
    }
}

#define SCATTER(Stored, Value)                                                                     \
    FOR_EACH_BIT (lane, lanes)                                                                     \
    *(Stored *)(host + offsets[lane]) = (Stored)((const Value *)values)[lane]

ALWAYS_INLINE void scatter(Move move, uint8_t *host, const uint32_t *offsets, LaneMask lanes,
                           const void *values) {
    switch (move) {
    case MOVE_32: SCATTER(uint32_t, uint32_t); break;
    case MOVE_64: SCATTER(uint64_t, uint64_t); break;
    case MOVE_U8:
    case MOVE_S8: SCATTER(uint8_t, uint32_t); break;
    case MOVE_U16:
    case MOVE_S16: SCATTER(uint16_t, uint32_t); break;
    case MOVE_U32:
    case MOVE_S32: SCATTER(uint32_t, uint64_t); break;
    }
}

#undef GATHER
#undef SCATTER

// Tiles in shared memory are read by eight lanes at a time from within eight words.
ALWAYS_INLINE void gather_shared_words(const uint8_t *host, const uint32_t *offsets,
                                       uint32_t *results) {
#ifdef __AVX2__
    for (unsigned lane = 0; lane < WARP_SIZE; lane += 8) {
        __m256i places = _mm256_load_si256((const __m256i *)(offsets + lane));
        __m256i distances = _mm256_sub_epi32(places, _mm256_set1_epi32((int)offsets[lane]));
        if (_mm256_testz_si256(distances, _mm256_set1_epi32(~31))) {
            __m256i row = _mm256_loadu_si256((const __m256i *)(host + offsets[lane]));
            _mm256_storeu_si256((__m256i *)(results + lane),
                                _mm256_permutevar8x32_epi32(row, _mm256_srli_epi32(distances, 2)));
        } else {
            for (unsigned i = lane; i < lane + 8; i++)
                results[i] = *(const uint32_t *)(host + offsets[i]);
        }
    }
#else
    gather(MOVE_32, host, offsets, results);
#endif
}

// One value to every lane.
ALWAYS_INLINE void spread_value(Move move, const uint8_t *host, void *results) {
    static const uint32_t no_offsets[WARP_SIZE];
    gather(move, host, no_offsets, results);
}

#ifdef __AVX2__
// Within each half of four vectors.
ALWAYS_INLINE void transpose_quads(__m256i quads[4]) {
    __m256i low_ab = _mm256_unpacklo_epi32(quads[0], quads[1]);
    __m256i high_ab = _mm256_unpackhi_epi32(quads[0], quads[1]);
    __m256i low_cd = _mm256_unpacklo_epi32(quads[2], quads[3]);
    __m256i high_cd = _mm256_unpackhi_epi32(quads[2], quads[3]);
    quads[0] = _mm256_unpacklo_epi64(low_ab, low_cd);
    quads[1] = _mm256_unpackhi_epi64(low_ab, low_cd);
    quads[2] = _mm256_unpacklo_epi64(high_ab, high_cd);
    quads[3] = _mm256_unpackhi_epi64(high_ab, high_cd);
}
#endif

// Four words for each of all lanes, to four registers.
ALWAYS_INLINE void gather_quads(const Runner *run, const Operand *registers, const uint8_t *host,
                                const uint32_t *offsets) {
#ifdef __AVX2__
    __m256i *words[4];
    for (unsigned i = 0; i < 4; i++)
        words[i] = slot_at(run, registers[i].slot);
    for (unsigned part = 0; part < 4; part++, offsets += 8) {
        __m256i quads[4];
        for (unsigned i = 0; i < 4; i++)
            quads[i] = _mm256_loadu2_m128i((const __m128i *)(host + offsets[i + 4]),
                                           (const __m128i *)(host + offsets[i]));
        transpose_quads(quads);
        for (unsigned i = 0; i < 4; i++)
            words[i][part] = quads[i];
    }
#else
    for (unsigned i = 0; i < 4; i++)
        gather(MOVE_32, host + 4 * i, offsets, slot_at(run, registers[i].slot));
#endif
}

// Where lanes have one address, the highest wins.
ALWAYS_INLINE void scatter_quads(const Runner *run, const Operand *registers, uint8_t *host,
                                 const uint32_t *offsets) {
#ifdef __AVX2__
    for (unsigned part = 0; part < 4; part++, offsets += 8) {
        __m256i quads[4];
        for (unsigned i = 0; i < 4; i++)
            quads[i] = ((const __m256i *)slot_at(run, registers[i].slot))[part];
        transpose_quads(quads);
        for (unsigned i = 0; i < 4; i++)
            _mm_storeu_si128((__m128i *)(host + offsets[i]), _mm256_castsi256_si128(quads[i]));
        for (unsigned i = 0; i < 4; i++)
            _mm_storeu_si128((__m128i *)(host + offsets[i + 4]),
                             _mm256_extracti128_si256(quads[i], 1));
    }
#else
    for (unsigned i = 0; i < 4; i++)
        scatter(MOVE_32, host + 4 * i, offsets, ALL_LANES, slot_at(run, registers[i].slot));
#endif
}
