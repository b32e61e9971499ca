// A complex matrix stored by columns is also a real one of twice the rows. With each column a of A
// followed by i * a, the real product of A and B is the complex one, at the same cost.
#include "libs/blas/gemm_complex.h"

#include "libs/blas/gemm_plan.h"

// Below these, the passes before and after cost more than the cores save.
enum { LEAST_SIDE = 128, LEAST_VOLUME = 1 << 22 };

static Matrix as_real(Matrix matrix) {
    Matrix real =
        matrix_by_columns(matrix.address, element_real(matrix.type), 2 * matrix.column_stride);
    real.batch_stride = 2 * matrix.batch_stride;
    return real;
}

static Gemm real_product(const Gemm *gemm, Matrix a, Matrix b, Matrix sums) {
    Gemm real = {as_real(a), as_real(b),  {.d = as_real(sums)}, 2 * gemm->m,
                 gemm->n,    2 * gemm->k, gemm->batch,          gemm->math};
    real.epilogue.alpha = scalar_constant(real.a.type, 1);
    return real;
}

bool gemm_is_better_as_real(const Gemm *gemm, const Card *card) {
    if (!element_is_complex(gemm->a.type) || gemm->epilogue.part != PART_ALL ||
        scalar_is_known_zero(gemm->epilogue.alpha) || MAX(gemm->m, gemm->k) > INT32_MAX / 4 ||
        MIN(MIN(gemm->m, gemm->n), gemm->k) < LEAST_SIDE ||
        (double)gemm->m * gemm->n * gemm->k * gemm->batch < LEAST_VOLUME)
        return false;
    Gemm real = real_product(gemm, gemm->a, gemm->b, gemm->epilogue.d);
    return gemm_has_tensor_cores(&real, card);
}

static Matrix packed(const void *address, Element type, int64_t rows, int64_t columns) {
    Matrix matrix = matrix_by_columns(address, type, rows);
    matrix.batch_stride = rows * columns;
    return matrix;
}

static CUresult run(const Gemm *gemm, char *scratch, CUstream stream) {
    Element type = gemm->a.type;
    Scalar one = scalar_constant(type, 1);
    Scalar i = type == ELEMENT_C32 ? scalar_from((float[]){0, 1}, type, false)
                                   : scalar_from((double[]){0, 1}, type, false);
    Matrix a = packed(scratch, type, gemm->m, 2 * (int64_t)gemm->k);
    Matrix b = packed(matrix_from_batch(a, gemm->batch).address, type, gemm->k, gemm->n);
    Matrix sums = packed(matrix_from_batch(b, gemm->batch).address, type, gemm->m, gemm->n);
    Matrix even = a, odd = matrix_from(a, 0, 1);
    even.column_stride = odd.column_stride = 2 * a.column_stride;
    const TransformArguments before[] = {
        {.a = gemm->a, .c = even, .alpha = one, .rows = gemm->m, .columns = gemm->k},
        {.a = gemm->a, .c = odd, .alpha = i, .rows = gemm->m, .columns = gemm->k},
        {.a = gemm->b, .c = b, .alpha = one, .rows = gemm->k, .columns = gemm->n},
    };
    for (size_t step = 0; step < COUNT_OF(before); step++)
        TRY(matrix_transform(before[step], type, gemm->batch, stream));
    Gemm real = real_product(gemm, a, b, sums);
    TRY(gemm_run(&real, (Workspace){0}, stream));
    const Epilogue *epilogue = &gemm->epilogue;
    TransformArguments after = {sums,           epilogue->c,     epilogue->d,       epilogue->alpha,
                                epilogue->beta, .rows = gemm->m, .columns = gemm->n};
    return matrix_transform(after, type, gemm->batch, stream);
}

CUresult gemm_run_as_real(const Gemm *gemm, Workspace workspace, CUstream stream) {
    size_t m = gemm->m, n = gemm->n, k = gemm->k;
    size_t bytes = (2 * m * k + k * n + m * n) * gemm->batch * element_bytes(gemm->a.type);
    Scratch scratch;
    TRY(scratch_acquire(&scratch, bytes, workspace, stream));
    CUresult result = run(gemm, scratch.address, stream);
    scratch_release(&scratch);
    return result;
}
