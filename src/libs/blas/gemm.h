// Every matrix product of cuBLAS, cuBLASLt and cuDNN, once its arguments have been checked.
#pragma once

#include "libs/blas/matrix.h"

// How far the arithmetic may depart from that of the types.
typedef enum {
    GEMM_MATH_DEFAULT,   // tensor cores for f16, bf16 and f64, where the card has them
    GEMM_MATH_PEDANTIC,  // no tensor cores
    GEMM_MATH_TF32,      // f32 factors may be rounded to tf32
    GEMM_MATH_HALF_SUMS, // products of f16 may be added in f16
} GemmMath;

// For each of the batch, D = epilogue(A * B). A and B have one type. D has that type or the type of
// the sums, in which alpha and beta are given.
typedef struct {
    Matrix a, b; // m by k, and k by n
    Epilogue epilogue;
    int32_t m, n, k;
    int64_t batch;
    GemmMath math;
} Gemm;

// Uses the workspace if it is large enough, and otherwise allocates in the stream's order.
CUresult gemm_run(const Gemm *gemm, Workspace workspace, CUstream stream);
CUresult gemm_workspace_bytes(const Gemm *gemm, size_t *bytes);
