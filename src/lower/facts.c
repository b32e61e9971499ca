// What holds of each register everywhere: whether it is a constant, and how it is aligned.
#include "lower/recipes.h"

// Enough for the widest access, of 16 bytes.
enum { TRACKED_BITS = 4 };

typedef struct {
    unsigned bits, value;
} LowBits;

static LowBits low_bits_of(unsigned bits, uint64_t value) {
    bits = MIN(bits, TRACKED_BITS);
    return (LowBits){bits, (unsigned)(value & low_bits(bits))};
}

static unsigned known_zeros(LowBits low) {
    return lowest_bit(low.value | 1U << low.bits);
}

static LowBits operand_bits(const Facts *facts, const PtxOperand *operand) {
    if (operand->kind == OPERAND_IMMEDIATE)
        return low_bits_of(TRACKED_BITS, operand->value);
    if (operand->kind != OPERAND_REGISTER)
        return (LowBits){0};
    const RegisterFacts *reg = &facts->registers[operand->index];
    uint64_t offset = operand->is_address ? operand->value : 0;
    return low_bits_of(reg->known_bits, reg->low_value + offset);
}

static LowBits sum_bits(LowBits a, LowBits b) {
    return low_bits_of(MIN(a.bits, b.bits), a.value + b.value);
}

static LowBits product_bits(LowBits a, LowBits b) {
    return low_bits_of(MIN(a.bits + known_zeros(b), b.bits + known_zeros(a)), a.value * b.value);
}

static LowBits result_bits(const Facts *facts, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (!(form->traits & PURE) || instruction->destination_count != 1 ||
        !instruction->source_count || ptx_has(form, MOD_HI) || ptx_has(form, MOD_SAT) ||
        ptx_is_float(form->types[0]) || ptx_is_float(form->types[1]))
        return (LowBits){0};
    const PtxOperand *sources = instruction->sources;
    LowBits a = operand_bits(facts, &sources[0]);
    LowBits b = instruction->source_count > 1 ? operand_bits(facts, &sources[1]) : a;
    switch (form->opcode) {
    case PTX_MOV:
    case PTX_CVT:
    case PTX_CVTA: return a;
    case PTX_ADD: return sum_bits(a, b);
    case PTX_SUB: return sum_bits(a, low_bits_of(b.bits, 0U - b.value));
    case PTX_MUL:
    case PTX_MUL_WIDE: return product_bits(a, b);
    case PTX_MAD:
    case PTX_MAD_WIDE: return sum_bits(product_bits(a, b), operand_bits(facts, &sources[2]));
    case PTX_OR: return low_bits_of(MIN(a.bits, b.bits), a.value | b.value);
    case PTX_XOR: return low_bits_of(MIN(a.bits, b.bits), a.value ^ b.value);
    case PTX_AND: return low_bits_of(MAX(known_zeros(a), known_zeros(b)), 0);
    case PTX_SHL:
        if (sources[1].kind != OPERAND_IMMEDIATE)
            return low_bits_of(known_zeros(a), 0);
        return product_bits(a, low_bits_of(TRACKED_BITS, 1U << MIN(sources[1].value, 8)));
    default: return (LowBits){0};
    }
}

// Keeps what all definitions agree on. True if that is less than before.
static bool meet(RegisterFacts *reg, LowBits low) {
    if (reg->reached) {
        unsigned bits = MIN(low.bits, reg->known_bits);
        low = low_bits_of(lowest_bit((low.value ^ reg->low_value) | 1U << bits), low.value);
        if (low.bits == reg->known_bits)
            return false;
    }
    reg->reached = true;
    reg->known_bits = (uint8_t)low.bits;
    reg->low_value = (uint8_t)low.value;
    return true;
}

// ptxas wants the base and the offset each aligned, even where it could prove that their sum is.
bool is_aligned(const Facts *facts, const PtxOperand *address, unsigned bytes) {
    return address->value % bytes == 0 && 1U << known_zeros(operand_bits(facts, address)) >= bytes;
}

const uint64_t *moved_immediate(const Facts *facts, const PtxBlock *block,
                                const PtxInstruction *move) {
    enum { SEARCH_DISTANCE = 256 };
    const PtxInstruction *earlier = move;
    while (move->form->opcode == PTX_MOV && move->source_count == 1 && move->guard == PTX_NONE) {
        const PtxOperand *source = move->sources;
        if (source->kind != OPERAND_REGISTER)
            return source->kind == OPERAND_IMMEDIATE ? &source->value : NULL;
        if (facts->registers[source->index].immediate)
            return &facts->registers[source->index].value;
        do {
            if (earlier == block->instructions || move - earlier > SEARCH_DISTANCE ||
                is_written_once(facts, source->index))
                return NULL;
        } while (only_result(--earlier) != source->index);
        move = earlier;
    }
    return NULL;
}

