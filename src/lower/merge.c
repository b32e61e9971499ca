// Accesses to neighbouring words of shared memory become one vector access where their alignment
// can be proved, as in ptxas.
#include "lower/lowering.h"

enum { WIDEST_BYTES = 16, SEARCH_DISTANCE = 512 };

static bool is_candidate(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    return (form->opcode == PTX_LD || form->opcode == PTX_ST) && !ptx_has(form, MOD_VOLATILE) &&
           form->space == SPACE_SHARED && !(form->traits & POLLS) &&
           instruction->guard == PTX_NONE && access_bytes(form) >= 4 &&
           (form->opcode == PTX_LD || form->vector == 1);
}

static bool has_same_base(const PtxInstruction *instruction, const PtxOperand *address) {
    return is_candidate(instruction) && instruction->sources[0].kind == address->kind &&
           instruction->sources[0].index == address->index;
}

// Loads move up to the first, past other loads; stores move down, past stores to other offsets.
static bool ends_search(const PtxInstruction *instruction, const PtxOperand *address,
                        PtxOpcode opcode) {
    const PtxForm *form = instruction->form;
    bool may_be_shared = form->space == SPACE_SHARED || form->space == SPACE_GENERIC;
    bool conflicts = opcode == PTX_LD
                         ? form->traits & WRITES
                         : (form->traits & READS) ||
                               ((form->traits & WRITES) && !has_same_base(instruction, address));
    if ((form->traits & ORDERS) || (conflicts && may_be_shared))
        return true;
    for (uint32_t i = 0; address->kind == OPERAND_REGISTER && i < instruction->destination_count;
         i++)
        if (instruction->destinations[i].kind == OPERAND_REGISTER &&
            instruction->destinations[i].index == address->index)
            return true;
    return false;
}

// Looks for the accesses that fill the aligned `bytes` around that of instruction `first`.
static bool merge_from(Lowering *lowering, uint32_t first, uint32_t bytes) {
    const PtxBlock *block = block_at(&lowering->facts, lowering->origin.block);
    PtxOpcode opcode = block->instructions[first].form->opcode;
    PtxOperand start = block->instructions[first].sources[0];
    uint32_t part = access_bytes(block->instructions[first].form), parts = bytes / part;
    for (uint32_t back = 1; back < parts && !is_aligned(&lowering->facts, &start, bytes); back++)
        start.value -= part;
    if (parts < 2 || !is_aligned(&lowering->facts, &start, bytes))
        return false;

    uint32_t members[WIDEST_BYTES / 4], found = 0, filled = 0;
    uint32_t end = MIN(block->count, first + SEARCH_DISTANCE);
    for (uint32_t i = first; i < end && found < parts; i++) {
        const PtxInstruction *other = &block->instructions[i];
        if (has_same_base(other, &start) && other->form->opcode == opcode &&
            !lowering->merges[i].bytes && access_bytes(other->form) == part) {
            uint64_t place = (other->sources[0].value - start.value) / part;
            if (place < parts && !(filled >> place & 1)) {
                filled |= 1U << place;
                members[found++] = i;
            }
        }
        if (ends_search(other, &start, opcode))
            break;
    }
    for (uint32_t i = 0; found == parts && i < parts; i++)
        lowering->merges[members[i]] =
            (Merge){opcode == PTX_LD ? first : members[parts - 1], bytes, .node = NO_VALUE};
    return found == parts;
}

void find_merges(Lowering *lowering) {
    const PtxBlock *block = block_at(&lowering->facts, lowering->origin.block);
    lowering->merges = ARENA_NEW(&lowering->scratch, Merge, block->count);
    for (uint32_t i = 0; i < block->count; i++)
        if (is_candidate(&block->instructions[i]) && !lowering->merges[i].bytes &&
            !merge_from(lowering, i, WIDEST_BYTES))
            merge_from(lowering, i, WIDEST_BYTES / 2);
}
