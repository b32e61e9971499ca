// Shared, constant and local addresses have 32 bits in machine code, whatever PTX says. So ptxas
// drops the upper half of any 64-bit arithmetic that leads only to them, or to a truncation.
#include "lower/facts.h"

// Whether the lower half of the result depends on the lower halves of the operands alone.
static bool keeps_halves_apart(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (only_result(instruction) == PTX_NONE || ptx_has(form, MOD_HI) || ptx_has(form, MOD_SAT))
        return false;
    switch (form->opcode) {
    case PTX_MOV: return instruction->source_count == 1;
    case PTX_CVT: return !ptx_is_float(form->types[0]) && !ptx_is_float(form->types[1]);
    case PTX_ADD:
    case PTX_SUB:
    case PTX_NEG:
    case PTX_MUL:
    case PTX_MAD:
    case PTX_MUL_WIDE:
    case PTX_MAD_WIDE:
    case PTX_AND:
    case PTX_OR:
    case PTX_XOR:
    case PTX_SHL:
    case PTX_SELP: return true;
    default: return false;
    }
}

bool is_narrowed(const Facts *facts, const PtxInstruction *instruction) {
    return keeps_halves_apart(instruction) && !facts->registers[only_result(instruction)].wide;
}

static bool has_short_addresses(const PtxForm *form) {
    return form->opcode != PTX_CP_ASYNC &&
           (form->space == SPACE_SHARED || form->space == SPACE_CONST ||
            form->space == SPACE_LOCAL);
}

static bool widen_operands(Facts *facts, const PtxInstruction *instruction) {
    bool changed = false;
    for (uint32_t i = 0; i < instruction->source_count; i++) {
        const PtxOperand *source = &instruction->sources[i];
        if (source->kind != OPERAND_REGISTER || facts->registers[source->index].wide ||
            facts->program->registers.items[source->index].storage != CLASS_64 ||
            (source->is_address ? has_short_addresses(instruction->form)
                                : is_narrowed(facts, instruction)))
            continue;
        changed = facts->registers[source->index].wide = true;
    }
    return changed;
}

void find_wide_registers(Facts *facts) {
    enum { MAX_ROUNDS = 8 };
    bool changed = true;
    for (unsigned round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (uint32_t index = facts->program->blocks.count; index--;)
            for (uint32_t i = block_at(facts, index)->count; i--;)
                changed |= widen_operands(facts, &block_at(facts, index)->instructions[i]);
    }
}

// In a thread's 32-bit registers. Predicates have a file of their own.
unsigned register_width(const Facts *facts, uint32_t reg) {
    const RegisterFacts *about = &facts->registers[reg];
    if (about->constant || about->uniform ||
        facts->program->registers.items[reg].storage == CLASS_PREDICATE)
        return 0;
    return about->wide ? 2 : 1;
}
