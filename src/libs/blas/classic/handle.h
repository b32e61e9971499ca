// The handle of cuBLAS, and the macros that write each routine for every type and index width.
#pragma once

#include "libs/blas/api.h"

struct cublasContext {
    CUstream stream;
    Workspace workspace;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    cublasAtomicsMode_t atomics_mode;
    int sm_count_target;
};

#define REQUIRE_HANDLE(handle)                                                                     \
    do {                                                                                           \
        if (!(handle))                                                                             \
            return CUBLAS_STATUS_NOT_INITIALIZED;                                                  \
    } while (0)

static inline Scalar handle_scalar(cublasHandle_t handle, const void *address, Element type) {
    return scalar_from(address, type, handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

// X(letter, C type, cudaDataType, suffix of the name, index type)
#define FOR_BOTH_WIDTHS(X, ...) X(__VA_ARGS__, , int) X(__VA_ARGS__, _64, int64_t)
#define FOR_REAL_TYPES(X)                                                                          \
    FOR_BOTH_WIDTHS(X, S, float, CUDA_R_32F) FOR_BOTH_WIDTHS(X, D, double, CUDA_R_64F)
#define FOR_COMPLEX_TYPES(X)                                                                       \
    FOR_BOTH_WIDTHS(X, C, cuComplex, CUDA_C_32F) FOR_BOTH_WIDTHS(X, Z, cuDoubleComplex, CUDA_C_64F)
#define FOR_ALL_TYPES(X) FOR_REAL_TYPES(X) FOR_COMPLEX_TYPES(X)
