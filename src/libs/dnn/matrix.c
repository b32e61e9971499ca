#include "libs/dnn/matrix.h"

#include "libs/dnn/contraction.h"

static Method choose_method(const Handle *handle, cudnnMathType_t math, Matrix a, Matrix b) {
    if (!b.data)
        return METHOD_DIRECT;
    bool wants_tensor_cores =
        a.type != CUDNN_DATA_FLOAT ||
        (math != CUDNN_FMA_MATH && tf32_pays((double)(a.rows * a.columns) * (double)b.columns));
    if (wants_tensor_cores && method_has_type(METHOD_TENSOR_GEMM, a.type, &handle->card))
        return METHOD_TENSOR_GEMM;
    return method_has_type(METHOD_GEMM, a.type, &handle->card) ? METHOD_GEMM : METHOD_DIRECT;
}

Status matrix_multiply(const Handle *handle, cudnnMathType_t math, Matrix a, Matrix b, Matrix c,
                       bool adds) {
    if (c.rows < c.columns) { // tiles are tall
        Matrix left = matrix_transposed(b);
        b = matrix_transposed(a);
        a = left;
        c = matrix_transposed(c);
    }
    Contraction work = plain_contraction(
        index_of((Digit){a.rows, a.row_stride, c.row_stride, 0}, true, NULL), b.columns,
        index_of((Digit){a.columns, a.column_stride, b.row_stride, 0}, true, NULL));
    work.a = a.data;
    work.b = b.data;
    work.c = c.data;
    work.b_column = (int32_t)b.column_stride;
    work.c_column = (int32_t)c.column_stride;
    work.addend = adds ? c.data : NULL;
    work.beta = scalar(adds);
    Algorithm algorithm = {c.type, choose_method(handle, math, a, b), true};
    return contraction_run(handle, work, algorithm, (Workspace){0});
}

static Tensor tensor_of(Matrix m) {
    return (Tensor){m.type, 2, {m.rows, m.columns}, {m.row_stride, m.column_stride}};
}

Status matrix_copy(const Handle *handle, Matrix from, Matrix to, bool adds) {
    Tensor x = tensor_of(from), y = tensor_of(to);
    return tensor_blend(handle, from.data != NULL, &x, from.data, adds, &y, to.data);
}
