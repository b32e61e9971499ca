// Gives a scheduled block's values their scoreboard slots, and appends its operations to the code.
#include "lower/lowering.h"

// Past these, values share slots. That can add a wait, but it bounds the memory of every warp.
enum { MAX_CARRIED_SLOTS = 1024, MAX_TEMPORARY_SLOTS = 512 };

typedef LIST(uint16_t) Slots;

typedef struct {
    uint32_t position;  // in the schedule
    uint32_t last_read; // the position of its last reader
    uint16_t slot;      // where readers wait for it
    bool is_temporary;
    bool is_late;     // it comes, or may come, from a global load
    Slots results;    // of the registers that it leaves the block in
    Slots overwrites; // of those among them that a load may still be filling
} Placement;

typedef struct {
    Lowering *lowering;
    Placement *placements;
    Slots free_slots;
    uint32_t temporaries;
    uint32_t origin; // of the operations being appended
    uint64_t pipe_load[PIPE_COUNT];
} Emitter;

static uint32_t carried_slots(const PtxProgram *program) {
    const uint32_t *counts = program->slot_count;
    return MIN(counts[CLASS_PREDICATE] + counts[CLASS_32] + counts[CLASS_64], MAX_CARRIED_SLOTS);
}

static uint16_t register_slot(const PtxProgram *program, uint32_t index) {
    const PtxRegister *reg = &program->registers.items[index];
    uint32_t slot = reg->slot;
    for (unsigned storage = 0; storage < reg->storage; storage++)
        slot += program->slot_count[storage];
    return (uint16_t)(SLOT_FIRST_FREE + slot % MAX_CARRIED_SLOTS);
}

static void add_slot(Emitter *emitter, Slots *slots, uint16_t slot) {
    for (uint32_t i = 0; i < slots->count; i++)
        if (slots->items[i] == slot)
            return;
    *LIST_PUSH(&emitter->lowering->scratch, *slots) = slot;
}

static uint16_t take_temporary(Emitter *emitter) {
    if (emitter->free_slots.count)
        return emitter->free_slots.items[--emitter->free_slots.count];
    Lowered *code = emitter->lowering->code;
    uint32_t slot = SLOT_FIRST_FREE + carried_slots(emitter->lowering->program) +
                    emitter->temporaries++ % MAX_TEMPORARY_SLOTS;
    code->slot_count = MAX(code->slot_count, slot + 1);
    return (uint16_t)slot;
}

static void append(Emitter *emitter, MachineOp op, Slots waits, Slots results, Slots inherited) {
    Lowered *code = emitter->lowering->code;
    op.result = results.count ? results.items[0] : SLOT_UNUSED;
    op.more = code->more_slots.count;
    for (uint32_t i = 0; i < MIN(waits.count, OP_WAITS); i++)
        op.waits[i] = waits.items[i];
    for (uint32_t i = OP_WAITS; i < waits.count; i++, op.more_waits++)
        *LIST_PUSH(&code->arena, code->more_slots) = waits.items[i];
    for (uint32_t i = 1; i < results.count; i++, op.more_results++)
        *LIST_PUSH(&code->arena, code->more_slots) = results.items[i];
    for (; op.inherited < inherited.count; op.inherited++)
        *LIST_PUSH(&code->arena, code->more_slots) = inherited.items[op.inherited];
    op.flags |= op.more_results || op.inherited ? HAS_MORE_RESULTS : 0;
    *LIST_PUSH(&code->arena, code->ops) = op;
    *LIST_PUSH(&code->arena, code->origins) = (OpOrigin){emitter->lowering->block, emitter->origin};
}

// ptxas spreads additions, shifts and moves over the integer and the multiply pipe.
static MachineOp on_idler_pipe(Emitter *emitter) {
    MachineOp integer = step_op(emitter->lowering->gpu, 'I');
    MachineOp multiply = step_op(emitter->lowering->gpu, 'M');
    uint64_t *load = emitter->pipe_load;
    MachineOp op = load[multiply.pipe] < load[integer.pipe] ? multiply : integer;
    load[op.pipe] += op.busy;
    return op;
}

static bool may_sink(const Lowering *lowering, uint32_t value) {
    const Node *node = node_at(lowering, value);
    bool is_store = node->op.kind == OP_STORE ||
                    (node->op.kind == OP_SHARED && !node->readers && !node->leaves_block);
    return lowering->block_facts[lowering->block].precedes_loads && value != lowering->graph.last &&
           (node->op.kind == OP_ARITHMETIC || is_store);
}

