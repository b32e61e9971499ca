// The implicit GEMMs that need compute capability 8.0.
#include "libs/dnn/kernels/implicit_gemm.cuh"

TENSOR_KERNELS(implicit_gemm_bf16, bf16, bf16)
TENSOR_KERNELS(implicit_gemm_tf32, f32, wmma::precision::tf32)
