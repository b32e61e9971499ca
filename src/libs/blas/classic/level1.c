// The routines on vectors.
#include "libs/blas/classic/handle.h"

enum { BLOCKS_PER_SM = 4, ONE_BLOCK_LENGTH = 8 * VECTOR_EACH * VECTOR_THREADS };

extern KernelImage vector_kernels, reduction_kernels;

typedef struct {
    const void *address;
    int64_t increment;
} Vector;

typedef struct {
    const void *address;
    cudaDataType type;
} Factor;

// `y` and the factors are NULL where a routine has none.
static cublasStatus_t each_element(cublasHandle_t handle, const char *name, cudaDataType cuda_type,
                                   int64_t n, Vector x, const Vector *y, const Factor *alpha,
                                   const Factor *beta) {
    REQUIRE_HANDLE(handle);
    if (n <= 0 || (!y && x.increment <= 0))
        return CUBLAS_STATUS_SUCCESS;
    REQUIRE(x.address && (!y || y->address) && (!alpha || alpha->address) &&
            (!beta || beta->address));
    Element type = element_from_cuda(cuda_type);
    VectorArguments work = {.x = matrix_from_vector(x.address, type, n, x.increment), .length = n};
    if (y && !y->increment && n > 1)
        return library_refuse("cuBLAS's %s with an increment of 0 for y", name);
    if (y)
        work.y = matrix_from_vector(y->address, type, n, y->increment);
    if (alpha)
        work.alpha = handle_scalar(handle, alpha->address, element_from_cuda(alpha->type));
    if (beta)
        work.beta = handle_scalar(handle, beta->address, element_from_cuda(beta->type));
    Launch launch = {.grid = {divide_up(n, VECTOR_EACH * VECTOR_THREADS)},
                     .block = {VECTOR_THREADS},
                     .stream = handle->stream};
    return status_from_driver(library_launch(&vector_kernels, launch, &work, "standin_cublas_%s_%s",
                                             name, element_name(type)));
}

static CUresult launch_reduction(const char *name, ReductionArguments work, unsigned blocks,
                                 CUstream stream) {
    Launch launch = {.grid = {blocks}, .block = {VECTOR_THREADS}, .stream = stream};
    TRY(library_launch(&reduction_kernels, launch, &work, "standin_cublas_%s_%s", name,
                       element_name(work.x.type)));
    work.part_count = (int32_t)blocks;
    return blocks == 1 ? CUDA_SUCCESS : launch_reduction(name, work, 1, stream);
}

// A result for the host is waited for.
static CUresult run_reduction(cublasHandle_t handle, const char *name, ReductionArguments work,
                              size_t result_bytes) {
    Card card;
    TRY(library_card(&card));
    unsigned blocks = work.length <= ONE_BLOCK_LENGTH
                          ? 1
                          : MIN(divide_up(work.length, VECTOR_EACH * VECTOR_THREADS),
                                (uint64_t)BLOCKS_PER_SM * card.sms);
    void *on_host = handle->pointer_mode == CUBLAS_POINTER_MODE_HOST ? work.result : NULL;
    Scratch scratch;
    TRY(scratch_acquire(&scratch, blocks > 1 || on_host ? blocks * PART_BYTES : 0,
                        handle->workspace, handle->stream));
    work.parts = scratch.address;
    if (on_host)
        work.result = scratch.address;
    CUresult result = launch_reduction(name, work, blocks, handle->stream);
    if (result == CUDA_SUCCESS && on_host)
        result = cuMemcpyDtoHAsync(on_host, (CUdeviceptr)work.result, result_bytes, handle->stream);
    scratch_release(&scratch);
    return result == CUDA_SUCCESS && on_host ? cuStreamSynchronize(handle->stream) : result;
}

static cublasStatus_t dot(cublasHandle_t handle, cudaDataType cuda_type, int64_t n, Vector x,
                          Vector y, bool conjugates, void *result) {
    REQUIRE_HANDLE(handle);
    REQUIRE(result);
    Element type = element_from_cuda(cuda_type);
    ReductionArguments work = {matrix_from_vector(x.address, type, n, x.increment),
                               matrix_from_vector(y.address, type, n, y.increment), MAX(n, 0),
                               .result = result};
    work.x.is_conjugated = conjugates;
    return status_from_driver(run_reduction(handle, "dot", work, element_bytes(type)));
}

