// The many spellings of GEMM.
#include "libs/blas/classic/handle.h"

typedef struct {
    const void *address;
    cudaDataType type;
    int64_t leading, batch_stride;
} Operand;

typedef struct {
    cublasOperation_t transa, transb;
    int64_t m, n, k;
    const void *alpha, *beta;
    Operand a, b, c;
    cublasComputeType_t compute;
    int64_t batch;
    bool has_arrays; // of pointers, in place of strides
} Call;

static Matrix matrix_of(const Call *call, Operand operand, cublasOperation_t operation) {
    Matrix matrix =
        matrix_by_columns(operand.address, element_from_cuda(operand.type), operand.leading);
    matrix.batch_stride = operand.batch_stride;
    matrix.is_array = call->has_arrays;
    return matrix_after(operation, matrix);
}

static cublasMath_t math_mode(cublasHandle_t handle) {
    return handle->math_mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
}

// The compute type of a routine that takes none.
static cublasComputeType_t usual_compute(cublasHandle_t handle, cudaDataType type) {
    bool is_pedantic = handle && math_mode(handle) == CUBLAS_PEDANTIC_MATH;
    switch (element_real(element_from_cuda(type))) {
    case ELEMENT_F16: return is_pedantic ? CUBLAS_COMPUTE_16F_PEDANTIC : CUBLAS_COMPUTE_16F;
    case ELEMENT_F64: return is_pedantic ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
    case ELEMENT_I32: return CUBLAS_COMPUTE_32I;
    default: return is_pedantic ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
    }
}

static cublasComputeType_t compute_type(cublasHandle_t handle, cublasComputeType_t asked) {
    // Code from before cuBLAS 11, CuPy's among it, passes a cudaDataType.
    if (asked < CUBLAS_COMPUTE_16F)
        asked = usual_compute(handle, (cudaDataType)asked);
    bool allows_tf32 = math_mode(handle) == CUBLAS_TF32_TENSOR_OP_MATH ||
                       math_mode(handle) == CUBLAS_TENSOR_OP_MATH;
    return asked == CUBLAS_COMPUTE_32F && allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : asked;
}

static cublasStatus_t run(cublasHandle_t handle, Call call) {
    REQUIRE_HANDLE(handle);
    REQUIRE(operation_is_valid(call.transa) && operation_is_valid(call.transb));
    REQUIRE(call.m >= 0 && call.n >= 0 && call.k >= 0 && call.batch >= 0);
    REQUIRE(call.a.leading >= MAX(1, call.transa == CUBLAS_OP_N ? call.m : call.k));
    REQUIRE(call.b.leading >= MAX(1, call.transb == CUBLAS_OP_N ? call.k : call.n));
    REQUIRE(call.c.leading >= MAX(1, call.m));
    TRY(check_sizes_fit(call.m, call.n, call.k));
    Gemm gemm = {matrix_of(&call, call.a, call.transa),
                 matrix_of(&call, call.b, call.transb),
                 .m = call.m,
                 .n = call.n,
                 .k = call.k,
                 .batch = call.batch};
    Element scale;
    TRY(choose_math(compute_type(handle, call.compute), call.a.type, call.b.type, call.c.type,
                    &gemm.math, &scale));
    if (!call.m || !call.n || !call.batch)
        return CUBLAS_STATUS_SUCCESS;
    REQUIRE(call.alpha && call.beta && call.c.address);
    gemm.epilogue.alpha = handle_scalar(handle, call.alpha, scale);
    gemm.epilogue.beta = handle_scalar(handle, call.beta, scale);
    gemm.epilogue.c = gemm.epilogue.d = matrix_of(&call, call.c, CUBLAS_OP_N);
    REQUIRE((call.a.address && call.b.address) || !call.k ||
            scalar_is_known_zero(gemm.epilogue.alpha));
    return status_from_driver(gemm_run(&gemm, handle->workspace, handle->stream));
}

// Every form starts with these parameters, and names its others alike.
#define SHAPE(Int)                                                                                 \
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, Int k
#define RUN(a_type, b_type, c_type, a_stride, b_stride, c_stride, compute, batch, has_arrays)      \
    run(handle, (Call){transa,                                                                     \
                       transb,                                                                     \
                       m,                                                                          \
                       n,                                                                          \
                       k,                                                                          \
                       alpha,                                                                      \
                       beta,                                                                       \
                       {a, a_type, lda, a_stride},                                                 \
                       {b, b_type, ldb, b_stride},                                                 \
                       {c, c_type, ldc, c_stride},                                                 \
                       compute,                                                                    \
                       batch,                                                                      \
                       has_arrays})

