// A region's blocks as one graph, and what leaving it costs.
#include "lower/lowering.h"

static void add_overhead(Lowering *lowering, const char *steps) {
    node_at(lowering, expand(lowering, steps, NULL, true))->has_effect = true;
}

static bool is_hoisted(const Facts *facts, const PtxInstruction *instruction) {
    uint32_t result = only_result(instruction);
    return result != PTX_NONE && facts->registers[result].hoisted;
}

static void translate_invariants(Lowering *lowering, uint32_t loop) {
    const Facts *facts = &lowering->facts;
    if (loop == facts->program->blocks.count || facts->blocks[loop].loop_end == PTX_NONE)
        return;
    lowering->is_conditional = false;
    for (uint32_t index = loop; index <= facts->blocks[loop].loop_end; index++) {
        const PtxBlock *block = block_at(facts, index);
        for (uint32_t i = 0; facts->blocks[index].loop == loop && i < block->count; i++)
            if (is_hoisted(facts, &block->instructions[i]))
                translate_instruction(lowering, index, i);
    }
}

// All but its branch.
static void translate_block(Lowering *lowering, uint32_t index) {
    const Facts *facts = &lowering->facts;
    const PtxBlock *block = block_at(facts, index);
    lowering->origin = (OpOrigin){index, block->count ? 0 : PTX_NONE, false};
    lowering->first_node = lowering->graph.nodes.count;
    // A kernel sets its stack pointer. Volta gathers its lanes; Ampere loads a memory descriptor.
    if (!index)
        add_overhead(lowering, facts->gpu->compute_capability == 75 ? "A" : "nA");
    if (facts->blocks[index].gathers_lanes)
        add_overhead(lowering, "Y");
    find_merges(lowering);
    for (uint32_t i = 0; i + (ptx_block_end(block) != NULL) < block->count; i++)
        if (!is_hoisted(facts, &block->instructions[i]))
            translate_instruction(lowering, index, i);
    lowering->origin.index = block->count - 1;
    if (facts->blocks[index].parts_lanes)
        add_overhead(lowering, "vY");
}

// Inside another choice, a comparison combines that one's predicate with its own.
static uint32_t nested_condition(Lowering *lowering, uint32_t guard) {
    uint32_t value = read_register(lowering, guard);
    if (value == NO_VALUE)
        return lowering->condition;
    if (lowering->is_conditional && lowering->condition != NO_VALUE) {
        if (value < lowering->first_node || node_at(lowering, value)->live_in != PTX_NONE) {
            uint32_t both = expand(lowering, "I", NULL, false);
            add_input(lowering, value, both);
            value = both;
        }
        add_input(lowering, lowering->condition, value);
    }
    node_at(lowering, value)->has_effect = true;
    return value;
}

static void translate_pass(Lowering *lowering) {
    const Facts *facts = &lowering->facts;
    uint32_t reach = 0;
    for (uint32_t index = lowering->region->first; index <= lowering->region->last; index++) {
        lowering->is_conditional = index < reach;
        translate_block(lowering, index);
        const PtxBlock *block = block_at(facts, index);
        const PtxInstruction *end = ptx_block_end(block);
        if (!facts->blocks[index].is_predicated)
            continue;
        reach = MAX(reach, facts->blocks[index].join);
        if (end && end->guard != PTX_NONE)
            lowering->condition = nested_condition(lowering, end->guard);
    }
    lowering->is_conditional = false;
}

// The control instruction that the region ends with in machine code, or NULL.
static const PtxInstruction *last_instruction(const Lowering *lowering) {
    uint32_t exit = region_exit(&lowering->facts, lowering->region);
    const PtxBlock *block = block_at(&lowering->facts, exit);
    bool falls_through = block->next == PTX_NONE && jump_target(block) == exit + 1;
    return lowering->facts.blocks[exit].is_predicated || falls_through ? NULL
                                                                       : ptx_block_end(block);
}

void translate_region(Lowering *lowering, uint32_t copies) {
    start_graph(lowering);
    lowering->condition = NO_VALUE;
    for (uint32_t copy = 0; copy < copies; copy++)
        translate_pass(lowering);
    translate_invariants(lowering, lowering->region->last + 1);
    uint32_t exit = region_exit(&lowering->facts, lowering->region);
    if (last_instruction(lowering))
        translate_instruction(lowering, exit, block_at(&lowering->facts, exit)->count - 1);
    finish_graph(lowering);
}

// A branch to the kernel's end becomes a predicated exit.
static bool may_exit(const Lowering *lowering, uint32_t index) {
    uint32_t target = jump_target(block_at(&lowering->facts, index));
    return target != PTX_NONE && only_exits(lowering->facts.program, target);
}

void price_exits(const Lowering *lowering, MachineBlock *block) {
    const Facts *facts = &lowering->facts;
    const BlockPlace *region = lowering->region;
    const PtxInstruction *end = last_instruction(lowering);
    uint32_t delay = facts->gpu->branch_latency - 1;
    block->next = region->last + 1;
    if (end && cost_of(end->form) == COST_BRANCH) {
        block->jump_delay = (uint16_t)delay;
        // Even a branch that is not taken holds the warp until it is resolved.
        if (!may_exit(lowering, region->last) && !may_exit(lowering, region_exit(facts, region)))
            block->next_delay = (uint16_t)(delay / 2);
    }
    if (facts->blocks[region->first].gathers_lanes) { // which is a branch of its own
        block->jump_delay += delay;
        block->next_delay += delay;
    }
}