// Without a positive length and increment, the result is 0.
static cublasStatus_t measure(cublasHandle_t handle, const char *name, cudaDataType type, int64_t n,
                              Vector x, void *result, size_t result_bytes) {
    REQUIRE_HANDLE(handle);
    REQUIRE(result);
    ReductionArguments work = {
        matrix_from_vector(x.address, element_from_cuda(type), n, x.increment),
        .length = x.increment > 0 ? MAX(n, 0) : 0, .result = result,
        .has_long_index = result_bytes == sizeof(int64_t)};
    return status_from_driver(run_reduction(handle, name, work, result_bytes));
}

#define X_VECTOR ((Vector){x, incx})
#define Y_VECTOR ((Vector){y, incy})

#define SCAL(name, Scale, scale_type, T, type, suffix, Int)                                        \
    cublasStatus_t cublas##name##_v2##suffix(cublasHandle_t handle, Int n, const Scale *alpha,     \
                                             T *x, Int incx) {                                     \
        return each_element(handle, "scal", type, n, X_VECTOR, NULL, &(Factor){alpha, scale_type}, \
                            NULL);                                                                 \
    }

#define ROT(name, Real, real_type, Sine, sine_type, T, type, suffix, Int)                          \
    cublasStatus_t cublas##name##_v2##suffix(cublasHandle_t handle, Int n, T *x, Int incx, T *y,   \
                                             Int incy, const Real *c, const Sine *s) {             \
        return each_element(handle, "rot", type, n, X_VECTOR, &Y_VECTOR, &(Factor){c, real_type},  \
                            &(Factor){s, sine_type});                                              \
    }

#define DOT(name, conjugates, T, type, suffix, Int)                                                \
    cublasStatus_t cublas##name##_v2##suffix(cublasHandle_t handle, Int n, const T *x, Int incx,   \
                                             const T *y, Int incy, T *result) {                    \
        return dot(handle, type, n, X_VECTOR, Y_VECTOR, conjugates, result);                       \
    }

#define MEASURE(prefix, name, Result, T, type, suffix, Int)                                        \
    cublasStatus_t cublas##prefix##name##_v2##suffix(cublasHandle_t handle, Int n, const T *x,     \
                                                     Int incx, Result *result) {                   \
        return measure(handle, #name, type, n, X_VECTOR, result, sizeof *result);                  \
    }

#define ALIKE(letter, T, type, suffix, Int)                                                        \
    SCAL(letter##scal, T, type, T, type, suffix, Int)                                              \
    cublasStatus_t cublas##letter##axpy_v2##suffix(cublasHandle_t handle, Int n, const T *alpha,   \
                                                   const T *x, Int incx, T *y, Int incy) {         \
        return each_element(handle, "axpy", type, n, X_VECTOR, &Y_VECTOR, &(Factor){alpha, type},  \
                            NULL);                                                                 \
    }                                                                                              \
    cublasStatus_t cublas##letter##copy_v2##suffix(cublasHandle_t handle, Int n, const T *x,       \
                                                   Int incx, T *y, Int incy) {                     \
        return each_element(handle, "copy", type, n, X_VECTOR, &Y_VECTOR, NULL, NULL);             \
    }                                                                                              \
    cublasStatus_t cublas##letter##swap_v2##suffix(cublasHandle_t handle, Int n, T *x, Int incx,   \
                                                   T *y, Int incy) {                               \
        return each_element(handle, "swap", type, n, X_VECTOR, &Y_VECTOR, NULL, NULL);             \
    }

#define MEASURES(size_prefix, place_prefix, Real, T, type, suffix, Int)                            \
    MEASURE(size_prefix, nrm2, Real, T, type, suffix, Int)                                         \
    MEASURE(size_prefix, asum, Real, T, type, suffix, Int)                                         \
    MEASURE(place_prefix, amax, Int, T, type, suffix, Int)                                         \
    MEASURE(place_prefix, amin, Int, T, type, suffix, Int)

