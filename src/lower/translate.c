// From a block's instructions to the nodes of its graph.
#include "lower/lowering.h"

static uint32_t expand(Lowering *lowering, const char *steps, const Values *operands) {
    Values chain;
    const Values *inputs = operands;
    uint32_t first = lowering->graph.nodes.count, value = NO_VALUE;
    for (; *steps; steps++) {
        char letter = (char)(*steps >= 'a' ? *steps - 'a' + 'A' : *steps);
        value = add_node(lowering, step_op(lowering->gpu, letter), inputs);
        node_at(lowering, value)->either_pipe = letter == 'A';
        if (letter == *steps) {
            chain.items[0] = value;
            chain.count = 1;
            inputs = &chain;
        }
    }
    for (uint32_t step = first; step < value; step++)
        node_at(lowering, step)->part_of = value;
    return value;
}

static uint32_t arithmetic(Lowering *lowering, const PtxInstruction *instruction,
                           Values *operands) {
    Recipe recipe = choose_recipe(lowering->gpu, instruction);
    bool is_guarded = instruction->guard != PTX_NONE;
    if (!*recipe.steps && operands->count <= 1 && !is_guarded)
        return operands->count ? operands->items[0] : NO_VALUE;
    if (!*recipe.steps)
        recipe.steps = "A";
    if (is_guarded)
        recipe.role = ROLE_NONE;
    fuse_operands(lowering, &recipe, operands);

    uint32_t value = expand(lowering, recipe.steps, operands);
    EdgeSpan kept = keep_values(lowering, operands);
    Node *node = node_at(lowering, value);
    node->role = recipe.role;
    node->operands = kept;
    if (instruction->destination_count && instruction->destinations[0].kind == OPERAND_REGISTER)
        node->read_once =
            lowering->program->registers.items[instruction->destinations[0].index].uses == 1;
    return value;
}

static uint32_t tensor(Lowering *lowering, const PtxForm *form, const Values *operands) {
    uint32_t count;
    MachineOp op = tensor_op(lowering->gpu, form, &count);
    uint32_t value = lowering->graph.nodes.count + count - 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t step = add_node(lowering, op, operands);
        if (step != value)
            node_at(lowering, step)->part_of = value;
        if (i)
            add_order(lowering, step - 1, step);
    }
    return value;
}

static uint32_t exchange(Lowering *lowering, uint32_t latency, const Values *operands) {
    MachineOp op = {.kind = OP_EXCHANGE, .pipe = PIPE_SHARED, .latency = latency};
    return add_node(lowering, op, operands);
}

// Parameters of a kernel are constants. Those of a call pass in registers.
static uint32_t untraced_access(Lowering *lowering, const PtxInstruction *instruction,
                                const Values *operands) {
    bool is_load = instruction->form->traits & READS;
    if (instruction->implicit || (is_load && instruction->sources[0].kind == OPERAND_IMMEDIATE))
        return NO_VALUE;
    if (is_load && instruction->sources[0].kind == OPERAND_REGISTER)
        return exchange(lowering, lowering->gpu->constant_latency, operands);
    uint32_t value = expand(lowering, "A", operands);
    node_at(lowering, value)->has_effect = !is_load;
    return value;
}

static uint32_t wait_on(Lowering *lowering, MachineOp op, uint32_t slot, const Values *operands) {
    uint32_t value = add_node(lowering, op, operands);
    node_at(lowering, value)->extra_wait = (uint16_t)slot;
    return value;
}

// Beyond its own block, a fence waits for the warp's writes and then for a trip to L2.
static uint32_t fence(Lowering *lowering, const PtxForm *form, const Values *operands) {
    const Gpu *gpu = lowering->gpu;
    bool is_local = ptx_has(form, MOD_CTA);
    MachineOp op = {.kind = OP_PAUSE, .latency = is_local ? gpu->l1_latency : gpu->l2_latency};
    return wait_on(lowering, op, is_local ? SLOT_READY : SLOT_WRITES, operands);
}

static uint32_t copy_wait(Lowering *lowering, const PtxInstruction *instruction,
                          const Values *operands) {
    uint32_t slot = SLOT_COPIES;
    if (instruction->source_count)
        slot = SLOT_GROUPS + (uint32_t)MIN(instruction->sources[0].value, COPY_GROUPS - 1);
    return wait_on(lowering, step_op(lowering->gpu, 'N'), slot, operands);
}

