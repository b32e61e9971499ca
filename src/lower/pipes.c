// How long an operation holds its pipe and how late its result is, on one card.
#include "lower/recipes.h"

enum { PASS_BYTES = 128 }; // a word from each bank of shared memory

// `rate` is for the whole SM, and each scheduler has an equal share of it.
static uint32_t busy_ticks(const Gpu *gpu, uint64_t work, uint64_t rate) {
    return (uint32_t)divide_up(work * gpu->schedulers_per_sm * TICKS_PER_CYCLE, rate);
}

static MachineOp arithmetic(const Gpu *gpu, Pipe pipe, uint32_t lanes, uint32_t latency) {
    return (MachineOp){.pipe = pipe, .busy = busy_ticks(gpu, WARP_SIZE, lanes), .latency = latency};
}

MachineOp step_op(const Gpu *gpu, char letter) {
    switch (letter) {
    case 'M': // where there are more FP32 lanes than integer lanes, only some of them do this
        return arithmetic(gpu, PIPE_FP32, MIN(gpu->fp32_lanes, gpu->int_lanes), gpu->int_latency);
    case 'A':
    case 'I': return arithmetic(gpu, PIPE_INT, gpu->int_lanes, gpu->int_latency);
    case 'F': return arithmetic(gpu, PIPE_FP32, gpu->fp32_lanes, gpu->fp32_latency);
    case 'D': return arithmetic(gpu, PIPE_FP64, gpu->fp64_lanes, gpu->fp64_latency);
    case 'H': return arithmetic(gpu, PIPE_FP16, gpu->fp16_lanes, gpu->fp16_latency);
    case 'S': return arithmetic(gpu, PIPE_SFU, gpu->sfu_lanes, gpu->sfu_latency);
    case 'R': return (MachineOp){.pipe = PIPE_NONE, .latency = gpu->sfu_latency};
    case 'U': return (MachineOp){.pipe = PIPE_NONE, .latency = gpu->int_latency};
    case 'B': return (MachineOp){.pipe = PIPE_NONE, .latency = gpu->branch_latency};
    default: return (MachineOp){.pipe = PIPE_NONE, .latency = 1};
    }
}

// The half-precision form of wmma.mma names only the types of its sums.
static PtxType factor_type(const PtxForm *form) {
    return form->types[2] == TYPE_NONE ? TYPE_F16 : form->types[1];
}

// Of the largest half-precision machine instruction: a quarter of m8n8k4, m16n8k8, or m16n8k16.
static uint32_t tensor_step_fmas(const Gpu *gpu) {
    return gpu->compute_capability < 75 ? 256 : gpu->compute_capability < 80 ? 1024 : 2048;
}

// The time of a multiply-add is in proportion to the width of its factors.
MachineOp tensor_op(const Gpu *gpu, const PtxForm *form, uint32_t *count) {
    PtxType factor = factor_type(form);
    uint64_t fmas = (uint64_t)form->m * form->n * form->k;
    if (form->opcode == PTX_MMA && form->m == 8 && factor == TYPE_F16)
        fmas *= 4; // each group of eight lanes has a product of its own
    if (form->opcode == PTX_MMA_SPARSE)
        fmas /= 2;

    uint64_t rate = form->types[0] == TYPE_F32 ? gpu->tensor_fp32_fmas : gpu->tensor_fmas;
    if (factor == TYPE_F64) // cards with few FP64 lanes have none in their tensor cores
        rate = gpu->fp64_lanes >= gpu->sfu_lanes ? 2 * gpu->fp64_lanes : gpu->fp64_lanes;
    else
        fmas = fmas * ptx_bits(factor) / 16;

    *count = (uint32_t)MAX(1, fmas / tensor_step_fmas(gpu));
    uint32_t busy = busy_ticks(gpu, fmas / *count, rate);
    return (MachineOp){
        .pipe = PIPE_TENSOR, .busy = busy, .latency = busy / TICKS_PER_CYCLE + gpu->tensor_latency};
}

uint32_t access_bytes(const PtxForm *form) {
    return ptx_bits(form->types[0]) / 8 * form->vector;
}

OpKind access_kind(const PtxForm *form) {
    Cost cost = cost_of(form);
    if (cost == COST_ASYNC_COPY)
        return OP_COPY;
    if (form->space == SPACE_SHARED || form->space == SPACE_CONST)
        return OP_SHARED;
    switch (cost) {
    case COST_TEXTURE: return OP_TEXTURE;
    case COST_ATOMIC: return OP_ATOMIC;
    case COST_STORE:
    case COST_MATRIX_STORE: return OP_STORE;
    default: return OP_LOAD;
    }
}

// Shared memory has atomics for 32-bit integers. Others loop around a load and a compare-and-swap.
static void price_shared_atomic(const PtxForm *form, MachineOp *op) {
    bool loops = ptx_is_float(form->types[0]) ||
                 (ptx_bits(form->types[0]) > 32 && form->opcode != PTX_ATOM_CAS);
    op->busy *= loops ? 4 : 2;
    op->latency *= loops ? 3 : 1;
}

MachineOp access_op(const Gpu *gpu, const PtxForm *form, uint32_t bytes) {
    MachineOp op = {
        .kind = access_kind(form), .busy = TICKS_PER_CYCLE, .latency = gpu->shared_latency};
    op.pipe = op.kind == OP_SHARED ? PIPE_SHARED : PIPE_GLOBAL;
    op.least_passes = bytes >= 16 ? 2 : 1;
    if (form->space == SPACE_CONST)
        op.latency = gpu->constant_latency;
    else
        op.busy = TICKS_PER_CYCLE * PASS_BYTES / gpu->shared_bytes_per_clock;
    if (op.kind == OP_TEXTURE)
        op.latency = gpu->texture_latency;
    if (cost_of(form) == COST_ATOMIC)
        price_shared_atomic(form, &op);
    if ((form->traits & POLLS) || ptx_has(form, MOD_CG))
        op.flags |= BYPASSES_L1;
    return op;
}