#define REAL(letter, T, type, suffix, Int)                                                         \
    DOT(letter##dot, false, T, type, suffix, Int)                                                  \
    ROT(letter##rot, T, type, T, type, T, type, suffix, Int)

#define COMPLEX(letter, real_letter, Real, real_type, T, type, suffix, Int)                        \
    DOT(letter##dotu, false, T, type, suffix, Int)                                                 \
    DOT(letter##dotc, true, T, type, suffix, Int)                                                  \
    SCAL(letter##real_letter##scal, Real, real_type, T, type, suffix, Int)                         \
    ROT(letter##rot, Real, real_type, T, type, T, type, suffix, Int)                               \
    ROT(letter##real_letter##rot, Real, real_type, Real, real_type, T, type, suffix, Int)

FOR_ALL_TYPES(ALIKE)
FOR_REAL_TYPES(REAL)
FOR_BOTH_WIDTHS(COMPLEX, C, s, float, CUDA_R_32F, cuComplex, CUDA_C_32F)
FOR_BOTH_WIDTHS(COMPLEX, Z, d, double, CUDA_R_64F, cuDoubleComplex, CUDA_C_64F)
FOR_BOTH_WIDTHS(MEASURES, S, Is, float, float, CUDA_R_32F)
FOR_BOTH_WIDTHS(MEASURES, D, Id, double, double, CUDA_R_64F)
FOR_BOTH_WIDTHS(MEASURES, Sc, Ic, float, cuComplex, CUDA_C_32F)
FOR_BOTH_WIDTHS(MEASURES, Dz, Iz, double, cuDoubleComplex, CUDA_C_64F)

// The Ex forms add half precision, with arithmetic in f32. `matches` is about their other types.
static cublasStatus_t check_types(const char *name, cudaDataType x_type, cudaDataType arithmetic,
                                  bool matches) {
    Element sum = element_sum(element_from_cuda(x_type));
    if (matches && sum != ELEMENT_I32 && sum != ELEMENT_UNKNOWN &&
        element_real(sum) == element_real(element_from_cuda(arithmetic)))
        return CUBLAS_STATUS_SUCCESS;
    return library_refuse("%s on cudaDataType %d, with these other types,", name, x_type);
}

#define DOT_EX(name, conjugates, suffix, Int)                                                      \
    cublasStatus_t name##suffix(cublasHandle_t handle, Int n, const void *x, cudaDataType x_type,  \
                                Int incx, const void *y, cudaDataType y_type, Int incy,            \
                                void *result, cudaDataType result_type, cudaDataType arithmetic) { \
        TRY(check_types(#name, x_type, arithmetic, y_type == x_type && result_type == x_type));    \
        return dot(handle, x_type, n, X_VECTOR, Y_VECTOR, conjugates, result);                     \
    }

#define OTHER_EX(prefix, suffix, Int)                                                              \
    cublasStatus_t prefix##AxpyEx##suffix(                                                         \
        cublasHandle_t handle, Int n, const void *alpha, cudaDataType alpha_type, const void *x,   \
        cudaDataType x_type, Int incx, void *y, cudaDataType y_type, Int incy,                     \
        cudaDataType arithmetic) {                                                                 \
        TRY(check_types(__func__, x_type, arithmetic,                                              \
                        y_type == x_type && is_scalar_for(alpha_type, x_type)));                   \
        return each_element(handle, "axpy", x_type, n, X_VECTOR, &Y_VECTOR,                        \
                            &(Factor){alpha, alpha_type}, NULL);                                   \
    }                                                                                              \
    cublasStatus_t prefix##ScalEx##suffix(cublasHandle_t handle, Int n, const void *alpha,         \
                                          cudaDataType alpha_type, void *x, cudaDataType x_type,   \
                                          Int incx, cudaDataType arithmetic) {                     \
        TRY(check_types(__func__, x_type, arithmetic, is_scalar_for(alpha_type, x_type)));         \
        return each_element(handle, "scal", x_type, n, X_VECTOR, NULL,                             \
                            &(Factor){alpha, alpha_type}, NULL);                                   \
    }                                                                                              \
    cublasStatus_t prefix##Nrm2Ex##suffix(cublasHandle_t handle, Int n, const void *x,             \
                                          cudaDataType x_type, Int incx, void *result,             \
                                          cudaDataType result_type, cudaDataType arithmetic) {     \
        Element real = element_real(element_from_cuda(x_type));                                    \
        TRY(check_types(__func__, x_type, arithmetic, element_from_cuda(result_type) == real));    \
        return measure(handle, "nrm2", x_type, n, X_VECTOR, result, element_bytes(real));          \
    }

static bool is_scalar_for(cudaDataType scalar, cudaDataType vector) {
    Element sum = element_sum(element_from_cuda(vector)), type = element_from_cuda(scalar);
    return type == sum || type == element_real(sum);
}

FOR_BOTH_WIDTHS(DOT_EX, cublasDotEx, false)
FOR_BOTH_WIDTHS(DOT_EX, cublasDotcEx, true)
FOR_BOTH_WIDTHS(OTHER_EX, cublas)
