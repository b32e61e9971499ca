// The shape of the control flow: predecessors, loops, and where branches meet again. All of it
// rests on the order of blocks that ptx/program.h promises.
#include "lower/facts.h"

uint32_t jump_target(const PtxBlock *block) {
    const PtxInstruction *end = ptx_block_end(block);
    return end && end->form->opcode == PTX_BRA ? end->sources[0].index : PTX_NONE;
}

bool only_exits(const PtxProgram *program, uint32_t index) {
    const PtxBlock *block = &program->blocks.items[index];
    return !block->function && block->count == 1 && block->next == PTX_NONE &&
           block->instructions[0].form->opcode != PTX_BRA &&
           block->instructions[0].form->opcode != PTX_BRX;
}

// nvcc often writes a two-way branch as a conditional jump and such a block.
bool only_jumps(const PtxProgram *program, uint32_t index) {
    const PtxBlock *block = &program->blocks.items[index];
    return block->count == 1 && block->next == PTX_NONE && jump_target(block) != PTX_NONE;
}

// Meanwhile, `join` holds the furthest successor that is not the exit.
static void note_edge(Facts *facts, uint32_t from, uint32_t to) {
    BlockFacts *source = &facts->blocks[from], *target = &facts->blocks[to];
    target->first_entry = MIN(target->first_entry, from);
    target->last_entry = from;
    if (to <= from)
        target->loop_end = from;
    if (!only_exits(facts->program, to))
        source->join = MAX(source->join, to);
}

static void find_edges(Facts *facts) {
    for (uint32_t from = 0; from < facts->program->blocks.count; from++) {
        const PtxBlock *block = block_at(facts, from);
        const PtxInstruction *end = ptx_block_end(block);
        if (block->next != PTX_NONE)
            note_edge(facts, from, block->next);
        for (uint32_t i = 0; end && i < end->source_count; i++)
            if (end->sources[i].kind == OPERAND_BLOCK)
                note_edge(facts, from, end->sources[i].index);
    }
}

static void find_loops(Facts *facts) {
    uint32_t count = facts->program->blocks.count, depth = 0;
    uint32_t *open = ARENA_NEW(facts->arena, uint32_t, count);
    for (uint32_t index = 0; index < count; index++) {
        while (depth && facts->blocks[open[depth - 1]].loop_end < index)
            depth--;
        if (facts->blocks[index].loop_end != PTX_NONE)
            open[depth++] = index;
        facts->blocks[index].loop = depth ? open[depth - 1] : PTX_NONE;
    }
}

// The first block that no way from `index` passes over. The joins of later blocks are known, and
// let the search leap.
static uint32_t join_after(const Facts *facts, uint32_t index) {
    uint32_t reach = facts->blocks[index].join;
    if (reach <= index)
        return index + 1;
    for (uint32_t at = index + 1; at < reach; at = facts->blocks[at].join)
        reach = MAX(reach, facts->blocks[at].join);
    return reach;
}

void find_flow(Facts *facts) {
    const PtxProgram *program = facts->program;
    uint32_t count = program->blocks.count;
    facts->blocks = ARENA_NEW(facts->arena, BlockFacts, count);
    for (uint32_t index = 0; index < count; index++)
        facts->blocks[index] = (BlockFacts){.first_entry = PTX_NONE, .loop_end = PTX_NONE};
    find_edges(facts);
    find_loops(facts);
    for (uint32_t index = count; index--;)
        facts->blocks[index].join = join_after(facts, index);
    for (uint32_t index = 0; index < count; index++) {
        uint32_t *join = &facts->blocks[index].join;
        if (*join == count || block_at(facts, *join)->function != block_at(facts, index)->function)
            *join = PTX_NONE;
    }
}
