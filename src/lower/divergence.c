// Which values may differ between the lanes of a warp, and so which branches may part them. Around
// each of those, ptxas puts a convergence barrier.
#include "lower/facts.h"

static bool is_divergent_special(uint32_t special) {
    return special <= SPECIAL_TID_Z || special == SPECIAL_LANEID ||
           (special >= SPECIAL_LANEMASK_EQ && special <= SPECIAL_LANEMASK_GT);
}

bool has_divergent_operand(const Facts *facts, const PtxInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->source_count; i++) {
        const PtxOperand *source = &instruction->sources[i];
        if (source->kind == OPERAND_FRAME ||
            (source->kind == OPERAND_SPECIAL && is_divergent_special(source->index)) ||
            (source->kind == OPERAND_REGISTER && facts->registers[source->index].divergent))
            return true;
    }
    return instruction->guard != PTX_NONE && facts->registers[instruction->guard].divergent;
}

static bool gives_divergent(const Facts *facts, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    switch (form->opcode) {
    case PTX_VOTE:
    case PTX_BALLOT:
    case PTX_REDUX:
    case PTX_BAR_RED: return false;
    case PTX_SHFL: // from one lane, it is a broadcast
        return !ptx_has(form, MOD_IDX) || instruction->sources[1].kind != OPERAND_IMMEDIATE;
    case PTX_LD:
    case PTX_LDU: return form->space == SPACE_LOCAL || has_divergent_operand(facts, instruction);
    default: return !(form->traits & PURE) || has_divergent_operand(facts, instruction);
    }
}

// The blocks that only some lanes may run because of the branch that ends `index`: from the one
// given up to its join. PTX_NONE where all lanes that go on, go the same way.
static uint32_t first_parted(const Facts *facts, uint32_t index) {
    const PtxBlock *block = block_at(facts, index);
    const PtxInstruction *end = ptx_block_end(block);
    const BlockFacts *about = &facts->blocks[index];
    if (!end || (end->form->opcode != PTX_BRA && end->form->opcode != PTX_BRX) ||
        ptx_has(end->form, MOD_UNI) || about->join == PTX_NONE ||
        !has_divergent_operand(facts, end) || only_exits(facts->program, about->join))
        return PTX_NONE;
    bool leaves_loop = about->loop != PTX_NONE && about->join > facts->blocks[about->loop].loop_end;
    return leaves_loop ? about->loop : about->join > index + 1 ? index + 1 : PTX_NONE;
}

static void mark_parted_blocks(Facts *facts) {
    uint32_t count = facts->program->blocks.count, depth = 0;
    uint32_t *open = ARENA_NEW(facts->arena, uint32_t, 2 * count);
    for (uint32_t index = 0; index < count; index++)
        facts->blocks[index].diverged_until = 0;
    for (uint32_t index = 0; index < count; index++) {
        uint32_t first = first_parted(facts, index);
        if (first != PTX_NONE)
            facts->blocks[first].diverged_until = facts->blocks[index].join;
    }
    for (uint32_t index = 0; index < count; index++) {
        uint32_t *until = &facts->blocks[index].diverged_until;
        while (depth && open[depth - 1] <= index)
            depth--;
        if (*until)
            open[depth++] = *until;
        *until = depth ? open[depth - 1] : 0;
    }
}

static bool spread_from(Facts *facts, const PtxInstruction *instruction, uint32_t index) {
    uint32_t until = facts->blocks[index].diverged_until;
    bool changed = false;
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        const PtxOperand *destination = &instruction->destinations[i];
        if (destination->kind != OPERAND_REGISTER || facts->registers[destination->index].divergent)
            continue;
        RegisterFacts *reg = &facts->registers[destination->index];
        bool some_lanes_keep_old =
            until && reg->last_block >= until && !is_written_once(facts, destination->index);
        reg->divergent =
            some_lanes_keep_old || (gives_divergent(facts, instruction) &&
                                    !moved_immediate(facts, block_at(facts, index), instruction));
        changed |= reg->divergent;
    }
    return changed;
}

void find_divergence(Facts *facts) {
    // Stopping early could only leave out a barrier.
    enum { MAX_ROUNDS = 8 };
    bool changed = true;
    for (unsigned round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (uint32_t index = 0; index < facts->program->blocks.count; index++)
            FOR_EACH_INSTRUCTION (instruction, block_at(facts, index))
                changed |= spread_from(facts, instruction, index);
        mark_parted_blocks(facts);
    }
}

// Branches that meet in one place share a barrier.
void place_convergence_barriers(Facts *facts) {
    for (uint32_t index = 0; index < facts->program->blocks.count; index++) {
        const BlockFacts *about = &facts->blocks[index];
        uint32_t first = about->is_predicated ? PTX_NONE : first_parted(facts, index);
        if (first == PTX_NONE || !first || facts->blocks[about->join].gathers_lanes)
            continue;
        facts->blocks[first - 1].parts_lanes = true;
        facts->blocks[about->join].gathers_lanes = true;
    }
}
