// Takes a kernel from PTX to code that can be run and priced.
#include "device/kernel.h"

#include <stdlib.h>

#include "device/attribution.h"
#include "device/float_mode.h"

Simulator *simulator_create(const Gpu *gpu, const RunSettings *settings, Crew *crew, Error *error) {
    Simulator *simulator = calloc(1, sizeof *simulator);
    if (!simulator) {
        error_no_memory(error);
        return NULL;
    }
    simulator->gpu = *gpu;
    simulator->crew = crew;
    simulator->options = (CodeOptions){.portable = settings->portable, .checked = settings->check};
    simulator->skips_blocks = settings->skip_blocks;
    simulator->empties_l2 = settings->cold_cache;
    simulator->spread = crew ? spread_create(crew) : NULL;
    if (settings->mode == MODE_COUNT)
        return simulator;
    fenv_t mode = float_mode_enter();
    simulator->card = card_create(&simulator->gpu, error);
    float_mode_leave(&mode);
    if (simulator->card)
        return simulator;
    simulator_destroy(simulator);
    return NULL;
}

void simulator_empty_l2(Simulator *simulator) {
    backlog_settle(&simulator->backlog);
    if (simulator->history)
        reuse_history_clear(simulator->history);
    if (simulator->card)
        card_empty_l2(simulator->card);
}

void simulator_destroy(Simulator *simulator) {
    if (!simulator)
        return;
    backlog_release(&simulator->backlog);
    spread_destroy(simulator->spread);
    free(simulator->history);
    if (simulator->card)
        card_destroy(simulator->card);
    free(simulator);
}

// Running it is still useful, to ask what if; but the user should know.
static void remark_if_too_new(const PtxProgram *program, const Gpu *gpu) {
    const PtxForm *form = program->newest ? program->newest->form : NULL;
    if (form && form->since > gpu->compute_capability)
        channel_notice(NOTICE_REMARK,
                       "%s needs compute capability %u.%u, which a real %s lacks; it is simulated "
                       "all the same",
                       form->spelling, form->since / 10, form->since % 10, gpu->name);
}

static bool polls_global_memory(const PtxProgram *program) {
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const PtxBlock *block = &program->blocks.items[b];
        for (uint32_t i = 0; i < block->count; i++) {
            const PtxInstruction *instruction = &block->instructions[i];
            if (!(instruction->form->traits & POLLS) || instruction->form->space == SPACE_SHARED)
                continue;
            const PtxOperand *result = instruction->destinations;
            if (result->kind == OPERAND_REGISTER && program->registers.items[result->index].uses)
                return true;
        }
    }
    return false;
}

// The part of ptxas's stack that the text does not declare.
static uint32_t spilled_bytes(const PtxProgram *program, const CubinResources *cubin) {
    enum { STACK_ALIGNMENT = 8 };
    uint64_t declared = 0;
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const PtxFunction *function = &program->functions.items[i];
        declared +=
            round_up(function->local_bytes, MAX(function->frame_alignment, STACK_ALIGNMENT));
    }
    return cubin->stack_bytes - (uint32_t)MIN(cubin->stack_bytes, declared);
}

static bool build(Kernel *kernel, const CubinResources *cubin, Error *error) {
    const Simulator *simulator = kernel->simulator;
    const Gpu *gpu = &simulator->gpu;
    kernel->code = code_build(kernel->program, simulator->options, error);
    if (!kernel->code)
        return false;
    ThreadStorage storage = {0};
    if (cubin)
        storage = (ThreadStorage){cubin->registers, spilled_bytes(kernel->program, cubin)};
    // Count mode can do without, though it then has no survey.
    kernel->lowered = lower_with_storage(kernel->program, gpu, storage, error);
    if (!kernel->lowered && (simulator->card || !cubin || storage.spill_bytes))
        return false;
    storage = cubin ? storage : lowered_storage(kernel->lowered);
    kernel->registers = storage.registers;
    kernel->spill_bytes = storage.spill_bytes;
    kernel->register_source = !cubin                ? REGISTERS_FROM_LIVENESS
                              : cubin->is_assembled ? REGISTERS_FROM_PTXAS
                                                    : REGISTERS_FROM_CUBIN;
    kernel->blocks_interact = polls_global_memory(kernel->program);
    remark_if_too_new(kernel->program, gpu);
    return true;
}

Kernel *kernel_build(Simulator *simulator, const PtxModule *module, uint32_t index,
                     const uint64_t *variable_addresses, const CubinResources *cubin,
                     Error *error) {
    Kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        error_no_memory(error);
        return NULL;
    }
    fenv_t mode = float_mode_enter();
    kernel->simulator = simulator;
    kernel->number = ++simulator->kernels;
    kernel->program = ptx_link(module, index, variable_addresses, error);
    bool is_built = kernel->program && build(kernel, cubin, error);
    float_mode_leave(&mode);
    if (is_built)
        return kernel;
    kernel_destroy(kernel);
    return NULL;
}

void kernel_destroy(Kernel *kernel) {
    if (!kernel)
        return;
    attribution_destroy(kernel->attribution);
    if (kernel->warmer)
        backlog_settle(&kernel->simulator->backlog);
    warmer_destroy(kernel->warmer);
    survey_plan_destroy(kernel->survey_plan);
    free(kernel->tallies);
    sampler_release(&kernel->sampler);
    if (kernel->lowered)
        lowered_destroy(kernel->lowered);
    code_destroy(kernel->code);
    ptx_program_release(kernel->program);
    free(kernel);
}

Warmer *kernel_warmer(Kernel *kernel) {
    if (!kernel->warmer)
        kernel->warmer = warmer_create(kernel->simulator->card, kernel->program);
    return kernel->warmer;
}

const PtxProgram *kernel_program(const Kernel *kernel) {
    return kernel->program;
}

uint32_t kernel_registers(const Kernel *kernel) {
    return kernel->registers;
}

Occupancy launch_occupancy(const Kernel *kernel, const Launch *launch) {
    uint64_t shared_bytes =
        (uint64_t)kernel->program->static_shared_bytes + launch->dynamic_shared_bytes;
    BlockDemand demand = {(uint32_t)dim3_volume(launch->block), kernel->registers,
                          (uint32_t)MIN(shared_bytes, INT32_MAX)};
    return gpu_preferred_occupancy(&kernel->simulator->gpu, demand, launch->carve_out);
}

Occupancy kernel_occupancy(const Kernel *kernel, uint32_t threads, uint32_t dynamic_shared_bytes) {
    return launch_occupancy(
        kernel, &(Launch){.block = {threads, 1, 1}, .dynamic_shared_bytes = dynamic_shared_bytes});
}
