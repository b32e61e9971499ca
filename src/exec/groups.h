// Divergence. A warp's lanes are in groups, each with its own place in the code. The deepest call
// and then the lowest block runs first, and groups that meet there become one.
#pragma once

#include "exec/warp.h"

#define NO_RIVAL UINT64_MAX

static inline bool group_can_run(const Group *group) {
    return group->state <= GROUP_SERVED;
}

static inline uint64_t rank_of(uint32_t depth, uint32_t block) {
    return (uint64_t)~depth << 32 | 2 * block;
}

static inline uint32_t group_depth(const Group *group) {
    return ~(uint32_t)(group->rank >> 32);
}

// Lanes that go round a loop wait for those that are still inside it.
static inline void group_move(const Code *code, Group *group, uint32_t to) {
    group->rank = to > group->block ? rank_of(group_depth(group), to)
                                    : rank_of(group_depth(group), code->blocks[to].loop_end) + 1;
    group->block = to;
}

static inline void groups_add(Warp *warp, Group group) {
    for (uint32_t i = 0; i < warp->group_count; i++) {
        Group *other = &warp->groups[i];
        if (other->rank == group.rank && other->block == group.block &&
            other->state == group.state && other->barrier == group.barrier) {
            other->lanes |= group.lanes;
            return;
        }
    }
    warp->groups[warp->group_count++] = group;
}

static inline Group groups_remove(Warp *warp, uint32_t index) {
    Group group = warp->groups[index];
    warp->groups[index] = warp->groups[--warp->group_count];
    return group;
}

// Removes the group that runs next, and gives the rank of the one after it. False if none can run.
static inline bool groups_take(Warp *warp, Group *taken, uint64_t *rival) {
    uint64_t lowest = NO_RIVAL;
    uint32_t chosen = 0;
    *rival = NO_RIVAL;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        uint64_t rank = group_can_run(&warp->groups[i]) ? warp->groups[i].rank : NO_RIVAL;
        *rival = MIN(*rival, MAX(rank, lowest));
        chosen = rank < lowest ? i : chosen;
        lowest = MIN(rank, lowest);
    }
    if (lowest == NO_RIVAL)
        return false;
    *taken = groups_remove(warp, chosen);
    return true;
}

// Makes every group in one state ready. Says whether there was any.
bool groups_wake(Warp *warp, GroupState state);

// For a group at a block that gathers: gives its lanes and those that wait there, if all that it
// needs have come. If not, it waits with them, and gets none.
LaneMask gather_lanes(Runner *run, Group group);

// When no group can run: lets go those gathered lanes that wait for none but each other.
bool release_gathered(Runner *run);
