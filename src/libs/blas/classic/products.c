// The routines that are a product, or a sum of matrices, under another name.
#include "libs/blas/classic/handle.h"

// Completes a product whose factors, shape and D are set. `beta` is NULL for 1.
static cublasStatus_t multiply(cublasHandle_t handle, Gemm gemm, const void *alpha,
                               const void *beta) {
    Element type = gemm.a.type;
    REQUIRE(alpha);
    gemm.epilogue.c = gemm.epilogue.d;
    gemm.epilogue.alpha = handle_scalar(handle, alpha, type);
    gemm.epilogue.beta = beta ? handle_scalar(handle, beta, type) : scalar_constant(type, 1);
    REQUIRE((gemm.a.address && gemm.b.address) || !gemm.k ||
            scalar_is_known_zero(gemm.epilogue.alpha));
    return status_from_driver(gemm_run(&gemm, handle->workspace, handle->stream));
}

typedef struct {
    const void *address;
    int64_t step, batch_stride; // the step is a leading dimension or an increment
} Operand;

static Matrix vector_of(Operand operand, Element type, int64_t length) {
    Matrix vector = matrix_from_vector(operand.address, type, length, operand.step);
    vector.batch_stride = operand.batch_stride;
    return vector;
}

static cublasStatus_t gemv(cublasHandle_t handle, Element type, cublasOperation_t operation,
                           int64_t m, int64_t n, const void *alpha, Operand a, Operand x,
                           const void *beta, Operand y, int64_t batch) {
    REQUIRE_HANDLE(handle);
    REQUIRE(operation_is_valid(operation) && m >= 0 && n >= 0 && batch >= 0);
    REQUIRE(a.step >= MAX(1, m) && x.step && y.step);
    TRY(check_sizes_fit(m, n, 0));
    if (!m || !n)
        return CUBLAS_STATUS_SUCCESS; // the BLAS does not even scale y
    REQUIRE(beta);
    Gemm gemm = {matrix_after(operation, matrix_by_columns(a.address, type, a.step)),
                 .m = operation == CUBLAS_OP_N ? m : n, .n = 1,
                 .k = operation == CUBLAS_OP_N ? n : m, .batch = batch};
    gemm.a.batch_stride = a.batch_stride;
    gemm.b = vector_of(x, type, gemm.k);
    gemm.epilogue.d = vector_of(y, type, gemm.m);
    return multiply(handle, gemm, alpha, beta);
}

static cublasStatus_t ger(cublasHandle_t handle, Element type, cublasOperation_t on_y, int64_t m,
                          int64_t n, const void *alpha, Operand x, Operand y, Operand a) {
    REQUIRE_HANDLE(handle);
    REQUIRE(m >= 0 && n >= 0 && a.step >= MAX(1, m) && x.step && y.step);
    TRY(check_sizes_fit(m, n, 0));
    if (!m || !n)
        return CUBLAS_STATUS_SUCCESS;
    Gemm gemm = {vector_of(x, type, m),
                 matrix_after(on_y, vector_of(y, type, n)),
                 {.d = matrix_by_columns(a.address, type, a.step)},
                 m,
                 n,
                 1,
                 1,
                 GEMM_MATH_PEDANTIC};
    return multiply(handle, gemm, alpha, NULL);
}

// Both triangles are computed, and one is stored.
static cublasStatus_t syrk(cublasHandle_t handle, Element type, cublasFillMode_t fill,
                           cublasOperation_t operation, int64_t n, int64_t k, const void *alpha,
                           Operand a, const void *beta, Operand c) {
    REQUIRE_HANDLE(handle);
    REQUIRE(fill <= CUBLAS_FILL_MODE_UPPER && operation_is_valid(operation) && n >= 0 && k >= 0);
    REQUIRE(operation != CUBLAS_OP_C || !element_is_complex(type));
    REQUIRE(a.step >= MAX(1, operation == CUBLAS_OP_N ? n : k) && c.step >= MAX(1, n) && beta);
    TRY(check_sizes_fit(n, k, 0));
    Matrix factor = matrix_after(operation, matrix_by_columns(a.address, type, a.step));
    Gemm gemm = {factor, matrix_transposed(factor), .m = n, .n = n, .k = k, .batch = 1};
    gemm.epilogue.d = matrix_by_columns(c.address, type, c.step);
    gemm.epilogue.part = fill == CUBLAS_FILL_MODE_LOWER ? PART_LOWER : PART_UPPER;
    return multiply(handle, gemm, alpha, beta);
}

// A term may be in C's place only if it is laid out as C is.
static bool is_valid_term(cublasOperation_t operation, int64_t m, int64_t n, Operand term,
                          Operand c) {
    return operation_is_valid(operation) && term.step >= MAX(1, operation == CUBLAS_OP_N ? m : n) &&
           (term.address != c.address || !m || !n ||
            (operation == CUBLAS_OP_N && term.step == c.step));
}

