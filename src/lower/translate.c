// From an instruction to nodes of its region's graph.
#include "lower/lowering.h"

// A guard is read this much earlier in the pipeline than an operand, by ptxas's own stall counts.
enum { GUARD_CYCLES = 8 };

static uint32_t tensor(Lowering *lowering, const PtxForm *form, const Values *operands) {
    uint32_t count;
    MachineOp op = tensor_op(lowering->facts.gpu, form, &count);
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
    const PtxOperand *address = instruction->sources;
    bool is_computed =
        address->kind == OPERAND_REGISTER && !lowering->facts.registers[address->index].constant;
    if (instruction->implicit || (is_load && address->kind != OPERAND_FRAME && !is_computed))
        return NO_VALUE;
    if (is_load && is_computed && is_uniform_load(lowering, instruction))
        return expand(lowering, "U", operands, false);
    if (is_load && is_computed)
        return exchange(lowering, lowering->facts.gpu->constant_latency, operands);
    uint32_t value = expand(lowering, "A", operands, false);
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
    const Gpu *gpu = lowering->facts.gpu;
    bool is_local = ptx_has(form, MOD_CTA);
    MachineOp op = {.kind = OP_PAUSE, .latency = is_local ? gpu->l1_latency : gpu->l2_latency};
    return wait_on(lowering, op, is_local ? SLOT_READY : SLOT_WRITES, operands);
}

static uint32_t copy_wait(Lowering *lowering, const PtxInstruction *instruction,
                          const Values *operands) {
    uint32_t slot = SLOT_COPIES;
    if (instruction->source_count)
        slot = SLOT_GROUPS + (uint32_t)MIN(instruction->sources[0].value, COPY_GROUPS - 1);
    return wait_on(lowering, step_op(lowering->facts.gpu, 'N'), slot, operands);
}

// The system's functions, such as malloc and printf, are priced as one trip to memory.
static uint32_t control(Lowering *lowering, const PtxInstruction *instruction,
                        const Values *operands) {
    MachineOp op = step_op(lowering->facts.gpu, 'N');
    if (instruction->form->opcode == PTX_CALL &&
        lowering->facts.program->calls.items[instruction->call].builtin)
        op = (MachineOp){.kind = OP_PAUSE, .latency = lowering->facts.gpu->dram_latency};
    return lowering->graph.last = add_node(lowering, op, operands);
}

static uint32_t untraced(Lowering *lowering, const PtxInstruction *instruction, Values *operands,
                         bool is_guarded) {
    const PtxForm *form = instruction->form;
    if (form->traits & (READS | WRITES))
        return untraced_access(lowering, instruction, operands);
    switch (cost_of(form)) {
    case COST_TENSOR: return tensor(lowering, form, operands);
    case COST_SHUFFLE: return exchange(lowering, lowering->facts.gpu->shared_latency, operands);
    case COST_FENCE: return fence(lowering, form, operands);
    case COST_ASYNC_COMMIT: return add_node(lowering, (MachineOp){.kind = OP_COMMIT}, operands);
    case COST_ASYNC_WAIT: return copy_wait(lowering, instruction, operands);
    case COST_BRANCH:
    case COST_BARRIER: return control(lowering, instruction, operands);
    default: return translate_arithmetic(lowering, instruction, operands, is_guarded);
    }
}

static void gather_operands(Lowering *lowering, const PtxInstruction *instruction,
                            Values *operands) {
    operands->count = operands->constant_count = 0;
    for (uint32_t i = 0; i < instruction->source_count; i++) {
        const PtxOperand *source = &instruction->sources[i];
        if (source->is_address && ptx_is_traced(instruction))
            continue;
        bool in_register = source->kind == OPERAND_REGISTER;
        uint32_t value = in_register ? read_register(lowering, source->index) : NO_VALUE;
        add_value(operands, value);
        if (value == NO_VALUE && source->type != TYPE_PRED &&
            (in_register || source->kind == OPERAND_IMMEDIATE))
            add_constant(operands, operand_name(lowering, source));
    }
}

// An instruction as ptxas sees it: with immediates in place, and last in a sum or a product; and no
// wider than its readers need.
typedef struct {
    PtxInstruction instruction;
    PtxForm form;
    PtxOperand sources[4];
} Simplified;

static const PtxInstruction *simplify(const Facts *facts, const PtxInstruction *instruction,
                                      Simplified *room) {
    if (!(instruction->form->traits & PURE) || instruction->source_count > COUNT_OF(room->sources))
        return instruction;
    room->instruction = *instruction;
    room->instruction.sources = room->sources;
    for (uint32_t i = 0; i < instruction->source_count; i++) {
        PtxOperand *source = &room->sources[i];
        *source = instruction->sources[i];
        if (source->kind == OPERAND_REGISTER && facts->registers[source->index].immediate) {
            source->kind = OPERAND_IMMEDIATE;
            source->value = facts->registers[source->index].value;
        }
    }
    PtxOpcode opcode = instruction->form->opcode;
    if ((opcode == PTX_ADD || opcode == PTX_MUL) && room->sources[0].kind == OPERAND_IMMEDIATE) {
        PtxOperand immediate = room->sources[0];
        room->sources[0] = room->sources[1];
        room->sources[1] = immediate;
    }
    if (ptx_bits(instruction->form->types[0]) == 64 && is_narrowed(facts, instruction)) {
        room->form = *instruction->form;
        room->form.types[0] = TYPE_U32;
        room->instruction.form = &room->form;
    }
    return &room->instruction;
}

// In a predicated block, what has no effect and overwrites nothing is simply computed by all lanes.
static bool overwrites(const Lowering *lowering, const PtxInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->destination_count; i++)
        if (instruction->destinations[i].kind == OPERAND_REGISTER &&
            !is_written_once(&lowering->facts, instruction->destinations[i].index))
            return true;
    return false;
}

