// A matrix product for a test to ask of a library, and what it should give.
#pragma once

#include <cublas_v2.h>

#include "libs/arrays.h"

typedef struct {
    cudaDataType factor, result, scale;
    cublasComputeType_t compute;
} Types;

typedef struct {
    Types types;
    cublasOperation_t transa, transb;
    int m, n, k, batch, padding; // the padding lengthens every column
    Number alpha, beta;

    // From product_prepare.
    Array a, b, c;
    int lda, ldb, ldc;
    long long a_stride, b_stride, c_stride;
} Product;

#define SAME_TYPES(type, compute) ((Types){type, type, type, compute})
#define SINGLE SAME_TYPES(CUDA_R_32F, CUBLAS_COMPUTE_32F)

// Fills the matrices. C is poisoned where beta is 0, and the factors where alpha is.
void product_prepare(Product *product);

// Puts the result in C's mirror, by the definition.
void product_work_out(Product *product);

Number element_after(cublasOperation_t operation, const Number *matrix, int leading, int row,
                     int column);
