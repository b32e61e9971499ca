// Simplifications: a block waits at its end for all that it loaded, and slow paths are never taken.
#include "device/survey_plan.h"

#include <stdlib.h>

#include "lower/code.h"

// Times count trips to memory in their upper half, so that the longest path has the most trips.
#define TRIP (UINT64_C(1) << 32)

typedef struct {
    const PtxProgram *program;
    const Lowered *lowered;
    const Gpu *gpu;
    SurveyPlan *plan;
    uint64_t now, *ready; // of each slot
} Planner;

static double *work_of(BlockPrice *price, Metric metric) {
    return &price->work[metric - METRIC_WORK_ISSUES];
}

static const PtxForm *form_of(const Planner *planner, const MachineOp *op, uint32_t *site) {
    OpOrigin origin =
        lowered_origin(planner->lowered, (uint32_t)(op - planner->lowered->ops.items));
    const PtxInstruction *instructions = planner->program->blocks.items[origin.block].instructions;
    if (origin.is_spill || origin.index == PTX_NONE)
        return NULL;
    *site = planner->plan->blocks[origin.block].first_site;
    for (uint32_t i = 0; op->kind >= OP_SHARED && i < origin.index; i++)
        *site += ptx_is_traced(&instructions[i]);
    return instructions[origin.index].form;
}

// A tensor operation's time on this card gives back the work that any card would have.
static void price_tensor(const Planner *planner, const MachineOp *op, double weight,
                         BlockPrice *price) {
    const Gpu *gpu = planner->gpu;
    uint32_t site;
    const PtxForm *form = form_of(planner, op, &site);
    double sm_cycles = weight * op->busy / TICKS_PER_CYCLE / gpu->schedulers_per_sm;
    if (form && form->types[0] == TYPE_F64)
        *work_of(price, METRIC_WORK_FP64) += sm_cycles * gpu->fp64_lanes / WARP_SIZE;
    else if (form && form->types[0] == TYPE_F32)
        *work_of(price, METRIC_WORK_TENSOR_FP32) += sm_cycles * gpu->tensor_fp32_fmas;
    else
        *work_of(price, METRIC_WORK_TENSOR) += sm_cycles * gpu->tensor_fmas;
}

static void price_site(const Planner *planner, const MachineOp *op) {
    uint32_t number;
    if (!form_of(planner, op, &number))
        return;
    SurveyedSite *site = &planner->plan->sites[number];
    site->pass_cycles = (uint8_t)MIN(divide_up(op->busy, TICKS_PER_CYCLE), UINT8_MAX);
    site->least_passes = op->least_passes;
    site->least_l1_passes =
        op->kind == OP_TEXTURE ? (uint8_t)divide_up(WARP_SIZE, planner->gpu->texture_lanes) : 1;
    site->bypasses_l1 = op->flags & BYPASSES_L1;
    site->combines_lanes = op->flags & COMBINES_LANES;
}

static void price_op(const Planner *planner, const MachineOp *op, double weight,
                     BlockPrice *price) {
    _Static_assert(METRIC_WORK_SFU - METRIC_WORK_FP32 == PIPE_SFU - PIPE_FP32, "in one order");
    *work_of(price, METRIC_WORK_ISSUES) += weight;
    if (op->pipe == PIPE_TENSOR)
        price_tensor(planner, op, weight, price);
    else if (op->pipe >= PIPE_SHARED)
        *work_of(price, METRIC_WORK_LOAD_STORE) += weight;
    else if (op->pipe != PIPE_NONE)
        *work_of(price, METRIC_WORK_FP32 + op->pipe - PIPE_FP32) += weight;
    if (op->kind == OP_EXCHANGE)
        *work_of(price, METRIC_WORK_SHARED) += weight;
    if (op->kind >= OP_SHARED)
        price_site(planner, op);
}

