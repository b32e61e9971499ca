// The passes of lowering, in order.
#include <stdlib.h>

#include "lower/lowering.h"

enum { LEAST_REGISTERS = 8 };

// What the kernel's directives leave to each thread.
static uint32_t register_limit(const PtxProgram *program, const Gpu *gpu) {
    uint64_t limit = program->max_registers ? program->max_registers : MAX_REGISTERS_PER_THREAD;
    if (program->max_threads) {
        uint64_t warps =
            divide_up(program->max_threads, WARP_SIZE) * MAX(program->min_blocks_per_sm, 1);
        uint64_t per_warp = gpu->registers_per_sm / round_up(warps, gpu->schedulers_per_sm);
        limit = MIN(limit, (per_warp - per_warp % gpu->register_granule) / WARP_SIZE);
    }
    return (uint32_t)MAX(MIN(limit, MAX_REGISTERS_PER_THREAD), LEAST_REGISTERS);
}

static void lower_blocks(Lowering *lowering) {
    const PtxProgram *program = lowering->program;
    Lowered *code = lowering->code;
    code->blocks = ARENA_NEW(&code->arena, MachineBlock, program->blocks.count);
    code->registers = LEAST_REGISTERS;
    lowering->states = ARENA_NEW(&lowering->lasting, RegisterState, program->registers.count);
    lowering->block_facts = ARENA_NEW(&lowering->lasting, BlockFacts, program->blocks.count);
    find_register_facts(lowering);
    find_predication(lowering);
    for (; lowering->block < program->blocks.count; lowering->block++) {
        translate_block(lowering);
        Schedule schedule = schedule_block(lowering);
        emit_block(lowering, &schedule);
        price_exits(lowering, &code->blocks[lowering->block]);
        code->registers = MAX(code->registers, schedule.registers);
        arena_release(&lowering->scratch);
    }
    code->registers = MIN(code->registers, register_limit(program, lowering->gpu));
}

static bool try_lowering(Lowering *lowering, Error *error) {
    Escape escape = {.error = error};
    lowering->lasting.escape = lowering->scratch.escape = lowering->code->arena.escape = &escape;
    bool failed = false;
    if (setjmp(escape.target))
        failed = true;
    else
        lower_blocks(lowering);
    lowering->lasting.escape = lowering->scratch.escape = lowering->code->arena.escape = NULL;
    return !failed;
}

Lowered *lower_program(const PtxProgram *program, const Gpu *gpu, uint32_t registers,
                       Error *error) {
    Lowering lowering = {.program = program,
                         .gpu = gpu,
                         .code = calloc(1, sizeof(Lowered)),
                         .register_limit = registers ? registers : register_limit(program, gpu),
                         .registers_known = registers != 0};
    bool lowered = lowering.code ? try_lowering(&lowering, error) : error_no_memory(error);
    arena_release(&lowering.lasting);
    arena_release(&lowering.scratch);
    if (lowered)
        return lowering.code;
    lowered_destroy(lowering.code);
    return NULL;
}

void lowered_destroy(Lowered *lowered) {
    if (lowered)
        arena_release(&lowered->arena);
    free(lowered);
}

uint32_t lowered_op_count(const Lowered *lowered) {
    return lowered->ops.count;
}

OpOrigin lowered_origin(const Lowered *lowered, uint32_t op) {
    return lowered->origins.items[op];
}

uint32_t lowered_registers(const Lowered *lowered) {
    return lowered->registers;
}
