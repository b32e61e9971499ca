// One GEMM, for peak.py. Usage: gemm_product TYPE LAYOUT M N K, where LAYOUT is nn, nt, tn or tt.
#include <cublas_v2.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

static const struct {
    const char *name;
    cudaDataType type;
    size_t bytes;
    cublasComputeType_t compute;
    uint32_t one[4]; // in the type of alpha
} types[] = {
    {"f16", CUDA_R_16F, 2, CUBLAS_COMPUTE_32F, {0x3f800000}},
    {"f16sums", CUDA_R_16F, 2, CUBLAS_COMPUTE_16F, {0x3c00}},
    {"bf16", CUDA_R_16BF, 2, CUBLAS_COMPUTE_32F, {0x3f800000}},
    {"tf32", CUDA_R_32F, 4, CUBLAS_COMPUTE_32F_FAST_TF32, {0x3f800000}},
    {"f32", CUDA_R_32F, 4, CUBLAS_COMPUTE_32F, {0x3f800000}},
    {"f64", CUDA_R_64F, 8, CUBLAS_COMPUTE_64F, {0, 0x3ff00000}},
    {"c32", CUDA_C_32F, 8, CUBLAS_COMPUTE_32F, {0x3f800000}},
    {"c64", CUDA_C_64F, 16, CUBLAS_COMPUTE_64F, {0, 0x3ff00000}},
};

// Times do not depend on values, so zeros will do.
static void *zeros(size_t bytes) {
    CUdeviceptr address;
    if (cuMemAlloc(&address, bytes) || cuMemsetD8(address, 0, bytes))
        exit(EXIT_FAILURE);
    return (void *)address;
}

int main(int count, char **arguments) {
    size_t t = 0;
    while (count == 6 && t < COUNT_OF(types) && strcmp(types[t].name, arguments[1]) != 0)
        t++;
    if (count != 6 || t == COUNT_OF(types) || strlen(arguments[2]) != 2) {
        fprintf(stderr, "usage: %s TYPE LAYOUT M N K\n", arguments[0]);
        return EXIT_FAILURE;
    }
    cublasOperation_t a = arguments[2][0] == 't', b = arguments[2][1] == 't';
    long m = strtol(arguments[3], NULL, 10), n = strtol(arguments[4], NULL, 10),
         k = strtol(arguments[5], NULL, 10);
    cudaDataType type = types[t].type;
    size_t bytes = types[t].bytes;
    const double zero[2] = {0};
    cublasHandle_t handle;
    return cublasCreate(&handle) ||
           cublasGemmEx_64(handle, a, b, m, n, k, types[t].one, zeros(m * k * bytes), type,
                           a ? k : m, zeros(k * n * bytes), type, b ? n : k, zero,
                           zeros(m * n * bytes), type, m, types[t].compute, CUBLAS_GEMM_DEFAULT) ||
           cuCtxSynchronize();
}