// The predicate, and the values that lanes keep where it is false.
static void gather_guard(Lowering *lowering, const PtxInstruction *instruction, Values *guard) {
    if (instruction->guard != PTX_NONE)
        add_value(guard, read_register(lowering, instruction->guard));
    if (lowering->is_conditional)
        add_value(guard, lowering->condition);
    for (uint32_t i = 0; i < guard->count; i++) {
        MachineOp *op = &node_at(lowering, guard->items[i])->op;
        if (op->pipe == PIPE_INT)
            op->latency = lowering->facts.gpu->int_latency + GUARD_CYCLES;
    }
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        uint32_t reg = instruction->destinations[i].index;
        if (instruction->destinations[i].kind != OPERAND_REGISTER ||
            is_written_once(&lowering->facts, reg))
            continue;
        uint32_t old = read_register(lowering, reg);
        bool holds_constant = old == NO_VALUE && lowering->states[reg].written;
        add_value(guard, holds_constant ? move_to_register(lowering) : old);
    }
}

static void apply_guard(Lowering *lowering, const Values *guard, uint32_t value) {
    Node *node = node_at(lowering, value);
    for (uint32_t i = 0; i < guard->count; i++) {
        const Node *input = node_at(lowering, guard->items[i]);
        uint32_t inputs = node->inputs.count;
        if (guard->items[i] >= value && input->live_in == PTX_NONE)
            continue;
        add_input(lowering, guard->items[i], value);
        if (node->op.kind == OP_LOAD && input->op.kind == OP_LOAD && node->inputs.count > inputs)
            node->replaced = guard->items[i];
    }
    node->role = ROLE_NONE;
}

// A predicated move of a value that its block made for it alone: that is made in place instead.
static bool is_coalesced(const Lowering *lowering, const PtxInstruction *instruction,
                         const Values *operands) {
    if (instruction->form->opcode != PTX_MOV || instruction->guard != PTX_NONE ||
        operands->count != 1 || operands->items[0] < lowering->first_node)
        return false;
    const Node *source = node_at(lowering, operands->items[0]);
    return source->live_in == PTX_NONE && source->read_once;
}

static void write_results(Lowering *lowering, const PtxInstruction *instruction, uint32_t value,
                          Name name, bool is_new) {
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        const PtxOperand *destination = &instruction->destinations[i];
        if (destination->kind != OPERAND_REGISTER)
            continue;
        write_register(lowering, destination->index, value, i ? hash_mix(name, i) : name);
        if (value == NO_VALUE)
            continue;
        Node *node = node_at(lowering, value);
        bool read_once = lowering->facts.program->registers.items[destination->index].uses == 1;
        node->read_once = read_once && (is_new || node->read_once);
        if (is_new)
            node->width += register_width(&lowering->facts, destination->index);
    }
}

static uint32_t translate_anew(Lowering *lowering, const PtxInstruction *instruction,
                               bool is_guarded) {
    const PtxForm *form = instruction->form;
    Values operands, guard;
    guard.count = 0;
    gather_operands(lowering, instruction, &operands);
    if (is_guarded)
        gather_guard(lowering, instruction, &guard);
    uint32_t value;
    if (ptx_is_traced(instruction))
        value = translate_access(lowering, &operands);
    else if (is_guarded && is_coalesced(lowering, instruction, &operands))
        value = operands.items[0];
    else
        value = untraced(lowering, instruction, &operands, is_guarded);
    if (is_guarded && value == NO_VALUE && overwrites(lowering, instruction))
        value = expand(lowering, "A", NULL, false);
    if (is_guarded && value != NO_VALUE)
        apply_guard(lowering, &guard, value);

    if (form->opcode == PTX_CP_ASYNC_ARRIVE)
        value = add_node(lowering, (MachineOp){.kind = OP_COPY_ARRIVE}, &operands);
    if (value != NO_VALUE && ((form->traits & ORDERS) || form->opcode == PTX_CP_ASYNC_ARRIVE))
        order_store(lowering, (unsigned)low_bits(MEMORY_KINDS), (MemoryAccess){.node = value});
    if (value != NO_VALUE && ((form->traits & ENDS_BLOCK) || cost_of(form) == COST_HINT))
        node_at(lowering, value)->has_effect = true;
    return value;
}

void translate_instruction(Lowering *lowering, uint32_t block, uint32_t index) {
    Simplified room;
    lowering->origin = (OpOrigin){block, index, false};
    const PtxInstruction *instruction =
        simplify(&lowering->facts, current_instruction(lowering), &room);
    uint32_t result = only_result(instruction), first_new = lowering->graph.nodes.count;
    if (result != PTX_NONE && lowering->facts.registers[result].constant)
        return;
    bool is_pure = instruction->form->traits & PURE;
    bool is_guarded = instruction->guard != PTX_NONE ||
                      (lowering->is_conditional && (!is_pure || overwrites(lowering, instruction)));
    Name name = is_guarded ? fresh_name(lowering) : result_name(lowering, instruction);
    bool may_be_known =
        is_pure && !is_guarded &&
        (instruction->form->opcode != PTX_MOV || instruction->sources[0].kind == OPERAND_SPECIAL);
    uint32_t value = may_be_known ? find_known(lowering, name) : NO_VALUE;
    if (value != NO_VALUE)
        node_at(lowering, value)->read_once = false;
    else
        value = translate_anew(lowering, instruction, is_guarded);
    bool is_new = value != NO_VALUE && node_at(lowering, value)->live_in == PTX_NONE &&
                  (value >= first_new || ptx_is_traced(instruction));
    if (is_new && may_be_known)
        make_known(lowering, name, value);
    write_results(lowering, instruction, value, name, is_new);
}