#define PLAIN(name, T, type, suffix, Int)                                                          \
    cublasStatus_t name##suffix(SHAPE(Int), const T *alpha, const T *a, Int lda, const T *b,       \
                                Int ldb, const T *beta, T *c, Int ldc) {                           \
        return RUN(type, type, type, 0, 0, 0, usual_compute(handle, type), 1, false);              \
    }

#define BATCHED(name, T, type, suffix, Int)                                                        \
    cublasStatus_t name##Batched##suffix(SHAPE(Int), const T *alpha, const T *const a[], Int lda,  \
                                         const T *const b[], Int ldb, const T *beta, T *const c[], \
                                         Int ldc, Int batch) {                                     \
        return RUN(type, type, type, 0, 0, 0, usual_compute(handle, type), batch, true);           \
    }                                                                                              \
    cublasStatus_t name##StridedBatched##suffix(                                                   \
        SHAPE(Int), const T *alpha, const T *a, Int lda, long long a_stride, const T *b, Int ldb,  \
        long long b_stride, const T *beta, T *c, Int ldc, long long c_stride, Int batch) {         \
        return RUN(type, type, type, a_stride, b_stride, c_stride, usual_compute(handle, type),    \
                   batch, false);                                                                  \
    }

#define MIXED(name, T, suffix, Int)                                                                \
    cublasStatus_t name##suffix(SHAPE(Int), const T *alpha, const void *a, cudaDataType a_type,    \
                                Int lda, const void *b, cudaDataType b_type, Int ldb,              \
                                const T *beta, void *c, cudaDataType c_type, Int ldc) {            \
        return RUN(a_type, b_type, c_type, 0, 0, 0, usual_compute(handle, CUDA_R_32F), 1, false);  \
    }

// The algorithm is only a hint since cuBLAS 11.
#define GENERAL(name, suffix, Int)                                                                 \
    cublasStatus_t name##Ex##suffix(                                                               \
        SHAPE(Int), const void *alpha, const void *a, cudaDataType a_type, Int lda, const void *b, \
        cudaDataType b_type, Int ldb, const void *beta, void *c, cudaDataType c_type, Int ldc,     \
        cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {                                 \
        (void)algorithm;                                                                           \
        return RUN(a_type, b_type, c_type, 0, 0, 0, compute, 1, false);                            \
    }                                                                                              \
    cublasStatus_t name##BatchedEx##suffix(                                                        \
        SHAPE(Int), const void *alpha, const void *const a[], cudaDataType a_type, Int lda,        \
        const void *const b[], cudaDataType b_type, Int ldb, const void *beta, void *const c[],    \
        cudaDataType c_type, Int ldc, Int batch, cublasComputeType_t compute,                      \
        cublasGemmAlgo_t algorithm) {                                                              \
        (void)algorithm;                                                                           \
        return RUN(a_type, b_type, c_type, 0, 0, 0, compute, batch, true);                         \
    }                                                                                              \
    cublasStatus_t name##StridedBatchedEx##suffix(                                                 \
        SHAPE(Int), const void *alpha, const void *a, cudaDataType a_type, Int lda,                \
        long long a_stride, const void *b, cudaDataType b_type, Int ldb, long long b_stride,       \
        const void *beta, void *c, cudaDataType c_type, Int ldc, long long c_stride, Int batch,    \
        cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {                                 \
        (void)algorithm;                                                                           \
        return RUN(a_type, b_type, c_type, a_stride, b_stride, c_stride, compute, batch, false);   \
    }

#define TYPED(letter, T, type, suffix, Int)                                                        \
    PLAIN(cublas##letter##gemm_v2, T, type, suffix, Int)                                           \
    BATCHED(cublas##letter##gemm, T, type, suffix, Int)

FOR_ALL_TYPES(TYPED)
FOR_BOTH_WIDTHS(GENERAL, cublasGemm)
FOR_BOTH_WIDTHS(MIXED, cublasSgemmEx, float)
FOR_BOTH_WIDTHS(MIXED, cublasCgemmEx, cuComplex)

// The 3m forms allow a product in three real multiplications. We use four.
FOR_BOTH_WIDTHS(PLAIN, cublasCgemm3m, cuComplex, CUDA_C_32F)
FOR_BOTH_WIDTHS(PLAIN, cublasZgemm3m, cuDoubleComplex, CUDA_C_64F)
FOR_BOTH_WIDTHS(BATCHED, cublasCgemm3m, cuComplex, CUDA_C_32F)
FOR_BOTH_WIDTHS(MIXED, cublasCgemm3mEx, cuComplex)

// NVIDIA declares these only for C++.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
FOR_BOTH_WIDTHS(PLAIN, cublasHgemm, uint16_t, CUDA_R_16F)
FOR_BOTH_WIDTHS(BATCHED, cublasHgemm, uint16_t, CUDA_R_16F)
