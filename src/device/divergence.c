// A branch governs the blocks that its lanes can reach before they must meet again. The lanes that
// are missing from a block are charged to the branches that govern it, by how often each split.
#include "device/divergence.h"

#include <string.h>

typedef enum { UNREACHED, PENDING, GOVERNED } Mark;

typedef struct {
    const PtxProgram *program;
    uint8_t *marks;
    uint32_t first, end; // of the marks that are set
    uint32_t lowest;     // no block below it is pending
    uint32_t pending;
} Walk;

static void reach(Walk *walk, uint32_t block) {
    if (block == PTX_NONE || walk->marks[block] != UNREACHED)
        return;
    walk->marks[block] = PENDING;
    walk->pending++;
    walk->lowest = MIN(walk->lowest, block);
    walk->first = MIN(walk->first, block);
    walk->end = MAX(walk->end, block + 1);
}

static void leave(Walk *walk, uint32_t index) {
    const PtxBlock *block = &walk->program->blocks.items[index];
    const PtxInstruction *end = ptx_block_end(block);
    reach(walk, block->next);
    for (uint32_t i = 0; end && i < end->source_count; i++)
        if (end->sources[i].kind == OPERAND_BLOCK)
            reach(walk, end->sources[i].index);
}

// Takes the lowest block first, as execution does, until all paths stand at one.
static void mark_governed(Walk *walk, uint32_t branch) {
    if (walk->first < walk->end)
        memset(walk->marks + walk->first, UNREACHED, walk->end - walk->first);
    *walk = (Walk){walk->program, walk->marks, .first = PTX_NONE, .lowest = PTX_NONE};
    leave(walk, branch);
    while (walk->pending > 1) {
        while (walk->marks[walk->lowest] != PENDING)
            walk->lowest++;
        walk->marks[walk->lowest] = GOVERNED;
        walk->pending--;
        leave(walk, walk->lowest);
    }
}

static double instructions_in(const PtxBlock *block) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < block->count; i++)
        count += !block->instructions[i].implicit;
    return count;
}

void divergence_charge(Arena *scratch, const PtxProgram *program, BlockFlow *flows) {
    uint32_t count = program->blocks.count;
    Walk walk = {.program = program, .marks = ARENA_NEW(scratch, uint8_t, count)};
    double *splits = ARENA_NEW(scratch, double, count); // of all that govern each block
    double full_warp = 1; // which has fewer than 32 lanes where blocks are small
    for (uint32_t branch = 0; branch < count; branch++) {
        if (flows[branch].visits)
            full_warp = MAX(full_warp, flows[branch].threads / flows[branch].visits);
        if (!flows[branch].splits)
            continue;
        mark_governed(&walk, branch);
        for (uint32_t b = walk.first; b < walk.end; b++)
            splits[b] += walk.marks[b] == GOVERNED ? flows[branch].splits : 0;
    }
    for (uint32_t branch = 0; branch < count; branch++) {
        if (!flows[branch].splits)
            continue;
        mark_governed(&walk, branch);
        for (uint32_t b = walk.first; b < walk.end; b++)
            if (walk.marks[b] == GOVERNED)
                flows[branch].loss += MAX(flows[b].visits - flows[b].threads / full_warp, 0) *
                                      instructions_in(&program->blocks.items[b]) *
                                      (flows[branch].splits / splits[b]);
    }
}
