// cuBLASLt: descriptors, orders and epilogues.
#include <cublasLt.h>

#include "libs/product.h"

static cublasLtHandle_t handle;

#define SET(kind, descriptor, attribute, Type, value)                                              \
    assert_ok(cublasLt##kind##SetAttribute(descriptor, attribute, &(Type){value}, sizeof(Type)))

static cublasLtMatrixLayout_t describe(cublasLtMatrixLayoutOpaque_t *layout, const Product *p,
                                       const Array *array, bool is_turned, int rows, int columns,
                                       int leading, int64_t stride) {
    assert_ok(cublasLtMatrixLayoutInit(layout, array->type, is_turned ? columns : rows,
                                       is_turned ? rows : columns, leading));
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t, p->batch);
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t, stride);
    return layout;
}

enum { AUXILIARY_LEADING = 128 };

// As PyTorch does it: a heuristic, then the product with the workspace that it asked for.
static void multiply(const Product *p, cublasLtEpilogue_t epilogue, const Array *bias,
                     const Array *auxiliary, const Array *d) {
    cublasLtMatrixLayoutOpaque_t a, b, c;
    describe(&a, p, &p->a, p->transa, p->m, p->k, p->lda, p->a_stride);
    describe(&b, p, &p->b, p->transb, p->k, p->n, p->ldb, p->b_stride);
    describe(&c, p, &p->c, false, p->m, p->n, p->ldc, p->c_stride);
    cublasLtMatmulDesc_t matmul;
    assert_ok(cublasLtMatmulDescCreate(&matmul, p->types.compute, p->types.scale));
    SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_TRANSA, int32_t, p->transa);
    SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_TRANSB, int32_t, p->transb);
    SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, int32_t, epilogue);
    SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *, bias->device);
    SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, int32_t, bias->type);
    if (auxiliary) {
        SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, void *,
            auxiliary->device);
        SET(MatmulDesc, matmul, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t, AUXILIARY_LEADING);
    }
    cublasLtMatmulPreference_t preference;
    assert_ok(cublasLtMatmulPreferenceCreate(&preference));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t, 1 << 16);
    cublasLtMatmulHeuristicResult_t results[2];
    int count;
    assert_ok(cublasLtMatmulAlgoGetHeuristic(handle, matmul, &a, &b, &c, &c, preference, 2, results,
                                             &count));
    assert_int_equal(count, 1);
    assert_in_range(results->workspaceSize, 0, 1 << 16);
    assert_ok(cublasLtMatmul(
        handle, matmul, host_scalar(p->types.scale, p->alpha), p->a.device, &a, p->b.device, &b,
        host_scalar(p->types.scale, p->beta), p->c.device, &c, d->device, &c, &results->algo,
        array_poisoned(CUDA_R_8I, results->workspaceSize).device, results->workspaceSize, NULL));
    assert_ok(cublasLtMatmulPreferenceDestroy(preference));
    assert_ok(cublasLtMatmulDescDestroy(matmul));
}

