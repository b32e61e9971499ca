// Gives a scheduled region's values their scoreboard slots, and appends its operations to the code.
#include "lower/lowering.h"

// Past this, values share slots. That can add a wait, but it bounds the memory of every warp.
enum { MAX_TEMPORARY_SLOTS = 512 };

typedef LIST(uint16_t) Slots;

typedef struct {
    uint32_t position;  // in the schedule
    uint32_t last_read; // the position of its last reader
    uint16_t slot;      // where readers wait for it
    bool is_temporary;
    bool is_claimed;  // by a register that is written more than once
    Slots results;    // of the registers that it leaves the region in
    Slots overwrites; // of those among them that a load may still be filling
} Placement;

typedef struct {
    Lowering *lowering;
    Placement *placements;
    Slots free_slots;
    LIST(LiveOut) moves;
    uint32_t temporaries;
    OpOrigin origin; // of the operations being appended
    uint64_t pipe_load[PIPE_COUNT];
} Emitter;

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
    uint32_t slot =
        emitter->lowering->first_temporary + emitter->temporaries++ % MAX_TEMPORARY_SLOTS;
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
    *LIST_PUSH(&code->arena, code->origins) = emitter->origin;
}

// ptxas spreads additions, shifts and moves over the integer and the multiply pipe.
static MachineOp on_idler_pipe(Emitter *emitter) {
    MachineOp integer = step_op(emitter->lowering->facts.gpu, 'I');
    MachineOp multiply = step_op(emitter->lowering->facts.gpu, 'M');
    uint64_t *load = emitter->pipe_load;
    MachineOp op = load[multiply.pipe] < load[integer.pipe] ? multiply : integer;
    load[op.pipe] += op.busy;
    return op;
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
        add_slot(emitter,
                 edge_at(lowering, node->inputs, i) == node->replaced ? &inherited : &waits,
                 input->slot);
        if (input->is_temporary && input->last_read == placement->position)
            *LIST_PUSH(&lowering->scratch, emitter->free_slots) = input->slot;
    }
    if (!placement->results.count && (node->readers || node->leaves_region)) {
        add_slot(emitter, &placement->results, take_temporary(emitter));
        placement->is_temporary = !node->leaves_region;
    }
    if (placement->results.count)
        placement->slot = placement->results.items[0];
    emitter->origin = node->origin;
    append(emitter, node->either_pipe ? on_idler_pipe(emitter) : node->op, waits,
           placement->results, inherited);
}

// Another path through a divergent branch may have left a load on its way to the same register.
static bool may_be_filling(const Lowering *lowering, uint32_t reg) {
    const RegisterFacts *about = &lowering->facts.registers[reg];
    return about->loaded && !is_written_once(&lowering->facts, reg) &&
           about->first_block < lowering->region->first;
}

// Whether the operation that computes a register's last value can write it in place.
static bool writes_in_place(const Emitter *emitter, LiveOut out) {
    const Lowering *lowering = emitter->lowering;
    const Node *node = out.value == NO_VALUE ? NULL : node_at(lowering, out.value);
    if (!node || node->live_in != PTX_NONE)
        return false;
    if (out.value == lowering->graph.last || is_written_once(&lowering->facts, out.reg))
        return true;
    uint32_t old = lowering->states[out.reg].live_in;
    bool could_come_later = node->op.kind == OP_ARITHMETIC && !node->readers;
    if (emitter->placements[out.value].is_claimed || (node->needs_own_register && old != NO_VALUE))
        return false;
    return old == NO_VALUE || could_come_later ||
           emitter->placements[old].last_read <= emitter->placements[out.value].position;
}

// Two registers become one where the copy is never written again, or the original dies. A load's
// result must still be handed from one slot to the other.
static bool is_only_renamed(const Lowering *lowering, LiveOut out) {
    uint32_t source = out.value == NO_VALUE ? PTX_NONE : node_at(lowering, out.value)->live_in;
    if (source == PTX_NONE || source == out.reg)
        return source == out.reg;
    bool dies = node_at(lowering, out.value)->width && !lowering->states[source].written;
    return !lowering->facts.registers[source].loaded &&
           (dies || is_written_once(&lowering->facts, out.reg));
}

static void emit_moves(Emitter *emitter) {
    Lowering *lowering = emitter->lowering;
    for (uint32_t i = 0; i < emitter->moves.count; i++) {
        LiveOut out = emitter->moves.items[i];
        Slots waits = {0}, results = {0};
        add_slot(emitter, &results, lowering->facts.registers[out.reg].slot);
        if (out.value != NO_VALUE)
            add_slot(emitter, &waits, emitter->placements[out.value].slot);
        if (may_be_filling(lowering, out.reg))
            add_slot(emitter, &waits, results.items[0]);
        emitter->origin = lowering->states[out.reg].writer;
        append(emitter, on_idler_pipe(emitter), waits, results, (Slots){0});
    }
}

static void place_live_outs(Emitter *emitter) {
    Lowering *lowering = emitter->lowering;
    for (uint32_t i = 0; i < lowering->graph.live_outs.count; i++) {
        LiveOut out = lowering->graph.live_outs.items[i];
        if (!writes_in_place(emitter, out)) {
            if (!is_only_renamed(lowering, out))
                *LIST_PUSH(&lowering->scratch, emitter->moves) = out;
            continue;
        }
        Placement *placement = &emitter->placements[out.value];
        uint16_t slot = lowering->facts.registers[out.reg].slot;
        add_slot(emitter, &placement->results, slot);
        if (may_be_filling(lowering, out.reg))
            add_slot(emitter, &placement->overwrites, slot);
        // An access or a multiply of matrices may have a result for each of several registers.
        const MachineOp *op = &node_at(lowering, out.value)->op;
        placement->is_claimed |= !is_written_once(&lowering->facts, out.reg) &&
                                 op->pipe < PIPE_TENSOR && node_at(lowering, out.value)->width == 1;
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
        if (reg != PTX_NONE)
            emitter->placements[value].slot = lowering->facts.registers[reg].slot;
    }
    place_live_outs(emitter);
}

void emit_region(Lowering *lowering, const Schedule *schedule, MachineBlock *block) {
    Lowered *code = lowering->code;
    Emitter emitter = {
        .lowering = lowering,
        .origin = lowering->origin,
        .placements = ARENA_NEW(&lowering->scratch, Placement, lowering->graph.nodes.count + 1)};
    *block = (MachineBlock){.first_op = code->ops.count,
                            .sites = (uint16_t)lowering->graph.sites,
                            .sites_with_lines = (uint16_t)lowering->graph.sites_with_lines};
    place_values(&emitter, schedule);

    bool has_last = lowering->graph.last != NO_VALUE;
    for (uint32_t i = 0; i < schedule->count - has_last; i++)
        emit_node(&emitter, schedule->nodes[i]);
    emit_moves(&emitter);
    if (has_last)
        emit_node(&emitter, lowering->graph.last);
    if (code->ops.count == block->first_op)
        append(&emitter, step_op(lowering->facts.gpu, 'N'), (Slots){0}, (Slots){0}, (Slots){0});
    code->ops.items[code->ops.count - 1].flags |= ENDS_MACHINE_BLOCK;
}
