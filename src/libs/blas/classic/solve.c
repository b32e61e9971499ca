// Triangular systems. A triangle is halved until a warp can solve it; the rest is products.
#include "libs/blas/classic/handle.h"

extern KernelImage solve_kernels;

static CUresult solve(cublasHandle_t handle, SolveArguments work, int64_t batch) {
    enum { COLUMNS = VECTOR_THREADS / SOLVE_ROWS };
    Element type = work.t.type;
    if (work.rows <= SOLVE_ROWS) {
        Launch launch = {.grid = {divide_up(work.columns, COLUMNS), 1, batch},
                         .block = {SOLVE_ROWS, COLUMNS},
                         .stream = handle->stream};
        return library_launch(&solve_kernels, launch, &work, "standin_cublas_trsm_%s",
                              element_name(type));
    }
    int32_t half = (int32_t)round_up(work.rows / 2, SOLVE_ROWS);
    SolveArguments top = work, bottom = work;
    top.rows = half;
    bottom.rows -= half;
    bottom.t = matrix_from(work.t, half, half);
    bottom.b = matrix_from(work.b, half, 0);
    SolveArguments first = work.is_lower ? top : bottom, second = work.is_lower ? bottom : top;
    Gemm update = {work.is_lower ? matrix_from(work.t, half, 0) : matrix_from(work.t, 0, half),
                   first.b,
                   {scalar_constant(type, -1), work.alpha, second.b, .d = second.b},
                   .m = second.rows,
                   .n = work.columns,
                   .k = first.rows,
                   .batch = batch};
    second.alpha = scalar_constant(type, 1);
    TRY(solve(handle, first, batch));
    TRY(gemm_run(&update, handle->workspace, handle->stream));
    return solve(handle, second, batch);
}

typedef struct {
    cublasSideMode_t side;
    cublasFillMode_t fill;
    cublasOperation_t operation;
    cublasDiagType_t diagonal;
} Triangle;

// `alpha` is NULL for 1. X T = B is solved as its transpose.
static cublasStatus_t trsm(cublasHandle_t handle, Triangle triangle, int64_t m, int64_t n,
                           const void *alpha, Matrix t, Matrix b, int64_t batch) {
    bool is_left = triangle.side == CUBLAS_SIDE_LEFT;
    REQUIRE(triangle.side <= CUBLAS_SIDE_RIGHT && triangle.fill <= CUBLAS_FILL_MODE_UPPER);
    REQUIRE(operation_is_valid(triangle.operation) && triangle.diagonal <= CUBLAS_DIAG_UNIT);
    REQUIRE(m >= 0 && n >= 0 && batch >= 0 && t.column_stride >= MAX(1, is_left ? m : n));
    TRY(check_sizes_fit(m, n, 0));
    t = matrix_after(triangle.operation, t);
    bool is_turned = (triangle.operation != CUBLAS_OP_N) == is_left;
    SolveArguments work = {.t = is_left ? t : matrix_transposed(t),
                           .b = is_left ? b : matrix_transposed(b),
                           .alpha = alpha ? handle_scalar(handle, alpha, t.type)
                                          : scalar_constant(t.type, 1),
                           .rows = is_left ? m : n,
                           .columns = is_left ? n : m,
                           .is_lower = (triangle.fill == CUBLAS_FILL_MODE_LOWER) != is_turned,
                           .has_unit_diagonal = triangle.diagonal == CUBLAS_DIAG_UNIT};
    if (scalar_is_known_zero(work.alpha)) // and T is not read
        return status_from_driver(matrix_transform(
            (TransformArguments){.c = b, .rows = m, .columns = n}, t.type, batch, handle->stream));
    for (; m && n && batch > 0; batch -= MAX_GRID_BATCH) {
        TRY(status_from_driver(solve(handle, work, MIN(batch, MAX_GRID_BATCH))));
        work.t = matrix_from_batch(work.t, MAX_GRID_BATCH);
        work.b = matrix_from_batch(work.b, MAX_GRID_BATCH);
    }
    return CUBLAS_STATUS_SUCCESS;
}

static Matrix matrix_of(const void *address, cudaDataType type, int64_t leading, bool is_array) {
    Matrix matrix = matrix_by_columns(address, element_from_cuda(type), leading);
    matrix.is_array = is_array;
    return matrix;
}

#define TRIANGLE cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal
#define TRSM(type, is_array, batch)                                                                \
    REQUIRE_HANDLE(handle);                                                                        \
    REQUIRE(alpha &&ldb >= MAX(1, m));                                                             \
    return trsm(handle, (Triangle){side, fill, operation, diagonal}, m, n, alpha,                  \
                matrix_of(a, type, lda, is_array), matrix_of(b, type, ldb, is_array), batch)

#define ALIKE(letter, T, type, suffix, Int)                                                        \
    cublasStatus_t cublas##letter##trsm_v2##suffix(cublasHandle_t handle, cublasSideMode_t side,   \
                                                   TRIANGLE, Int m, Int n, const T *alpha,         \
                                                   const T *a, Int lda, T *b, Int ldb) {           \
        TRSM(type, false, 1);                                                                      \
    }                                                                                              \
    cublasStatus_t cublas##letter##trsmBatched##suffix(                                            \
        cublasHandle_t handle, cublasSideMode_t side, TRIANGLE, Int m, Int n, const T *alpha,      \
        const T *const a[], Int lda, T *const b[], Int ldb, Int batch) {                           \
        TRSM(type, true, batch);                                                                   \
    }                                                                                              \
    cublasStatus_t cublas##letter##trsv_v2##suffix(cublasHandle_t handle, TRIANGLE, Int n,         \
                                                   const T *a, Int lda, T *x, Int incx) {          \
        REQUIRE_HANDLE(handle);                                                                    \
        REQUIRE(incx);                                                                             \
        return trsm(handle, (Triangle){CUBLAS_SIDE_LEFT, fill, operation, diagonal}, n, 1, NULL,   \
                    matrix_of(a, type, lda, false),                                                \
                    matrix_from_vector(x, element_from_cuda(type), n, incx), 1);                   \
    }

FOR_ALL_TYPES(ALIKE)
