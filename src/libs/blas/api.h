// What the interfaces of cuBLAS and cuBLASLt share.
#pragma once

#include <cublas_v2.h>

#include "libs/blas/gemm.h"

// Returns the status that a real library gives for a bad argument.
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return CUBLAS_STATUS_INVALID_VALUE;                                                    \
    } while (0)

cublasStatus_t status_from_driver(CUresult result);
const char *status_name(cublasStatus_t status);
const char *status_description(cublasStatus_t status);

// The release that this soname claims to be.
int blas_version(void);
size_t blas_runtime_version(void);
cublasStatus_t blas_property(libraryPropertyType type, int *value);

bool operation_is_valid(cublasOperation_t operation);
Matrix matrix_after(cublasOperation_t operation, Matrix matrix);

// Checks a combination of types. Gives the arithmetic that it allows, and the type of its scalars.
cublasStatus_t choose_math(cublasComputeType_t compute, cudaDataType a, cudaDataType b,
                           cudaDataType d, GemmMath *math, Element *scale);

// Refuses sizes that the 64-bit interfaces allow and our kernels do not.
cublasStatus_t check_sizes_fit(int64_t m, int64_t n, int64_t k);
