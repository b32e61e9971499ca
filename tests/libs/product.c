#include "libs/product.h"

static Array prepare(const Product *product, cudaDataType type, bool is_turned, int rows,
                     int columns, bool is_unread, int *leading, long long *stride) {
    int height = is_turned ? columns : rows, width = is_turned ? rows : columns;
    *leading = MAX(height, 1) + product->padding;
    *stride = (long long)*leading * width;
    return is_unread ? array_poisoned(type, *stride * product->batch)
                     : array_matrix(type, height, width, *leading, product->batch);
}

void product_prepare(Product *p) {
    p->batch = MAX(p->batch, 1);
    p->a = prepare(p, p->types.factor, p->transa, p->m, p->k, p->alpha == 0, &p->lda, &p->a_stride);
    p->b = prepare(p, p->types.factor, p->transb, p->k, p->n, p->alpha == 0, &p->ldb, &p->b_stride);
    p->c = prepare(p, p->types.result, false, p->m, p->n, p->beta == 0, &p->ldc, &p->c_stride);
}

Number element_after(cublasOperation_t operation, const Number *matrix, int leading, int row,
                     int column) {
    if (operation == CUBLAS_OP_N)
        return matrix[row + column * leading];
    return operation == CUBLAS_OP_T ? matrix[column + row * leading]
                                    : conj(matrix[column + row * leading]);
}

void product_work_out(Product *p) {
    for (int batch = 0; batch < p->batch; batch++) {
        const Number *a = p->a.values + batch * p->a_stride, *b = p->b.values + batch * p->b_stride;
        for (int j = 0; j < p->n; j++) {
            for (int i = 0; i < p->m; i++) {
                Number sum = 0, *c = &p->c.values[batch * p->c_stride + j * p->ldc + i];
                for (int k = 0; k < p->k && p->alpha != 0; k++)
                    sum += element_after(p->transa, a, p->lda, i, k) *
                           element_after(p->transb, b, p->ldb, k, j);
                *c = p->alpha * sum + (p->beta == 0 ? 0 : p->beta * *c);
            }
        }
    }
}
