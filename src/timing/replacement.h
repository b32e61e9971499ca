// Which line of a full set a cache gives up. A policy is one file in policies/replacement/;
// docs/extending.md shows how to add one.
#pragma once

#include <stdbool.h>

#include "base/bits.h"
#include "gpu/policies.h"

// Each set has one word of `state` for its policy, which starts as zero. A set has 1 to 16 ways.
typedef struct {
    // A way was hit, or has just been given a new line.
    void (*use)(uint64_t *state, unsigned ways, unsigned way, bool is_new);
    // Gives a way, and is asked only when none is empty. `hash` is that of the line that comes.
    unsigned (*evict)(uint64_t state, unsigned ways, uint64_t hash);
} ReplacementPolicy;

#define DECLARE_POLICY(name) extern const ReplacementPolicy replace_##name;
REPLACEMENT_POLICIES(DECLARE_POLICY)
#undef DECLARE_POLICY

// For policies that keep their ways in a queue. The state holds a way in each nibble, latest first,
// and is stored XOR NATURAL_ORDER.
#define NATURAL_ORDER UINT64_C(0xfedcba9876543210)
#define EACH_NIBBLE UINT64_C(0x1111111111111111)

static inline unsigned oldest_way(uint64_t state, unsigned ways) {
    return ((state ^ NATURAL_ORDER) >> (4 * (ways - 1))) & 15;
}

static inline void make_latest(uint64_t *state, unsigned way) {
    uint64_t order = *state ^ NATURAL_ORDER, others = order ^ (way * EACH_NIBBLE);
    unsigned shift = lowest_bit((others - EACH_NIBBLE) & ~others & (EACH_NIBBLE << 3)) - 3;
    uint64_t later = order & ((UINT64_C(1) << shift) - 1);
    uint64_t earlier = order & (~UINT64_C(15) << shift);
    *state = (earlier | later << 4 | way) ^ NATURAL_ORDER;
}
