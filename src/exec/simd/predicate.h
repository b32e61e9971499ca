// Comparisons, selection and logic on predicates.
#pragma once

#include "exec/simd/lanewise.h"

// The op's offset inverts the result.
#define COMPARISON(name, Source, expression)                                                       \
    static const Op *name(Runner *run, const Op *op) {                                             \
        const Source *as = slot_at(run, op->a), *bs = slot_at(run, op->b);                         \
        _Alignas(32) int32_t holds[WARP_SIZE];                                                     \
        FOR_EACH_INDEPENDENT_LANE (lane) {                                                         \
            Source a = as[lane], b = bs[lane];                                                     \
            holds[lane] = -(int32_t)(expression);                                                  \
        }                                                                                          \
        return give_predicate(run, op, lanes_filled(holds) ^ (LaneMask)op->offset);                \
    }

// clang-format off
COMPARISON(equal_16, uint32_t, (a ^ b) << 16 == 0)
COMPARISON(equal_32, uint32_t, a == b)
COMPARISON(equal_64, uint64_t, a == b)
COMPARISON(equal_f32, float, a == b)
COMPARISON(equal_f64, double, a == b)
COMPARISON(less_u16, uint32_t, a << 16 < b << 16)
COMPARISON(less_s16, uint32_t, (int32_t)(a << 16) < (int32_t)(b << 16))
COMPARISON(less_u32, uint32_t, a < b)
COMPARISON(less_s32, int32_t, a < b)
COMPARISON(less_u64, uint64_t, a < b)
COMPARISON(less_s64, int64_t, a < b)
COMPARISON(less_f32, float, a < b)
COMPARISON(less_f64, double, a < b)
COMPARISON(at_most_f32, float, a <= b)
COMPARISON(at_most_f64, double, a <= b)
// clang-format on

// Every comparison is one of three tests, perhaps with its operands swapped or its result inverted.
typedef enum { TEST_NONE, TEST_EQUAL, TEST_LESS, TEST_AT_MOST, TEST_COUNT } Test;

typedef struct {
    Test test;
    bool swaps, inverts;
} Reduction;

static Handler *choose_comparison(Op *op) {
    static Handler *const tests[TYPE_COUNT][TEST_COUNT] = {
        [TYPE_B16] = {NULL, equal_16},
        [TYPE_U16] = {NULL, equal_16, less_u16},
        [TYPE_S16] = {NULL, equal_16, less_s16},
        [TYPE_B32] = {NULL, equal_32},
        [TYPE_U32] = {NULL, equal_32, less_u32},
        [TYPE_S32] = {NULL, equal_32, less_s32},
        [TYPE_B64] = {NULL, equal_64},
        [TYPE_U64] = {NULL, equal_64, less_u64},
        [TYPE_S64] = {NULL, equal_64, less_s64},
        [TYPE_F32] = {NULL, equal_f32, less_f32, at_most_f32},
        [TYPE_F64] = {NULL, equal_f64, less_f64, at_most_f64},
    };
    static const Reduction of_integers[MOD_NAN + 1] = {
        [MOD_EQ] = {TEST_EQUAL, false, false}, [MOD_NE] = {TEST_EQUAL, false, true},
        [MOD_LT] = {TEST_LESS, false, false},  [MOD_LE] = {TEST_LESS, true, true},
        [MOD_GT] = {TEST_LESS, true, false},   [MOD_GE] = {TEST_LESS, false, true},
    };
    static const Reduction of_reals[MOD_NAN + 1] = {
        [MOD_EQ] = {TEST_EQUAL, false, false},   [MOD_NEU] = {TEST_EQUAL, false, true},
        [MOD_LT] = {TEST_LESS, false, false},    [MOD_GEU] = {TEST_LESS, false, true},
        [MOD_GT] = {TEST_LESS, true, false},     [MOD_LEU] = {TEST_LESS, true, true},
        [MOD_LE] = {TEST_AT_MOST, false, false}, [MOD_GTU] = {TEST_AT_MOST, false, true},
        [MOD_GE] = {TEST_AT_MOST, true, false},  [MOD_LTU] = {TEST_AT_MOST, true, true},
    };
    const PtxForm *form = op->step->form;
    Reduction reduction = (form->opcode == PTX_FSETP ? of_reals : of_integers)[form->comparison];
    if (form->operation || ptx_has(form, MOD_FTZ))
        return NULL;
    op->a = op->step->sources[reduction.swaps].slot;
    op->b = op->step->sources[!reduction.swaps].slot;
    op->offset = reduction.inverts ? ALL_LANES : 0;
    return tests[form->types[0]][reduction.test];
}

static const Op *select_32(Runner *run, const Op *op) {
    const uint32_t *as = slot_at(run, op->a), *bs = slot_at(run, op->b);
    LaneMask chosen = *mask_at(run, op->c);
    uint32_t *results = open_result(run, op, op->d);
    FOR_EACH_INDEPENDENT_LANE (lane)
        results[lane] = bs[lane] ^ ((as[lane] ^ bs[lane]) & (uint32_t)lane_fill(chosen, lane));
    close_result(run, op->d, results, sizeof *results);
    return op + 1;
}

static const Op *select_64(Runner *run, const Op *op) {
    const uint64_t *as = slot_at(run, op->a), *bs = slot_at(run, op->b);
    LaneMask chosen = *mask_at(run, op->c);
    uint64_t *results = open_result(run, op, op->d);
    FOR_EACH_INDEPENDENT_LANE (lane)
        results[lane] =
            bs[lane] ^ ((as[lane] ^ bs[lane]) & (uint64_t)(int64_t)lane_fill(chosen, lane));
    close_result(run, op->d, results, sizeof *results);
    return op + 1;
}

static const Op *and_predicates(Runner *run, const Op *op) {
    return give_predicate(run, op, *mask_at(run, op->a) & *mask_at(run, op->b));
}

static const Op *or_predicates(Runner *run, const Op *op) {
    return give_predicate(run, op, *mask_at(run, op->a) | *mask_at(run, op->b));
}

static const Op *xor_predicates(Runner *run, const Op *op) {
    return give_predicate(run, op, *mask_at(run, op->a) ^ *mask_at(run, op->b));
}

static const Op *not_predicate(Runner *run, const Op *op) {
    return give_predicate(run, op, ~*mask_at(run, op->a));
}

static const FastForm predicate_forms[] = {
    {select_32, "selp.b32 selp.u32 selp.s32 selp.f32 selp.b16 selp.u16 selp.s16"},
    {select_64, "selp.b64 selp.u64 selp.s64 selp.f64"},
    {and_predicates, "and.pred"},
    {or_predicates, "or.pred"},
    {xor_predicates, "xor.pred"},
    {not_predicate, "not.pred"},
};
