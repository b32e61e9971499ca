#include "exec/groups.h"

#include "exec/collective.h"

bool groups_wake(Warp *warp, GroupState state) {
    bool found = false;
    for (uint32_t i = warp->group_count; i--;) {
        if (warp->groups[i].state != state)
            continue;
        Group group = groups_remove(warp, i);
        group.state = GROUP_READY;
        groups_add(warp, group);
        found = true;
    }
    return found;
}

// Those of the lanes whose guard lets them take part in the block's collective.
static LaneMask participants(const Runner *run, const CodeBlock *block, LaneMask lanes) {
    LaneMask inversion = block->collective->instruction->guard_negated ? ALL_LANES : 0;
    return lanes & (*mask_at(run, block->collective_guard) ^ inversion);
}

static bool is_complete(const Runner *run, const Group *group, bool needs_whole_warp) {
    const CodeBlock *block = &run->code->blocks[group->block];
    LaneMask needed = needs_whole_warp ? ALL_LANES : 0;
    if (block->collective) {
        const uint32_t *masks = collective_masks(run, block->collective);
        FOR_EACH_BIT (lane, participants(run, block, group->lanes))
            needed |= masks[lane];
    }
    return !(needed & run->warp->live & ~group->lanes);
}

LaneMask gather_lanes(Runner *run, Group group) {
    Warp *warp = run->warp;
    for (uint32_t i = warp->group_count; i--;) {
        const Group *other = &warp->groups[i];
        if (other->state == GROUP_GATHERING && other->block == group.block &&
            group_depth(other) == group_depth(&group))
            group.lanes |= groups_remove(warp, i).lanes;
    }
    if (is_complete(run, &group, run->code->blocks[group.block].aligned))
        return group.lanes;
    group.state = GROUP_GATHERING;
    groups_add(warp, group);
    return 0;
}

// The groups that wait at a collective of one opcode, wherever it is in the code.
static const CodeBlock *block_waiting_at(const Runner *run, const Group *group, PtxOpcode opcode) {
    const CodeBlock *block = &run->code->blocks[group->block];
    bool waits = group->state == GROUP_GATHERING && block->collective &&
                 block->collective->form->opcode == opcode;
    return waits ? block : NULL;
}

static LaneMask lanes_waiting_with(const Runner *run, PtxOpcode opcode, LaneMask mask) {
    LaneMask found = 0;
    for (uint32_t i = 0; i < run->warp->group_count; i++) {
        const Group *group = &run->warp->groups[i];
        const CodeBlock *block = block_waiting_at(run, group, opcode);
        FOR_EACH_BIT (lane, block ? participants(run, block, group->lanes) : 0)
            if (collective_masks(run, block->collective)[lane] == mask)
                found |= lane_bit(lane);
    }
    return found;
}

static void serve(Runner *run, PtxOpcode opcode, LaneMask lanes) {
    Warp *warp = run->warp;
    Exchange exchange = {0};
    for (uint32_t i = 0; i < warp->group_count; i++) {
        const CodeBlock *block = block_waiting_at(run, &warp->groups[i], opcode);
        run->active = warp->groups[i].lanes & lanes;
        if (block && run->active)
            collective_post(run, block->collective, &exchange);
    }
    for (uint32_t i = warp->group_count; i--;) {
        const CodeBlock *block = block_waiting_at(run, &warp->groups[i], opcode);
        run->active = warp->groups[i].lanes & lanes;
        if (!block || !run->active)
            continue;
        collective_collect(run, block->collective, &exchange);
        Group served = warp->groups[i];
        served.lanes = run->active;
        served.state = GROUP_SERVED;
        if (!(warp->groups[i].lanes &= ~lanes))
            groups_remove(warp, i);
        groups_add(warp, served);
    }
}

// Since Volta, lanes at different instructions take part in one collective if the masks are equal.
static bool serve_across_blocks(Runner *run, const Group *group) {
    const CodeBlock *block = &run->code->blocks[group->block];
    FOR_EACH_BIT (lane, block->collective ? participants(run, block, group->lanes) : 0) {
        PtxOpcode opcode = block->collective->form->opcode;
        LaneMask mask = collective_masks(run, block->collective)[lane];
        LaneMask waiting = lanes_waiting_with(run, opcode, mask);
        if (!(mask & run->warp->live & ~waiting)) {
            serve(run, opcode, waiting);
            return true;
        }
    }
    return false;
}

bool release_gathered(Runner *run) {
    Warp *warp = run->warp;
    bool some_spin = false;
    for (uint32_t i = 0; i < warp->group_count; i++)
        some_spin |= warp->groups[i].state == GROUP_YIELDED;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        Group *group = &warp->groups[i];
        if (group->state != GROUP_GATHERING)
            continue;
        // Lanes that spin may yet come to an aligned instruction; no others will.
        if (is_complete(run, group, run->code->blocks[group->block].aligned && some_spin)) {
            group->state = GROUP_CLEARED;
            return true;
        }
        if (serve_across_blocks(run, group))
            return true;
    }
    return false;
}
