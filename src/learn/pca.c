#include "learn/pca.h"

#include <lapacke.h>
#include <math.h>

static Matrix covariance_of(Arena *arena, const Matrix *data) {
    Matrix covariance = matrix_of_zeros(arena, data->columns, data->columns);
    for (uint32_t row = 0; row < data->rows; row++) {
        const double *values = matrix_row(data, row);
        for (uint32_t i = 0; i < data->columns; i++)
            for (uint32_t j = 0; j < data->columns; j++)
                matrix_row(&covariance, i)[j] += values[i] * values[j] / data->rows;
    }
    return covariance;
}

// Replaces the rows of a symmetric matrix by its eigenvectors, and gives their values, ascending.
static double *decompose(Arena *arena, Matrix *symmetric) {
    lapack_int size = (lapack_int)symmetric->rows, work_size = 3 * size;
    double *values = ARENA_NEW(arena, double, size), *work = ARENA_NEW(arena, double, work_size);
    lapack_int status = LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', size, symmetric->values,
                                           size, values, work, work_size);
    if (status)
        escape_with(arena->escape, ERROR_INVALID,
                    "the principal components cannot be found (LAPACK's dsyev gave %d)",
                    (int)status);
    return values;
}

static void copy_with_fixed_sign(double *to, const double *axis, uint32_t length) {
    double largest = 0;
    for (uint32_t i = 0; i < length; i++)
        if (fabs(axis[i]) > fabs(largest))
            largest = axis[i];
    for (uint32_t i = 0; i < length; i++)
        to[i] = largest < 0 ? -axis[i] : axis[i];
}

Components pca_fit(Arena *arena, const Matrix *data, double share) {
    uint32_t size = data->columns, kept = 0;
    Matrix vectors = covariance_of(arena, data);
    const double *values = decompose(arena, &vectors);
    double total = 0, held = 0;
    for (uint32_t i = 0; i < size; i++)
        total += values[i];
    Components components = {matrix_of_zeros(arena, size, size), ARENA_NEW(arena, double, size)};
    do {
        uint32_t from = size - 1 - kept;
        copy_with_fixed_sign(matrix_row(&components.axes, kept), matrix_row(&vectors, from), size);
        components.variance[kept++] = values[from];
        held += values[from];
    } while (kept < size && held < share * total);
    components.axes.rows = kept;
    return components;
}

Matrix pca_project(Arena *arena, const Components *components, const Matrix *data) {
    const Matrix *axes = &components->axes;
    Matrix projected = matrix_of_zeros(arena, data->rows, axes->rows);
    for (uint32_t row = 0; row < data->rows; row++)
        for (uint32_t axis = 0; axis < axes->rows; axis++)
            matrix_row(&projected, row)[axis] =
                dot_product(matrix_row(data, row), matrix_row(axes, axis), data->columns);
    return projected;
}
