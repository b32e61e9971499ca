// Scoreboard slots for the registers that outlive a region, and a count of those that each region
// finds live. A slot is free again after the region in which its register's range ends.
#include "lower/facts.h"
#include "ptx/graph.h"

// Past this, registers share slots. That can add a wait, but it bounds the memory of every warp.
enum { MAX_CARRIED_SLOTS = 1024 };

static bool crosses_regions(const Facts *facts, const BlockPlace *places, uint32_t reg) {
    const RegisterFacts *about = &facts->registers[reg];
    if (about->constant || about->first_block > about->last_block)
        return false;
    return places[about->first_block].first != places[about->last_block].first ||
           (facts->program->registers.items[reg].persistent && !about->first_block &&
            facts->blocks[0].loop_end != PTX_NONE);
}

uint32_t assign_slots(Facts *facts, const BlockPlace *places) {
    Arena *arena = facts->arena;
    uint32_t blocks = facts->program->blocks.count, slots = 0, live = 0;
    Edges starts = {0}, ends = {0};
    for (uint32_t reg = 0; reg < facts->program->registers.count; reg++) {
        RegisterFacts *about = &facts->registers[reg];
        about->crosses = crosses_regions(facts, places, reg);
        if (about->crosses) {
            *LIST_PUSH(arena, starts) = (Edge){places[about->first_block].first, reg};
            *LIST_PUSH(arena, ends) = (Edge){places[about->last_block].last, reg};
        }
    }
    Graph starting = graph_from_edges(arena, blocks, &starts, false);
    Graph ending = graph_from_edges(arena, blocks, &ends, false);
    LIST(uint16_t) free_slots = {0};
    for (uint32_t block = 0; block < blocks; block++) {
        if (block && block_at(facts, block)->function != block_at(facts, block - 1)->function)
            free_slots.count = 0; // a caller's registers are live in its callees
        facts->blocks[block].carried = live;
        for (uint32_t i = starting.first[block]; i < starting.first[block + 1]; i++) {
            facts->registers[starting.neighbours[i]].slot =
                free_slots.count ? free_slots.items[--free_slots.count]
                                 : (uint16_t)(SLOT_FIRST_FREE + slots++ % MAX_CARRIED_SLOTS);
            live += register_width(facts, starting.neighbours[i]);
        }
        for (uint32_t i = ending.first[block]; i < ending.first[block + 1]; i++) {
            *LIST_PUSH(arena, free_slots) = facts->registers[ending.neighbours[i]].slot;
            live -= register_width(facts, ending.neighbours[i]);
        }
    }
    return SLOT_FIRST_FREE + MIN(slots, MAX_CARRIED_SLOTS);
}