// Issues the operation as soon as its operands allow. Gives the time of a result from memory, or 0.
static uint64_t issue_alone(Planner *planner, const MachineOp *op) {
    const uint16_t *more = planner->lowered->more_slots.items;
    for (unsigned i = 0; i < OP_WAITS + (unsigned)op->more_waits; i++) {
        uint16_t slot = i < OP_WAITS ? op->waits[i] : more[op->more + i - OP_WAITS];
        planner->now = MAX(planner->now, planner->ready[slot]);
    }
    bool travels = op->kind > OP_SHARED && op->kind != OP_STORE;
    uint64_t done = planner->now + (travels ? TRIP : op->latency);
    planner->ready[op->result] = done;
    for (unsigned i = 0; i < op->more_results; i++)
        planner->ready[more[op->more + op->more_waits + i]] = done;
    planner->now = op->kind == OP_PAUSE ? done : planner->now + 1;
    bool is_awaited = op->kind == OP_COPY || op->result != SLOT_UNUSED || op->more_results;
    return travels && is_awaited ? done : 0;
}

// A region's machine code is charged to its first block.
static void price_machine_code(Planner *planner, uint32_t b) {
    const Lowered *lowered = planner->lowered;
    const BlockPlace *place = &lowered->places[b];
    if (place->first != b || place->is_empty)
        return;
    const MachineBlock *block = &lowered->blocks[place->copies > 1 ? place->unrolled : b];
    double weight = 1.0 / MAX(place->copies, 1);
    uint64_t start = planner->now, loaded = 0;
    for (const MachineOp *op = &lowered->ops.items[block->first_op];; op++) {
        price_op(planner, op, weight, &planner->plan->prices[b]);
        uint64_t done = issue_alone(planner, op);
        loaded = MAX(loaded, done);
        if (op->flags & ENDS_MACHINE_BLOCK)
            break;
    }
    planner->now = MAX(planner->now, loaded) + block->jump_delay;
    uint64_t taken = planner->now - start, trips = taken / TRIP;
    planner->plan->blocks[b].path = (Path){weight * (double)(taken % TRIP), weight * (double)trips};
}

static void survey_instructions(Planner *planner, uint32_t b, uint32_t *sites) {
    const PtxBlock *block = &planner->program->blocks.items[b];
    SurveyPlan *plan = planner->plan;
    plan->blocks[b].first_site = *sites;
    for (uint32_t i = 0; i < block->count; i++) {
        const PtxInstruction *instruction = &block->instructions[i];
        const PtxForm *form = instruction->form;
        if (!instruction->implicit)
            flux_add(&plan->prices[b].flux, flux_classify(form->spelling), 1);
        if (ptx_is_traced(instruction))
            plan->sites[(*sites)++] =
                (SurveyedSite){.reads = form->traits & READS,
                               .writes = form->traits & WRITES && form->opcode != PTX_CP_ASYNC};
    }
    plan->blocks[b].sites = *sites - plan->blocks[b].first_site;
}

SurveyPlan *survey_plan_create(const PtxProgram *program, const Lowered *lowered, const Gpu *gpu) {
    SurveyPlan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    uint32_t blocks = program->blocks.count, instructions = 0, sites = 0;
    for (uint32_t b = 0; b < blocks; b++)
        instructions += program->blocks.items[b].count;
    plan->blocks = ARENA_NEW(&plan->arena, SurveyedBlock, blocks);
    plan->prices = ARENA_NEW(&plan->arena, BlockPrice, blocks);
    plan->sites = ARENA_NEW(&plan->arena, SurveyedSite, instructions + 1);
    Planner planner = {program, lowered, gpu, plan,
                       .ready = ARENA_NEW(&plan->arena, uint64_t, lowered->slot_count)};
    if (!plan->blocks || !plan->prices || !plan->sites || !planner.ready) {
        survey_plan_destroy(plan);
        return NULL;
    }
    for (uint32_t b = 0; b < blocks; b++)
        survey_instructions(&planner, b, &sites);
    for (uint32_t b = 0; b < blocks; b++)
        price_machine_code(&planner, b);
    return plan;
}

void survey_plan_destroy(SurveyPlan *plan) {
    if (plan)
        arena_release(&plan->arena);
    free(plan);
}
