// Starts and ends a launch, and answers questions about it.
#include "exec/execution.h"

#include <stdlib.h>

#include "exec/draft.h"
#include "exec/hotspot.h"
#include "exec/specials.h"

// Our frames hold every argument of a call, where a card passes most in registers.
enum { STACK_ALLOWANCE = 4 };

static void *allocate_aligned(Arena *arena, size_t bytes) {
    uint8_t *memory = arena_allocate(arena, 1, bytes + 64);
    return memory + -(uintptr_t)memory % 64;
}

static void describe_grid(Execution *execution, const PtxProgram *program) {
    Grid *grid = &execution->grid;
    Launch *launch = &grid->launch;
    uint8_t *parameters = allocate_aligned(&execution->arena, program->parameter_bytes);
    if (program->parameter_bytes)
        memcpy(parameters, launch->parameters, program->parameter_bytes);
    launch->parameters = parameters;

    grid->shared_bytes = launch->dynamic_shared_bytes || program->reserved_shared_bytes
                             ? program->dynamic_shared_offset + launch->dynamic_shared_bytes
                             : program->static_shared_bytes;
    // A call takes some room even when its frame is empty.
    uint64_t stack = MAX(program->stack_bytes, program->functions.items[0].frame_bytes) +
                     32 * (program->functions.count - 1);
    if (program->unbounded_stack)
        stack += (uint64_t)STACK_ALLOWANCE * MIN(launch->stack_limit, PTX_MAX_FRAME_BYTES);
    grid->stack_bytes = (uint32_t)round_up(stack, 16);

    grid->thread_ids =
        allocate_aligned(&execution->arena, grid->warps_per_block * sizeof *grid->thread_ids);
    Dim3 thread = {0};
    for (uint32_t i = 0; i < grid->warps_per_block * WARP_SIZE; i++) {
        uint32_t(*ids)[WARP_SIZE] = grid->thread_ids[i / WARP_SIZE];
        ids[0][i % WARP_SIZE] = thread.x;
        ids[1][i % WARP_SIZE] = thread.y;
        ids[2][i % WARP_SIZE] = thread.z;
        if (++thread.x == launch->block.x && (thread.x = 0, ++thread.y == launch->block.y))
            thread = (Dim3){0, 0, thread.z + 1};
    }
}

void runner_prepare(Runner *run, Arena *arena) {
    const Code *code = run->code;
    run->arena = arena;
    run->pool = (uint8_t *)allocate_aligned(arena, code->pool_bytes) + code->pool_bytes;
    run->sites = ARENA_NEW(arena, Site, code->sites.count);
    run->bank_shapes = ARENA_NEW(arena, BankShape, MIN(code->sites.count, BANK_SHAPES));
    run->tallies = (Tallies){ARENA_NEW(arena, BlockTally, code->program->blocks.count),
                             ARENA_NEW(arena, SiteTally, code->sites.count)};
    run->old_frame = allocate_aligned(arena, code->frame_bytes);
    fill_pool(run, run->grid->launch.parameters);
}

void runner_release(Runner *run) {
    free(run->trial_tallies.blocks);
    free(run->trial_tallies.sites);
    text_release(&run->late_events);
}

static bool prepare(Execution *execution, Error *error) {
    Escape escape = {.error = error};
    if (setjmp(escape.target))
        return false;
    Arena *arena = &execution->arena;
    arena->escape = &escape;
    describe_grid(execution, execution->run.code->program);
    runner_prepare(&execution->run, arena);
    execution->free_places = ARENA_NEW(arena, Place, execution->places);
    for (uint32_t i = 0; i < execution->places; i++)
        execution->free_places[i].number = i;
    arena->escape = NULL;
    return true;
}

Execution *execution_start(const Code *code, const Launch *launch, const Gpu *gpu,
                           Occupancy occupancy, TraceLog *log, Error *error) {
    Execution *execution = aligned_alloc(_Alignof(Execution), sizeof *execution);
    if (!execution) {
        error_no_memory(error);
        return NULL;
    }
    *execution = (Execution){
        .run = {.code = code,
                .grid = &execution->grid,
                .log = log ? log : &execution->own_log,
                .keeps_log = log != NULL},
        .grid = {.launch = *launch, .gpu = gpu, .warps_per_block = occupancy.warps_per_block},
        .blocks = dim3_volume(launch->grid),
    };
    execution->places = execution->free_count =
        (uint32_t)MIN(execution->blocks, (uint64_t)gpu->sms * occupancy.blocks_per_sm);
    schedule_start_round(execution);
    if (prepare(execution, error))
        return execution;
    execution_destroy(execution);
    return NULL;
}

static void destroy_blocks(const Runner *run, Block *block) {
    for (Block *next; block; block = next) {
        next = block->next;
        block_destroy(run, block);
    }
}

void execution_destroy(Execution *execution) {
    if (!execution)
        return;
    destroy_blocks(&execution->run, execution->resident);
    destroy_blocks(&execution->run, execution->spare);
    // A block may be in the arena of any drafter.
    for (uint32_t i = 0; i < execution->drafter_count; i++)
        if (execution->drafters[i].storage)
            block_destroy(&execution->run, execution->drafters[i].storage);
    for (uint32_t i = 0; i < execution->drafter_count; i++)
        drafter_release(&execution->drafters[i]);
    free(execution->drafters);
    runner_release(&execution->run);
    trace_log_release(&execution->own_log);
    arena_release(&execution->arena);
    free(execution);
}

const Fault *execution_fault(const Execution *execution) {
    return &execution->run.fault;
}

const Fault *execution_stray_load(const Execution *execution) {
    return &execution->run.stray_load;
}

const Counts *execution_counts(const Execution *execution) {
    return &execution->run.counts;
}

const Tallies *execution_tallies(const Execution *execution) {
    return &execution->run.tallies;
}

uint64_t execution_blocks_done(const Execution *execution) {
    return execution->done;
}

uint64_t execution_progress(const Execution *execution) {
    return execution->changes;
}

bool execution_left_spins_uncounted(const Execution *execution) {
    return execution->run.waited_for_host != 0;
}

uint64_t execution_span(const Execution *execution) {
    uint64_t widest = 0;
    for (uint32_t i = 0; i < execution->run.code->sites.count; i++) {
        const Site *site = &execution->run.sites[i];
        if (site->highest)
            widest = MAX(widest, trace_line_number(site->highest) -
                                     trace_line_number(~site->lowest_inverted));
    }
    return widest * LINE_BYTES;
}

uint64_t execution_cycles(const Execution *execution) {
    return execution->latest_clock;
}

PtxLocation execution_hotspot(const Execution *execution, Counter counter) {
    return find_hotspot(&execution->run, counter);
}
