// From a recipe to nodes.
#include "lower/lowering.h"

uint32_t expand(Lowering *lowering, const char *steps, const Values *operands, bool may_diverge) {
    const Gpu *gpu = lowering->facts.gpu;
    uint32_t first = lowering->graph.nodes.count, value = NO_VALUE, chain = NO_VALUE;
    for (; *steps; steps++) {
        char letter = (char)(*steps >= 'a' ? *steps - 'a' + 'A' : *steps);
        bool frees_barrier = letter == 'V';
        if ((frees_barrier || letter == 'Y') &&
            (!may_diverge || (frees_barrier && gpu->compute_capability >= 80)))
            continue;
        value = add_node(lowering, step_op(gpu, letter), chain == NO_VALUE ? operands : NULL);
        add_input(lowering, chain, value);
        node_at(lowering, value)->either_pipe = letter == 'A';
        node_at(lowering, value)->is_fence = letter == 'B';
        if (letter == *steps)
            chain = value;
    }
    for (uint32_t step = first; step + 1 < lowering->graph.nodes.count; step++)
        node_at(lowering, step)->part_of = value;
    return value;
}

uint32_t move_to_register(Lowering *lowering) {
    uint32_t value = expand(lowering, "A", NULL, false);
    node_at(lowering, value)->width = 1;
    return value;
}

// An operation has room for one immediate or word of the constant bank at most.
void load_constants(Lowering *lowering, Values *operands, uint32_t allowed) {
    while (operands->constant_count > allowed) {
        Name name = operands->constants[--operands->constant_count];
        uint32_t value = find_known(lowering, name);
        if (value == NO_VALUE)
            make_known(lowering, name, value = move_to_register(lowering));
        add_value(operands, value);
    }
}

// It is computed once for a divisor, and before a loop that does not change that.
static void add_reciprocal(Lowering *lowering, const PtxOperand *divisor, const char *steps,
                           Values *operands) {
    if (is_invariant(&lowering->facts, divisor, lowering->origin.block))
        return;
    Name name = hash_mix(operand_name(lowering, divisor), (uint8_t)*steps);
    uint32_t value = find_known(lowering, name);
    if (value == NO_VALUE) {
        Values input = {0};
        if (divisor->kind == OPERAND_REGISTER)
            add_value(&input, read_register(lowering, divisor->index));
        value = expand(lowering, steps, &input, false);
        node_at(lowering, value)->width = 1;
        make_known(lowering, name, value);
    }
    add_value(operands, value);
}

// Registers that are only renamed, or put side by side. Readers wait for the latest.
static uint32_t pass_on(Lowering *lowering, const Values *operands) {
    uint32_t latest = NO_VALUE;
    for (uint32_t i = 0; i < operands->count; i++) {
        Node *node = node_at(lowering, operands->items[i]);
        node->has_effect |= operands->count > 1;
        if (latest == NO_VALUE || (operands->items[i] > latest && node->live_in == PTX_NONE) ||
            node_at(lowering, latest)->live_in != PTX_NONE)
            latest = operands->items[i];
    }
    return latest;
}

static bool uses_uniform_datapath(const Lowering *lowering, uint32_t result, const char *steps) {
    const Facts *facts = &lowering->facts;
    return facts->gpu->compute_capability >= 75 && result != PTX_NONE && !steps[1] &&
           (*steps == 'A' || *steps == 'I' || *steps == 'M') && facts->registers[result].uniform &&
           !facts->blocks[lowering->origin.block].diverged_until && !lowering->is_conditional &&
           facts->program->registers.items[result].storage != CLASS_PREDICATE;
}

static bool adds_flag(const Lowering *lowering, Role role, const Values *operands) {
    for (uint32_t i = 0; role == ROLE_SUM && i < operands->count; i++)
        if (node_at(lowering, operands->items[i])->role == ROLE_FLAG)
            return true;
    return false;
}

uint32_t translate_arithmetic(Lowering *lowering, const PtxInstruction *instruction,
                              Values *operands, bool is_guarded) {
    Recipe recipe = choose_recipe(lowering->facts.gpu, instruction);
    if (recipe.role == ROLE_OFFSET && !instruction->sources[1].value &&
        instruction->form->opcode == PTX_ADD)
        recipe.steps = "";
    if (!*recipe.steps && !is_guarded)
        return pass_on(lowering, operands);
    if (!*recipe.steps)
        recipe.steps = "A";
    // These hold their immediates in fields of their own, or need none.
    if (recipe.role == ROLE_SCALE || recipe.role == ROLE_FLAG ||
        instruction->form->opcode == PTX_LOP3 || cost_of(instruction->form) >= COST_MOVE ||
        cost_of(instruction->form) == COST_INT_SEQUENCE)
        operands->constant_count = 0;
    // ptxas adds one into a new register, and then takes that back where the flag is clear.
    bool needs_own_register = adds_flag(lowering, recipe.role, operands);
    fuse_operands(lowering, &recipe, operands);
    load_constants(lowering, operands, 1);
    if (recipe.reciprocal)
        add_reciprocal(lowering, &instruction->sources[1], recipe.reciprocal, operands);

    uint32_t result = only_result(instruction);
    const char *steps = uses_uniform_datapath(lowering, result, recipe.steps) ? "U" : recipe.steps;
    uint32_t value =
        expand(lowering, steps, operands, has_divergent_operand(&lowering->facts, instruction));
    EdgeSpan kept = keep_values(lowering, operands);
    Node *node = node_at(lowering, value);
    node->role = is_guarded ? ROLE_NONE : recipe.role;
    node->operands = kept;
    node->constant = operands->constant_count ? operands->constants[0] : 0;
    node->needs_own_register = needs_own_register;
    return value;
}
