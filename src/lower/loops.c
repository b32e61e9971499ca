// What ptxas does to loops after nvcc has: it computes invariants before them, and unrolls those
// that are small and counted.
#include "lower/recipes.h"

enum { MAX_HOISTED = 12 }; // from one loop, since each takes a register

// Bodies that ptxas 13 unrolls, in machine operations.
enum { SMALL_BODY = 24, MEDIUM_BODY = 40, LARGE_BODY = 80, MEDIUM_BODY_LOADS = 12 };
enum { FEW_COPIES = 4, MANY_COPIES = 8, MAX_BODY_INSTRUCTIONS = 512 };

bool is_invariant(const Facts *facts, const PtxOperand *operand, uint32_t block) {
    uint32_t loop = facts->blocks[block].loop;
    if (loop == PTX_NONE)
        return false;
    if (operand->kind == OPERAND_SPECIAL)
        return operand->index < SPECIAL_CLOCK;
    if (operand->kind != OPERAND_REGISTER)
        return true;
    const RegisterFacts *reg = &facts->registers[operand->index];
    return reg->constant || reg->last_written < loop ||
           (reg->hoisted && facts->blocks[reg->last_written].loop == loop);
}

// There are too few predicates to hold comparisons across a loop.
static bool may_hoist(const Facts *facts, const PtxInstruction *instruction, uint32_t block) {
    uint32_t result = only_result(instruction);
    if (!(instruction->form->traits & PURE) || result == PTX_NONE ||
        instruction->guard != PTX_NONE || !is_written_once(facts, result) ||
        facts->registers[result].constant || has_inner_branch(instruction->form) ||
        facts->program->registers.items[result].storage == CLASS_PREDICATE)
        return false;
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (!is_invariant(facts, &instruction->sources[i], block))
            return false;
    return true;
}

// What a reader in the loop would absorb, it is no gain to hoist.
static bool is_absorbed(const Facts *facts, const PtxInstruction *instruction) {
    Recipe recipe = choose_recipe(facts->gpu, instruction);
    return !*recipe.steps || recipe.role == ROLE_PRODUCT || recipe.role == ROLE_SCALE ||
           recipe.role == ROLE_EXTEND || recipe.role == ROLE_SIGN;
}

// Goes backwards, so that a hoisted instruction keeps its operands hoisted. `needed` marks those.
static void settle_hoisted(Facts *facts, uint32_t index, bool *needed) {
    const PtxBlock *block = block_at(facts, index);
    uint32_t loop = facts->blocks[index].loop;
    for (uint32_t i = block->count; i--;) {
        const PtxInstruction *instruction = &block->instructions[i];
        uint32_t result = only_result(instruction);
        if (result == PTX_NONE || !facts->registers[result].hoisted)
            continue;
        RegisterFacts *reg = &facts->registers[result];
        reg->hoisted = needed[result] || !is_absorbed(facts, instruction);
        if (!reg->hoisted)
            continue;
        for (uint32_t s = 0; s < instruction->source_count; s++)
            if (instruction->sources[s].kind == OPERAND_REGISTER)
                needed[instruction->sources[s].index] = true;
        bool stays_before = needed[result] && facts->program->registers.items[result].uses == 1;
        reg->first_block = MIN(reg->first_block, loop - 1);
        reg->last_block =
            stays_before ? loop - 1 : MAX(reg->last_block, facts->blocks[loop].loop_end);
    }
}

void find_invariants(Facts *facts) {
    uint32_t count = facts->program->blocks.count;
    uint8_t *hoisted = ARENA_NEW(facts->arena, uint8_t, count);
    bool *needed = ARENA_NEW(facts->arena, bool, facts->program->registers.count);
    for (uint32_t index = 0; index < count; index++) {
        uint32_t loop = facts->blocks[index].loop;
        if (loop == PTX_NONE || !loop || facts->blocks[loop].first_entry != loop - 1)
            continue;
        FOR_EACH_INSTRUCTION (instruction, block_at(facts, index))
            if (hoisted[loop] < MAX_HOISTED && may_hoist(facts, instruction, index)) {
                facts->registers[only_result(instruction)].hoisted = true;
                hoisted[loop]++;
            }
    }
    for (uint32_t index = count; index--;)
        settle_hoisted(facts, index, needed);
}

