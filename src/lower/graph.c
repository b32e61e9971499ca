// The graph of one region: its values, and the removal of those that nothing needs.
#include "lower/lowering.h"

void start_graph(Lowering *lowering) {
    Escape *escape = lowering->scratch.escape;
    arena_release(&lowering->scratch);
    lowering->scratch.escape = escape;
    lowering->graph = (RegionGraph){.last = NO_VALUE};
    lowering->graph_count++;
    lowering->is_conditional = false;
}

static RegisterState *state_of(Lowering *lowering, uint32_t reg) {
    RegisterState *state = &lowering->states[reg];
    if (state->graph != lowering->graph_count)
        *state = (RegisterState){lowering->graph_count, NO_VALUE, NO_VALUE,
                                 .name = fresh_name(lowering)};
    return state;
}

Name register_name(Lowering *lowering, uint32_t reg) {
    const RegisterFacts *about = &lowering->facts.registers[reg];
    return about->constant ? NAME_OF_ZERO + about->value : state_of(lowering, reg)->name;
}

static uint32_t new_node(Lowering *lowering, MachineOp op) {
    *LIST_PUSH(&lowering->scratch, lowering->graph.nodes) = (Node){.op = op,
                                                                   .origin = lowering->origin,
                                                                   .live_in = PTX_NONE,
                                                                   .part_of = NO_VALUE,
                                                                   .replaced = NO_VALUE};
    return lowering->graph.nodes.count - 1;
}

static bool enters_region(const Lowering *lowering, uint32_t reg) {
    const RegisterFacts *about = &lowering->facts.registers[reg];
    return about->crosses && about->first_block < MAX(lowering->region->first, 1);
}

// A range that ends at a backward jump goes round the loop, if it began before it.
static bool outlives_region(const Lowering *lowering, uint32_t reg) {
    const Facts *facts = &lowering->facts;
    const RegisterFacts *about = &facts->registers[reg];
    uint32_t last = lowering->region->last, exit = region_exit(facts, lowering->region);
    uint32_t target = MIN(jump_target(block_at(facts, last)), jump_target(block_at(facts, exit)));
    target = MIN(target, block_at(facts, last)->next);
    return about->crosses &&
           (about->last_block > last ||
            (about->last_block >= exit && target <= last && about->first_block < MAX(target, 1)));
}

uint32_t read_register(Lowering *lowering, uint32_t reg) {
    if (lowering->facts.registers[reg].constant)
        return NO_VALUE;
    RegisterState *state = state_of(lowering, reg);
    if (!state->written && state->live_in == NO_VALUE && enters_region(lowering, reg)) {
        state->value = state->live_in = new_node(lowering, (MachineOp){0});
        node_at(lowering, state->live_in)->live_in = reg;
    }
    return state->value;
}

void write_register(Lowering *lowering, uint32_t reg, uint32_t value, Name name) {
    if (lowering->facts.registers[reg].constant)
        return;
    RegisterState *state = state_of(lowering, reg);
    if (!state->written && outlives_region(lowering, reg))
        LIST_PUSH(&lowering->scratch, lowering->graph.live_outs)->reg = reg;
    state->written = true;
    state->value = value;
    state->name = name;
    state->writer = lowering->origin;
}

void add_value(Values *values, uint32_t value) {
    for (uint32_t i = 0; i < values->count; i++)
        if (values->items[i] == value)
            return;
    if (value != NO_VALUE && values->count < COUNT_OF(values->items))
        values->items[values->count++] = value;
}

void add_constant(Values *values, Name name) {
    for (uint32_t i = 0; i < values->constant_count; i++)
        if (values->constants[i] == name)
            return;
    if (name != NAME_OF_ZERO && values->constant_count < MAX_CONSTANTS)
        values->constants[values->constant_count++] = name;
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
    if (inputs)
        node_at(lowering, value)->inputs = keep_values(lowering, inputs);
    return value;
}

static void extend_span(Lowering *lowering, EdgeSpan *span, uint32_t value) {
    if (span->first + span->count != lowering->graph.edges.count) {
        EdgeSpan old = *span;
        span->first = lowering->graph.edges.count;
        for (uint32_t i = 0; i < old.count; i++)
            add_edge(lowering, edge_at(lowering, old, i));
    }
    add_edge(lowering, value);
    span->count++;
}

void add_input(Lowering *lowering, uint32_t value, uint32_t reader) {
    EdgeSpan *inputs = &node_at(lowering, reader)->inputs;
    for (uint32_t i = 0; i < inputs->count; i++)
        if (edge_at(lowering, *inputs, i) == value)
            return;
    if (value != NO_VALUE)
        extend_span(lowering, inputs, value);
}

void add_order(Lowering *lowering, uint32_t earlier, uint32_t later) {
    extend_span(lowering, &node_at(lowering, later)->after, earlier);
}

// A register leaves the region in the place where it entered, so whatever computes its new value
// should follow the readers of the old. Readers that came later in the text cost a move instead.
static void order_overwrites(Lowering *lowering) {
    for (uint32_t reader = 0; reader < lowering->graph.nodes.count; reader++) {
        EdgeSpan inputs = node_at(lowering, reader)->inputs;
        for (uint32_t i = 0; node_at(lowering, reader)->alive && i < inputs.count; i++) {
            uint32_t reg = node_at(lowering, edge_at(lowering, inputs, i))->live_in;
            uint32_t writer = reg == PTX_NONE ? NO_VALUE : lowering->states[reg].value;
            if (writer != NO_VALUE && writer > reader && node_at(lowering, writer)->leaves_region &&
                node_at(lowering, writer)->live_in == PTX_NONE)
                add_order(lowering, reader, writer);
        }
    }
}

static void mark_alive(Lowering *lowering) {
    for (uint32_t value = lowering->graph.nodes.count; value--;) {
        Node *node = node_at(lowering, value);
        node->alive = node->has_effect || node->leaves_region || node->readers ||
                      (node->part_of != NO_VALUE && node_at(lowering, node->part_of)->alive);
        for (uint32_t i = 0; node->alive && i < node->inputs.count; i++)
            node_at(lowering, edge_at(lowering, node->inputs, i))->readers++;
    }
}

// A register that is carried in frees its place if it is overwritten or not needed again. One that
// is only overwritten is counted already.
static void settle_widths(Lowering *lowering) {
    RegionGraph *graph = &lowering->graph;
    for (uint32_t value = 0; value < graph->nodes.count; value++) {
        uint32_t reg = node_at(lowering, value)->live_in;
        if (reg == PTX_NONE)
            continue;
        unsigned width = register_width(&lowering->facts, reg);
        graph->read_in += width;
        graph->only_read += lowering->states[reg].written ? 0 : width;
        if (lowering->states[reg].written || !outlives_region(lowering, reg))
            node_at(lowering, value)->width = (uint8_t)width;
    }
    for (uint32_t i = 0; i < graph->live_outs.count; i++) {
        LiveOut out = graph->live_outs.items[i];
        if (out.value != NO_VALUE && enters_region(lowering, out.reg) &&
            lowering->states[out.reg].live_in == NO_VALUE)
            node_at(lowering, out.value)->width = 0;
    }
}

void finish_graph(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->graph.live_outs.count; i++) {
        LiveOut *out = &lowering->graph.live_outs.items[i];
        out->value = lowering->states[out->reg].value;
        if (out->value != NO_VALUE)
            node_at(lowering, out->value)->leaves_region = true;
    }
    settle_widths(lowering);
    mark_alive(lowering);
    order_overwrites(lowering);
}
