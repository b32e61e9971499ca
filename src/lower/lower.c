// The passes of lowering, in order.
#include <stdlib.h>
#include <string.h>

#include "lower/lowering.h"

enum { LEAST_REGISTERS = 8, WORD_BYTES = 4 };
enum {
    MAX_SPILLED_WORDS = 1 << 14
}; // that are priced: a machine block numbers its sites in 16 bits

// What the kernel's directives leave to each thread: its largest blocks must fit on an SM.
static uint32_t register_limit(const PtxProgram *program, const Gpu *gpu) {
    enum { LEAST_LIMIT = 16 };
    uint64_t limit = program->max_registers ? program->max_registers : MAX_REGISTERS_PER_THREAD;
    uint64_t threads = MAX(program->max_threads, dim3_volume(program->required_block));
    if (threads) {
        uint64_t warps = divide_up(threads, WARP_SIZE) * MAX(program->min_blocks_per_sm, 1);
        uint64_t per_warp = gpu->registers_per_sm / round_up(warps, gpu->schedulers_per_sm);
        limit = MIN(limit, (per_warp - per_warp % gpu->register_granule) / WARP_SIZE);
    }
    return (uint32_t)MAX(MIN(limit, MAX_REGISTERS_PER_THREAD), LEAST_LIMIT);
}

static void analyse(Lowering *lowering) {
    Facts *facts = &lowering->facts;
    find_flow(facts);
    find_register_facts(facts);
    find_wide_registers(facts);
    find_divergence(facts);
    find_regions(facts, lowering->code->places);
    place_convergence_barriers(facts);
    find_invariants(facts);
    lowering->first_temporary = assign_slots(facts, lowering->code->places);
}

static void lower_region(Lowering *lowering, uint32_t copies, MachineBlock *block) {
    Lowered *code = lowering->code;
    translate_region(lowering, copies);
    Schedule schedule = schedule_region(lowering);
    code->storage.registers = MAX(code->storage.registers, schedule.registers);
    if (copies == 1 && lowering->spilled_words)
        insert_spills(lowering, &schedule);
    else if (copies == 1)
        note_pressure(lowering, &schedule);
    emit_region(lowering, &schedule, block);
    price_exits(lowering, block);
}

static SlowPath first_slow_path(const PtxForm *form) {
    return form->types[0] == TYPE_F64 ? SLOW_PATH_DOUBLE : SLOW_PATH_SPECIAL;
}

// One copy of each serves the whole program, and is blamed on the first division that may call it.
static void lower_slow_path(Lowering *lowering, SlowPath path, OpOrigin origin, uint32_t number) {
    lowering->region = &lowering->code->places[0];
    start_graph(lowering);
    lowering->origin = origin;
    uint32_t result = expand(lowering, slow_path_steps(path), NULL, true);
    node_at(lowering, result)->has_effect = true;
    finish_graph(lowering);
    Schedule schedule = schedule_region(lowering);
    MachineBlock *block = &lowering->code->blocks[number];
    emit_region(lowering, &schedule, block);
    block->jump_delay = block->next_delay = (uint16_t)(lowering->facts.gpu->branch_latency - 1);
    lowering->code->slow_paths[path] = number;
}

// Says whether the block has a division that may need one.
static bool add_slow_paths(Lowering *lowering, uint32_t index, uint32_t *next_number) {
    const PtxBlock *block = block_at(&lowering->facts, index);
    bool found = false;
    for (uint32_t i = 0; i < block->count; i++) {
        if (!ptx_has_slow_path(block->instructions[i].form))
            continue;
        found = true;
        SlowPath path = first_slow_path(block->instructions[i].form);
        if (lowering->code->slow_paths[path])
            continue;
        lower_slow_path(lowering, path, (OpOrigin){index, i, false}, (*next_number)++);
        if (path == SLOW_PATH_SPECIAL)
            lower_slow_path(lowering, SLOW_PATH_SCALED, (OpOrigin){index, i, false},
                            (*next_number)++);
    }
    return found;
}

