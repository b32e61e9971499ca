// Gathers the fast handlers into the SimdPath that the build names in SIMD_PATH.
#include "exec/simd/exchange.h"
#include "exec/simd/indirection.h"
#include "exec/simd/integer.h"
#include "exec/simd/memory.h"
#include "exec/simd/narrow.h"
#include "exec/simd/predicate.h"
#include "exec/simd/real.h"

// Fast handlers take each operand to be in a register of its type's own width, and not negated.
static bool are_plain(const Operand *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].negated ||
            (operands[i].storage == CLASS_64) != (ptx_bits(operands[i].type) == 64))
            return false;
    return true;
}

static Handler *choose_alu(Op *op) {
    const Step *step = op->step;
    const PtxInstruction *instruction = step->instruction;
    PtxOpcode opcode = step->form->opcode;
    if (!are_plain(step->sources, instruction->source_count) ||
        !are_plain(step->destinations, instruction->destination_count))
        return NULL;
    if (opcode == PTX_MOV)
        return choose_move(step);
    if (instruction->destination_count != 1)
        return NULL;
    if (opcode == PTX_SETP || opcode == PTX_FSETP)
        return choose_comparison(op);
    const char *spelling = step->form->spelling;
    Handler *handler = find_form(integer_forms, COUNT_OF(integer_forms), spelling);
    if (!handler)
        handler = find_form(real_forms, COUNT_OF(real_forms), spelling);
    if (!handler)
        handler = find_form(narrow_forms, COUNT_OF(narrow_forms), spelling);
    return handler ? handler : find_form(predicate_forms, COUNT_OF(predicate_forms), spelling);
}

const SimdPath SIMD_PATH = {
    .choose_alu = choose_alu,
    .choose_collective = choose_collective,
    .choose_access = choose_access,
    .link_indirections = link_indirections,
    .copy = {copy_predicate, copy_32, copy_64},
    .thread_id = read_thread_id,
    .block_id = read_block_id,
    .price_global = price_global,
    .price_shared = price_shared,
    .price_local = price_local,
    .price_constant = price_constant,
    .journal_request = journal_request,
};
