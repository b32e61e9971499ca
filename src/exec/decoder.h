// The decoder's own state, shared by decode.c and slots.c.
#pragma once

#include "base/names.h"
#include "exec/decoders.h"

// Where a register that dies inside its block is kept.
typedef struct {
    Slot slot;         // 0 while it has none
    uint32_t last_use; // the last instruction of the block that mentions it
    bool borrowed;     // the slot is a constant's
    bool is_in_frame;  // a persistent register, for which an op has been given its own slot
} Temporary;

struct Decoder {
    Escape escape;
    Arena scratch;
    Code *code;
    const PtxProgram *program;
    const PtxFunction *function;
    const PtxBlock *block;
    const PtxInstruction *instruction;

    LIST(Op) ops;
    Temporary *temporaries; // by register
    LIST(Slot) free_slots[CLASS_COUNT];
    LIST(Operand) held; // slots that only the present instruction needs
    NameTable constants;
};

Op *emit_op(Decoder *decoder, Op op);

void lay_out_frame(Decoder *decoder);
Slot constant_slot(Decoder *decoder, PoolConstant constant);
Slot register_slot(Decoder *decoder, uint32_t index);

// Called before a block's first instruction, and after each.
void find_last_uses(Decoder *decoder, const PtxBlock *block);
void release_slots(Decoder *decoder, uint32_t position);

// May emit an op that computes the value.
Operand resolve_source(Decoder *decoder, const PtxOperand *source, const Step *step);
Operand resolve_destination(Decoder *decoder, const PtxOperand *destination);

// Lets a register stand for a constant, with no op to copy it. False where that cannot be.
bool borrow_constant(Decoder *decoder, const PtxOperand *destination, Slot constant);

static inline PtxRegisterClass storage_for(PtxType type) {
    return type == TYPE_PRED ? CLASS_PREDICATE : ptx_bits(type) > 32 ? CLASS_64 : CLASS_32;
}
