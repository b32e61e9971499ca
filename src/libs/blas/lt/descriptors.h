// The descriptors of cuBLASLt. Programs may keep them on the stack, so each fits its opaque type.
#pragma once

#include <cublasLt.h>

#include "libs/blas/api.h"

typedef struct {
    uint64_t rows, columns;
    int64_t leading, batch_stride, plane_offset;
    int32_t type, order, batch, batch_mode;
} Layout;

typedef struct {
    const void *bias, *auxiliary;
    const void *scales[7]; // for FP8 and FP4, which we refuse
    int64_t bias_batch_stride, auxiliary_leading, auxiliary_batch_stride, alpha_batch_stride;
    int32_t compute, scale_type, pointer_mode, transa, transb, transc, fill_mode, epilogue;
    int32_t bias_type, auxiliary_type; // -1 for the type of D
    int32_t sm_count_target;
    int8_t fast_sums;
} Matmul;

typedef struct {
    uint64_t workspace_bytes, implementations;
    uint32_t search_mode, reductions, alignments[4];
    float waves;
} Preference;

typedef struct {
    int32_t scale_type, pointer_mode, transa, transb;
} Transform;

// Checks a layout, and gives its matrices after `operation`, with their size.
cublasStatus_t layout_read(cublasLtMatrixLayout_t descriptor, const void *address,
                           cublasOperation_t operation, Matrix *matrix, int32_t size[2]);