// A branch that became predicates keeps one operation, which waits for the condition and stands
// for the instructions that it would skip. The system's functions, such as malloc and printf, are
// priced as one trip to memory.
static uint32_t control(Lowering *lowering, const PtxInstruction *instruction,
                        const Values *operands) {
    if (is_predicated_away(lowering) && instruction->guard == PTX_NONE)
        return NO_VALUE;
    MachineOp op = step_op(lowering->gpu, 'N');
    if (instruction->form->opcode == PTX_CALL &&
        lowering->program->calls.items[instruction->call].builtin)
        op = (MachineOp){.kind = OP_PAUSE, .latency = lowering->gpu->dram_latency};
    bool sinks = lowering->block_facts[lowering->block].precedes_loads;
    return lowering->graph.last = wait_on(lowering, op, sinks ? SLOT_READY : SLOT_SUNK, operands);
}

static uint32_t untraced(Lowering *lowering, const PtxInstruction *instruction, Values *operands) {
    const PtxForm *form = instruction->form;
    if (form->traits & (READS | WRITES))
        return untraced_access(lowering, instruction, operands);
    switch (cost_of(form)) {
    case COST_TENSOR: return tensor(lowering, form, operands);
    case COST_SHUFFLE: return exchange(lowering, lowering->gpu->shared_latency, operands);
    case COST_FENCE: return fence(lowering, form, operands);
    case COST_ASYNC_COMMIT: return add_node(lowering, (MachineOp){.kind = OP_COMMIT}, operands);
    case COST_ASYNC_WAIT: return copy_wait(lowering, instruction, operands);
    case COST_BRANCH:
    case COST_BARRIER: return control(lowering, instruction, operands);
    default: return arithmetic(lowering, instruction, operands);
    }
}

static void gather_operands(Lowering *lowering, const PtxInstruction *instruction,
                            Values *operands) {
    bool is_traced = ptx_is_traced(instruction);
    operands->count = 0;
    for (uint32_t i = 0; i < instruction->source_count; i++) {
        const PtxOperand *source = &instruction->sources[i];
        if (source->kind == OPERAND_REGISTER && !(is_traced && source->is_address))
            add_value(operands, read_register(lowering, source->index));
    }
    if (instruction->guard == PTX_NONE)
        return;
    add_value(operands, read_register(lowering, instruction->guard));
    // Lanes that it skips keep their old values.
    for (uint32_t i = 0; i < instruction->destination_count; i++)
        if (instruction->destinations[i].kind == OPERAND_REGISTER)
            add_value(operands, read_register(lowering, instruction->destinations[i].index));
}

// `first_new` tells the instruction's own nodes from a value that it only passes on.
static void write_results(Lowering *lowering, const PtxInstruction *instruction, uint32_t value,
                          uint32_t first_new) {
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        const PtxOperand *destination = &instruction->destinations[i];
        if (destination->kind != OPERAND_REGISTER)
            continue;
        write_register(lowering, destination->index, value);
        if (value != NO_VALUE && (value >= first_new || ptx_is_traced(instruction)))
            node_at(lowering, value)->width += register_width(lowering, destination->index);
    }
}

static void translate_instruction(Lowering *lowering, uint32_t index, MachineBlock *block) {
    const PtxInstruction *instruction = &current_block(lowering)->instructions[index];
    const PtxForm *form = instruction->form;
    Values operands;
    lowering->instruction = index;
    gather_operands(lowering, instruction, &operands);
    uint32_t first_new = lowering->graph.nodes.count, value;
    if (ptx_is_traced(instruction)) {
        value = translate_access(lowering, index, block->sites++, &operands);
        if (node_at(lowering, value)->op.kind != OP_SHARED)
            block->sites_with_lines = block->sites;
    } else {
        value = untraced(lowering, instruction, &operands);
    }
    if (form->opcode == PTX_CP_ASYNC_ARRIVE)
        value = add_node(lowering, (MachineOp){.kind = OP_COPY_ARRIVE}, &operands);
    if ((form->traits & ORDERS) || form->opcode == PTX_CP_ASYNC_ARRIVE)
        order_store(lowering, (unsigned)low_bits(MEMORY_KINDS), (MemoryAccess){.node = value});
    if (value != NO_VALUE && ((form->traits & ENDS_BLOCK) || cost_of(form) == COST_HINT))
        node_at(lowering, value)->has_effect = true;
    write_results(lowering, instruction, value, first_new);
}

void translate_block(Lowering *lowering) {
    lowering->graph = (BlockGraph){.last = NO_VALUE};
    find_merges(lowering);
    for (uint32_t i = 0; i < current_block(lowering)->count; i++)
        translate_instruction(lowering, i, &lowering->code->blocks[lowering->block]);
    finish_graph(lowering);
}
