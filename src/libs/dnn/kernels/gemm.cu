// The implicit GEMMs that every card can run.
#include "libs/dnn/kernels/implicit_gemm.cuh"

TENSOR_KERNELS(implicit_gemm_f16, f16, f16)
KERNEL(implicit_gemm_f32_128x32, Contraction, implicit_gemm<FmaCore<f32, 1>>)
KERNEL(implicit_gemm_f32_128x64, Contraction, implicit_gemm<FmaCore<f32, 2>>)
KERNEL(implicit_gemm_f64_128x32, Contraction, implicit_gemm<FmaCore<f64, 1>>)