static bool is_constant_source(const Facts *facts, const PtxOperand *operand) {
    switch (operand->kind) {
    case OPERAND_REGISTER: return facts->registers[operand->index].constant;
    case OPERAND_SPECIAL: // the launch's dimensions lie in the constant bank
        return (operand->index >= SPECIAL_NTID_X && operand->index <= SPECIAL_NTID_Z) ||
               (operand->index >= SPECIAL_NCTAID_X && operand->index <= SPECIAL_NCTAID_Z);
    default: return true;
    }
}

// As in the address of a parameter's member.
static bool adds_immediates(const Facts *facts, const PtxInstruction *instruction) {
    const PtxOperand *sources = instruction->sources;
    return instruction->form->opcode == PTX_ADD && sources[0].kind == OPERAND_REGISTER &&
           facts->registers[sources[0].index].immediate && sources[1].kind == OPERAND_IMMEDIATE;
}

static bool gives_constant(const Facts *facts, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    const PtxOperand *address = instruction->sources;
    if (form->opcode == PTX_LD && address->kind == OPERAND_REGISTER)
        return form->space == SPACE_PARAM && facts->registers[address->index].immediate;
    if (form->opcode == PTX_LD)
        return (form->space == SPACE_PARAM || form->space == SPACE_CONST) &&
               address->kind == OPERAND_IMMEDIATE;
    if (adds_immediates(facts, instruction))
        return true;
    if (cost_of(form) != COST_MOVE)
        return false;
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (!is_constant_source(facts, &instruction->sources[i]))
            return false;
    return true;
}

// ptxas keeps such integers in uniform registers, or computes them again where they are needed.
static bool gives_uniform(const Facts *facts, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (!(form->traits & PURE) || ptx_is_float(form->types[0]) || cost_of(form) == COST_INT_DIVIDE)
        return false;
    for (uint32_t i = 0; i < instruction->source_count; i++) {
        const PtxOperand *source = &instruction->sources[i];
        bool is_block_index = source->kind == OPERAND_SPECIAL && source->index >= SPECIAL_CTAID_X &&
                              source->index <= SPECIAL_CTAID_Z;
        if (!is_block_index && !is_constant_source(facts, source) &&
            !(source->kind == OPERAND_REGISTER && facts->registers[source->index].uniform))
            return false;
    }
    return true;
}

// Constants other than immediates get a number made from what they name.
static void note_constant(const Facts *facts, const PtxInstruction *instruction, uint32_t part,
                          RegisterFacts *reg) {
    if (!instruction->source_count)
        return;
    const PtxOperand *source = instruction->sources;
    const RegisterFacts *from =
        source->kind == OPERAND_REGISTER ? &facts->registers[source->index] : NULL;
    uint64_t value = from ? from->value + (source->is_address ? source->value : 0) : source->value;
    bool is_sum = adds_immediates(facts, instruction);
    bool is_move = instruction->form->opcode == PTX_MOV && instruction->source_count == 1 &&
                   instruction->destination_count == 1 && source->kind != OPERAND_SPECIAL;
    reg->immediate =
        is_sum || (is_move && (from ? from->immediate : source->kind == OPERAND_IMMEDIATE));
    if (is_sum || is_move)
        reg->value = value + (is_sum ? source[1].value : 0);
    else
        reg->value = hash_mix(hash_mix(value + 1, instruction->form->space),
                              part + (from ? 0 : source->index));
}

static bool learn_from(Facts *facts, const PtxInstruction *instruction, uint32_t block) {
    const uint64_t *immediate = moved_immediate(facts, block_at(facts, block), instruction);
    LowBits low =
        immediate ? low_bits_of(TRACKED_BITS, *immediate) : result_bits(facts, instruction);
    bool changed = false;
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        const PtxOperand *destination = &instruction->destinations[i];
        if (destination->kind != OPERAND_REGISTER)
            continue;
        RegisterFacts *reg = &facts->registers[destination->index];
        bool is_only = is_written_once(facts, destination->index);
        reg->constant = is_only && gives_constant(facts, instruction);
        reg->uniform = is_only && gives_uniform(facts, instruction);
        reg->loaded |= ptx_is_traced(instruction) && access_kind(instruction->form) != OP_SHARED;
        reg->definition = instruction;
        reg->last_written = block;
        if (reg->constant)
            note_constant(facts, instruction, i, reg);
        changed |= meet(reg, low);
    }
    return changed;
}

void find_register_facts(Facts *facts) {
    // Loops settle in two or three rounds. Stopping early could only merge a load too many.
    enum { MAX_ROUNDS = 8 };
    const PtxProgram *program = facts->program;
    facts->registers = ARENA_NEW(facts->arena, RegisterFacts, program->registers.count);
    bool changed = true;
    for (unsigned round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (uint32_t index = 0; index < program->blocks.count; index++)
            FOR_EACH_INSTRUCTION (instruction, block_at(facts, index))
                changed |= learn_from(facts, instruction, index);
    }
    for (uint32_t index = 0; index < program->registers.count; index++) {
        const PtxRegister *reg = &program->registers.items[index];
        RegisterFacts *about = &facts->registers[index];
        about->first_block = reg->persistent ? reg->first_block : about->last_written;
        about->last_block = reg->persistent ? reg->last_block : about->last_written;
    }
}
