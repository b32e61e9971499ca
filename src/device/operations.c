#include "device/operations.h"

#include "gpu/gpu.h"

static void add(Operations *operations, Metric metric, double count) {
    operations->of[metric - METRIC_FP16_OPERATIONS] += count;
}

static void add_arithmetic(Operations *operations, PtxType type, double count) {
    bool is_pair = type == TYPE_F16X2 || type == TYPE_BF16X2;
    add(operations,
        type == TYPE_F64   ? METRIC_FP64_OPERATIONS
        : type == TYPE_F32 ? METRIC_FP32_OPERATIONS
                           : METRIC_FP16_OPERATIONS,
        is_pair ? 2 * count : count);
}

static void add_product(Operations *operations, const PtxForm *form) {
    double count = 2.0 * form->m * form->n * form->k / WARP_SIZE;
    if (form->opcode == PTX_MMA && form->m == 8 && form->types[1] == TYPE_F16)
        count *= 4; // each group of eight lanes has a product of its own
    add(operations, METRIC_TENSOR_OPERATIONS, form->opcode == PTX_MMA_SPARSE ? count / 2 : count);
}

Operations operations_in(const PtxBlock *block) {
    Operations operations = {0};
    for (uint32_t i = 0; i < block->count; i++) {
        const PtxForm *form = block->instructions[i].form;
        switch (form->opcode) {
        case PTX_FADD:
        case PTX_FSUB:
        case PTX_FMUL: add_arithmetic(&operations, form->types[0], 1); break;
        case PTX_FMA:
        case PTX_FMAD: add_arithmetic(&operations, form->types[0], 2); break;
        case PTX_MMA:
        case PTX_MMA_SPARSE:
        case PTX_WMMA_MMA: add_product(&operations, form); break;
        default: break;
        }
    }
    return operations;
}
