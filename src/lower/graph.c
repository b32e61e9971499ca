// The graph of one block: its values, and the removal of those that nothing needs.
#include "lower/lowering.h"

static RegisterState *state_of(Lowering *lowering, uint32_t reg) {
    RegisterState *state = &lowering->states[reg];
    if (state->block != lowering->block + 1)
        *state = (RegisterState){lowering->block + 1, NO_VALUE, NO_VALUE, PTX_NONE, false};
    return state;
}

static uint32_t new_node(Lowering *lowering, MachineOp op) {
    *LIST_PUSH(&lowering->scratch, lowering->graph.nodes) =
        (Node){.op = op, .origin = lowering->instruction, .live_in = PTX_NONE, .part_of = NO_VALUE};
    return lowering->graph.nodes.count - 1;
}

uint32_t read_register(Lowering *lowering, uint32_t reg) {
    if (lowering->facts[reg].constant)
        return NO_VALUE;
    RegisterState *state = state_of(lowering, reg);
    if (!state->written && state->live_in == NO_VALUE &&
        lowering->program->registers.items[reg].persistent) {
        state->value = state->live_in = new_node(lowering, (MachineOp){0});
        node_at(lowering, state->live_in)->live_in = reg;
    }
    return state->value;
}

void write_register(Lowering *lowering, uint32_t reg, uint32_t value) {
    if (lowering->facts[reg].constant)
        return;
    RegisterState *state = state_of(lowering, reg);
    if (!state->written && lowering->program->registers.items[reg].persistent)
        LIST_PUSH(&lowering->scratch, lowering->graph.live_outs)->reg = reg;
    state->written = true;
    state->value = value;
    state->writer = lowering->instruction;
}

void add_value(Values *values, uint32_t value) {
    for (uint32_t i = 0; i < values->count; i++)
        if (values->items[i] == value)
            return;
    if (value != NO_VALUE)
        values->items[values->count++] = value;
}

static void add_edge(Lowering *lowering, uint32_t value) {
    *LIST_PUSH(&lowering->scratch, lowering->graph.edges) = value;
}

EdgeSpan keep_values(Lowering *lowering, const Values *values) {
    EdgeSpan span = {lowering->graph.edges.count, values->count};
    for (uint32_t i = 0; i < values->count; i++)
        add_edge(lowering, values->items[i]);
    return span;
}

uint32_t add_node(Lowering *lowering, MachineOp op, const Values *inputs) {
    uint32_t value = new_node(lowering, op);
    node_at(lowering, value)->inputs = keep_values(lowering, inputs);
    return value;
}

void add_order(Lowering *lowering, uint32_t earlier, uint32_t later) {
    EdgeSpan *after = &node_at(lowering, later)->after;
    if (after->first + after->count != lowering->graph.edges.count) {
        EdgeSpan old = *after;
        after->first = lowering->graph.edges.count;
        for (uint32_t i = 0; i < old.count; i++)
            add_edge(lowering, edge_at(lowering, old, i));
    }
    add_edge(lowering, earlier);
    after->count++;
}

// A register leaves the block in the place where it entered, so whatever computes its new value
// should follow the readers of the old. Readers that came later in the text cost a move instead.
static void order_overwrites(Lowering *lowering) {
    for (uint32_t reader = 0; reader < lowering->graph.nodes.count; reader++) {
        EdgeSpan inputs = node_at(lowering, reader)->inputs;
        for (uint32_t i = 0; node_at(lowering, reader)->alive && i < inputs.count; i++) {
            uint32_t reg = node_at(lowering, edge_at(lowering, inputs, i))->live_in;
            uint32_t writer = reg == PTX_NONE ? NO_VALUE : lowering->states[reg].value;
            if (writer != NO_VALUE && writer > reader &&
                node_at(lowering, writer)->live_in == PTX_NONE)
                add_order(lowering, reader, writer);
        }
    }
}

static void mark_alive(Lowering *lowering) {
    for (uint32_t value = lowering->graph.nodes.count; value--;) {
        Node *node = node_at(lowering, value);
        node->alive = node->has_effect || node->leaves_block || node->readers ||
                      (node->part_of != NO_VALUE && node_at(lowering, node->part_of)->alive);
        for (uint32_t i = 0; node->alive && i < node->inputs.count; i++)
            node_at(lowering, edge_at(lowering, node->inputs, i))->readers++;
    }
}

// A register whose range ends at a backward jump is needed again. One that is carried in and only
// overwritten is counted already.
static void settle_widths(Lowering *lowering) {
    const PtxRegister *registers = lowering->program->registers.items;
    bool loops = jump_target(current_block(lowering)) <= lowering->block;
    for (uint32_t value = 0; value < lowering->graph.nodes.count; value++) {
        uint32_t reg = node_at(lowering, value)->live_in;
        if (reg != PTX_NONE && (lowering->states[reg].written ||
                                (registers[reg].last_block == lowering->block && !loops)))
            node_at(lowering, value)->width = (uint8_t)register_width(lowering, reg);
    }
    for (uint32_t i = 0; i < lowering->graph.live_outs.count; i++) {
        LiveOut out = lowering->graph.live_outs.items[i];
        if (out.value != NO_VALUE && registers[out.reg].first_block < lowering->block &&
            lowering->states[out.reg].live_in == NO_VALUE)
            node_at(lowering, out.value)->width = 0;
    }
}

void finish_graph(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->graph.live_outs.count; i++) {
        LiveOut *out = &lowering->graph.live_outs.items[i];
        out->value = lowering->states[out->reg].value;
        if (out->value != NO_VALUE)
            node_at(lowering, out->value)->leaves_block = true;
    }
    settle_widths(lowering);
    mark_alive(lowering);
    order_overwrites(lowering);
}
