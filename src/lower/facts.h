// What lowering learns about the whole program before it makes any code.
#pragma once

#include "lower/code.h"

// What is true of a register throughout the program.
typedef struct {
    bool constant;  // an immediate, a parameter or a launch dimension: an operand of its readers
    bool immediate; // and `value` holds it; for other constants, `value` only tells them apart
    bool uniform; // computed from such and the block's index alone, so that no thread need hold it
    bool divergent;                   // the lanes of a warp may disagree on it
    bool wide;                        // it has 64 bits, and something needs the upper ones
    bool loaded;                      // somewhere, from global memory
    bool hoisted;                     // it is computed before the loop in which the text has it
    bool reached;                     // the next two are set
    uint8_t known_bits, low_value;    // how many of its lowest bits are always the same, and those
    bool crosses;                     // from one region to another, or round a loop
    uint16_t slot;                    // if so
    uint32_t first_block, last_block; // between which it may be live
    uint32_t last_written;            // a block
    const PtxInstruction *definition; // the last in the text
    uint64_t value;
} RegisterFacts;

typedef struct {
    uint32_t first_entry, last_entry; // its lowest and highest predecessor
    uint32_t join; // where the ways that part at its end meet again; PTX_NONE if only at the exit
    uint32_t loop; // the first block of the innermost loop around it, or PTX_NONE
    uint32_t loop_end;               // in such a first block, the last; otherwise PTX_NONE
    uint32_t diverged_until;         // the join of the innermost divergent branch around it, or 0
    uint32_t carried;                // registers that are live on the way in
    bool joins_next;                 // in one region
    bool is_predicated;              // its branch is gone
    bool parts_lanes, gathers_lanes; // it holds a convergence barrier's start, or its end
} BlockFacts;

typedef struct {
    const PtxProgram *program;
    const Gpu *gpu;
    Arena *arena;
    RegisterFacts *registers;
    BlockFacts *blocks;
} Facts;

// flow.c
uint32_t jump_target(const PtxBlock *block); // PTX_NONE unless it ends in bra
bool only_exits(const PtxProgram *program, uint32_t index);
bool only_jumps(const PtxProgram *program, uint32_t index);
void find_flow(Facts *facts);

// facts.c
void find_register_facts(Facts *facts);
// The immediate that a move gives, even by way of a register that its block has just set; or NULL.
const uint64_t *moved_immediate(const Facts *facts, const PtxBlock *block,
                                const PtxInstruction *move);
bool is_aligned(const Facts *facts, const PtxOperand *address, unsigned bytes);

// divergence.c
void find_divergence(Facts *facts);
bool has_divergent_operand(const Facts *facts, const PtxInstruction *instruction);
void place_convergence_barriers(Facts *facts);

// widths.c
void find_wide_registers(Facts *facts);
bool is_narrowed(const Facts *facts, const PtxInstruction *instruction);
unsigned register_width(const Facts *facts, uint32_t reg);

// regions.c
uint32_t estimate_operations(const PtxBlock *block);
void find_regions(Facts *facts, BlockPlace *places);
// The block whose last instruction ends the region.
uint32_t region_exit(const Facts *facts, const BlockPlace *region);

// loops.c
bool is_invariant(const Facts *facts, const PtxOperand *operand, uint32_t block);
void find_invariants(Facts *facts);
uint32_t unrolled_copies(const Facts *facts, const BlockPlace *region);

// slots.c: gives how many slots there are, the fixed ones included.
uint32_t assign_slots(Facts *facts, const BlockPlace *places);

static inline const PtxBlock *block_at(const Facts *facts, uint32_t index) {
    return &facts->program->blocks.items[index];
}

static inline bool is_written_once(const Facts *facts, uint32_t reg) {
    return facts->program->registers.items[reg].definitions == 1;
}

// Its only destination, or PTX_NONE.
static inline uint32_t only_result(const PtxInstruction *instruction) {
    bool has_one = instruction->destination_count == 1 &&
                   instruction->destinations[0].kind == OPERAND_REGISTER;
    return has_one ? instruction->destinations[0].index : PTX_NONE;
}

#define FOR_EACH_INSTRUCTION(instruction, block)                                                   \
    for (const PtxInstruction *instruction = (block)->instructions;                                \
         (instruction) != (block)->instructions + (block)->count; (instruction)++)
