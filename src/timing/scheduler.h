// What a warp scheduler's policy sees. Each file in policies/scheduler defines one function,
// schedule_NAME; docs/extending.md shows how to add one.
#pragma once

#include <stdint.h>

#include "base/bits.h"
#include "gpu/policies.h"

// A set of warps has a bit for each of an SM's warp slots. A block's warps are neighbours, and
// warp slot N belongs to scheduler N % schedulers.
typedef struct {
    uint64_t ready; // this scheduler's warps that could issue: at least two
    uint64_t last;  // the one that it last issued from, or none if that one's block has gone
    const uint64_t *blocks; // the warps of each resident block, oldest first
    uint32_t block_count, schedulers;
} SchedulerView;

// Gives the slot of one of the ready warps.
typedef unsigned SchedulerPolicy(const SchedulerView *view);

#define DECLARE_POLICY(name) SchedulerPolicy schedule_##name;
SCHEDULER_POLICIES(DECLARE_POLICY)
#undef DECLARE_POLICY

// The first of `warps` past `last`, going round.
static inline unsigned next_in_turn(uint64_t warps, uint64_t last) {
    uint64_t later = warps & -(last << 1);
    return lowest_bit(later ? later : warps);
}