static void emit_node(Emitter *emitter, uint32_t value) {
    Lowering *lowering = emitter->lowering;
    const Node *node = node_at(lowering, value);
    Placement *placement = &emitter->placements[value];
    Slots waits = placement->overwrites, inherited = {0};
    if (node->extra_wait)
        add_slot(emitter, &waits, node->extra_wait);
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const Placement *input = &emitter->placements[edge_at(lowering, node->inputs, i)];
        add_slot(emitter, input->is_late && may_sink(lowering, value) ? &inherited : &waits,
                 input->slot);
        if (input->is_temporary && input->last_read == placement->position)
            *LIST_PUSH(&lowering->scratch, emitter->free_slots) = input->slot;
    }
    if (!placement->results.count && (node->readers || node->leaves_block)) {
        add_slot(emitter, &placement->results, take_temporary(emitter));
        placement->is_temporary = !node->leaves_block;
    }
    if (placement->results.count)
        placement->slot = placement->results.items[0];
    else if (inherited.count)
        add_slot(emitter, &placement->results, SLOT_SUNK);
    placement->is_late = node->op.pipe == PIPE_GLOBAL || inherited.count;
    emitter->origin = node->origin;
    append(emitter, node->either_pipe ? on_idler_pipe(emitter) : node->op, waits,
           placement->results, inherited);
}

// Another path through a divergent branch may have left a load on its way to the same register.
static bool may_be_filling(const Lowering *lowering, uint32_t reg) {
    const PtxRegister *about = &lowering->program->registers.items[reg];
    return lowering->facts[reg].loaded && about->definitions > 1 &&
           about->first_block < lowering->block;
}

// Whether the operation that computes a register's last value can write it in place.
static bool writes_in_place(const Emitter *emitter, LiveOut out) {
    const Lowering *lowering = emitter->lowering;
    if (out.value == NO_VALUE || node_at(lowering, out.value)->live_in != PTX_NONE)
        return false;
    uint32_t old = lowering->states[out.reg].live_in;
    return old == NO_VALUE || out.value == lowering->graph.last ||
           emitter->placements[old].last_read <= emitter->placements[out.value].position;
}

static void emit_moves(Emitter *emitter) {
    Lowering *lowering = emitter->lowering;
    for (uint32_t i = 0; i < lowering->graph.live_outs.count; i++) {
        LiveOut out = lowering->graph.live_outs.items[i];
        lowering->facts[out.reg].late |=
            out.value != NO_VALUE && emitter->placements[out.value].is_late;
        if (writes_in_place(emitter, out))
            continue;
        Slots waits = {0}, results = {0};
        add_slot(emitter, &results, register_slot(lowering->program, out.reg));
        if (out.value != NO_VALUE)
            add_slot(emitter, &waits, emitter->placements[out.value].slot);
        if (may_be_filling(lowering, out.reg))
            add_slot(emitter, &waits, results.items[0]);
        emitter->origin = lowering->states[out.reg].writer;
        append(emitter, on_idler_pipe(emitter), waits, results, (Slots){0});
    }
}

static void place_values(Emitter *emitter, const Schedule *schedule) {
    Lowering *lowering = emitter->lowering;
    for (uint32_t position = 0; position < schedule->count; position++) {
        const Node *node = node_at(lowering, schedule->nodes[position]);
        emitter->placements[schedule->nodes[position]].position = position;
        for (uint32_t i = 0; i < node->inputs.count; i++)
            emitter->placements[edge_at(lowering, node->inputs, i)].last_read = position;
        if (!node->either_pipe)
            emitter->pipe_load[node->op.pipe] += node->op.busy;
    }
    for (uint32_t value = 0; value < lowering->graph.nodes.count; value++) {
        uint32_t reg = node_at(lowering, value)->live_in;
        if (reg != PTX_NONE) {
            emitter->placements[value].slot = register_slot(lowering->program, reg);
            emitter->placements[value].is_late = lowering->facts[reg].late;
        }
    }

    for (uint32_t i = 0; i < lowering->graph.live_outs.count; i++) {
        LiveOut out = lowering->graph.live_outs.items[i];
        if (!writes_in_place(emitter, out))
            continue;
        uint16_t slot = register_slot(lowering->program, out.reg);
        add_slot(emitter, &emitter->placements[out.value].results, slot);
        if (may_be_filling(lowering, out.reg))
            add_slot(emitter, &emitter->placements[out.value].overwrites, slot);
    }
}

void emit_block(Lowering *lowering, const Schedule *schedule) {
    Lowered *code = lowering->code;
    Emitter emitter = {
        .lowering = lowering,
        .placements = ARENA_NEW(&lowering->scratch, Placement, lowering->graph.nodes.count + 1)};
    code->slot_count = MAX(code->slot_count, SLOT_FIRST_FREE + carried_slots(lowering->program));
    uint32_t first_op = code->blocks[lowering->block].first_op = code->ops.count;
    place_values(&emitter, schedule);

    bool has_last = lowering->graph.last != NO_VALUE;
    for (uint32_t i = 0; i < schedule->count - has_last; i++)
        emit_node(&emitter, schedule->nodes[i]);
    emit_moves(&emitter);
    if (has_last)
        emit_node(&emitter, lowering->graph.last);
    if (code->ops.count == first_op) {
        uint32_t count = current_block(lowering)->count;
        emitter.origin = count ? count - 1 : PTX_NONE;
        append(&emitter, step_op(lowering->gpu, 'N'), (Slots){0}, (Slots){0}, (Slots){0});
    }
    code->ops.items[code->ops.count - 1].flags |= ENDS_MACHINE_BLOCK;
}