static void lower_regions(Lowering *lowering) {
    Lowered *code = lowering->code;
    uint32_t count = lowering->facts.program->blocks.count, next_number = count;
    code->ops.count = code->origins.count = code->more_slots.count = 0;
    code->slot_count = lowering->first_temporary;
    memset(code->slow_paths, 0, sizeof code->slow_paths);
    for (uint32_t first = 0; first < count; first = code->places[first].last + 1) {
        BlockPlace *region = lowering->region = &code->places[first];
        lower_region(lowering, 1, &code->blocks[first]);
        region->copies = region->spills.loads ? 1 : unrolled_copies(&lowering->facts, region);
        if (region->copies > 1)
            lower_region(lowering, region->copies, &code->blocks[region->unrolled = next_number++]);
    }
    code->is_plain = true;
    for (uint32_t index = 0; index < count; index++) {
        BlockPlace *place = &code->places[index];
        code->blocks[index] = code->blocks[place->first];
        place->is_plain = !add_slow_paths(lowering, index, &next_number) && !place->is_empty &&
                          place->first == place->last && place->copies == 1 && !place->spills.loads;
        code->is_plain &= place->is_plain;
    }
}

// Spills can be placed only once the most crowded region is known, so they take a second round.
static void lower_all(Lowering *lowering) {
    const PtxProgram *program = lowering->facts.program;
    Lowered *code = lowering->code;
    code->blocks =
        ARENA_NEW(&code->arena, MachineBlock, 2 * program->blocks.count + SLOW_PATH_COUNT);
    code->places = ARENA_NEW(&code->arena, BlockPlace, program->blocks.count);
    lowering->states = ARENA_NEW(&lowering->lasting, RegisterState, program->registers.count);
    analyse(lowering);
    lower_regions(lowering);
    if (!lowering->registers_known && lowering->peak.registers > lowering->register_limit)
        code->storage.spill_bytes =
            (lowering->peak.registers - lowering->register_limit) * WORD_BYTES;
    lowering->spilled_words = MIN(code->storage.spill_bytes / WORD_BYTES, MAX_SPILLED_WORDS);
    if (lowering->spilled_words)
        lower_regions(lowering);
    code->storage.registers = MIN(code->storage.registers, lowering->register_limit);
}

static bool try_lowering(Lowering *lowering, Error *error) {
    Escape escape = {.error = error};
    lowering->lasting.escape = lowering->scratch.escape = lowering->code->arena.escape = &escape;
    bool failed = false;
    if (setjmp(escape.target))
        failed = true;
    else
        lower_all(lowering);
    lowering->lasting.escape = lowering->scratch.escape = lowering->code->arena.escape = NULL;
    return !failed;
}

Lowered *lower_with_storage(const PtxProgram *program, const Gpu *gpu, ThreadStorage storage,
                            Error *error) {
    Lowering lowering = {.facts = {program, gpu, .arena = &lowering.lasting},
                         .code = calloc(1, sizeof(Lowered)),
                         .register_limit =
                             storage.registers ? storage.registers : register_limit(program, gpu),
                         .registers_known = storage.registers != 0};
    if (lowering.code)
        lowering.code->storage = (ThreadStorage){LEAST_REGISTERS, storage.spill_bytes};
    bool lowered = lowering.code ? try_lowering(&lowering, error) : error_no_memory(error);
    arena_release(&lowering.lasting);
    arena_release(&lowering.scratch);
    if (lowered)
        return lowering.code;
    lowered_destroy(lowering.code);
    return NULL;
}

Lowered *lower_program(const PtxProgram *program, const Gpu *gpu, uint32_t registers,
                       Error *error) {
    return lower_with_storage(program, gpu, (ThreadStorage){registers, 0}, error);
}

void lowered_destroy(Lowered *lowered) {
    if (lowered)
        arena_release(&lowered->arena);
    free(lowered);
}

ThreadStorage lowered_storage(const Lowered *lowered) {
    return lowered->storage;
}

uint32_t lowered_op_count(const Lowered *lowered) {
    return lowered->ops.count;
}

OpOrigin lowered_origin(const Lowered *lowered, uint32_t op) {
    return lowered->origins.items[op];
}

BlockSpills lowered_spills(const Lowered *lowered, uint32_t block) {
    return lowered->places[block].spills;
}