static cublasStatus_t geam(cublasHandle_t handle, Element type, cublasOperation_t transa,
                           cublasOperation_t transb, int64_t m, int64_t n, const void *alpha,
                           Operand a, const void *beta, Operand b, Operand c) {
    REQUIRE_HANDLE(handle);
    REQUIRE(m >= 0 && n >= 0 && c.step >= MAX(1, m) && alpha && beta);
    REQUIRE(is_valid_term(transa, m, n, a, c) && is_valid_term(transb, m, n, b, c));
    TRY(check_sizes_fit(m, n, 0));
    TransformArguments work = {matrix_after(transa, matrix_by_columns(a.address, type, a.step)),
                               matrix_after(transb, matrix_by_columns(b.address, type, b.step)),
                               matrix_by_columns(c.address, type, c.step),
                               handle_scalar(handle, alpha, type),
                               handle_scalar(handle, beta, type),
                               .rows = m,
                               .columns = n};
    return status_from_driver(matrix_transform(work, type, 1, handle->stream));
}

static cublasStatus_t dgmm(cublasHandle_t handle, Element type, cublasSideMode_t side, int64_t m,
                           int64_t n, Operand a, Operand x, Operand c) {
    REQUIRE_HANDLE(handle);
    REQUIRE(side <= CUBLAS_SIDE_RIGHT && m >= 0 && n >= 0);
    REQUIRE(a.step >= MAX(1, m) && c.step >= MAX(1, m));
    TRY(check_sizes_fit(m, n, 0));
    TransformArguments work = {matrix_by_columns(a.address, type, a.step),
                               side == CUBLAS_SIDE_LEFT ? vector_of(x, type, m)
                                                        : matrix_transposed(vector_of(x, type, n)),
                               matrix_by_columns(c.address, type, c.step),
                               scalar_constant(type, 1),
                               scalar_constant(type, 1),
                               .rows = m,
                               .columns = n,
                               .multiplies = true};
    return status_from_driver(matrix_transform(work, type, 1, handle->stream));
}

#define ONE(address, step) ((Operand){address, step, 0})

#define ALIKE(letter, T, type, suffix, Int)                                                        \
    cublasStatus_t cublas##letter##gemv_v2##suffix(                                                \
        cublasHandle_t handle, cublasOperation_t operation, Int m, Int n, const T *alpha,          \
        const T *a, Int lda, const T *x, Int incx, const T *beta, T *y, Int incy) {                \
        return gemv(handle, element_from_cuda(type), operation, m, n, alpha, ONE(a, lda),          \
                    ONE(x, incx), beta, ONE(y, incy), 1);                                          \
    }                                                                                              \
    cublasStatus_t cublas##letter##gemvStridedBatched##suffix(                                     \
        cublasHandle_t handle, cublasOperation_t operation, Int m, Int n, const T *alpha,          \
        const T *a, Int lda, long long a_stride, const T *x, Int incx, long long x_stride,         \
        const T *beta, T *y, Int incy, long long y_stride, Int batch) {                            \
        return gemv(handle, element_from_cuda(type), operation, m, n, alpha,                       \
                    (Operand){a, lda, a_stride}, (Operand){x, incx, x_stride}, beta,               \
                    (Operand){y, incy, y_stride}, batch);                                          \
    }                                                                                              \
    cublasStatus_t cublas##letter##syrk_v2##suffix(                                                \
        cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, Int n, Int k,   \
        const T *alpha, const T *a, Int lda, const T *beta, T *c, Int ldc) {                       \
        return syrk(handle, element_from_cuda(type), fill, operation, n, k, alpha, ONE(a, lda),    \
                    beta, ONE(c, ldc));                                                            \
    }                                                                                              \
    cublasStatus_t cublas##letter##geam##suffix(                                                   \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n,   \
        const T *alpha, const T *a, Int lda, const T *beta, const T *b, Int ldb, T *c, Int ldc) {  \
        return geam(handle, element_from_cuda(type), transa, transb, m, n, alpha, ONE(a, lda),     \
                    beta, ONE(b, ldb), ONE(c, ldc));                                               \
    }                                                                                              \
    cublasStatus_t cublas##letter##dgmm##suffix(cublasHandle_t handle, cublasSideMode_t side,      \
                                                Int m, Int n, const T *a, Int lda, const T *x,     \
                                                Int incx, T *c, Int ldc) {                         \
        return dgmm(handle, element_from_cuda(type), side, m, n, ONE(a, lda), ONE(x, incx),        \
                    ONE(c, ldc));                                                                  \
    }

#define GER(name, on_y, T, type, suffix, Int)                                                      \
    cublasStatus_t cublas##name##_v2##suffix(cublasHandle_t handle, Int m, Int n, const T *alpha,  \
                                             const T *x, Int incx, const T *y, Int incy, T *a,     \
                                             Int lda) {                                            \
        return ger(handle, element_from_cuda(type), on_y, m, n, alpha, ONE(x, incx), ONE(y, incy), \
                   ONE(a, lda));                                                                   \
    }
#define REAL(letter, ...) GER(letter##ger, CUBLAS_OP_T, __VA_ARGS__)
#define COMPLEX(letter, ...)                                                                       \
    GER(letter##geru, CUBLAS_OP_T, __VA_ARGS__) GER(letter##gerc, CUBLAS_OP_C, __VA_ARGS__)

FOR_ALL_TYPES(ALIKE)
FOR_REAL_TYPES(REAL)
FOR_COMPLEX_TYPES(COMPLEX)
