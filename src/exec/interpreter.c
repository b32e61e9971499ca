#include "exec/interpreter.h"

#include "exec/control.h"
#include "exec/entries.h"
#include "exec/lanes.h"
#include "exec/specials.h"

// Keeps the turn's trace in one open entry while it fits, so that an idle turn can still be
// dropped.
static bool settle_trace(Runner *run) {
    Text *late = &run->late_events;
    size_t length = late->length;
    late->length = 0;
    if (late->failed)
        return fault_no_memory(run);
    if ((size_t)(run->trace_end - run->trace_start) + length > FLUSH_BYTES) {
        run->long_turn = true;
        close_entry(run, LOG_RECORDS);
        if (!open_entry(run, length + turn_trace_bytes(run->code)))
            return false;
    }
    if (length)
        memcpy(run->trace_end, late->bytes, length);
    run->trace_end += length;
    return true;
}

// At a back edge: whether the lanes saw in memory just what they saw the time before.
static bool saw_nothing_new(Warp *warp, LaneMask lanes) {
    lanes &= warp->polled;
    bool same = !(lanes & ~warp->has_last_poll);
    FOR_EACH_BIT (lane, lanes) {
        same = same && warp->poll[lane] == warp->last_poll[lane];
        warp->last_poll[lane] = warp->poll[lane];
    }
    warp->has_last_poll |= lanes;
    warp->polled &= ~lanes;
    return same;
}

ALWAYS_INLINE bool run_block(Runner *run, const CodeBlock *block, uint32_t index, const Op *op,
                             uint64_t threads) {
    run->counts.of[COUNTER_WARP_INSTRUCTIONS] += block->instructions;
    run->counts.by_code[index % CODE_BINS] += block->instructions;
    run->counts.of[COUNTER_THREAD_INSTRUCTIONS] += block->instructions * threads;
    run->tallies.blocks[index].visits++;
    run->tallies.blocks[index].threads += threads;
    run->warp->clock += (uint64_t)block->instructions * CYCLES_PER_INSTRUCTION;
    run->budget -= (int32_t)block->instructions + 1;

    uint8_t *record = run->trace_end;
    reclaim_ahead(record, 1);
    size_t site_bytes = block->traced * sizeof(TraceSite);
    memcpy(record, &index, sizeof index);
    run->trace_sites = (TraceSite *)(record + sizeof index);
    run->trace_end = record + sizeof index + site_bytes;
    if (site_bytes <= 16)
        memset(run->trace_sites, 0, 16); // a constant size needs no call
    else
        memset(run->trace_sites, 0, site_bytes);

    for (const Op *end = block->ops_end; op != end;)
        if (UNLIKELY(!(op = op->handler(run, op))))
            return false;
    if (UNLIKELY(run->trace_end - run->trace_start > FLUSH_BYTES || run->late_events.length))
        return settle_trace(run);
    return true;
}

// Moves lanes along an edge. False when they must stop there for now, and have been put back.
ALWAYS_INLINE bool follow_edge(Runner *run, Group *group, uint32_t to, uint64_t rival) {
    bool goes_back = to <= group->block, stops = false;
    if (goes_back) {
        if (UNLIKELY(to == run->warp->idle_loop || (run->warp->polled & group->lanes &&
                                                    saw_nothing_new(run->warp, group->lanes))))
            group->state = GROUP_YIELDED;
        stops = group->state == GROUP_YIELDED || run->budget <= 0;
    }
    group_move(run->code, group, to);
    if (!stops && group->rank < rival)
        return true;
    groups_add(run->warp, *group);
    return false;
}

// After a block's ops. False when the group has stopped, and has been put back.
ALWAYS_INLINE bool follow_branch(Runner *run, Group *group, uint64_t *rival) {
    const CodeBlock *block = &run->code->blocks[group->block];
    LaneMask taken = group->lanes & (*mask_at(run, block->condition) ^ block->inversion);
    if (taken && taken != group->lanes) {
        Group others = *group;
        others.lanes &= ~taken;
        group->lanes = taken;
        follow_edge(run, &others, block->next, 0);
        *rival = MIN(*rival, others.rank);
        count_at(run, block->end_site, COUNTER_DIVERGENT_BRANCHES, 1);
    }
    return follow_edge(run, group, taken ? block->target : block->next, *rival);
}

// Runs one group until another should go first. `rival` is the rank of that other. `is_at_end`
// says that the ops of the group's block have run.
static bool run_group(Runner *run, Group group, uint64_t rival, bool is_at_end) {
    Warp *warp = run->warp;
    LaneMask counted = 0;
    uint64_t threads = 0;
    for (;; is_at_end = false) {
        const CodeBlock *block = &run->code->blocks[group.block];
        const Op *first = block->ops;
        if (UNLIKELY(block->gathers) && !is_at_end) {
            if (group.state == GROUP_SERVED)
                first = block->after_collective;
            else if (group.state == GROUP_READY && group.lanes != warp->live &&
                     !(group.lanes = gather_lanes(run, group)))
                return true;
            group.state = GROUP_READY;
        }
        if (group.lanes != counted) {
            run->active = counted = group.lanes;
            run->idle = warp->live & ~group.lanes;
            threads = count_bits(group.lanes);
        }
        if (!is_at_end && !run_block(run, block, group.block, first, threads))
            return false;
        if (block->end != END_BRANCH)
            return end_block(run, group);
        if (!follow_branch(run, &group, &rival))
            return true;
    }
}

// The same as run_group for a warp whose lanes are all together, and as long as they are: then
// nothing needs ranking. The group stays where it is, and is written only when it stops.
static bool run_together(Runner *run) {
    Warp *warp = run->warp;
    Group *group = warp->groups;
    const CodeBlock *blocks = run->code->blocks;
    LaneMask lanes = run->active = warp->live;
    uint64_t threads = count_bits(lanes);
    uint32_t index = group->block, before = PTX_NONE;
    run->idle = 0;
    for (;;) {
        const CodeBlock *block = &blocks[index];
        if (!run_block(run, block, index, block->ops, threads))
            return false;
        LaneMask taken = lanes & (*mask_at(run, block->condition) ^ block->inversion);
        uint32_t to = taken ? block->target : block->next;
        if (block->end != END_BRANCH || (taken && taken != lanes) ||
            (to <= index && (run->budget <= 0 || warp->polled || to == warp->idle_loop)))
            break;
        before = index;
        index = to;
    }
    if (before != PTX_NONE) {
        group->block = before;
        group_move(run->code, group, index);
    }
    if (!blocks[index].syncs) {
        warp->group_count = 0;
        Group taken = {group->rank, lanes, index, GROUP_READY, 0};
        return blocks[index].end == END_BRANCH ? run_group(run, taken, NO_RIVAL, true)
                                               : end_block(run, taken);
    }
    group->state = GROUP_AT_BARRIER;
    barrier_sync_warp(run);
    return true;
}

bool run_groups(Runner *run) {
    Warp *warp = run->warp;
    uint32_t own_barriers = (uint32_t)run->counts.of[COUNTER_BARRIERS];
    do {
        Group group;
        uint64_t rival;
        if (warp->group_count == 1 && warp->groups[0].state == GROUP_READY) {
            if (!run_together(run))
                return false;
        } else if (groups_take(warp, &group, &rival)) {
            if (!run_group(run, group, rival, false))
                return false;
        } else if (!release_gathered(run)) {
            break;
        }
        // After a barrier the warps go on in order, whichever of them arrived last.
    } while (warp->live && run->budget > 0 &&
             own_barriers == (uint32_t)run->counts.of[COUNTER_BARRIERS]);
    return true;
}
