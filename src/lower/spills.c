// Values for which there is no register. The cubin says how many there are but not where, so they
// go to the regions that need most registers: stored in the first half and loaded in the second.
#include "lower/lowering.h"

// A reload is issued this far ahead of its reader, in operations and in other reloads.
enum { LEAD_OPERATIONS = 32, LEAD_RELOADS = 8 };

static uint32_t idle_registers(const Lowering *lowering) {
    uint32_t carried = lowering->facts.blocks[lowering->region->first].carried;
    return carried - MIN(carried, lowering->graph.read_in);
}

void note_pressure(Lowering *lowering, const Schedule *schedule) {
    if (schedule->needed > lowering->peak.registers)
        lowering->peak = (Pressure){schedule->needed, idle_registers(lowering)};
}

// Registers that a region only carries are spilled first, and just once: at the kernel's start.
static BlockSpills count_spills(const Lowering *lowering, const Schedule *schedule) {
    uint32_t words = lowering->spilled_words, peak = lowering->peak.registers;
    uint32_t room = MAX(peak - MIN(peak, words), MIN(lowering->register_limit, peak));
    uint32_t excess =
        schedule->needed >= peak ? words : schedule->needed - MIN(schedule->needed, room);
    uint32_t loads = excess - MIN(excess, idle_registers(lowering));
    if (!lowering->region->first)
        loads = MAX(loads, MIN(words, lowering->peak.idle));
    bool is_in_loop = lowering->facts.blocks[lowering->region->first].loop != PTX_NONE;
    return (BlockSpills){loads, loads - (is_in_loop ? MIN(loads, lowering->graph.only_read) : 0),
                         0};
}

static uint32_t add_spill(Lowering *lowering, OpKind kind, uint32_t beside) {
    lowering->origin = node_at(lowering, beside)->origin;
    lowering->origin.is_spill = true;
    MachineOp op = {.kind = kind,
                    .pipe = PIPE_GLOBAL,
                    .site = (uint16_t)lowering->graph.sites++,
                    .busy = TICKS_PER_CYCLE};
    lowering->graph.sites_with_lines = lowering->graph.sites;
    uint32_t value = add_node(lowering, op, NULL);
    node_at(lowering, value)->alive = true;
    return value;
}

// The place before which number `index` of `count` goes, in one half of `length` operations.
static uint32_t spread(uint32_t index, uint32_t count, uint32_t length) {
    return (uint32_t)((uint64_t)index * (length - length / 2) / count);
}

void insert_spills(Lowering *lowering, Schedule *schedule) {
    BlockPlace *region = lowering->region;
    BlockSpills spills = count_spills(lowering, schedule);
    uint32_t length = schedule->count, half = length / 2, stores = 0, loads = 0;
    if (!spills.loads || !length || region->is_empty)
        return;
    const uint32_t *old = schedule->nodes;
    schedule->nodes =
        ARENA_NEW(&lowering->scratch, uint32_t, length + spills.loads + spills.stores);
    schedule->count = 0;
    for (uint32_t at = 0; at < length; at++) {
        for (; stores < spills.stores && spread(stores, spills.stores, length) <= at; stores++)
            schedule->nodes[schedule->count++] = add_spill(lowering, OP_STORE, old[at]);
        for (; loads < spills.loads && half + spread(loads, spills.loads, length) <= at; loads++) {
            uint32_t reload = add_spill(lowering, OP_LOAD, old[at]);
            uint32_t reader = MAX(at + LEAD_OPERATIONS,
                                  half + spread(loads + LEAD_RELOADS, spills.loads, length));
            add_input(lowering, reload, old[MIN(reader, length - 1)]);
            node_at(lowering, reload)->readers = 1;
            schedule->nodes[schedule->count++] = reload;
        }
        schedule->nodes[schedule->count++] = old[at];
    }
    OpOrigin middle = node_at(lowering, old[half])->origin;
    spills.index = middle.block == region->first ? middle.index : 0;
    region->spills = spills;
    region->first_spill = (uint32_t)divide_up(lowering->facts.program->stack_bytes, 4);
}
