// Products and copies of plain matrices, for recurrent networks.
#pragma once

#include "libs/dnn/tensor.h"

typedef struct {
    cudnnDataType_t type;
    char *data;
    int64_t rows, columns, row_stride, column_stride;
} Matrix;

static inline Matrix matrix_packed(cudnnDataType_t type, const void *data, int64_t rows,
                                   int64_t columns) {
    return (Matrix){type, (char *)data, rows, columns, columns, 1};
}

static inline Matrix matrix_transposed(Matrix m) {
    return (Matrix){m.type, m.data, m.columns, m.rows, m.column_stride, m.row_stride};
}

// A part of a matrix that has no data has none either.
static inline Matrix matrix_rows(Matrix m, int64_t first, int64_t count) {
    if (m.data)
        m.data += (size_t)(first * m.row_stride) * type_bytes(m.type);
    m.rows = count;
    return m;
}

static inline Matrix matrix_columns(Matrix m, int64_t first, int64_t count) {
    return matrix_transposed(matrix_rows(matrix_transposed(m), first, count));
}

// c = a * b, or c += a * b. A `b` of one column may have no data, and is then all ones.
Status matrix_multiply(const Handle *handle, cudnnMathType_t math, Matrix a, Matrix b, Matrix c,
                       bool adds);

// to = from, or to += from. A `from` without data is all zeros.
Status matrix_copy(const Handle *handle, Matrix from, Matrix to, bool adds);