static const PtxInstruction *definition_of(const Facts *facts, const PtxOperand *operand) {
    return operand->kind == OPERAND_REGISTER ? facts->registers[operand->index].definition : NULL;
}

static bool is_immediate(const Facts *facts, const PtxOperand *operand) {
    return operand->kind == OPERAND_IMMEDIATE ||
           (operand->kind == OPERAND_REGISTER && facts->registers[operand->index].immediate);
}

// Follows moves and sums with immediates back to a register that each turn steps by them.
static uint32_t counter_behind(const Facts *facts, const PtxOperand *operand) {
    enum { MAX_STEPS = 4 };
    uint32_t counter = PTX_NONE;
    for (unsigned step = 0; step < MAX_STEPS && definition_of(facts, operand); step++) {
        if (operand->index == counter)
            return counter;
        if (counter == PTX_NONE && !is_written_once(facts, operand->index))
            counter = operand->index;
        const PtxInstruction *definition = definition_of(facts, operand);
        PtxOpcode opcode = definition->form->opcode;
        if (opcode != PTX_MOV && ((opcode != PTX_ADD && opcode != PTX_SUB) ||
                                  !is_immediate(facts, &definition->sources[1])))
            break;
        operand = &definition->sources[0];
    }
    return PTX_NONE;
}

static bool starts_at_immediate(const Facts *facts, uint32_t counter, uint32_t loop) {
    const PtxBlock *block = block_at(facts, facts->registers[counter].first_block);
    FOR_EACH_INSTRUCTION (instruction, block)
        if (only_result(instruction) == counter && facts->registers[counter].first_block < loop)
            return moved_immediate(facts, block, instruction) != NULL;
    return false;
}

typedef enum { TURNS_UNKNOWN, TURNS_COUNTED, TURNS_CONSTANT } Turns;

static Turns count_turns(const Facts *facts, const BlockPlace *region) {
    const PtxInstruction *end = ptx_block_end(block_at(facts, region_exit(facts, region)));
    const PtxInstruction *test =
        end && end->guard != PTX_NONE ? facts->registers[end->guard].definition : NULL;
    if (!test || test->form->opcode != PTX_SETP || test->source_count != 2)
        return TURNS_UNKNOWN;
    for (unsigned side = 0; side < 2; side++) {
        const PtxOperand *bound = &test->sources[1 - side];
        uint32_t counter = counter_behind(facts, &test->sources[side]);
        if (counter != PTX_NONE && is_invariant(facts, bound, region->first))
            return is_immediate(facts, bound) && starts_at_immediate(facts, counter, region->first)
                       ? TURNS_CONSTANT
                       : TURNS_COUNTED;
    }
    return TURNS_UNKNOWN;
}

uint32_t unrolled_copies(const Facts *facts, const BlockPlace *region) {
    if (facts->blocks[region->first].loop_end != region->last)
        return 1;
    uint32_t operations = 1, instructions = 0, loads = 0;
    for (uint32_t index = region->first; index <= region->last; index++) {
        FOR_EACH_INSTRUCTION (instruction, block_at(facts, index)) {
            const PtxForm *form = instruction->form;
            if (instruction->no_unroll || has_inner_branch(form) || (form->traits & POLLS) ||
                cost_of(form) == COST_MBARRIER || cost_of(form) == COST_SLEEP)
                return 1;
            loads += ptx_is_traced(instruction) && (form->traits & READS);
        }
        operations += estimate_operations(block_at(facts, index));
        instructions += block_at(facts, index)->count;
    }
    Turns turns = instructions > MAX_BODY_INSTRUCTIONS ? TURNS_UNKNOWN : count_turns(facts, region);
    if (turns == TURNS_CONSTANT)
        return operations <= MEDIUM_BODY ? MANY_COPIES : operations <= LARGE_BODY ? FEW_COPIES : 1;
    bool is_small =
        loads ? operations <= MEDIUM_BODY && loads <= MEDIUM_BODY_LOADS : operations <= SMALL_BODY;
    return turns == TURNS_COUNTED && is_small ? FEW_COPIES : 1;
}