static double gelu(double x) {
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static double activated(cublasLtEpilogue_t epilogue, double x) {
    return epilogue & CUBLASLT_EPILOGUE_RELU   ? fmax(x, 0)
           : epilogue & CUBLASLT_EPILOGUE_GELU ? gelu(x)
                                               : x;
}

static void bias_and_activations(void **state) {
    (void)state;
    const Types types[] = {SINGLE,
                           {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F}};
    const cublasLtEpilogue_t epilogues[] = {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS,
                                            CUBLASLT_EPILOGUE_GELU_BIAS};
    const int shapes[][3] = {{40, 19, 16}, {1, 19, 9}, {37, 1, 50}, {8, 8, 2000}};
    for (size_t i = 0; i < COUNT_OF(types) * COUNT_OF(epilogues) * COUNT_OF(shapes); i++) {
        const int *shape = shapes[i / 9];
        Product p = {types[i % 3],  i % 2,        0, shape[0], shape[1], shape[2], 2,
                     .alpha = 0.25, .beta = i % 2};
        product_prepare(&p);
        Array bias = array_random(i % 5 ? p.types.result : CUDA_R_32F, p.m);
        Array d = array_poisoned(p.types.result, p.c.count);
        multiply(&p, epilogues[i / 3 % 3], &bias, NULL, &d);
        array_expect(&p.c, 0);
        product_work_out(&p);
        for (size_t e = 0; e < d.count; e++)
            d.values[e] =
                activated(epilogues[i / 3 % 3], creal(p.c.values[e] + bias.values[e % p.m]));
        array_expect(&d, 1e-5);
    }
}

// The forward product leaves the auxiliary matrix, and the backward one uses it.
static void check_gradient(cublasLtEpilogue_t forward, cublasLtEpilogue_t backward) {
    Product p = {SINGLE, .m = 45, .n = 6, .k = 5, .alpha = 0.25}, back = p;
    product_prepare(&p);
    product_prepare(&back);
    Array bias = array_random(CUDA_R_32F, p.m), sums = array_poisoned(CUDA_R_32F, p.m);
    Array auxiliary = array_poisoned(CUDA_R_32F, AUXILIARY_LEADING * p.n);
    multiply(&p, forward, &bias, &auxiliary, &p.c);
    multiply(&back, backward, &sums, &auxiliary, &back.c);
    product_work_out(&p);
    product_work_out(&back);
    memset(sums.values, 0, p.m * sizeof(Number));
    for (size_t e = 0; e < p.c.count; e++) {
        double x = creal(p.c.values[e] + bias.values[e % p.m]);
        p.c.values[e] = activated(forward, x);
        back.c.values[e] *=
            forward & CUBLASLT_EPILOGUE_RELU ? x > 0 : (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6;
        sums.values[e % p.m] += back.c.values[e];
    }
    array_expect(&p.c, 1e-5);
    array_expect(&back.c, 1e-5);
    array_expect(&sums, 1e-4);
}

static void gradients_of_activations(void **state) {
    (void)state;
    check_gradient(CUBLASLT_EPILOGUE_RELU_AUX_BIAS, CUBLASLT_EPILOGUE_DRELU_BGRAD);
    check_gradient(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU_BGRAD);
}

static void sums_of_a_factor(void **state) {
    (void)state;
    for (int of_b = 0; of_b < 2; of_b++) {
        Product p = {SINGLE, CUBLAS_OP_N, CUBLAS_OP_T, 11, 7, 70, .alpha = 2};
        product_prepare(&p);
        Array sums = array_poisoned(CUDA_R_32F, of_b ? p.n : p.m);
        multiply(&p, of_b ? CUBLASLT_EPILOGUE_BGRADB : CUBLASLT_EPILOGUE_BGRADA, &sums, NULL, &p.c);
        product_work_out(&p);
        const Array *factor = of_b ? &p.b : &p.a;
        memset(sums.values, 0, sums.count * sizeof(Number));
        for (size_t e = 0; e < factor->count; e++)
            sums.values[e % sums.count] += factor->values[e];
        array_expect(&p.c, 0);
        array_expect(&sums, 0);
    }
}

static cublasLtMatrixLayout_t by_rows(cublasLtMatrixLayoutOpaque_t *layout, cudaDataType type,
                                      int rows, int columns) {
    assert_ok(cublasLtMatrixLayoutInit(layout, type, rows, columns, columns));
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_ORDER, int32_t, CUBLASLT_ORDER_ROW);
    return layout;
}

// By rows, the same memory holds the transposes, whose product is taken the other way round.
static void matrices_by_rows(void **state) {
    (void)state;
    Product p = {SINGLE, .m = 35, .n = 9, .k = 13, .alpha = 1, .beta = 1};
    product_prepare(&p);
    cublasLtMatrixLayoutOpaque_t a, b, c;
    cublasLtMatmulDescOpaque_t matmul;
    assert_ok(cublasLtMatmulDescInit(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    assert_ok(
        cublasLtMatmul(handle, &matmul, &(float){1}, p.b.device, by_rows(&b, CUDA_R_32F, p.n, p.k),
                       p.a.device, by_rows(&a, CUDA_R_32F, p.k, p.m), &(float){1}, p.c.device,
                       by_rows(&c, CUDA_R_32F, p.n, p.m), p.c.device, &c, NULL, NULL, 0, NULL));
    product_work_out(&p);
    array_expect(&p.c, 0);
    assert_int_equal(cublasLtMatmul(handle, &matmul, &(float){1}, p.a.device, &a, p.b.device, &b,
                                    &(float){1}, p.c.device, &c, p.c.device, &c, NULL, NULL, 0,
                                    NULL),
                     CUBLAS_STATUS_INVALID_VALUE);
}

static void transform_changes_order_and_type(void **state) {
    (void)state;
    enum { ROWS = 37, COLUMNS = 50 };
    Array a = array_random(CUDA_R_16F, ROWS * COLUMNS), c = array_poisoned(CUDA_R_32F, a.count);
    cublasLtMatrixLayoutOpaque_t from, to;
    cublasLtMatrixTransformDescOpaque_t transform;
    assert_ok(cublasLtMatrixTransformDescInit(&transform, CUDA_R_32F));
    assert_ok(cublasLtMatrixLayoutInit(&to, CUDA_R_32F, ROWS, COLUMNS, ROWS));
    assert_ok(cublasLtMatrixTransform(handle, &transform, &(float){3}, a.device,
                                      by_rows(&from, CUDA_R_16F, ROWS, COLUMNS), &(float){0}, NULL,
                                      NULL, c.device, &to, NULL));
    for (size_t e = 0; e < c.count; e++)
        c.values[e] = 3 * a.values[e % ROWS * COLUMNS + e / ROWS];
    array_expect(&c, 0);
}

static void attributes_read_back(void **state) {
    (void)state;
    cublasLtMatrixLayout_t layout;
    int64_t leading;
    size_t bytes;
    assert_ok(cublasLtMatrixLayoutCreate(&layout, CUDA_R_16F, 3, 4, 5));
    assert_ok(cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, NULL, 0, &bytes));
    assert_int_equal(bytes, sizeof leading);
    assert_ok(
        cublasLtMatrixLayoutGetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, &leading, bytes, NULL));
    assert_int_equal(leading, 5);
    assert_int_equal(
        cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, &leading, 4),
        CUBLAS_STATUS_INVALID_VALUE);
    assert_ok(cublasLtMatrixLayoutDestroy(layout));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARRAY_TEST(bias_and_activations),
        ARRAY_TEST(gradients_of_activations),
        ARRAY_TEST(sums_of_a_factor),
        ARRAY_TEST(matrices_by_rows),
        ARRAY_TEST(transform_changes_order_and_type),
        ARRAY_TEST(attributes_read_back),
    };
    return cublasLtCreate(&handle) || cmocka_run_group_tests(tests, NULL, NULL);
}
