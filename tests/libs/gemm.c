// GEMM against its definition. The argument names a group of tests: shapes, tiles or interface.
#include "libs/product.h"

static cublasHandle_t handle;

static const Types every_type[] = {
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F},
    {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    {CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC},
    {CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F_PEDANTIC},
    {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F},
    {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F},
    {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
    {CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
};

static void multiply(const Product *p, const void *alpha, const void *beta) {
    assert_ok(cublasGemmStridedBatchedEx(
        handle, p->transa, p->transb, p->m, p->n, p->k, alpha, p->a.device, p->types.factor, p->lda,
        p->a_stride, p->b.device, p->types.factor, p->ldb, p->b_stride, beta, p->c.device,
        p->types.result, p->ldc, p->c_stride, p->batch, p->types.compute, CUBLAS_GEMM_DEFAULT));
}

static void expect(Product *product) {
    product_work_out(product);
    array_expect(&product->c, 0);
    arrays_release(NULL);
}

static void check(Product p) {
    product_prepare(&p);
    multiply(&p, host_scalar(p.types.scale, p.alpha), host_scalar(p.types.scale, p.beta));
    expect(&p);
}

static Number random_scalar(Types types) {
    return random_up_to(3) - 1 + (type_is_complex(types.scale) ? random_up_to(1) * I : 0);
}

static void random_shapes(void **state) {
    (void)state;
    for (size_t t = 0; t < COUNT_OF(every_type); t++) {
        for (int i = 0; i < 9; i++) {
            Product p = {every_type[t], i % 3, i / 3, .batch = 1 + random_up_to(1)};
            int multiple = random_up_to(1) ? 8 : 1; // aligned factors take another path
            p.m = multiple * (1 + random_up_to(70 / multiple));
            p.n = multiple * (1 + random_up_to(40 / multiple));
            p.k = multiple * (1 + random_up_to(70 / multiple));
            p.padding = multiple * random_up_to(2);
            p.alpha = i ? 1 + random_up_to(1) : random_scalar(p.types);
            p.beta = random_scalar(p.types);
            check(p);
        }
    }
}

// On a card of one SM, these are large enough for the largest tiles. They fill most of them.
static void large_tiles(void **state) {
    (void)state;
    for (size_t t = 0; t < COUNT_OF(every_type); t++) {
        for (int i = 0; i < (t < 6 ? 4 : 1); i++) {
            check((Product){every_type[t], i % 2, i / 2, 248, 120, 200, .alpha = 1, .beta = i % 2});
            if (t < 6)
                check((Product){every_type[t], i % 2, i / 2, 120, 120, 136, 1, 8, .alpha = -1});
            if (t < 6)
                check((Product){every_type[t], i % 2, i / 2, 61, 59, 67, 2, .alpha = 1, .beta = 1});
        }
    }
}

static void large_complex_products(void **state) {
    (void)state;
    check((Product){every_type[11], CUBLAS_OP_C, CUBLAS_OP_T, 129, 131, 133, 2, 1, .alpha = 1 - I});
    check(
        (Product){every_type[12], CUBLAS_OP_N, CUBLAS_OP_C, 130, 128, 257, .alpha = I, .beta = I});
}

static void long_sums_are_split(void **state) {
    (void)state;
    for (size_t t = 0; t < COUNT_OF(every_type); t++)
        check((Product){every_type[t], t % 3, t % 2, 9, 16, 2501, 2, .alpha = 1, .beta = 2});
}

static void vectors_as_factors(void **state) {
    (void)state;
    static const int shapes[][3] = {
        {1, 1, 1}, {70, 1, 3}, {1, 45, 130}, {1, 1, 20000}, {5, 1, 900}};
    for (size_t t = 0; t < COUNT_OF(every_type); t++)
        for (size_t s = 0; s < COUNT_OF(shapes); s++)
            check((Product){every_type[t], random_up_to(2), random_up_to(2), shapes[s][0],
                            shapes[s][1], shapes[s][2], 2, random_up_to(1), .alpha = 1,
                            .beta = s % 2});
}

static void scalars_on_the_device(void **state) {
    (void)state;
    assert_ok(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    for (size_t t = 0; t < COUNT_OF(every_type); t++) {
        for (int i = 0; i < 4; i++) {
            Product p = {every_type[t],      .m = 16,
                         .n = t % 4 ? 8 : 1, .k = t % 3 ? 24 : 1200,
                         .alpha = i % 2 * 2, .beta = -(i >> 1)};
            product_prepare(&p);
            multiply(&p, array_of(p.types.scale, p.alpha).device,
                     array_of(p.types.scale, p.beta).device);
            expect(&p);
        }
    }
    assert_ok(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
}

static void empty_products_only_scale(void **state) {
    (void)state;
    check((Product){SINGLE, .m = 5, .n = 7, .k = 0, .alpha = 1, .beta = 3});
    check((Product){SINGLE, .m = 5, .n = 7, .k = 4, .alpha = 0, .beta = 0});
    check((Product){SINGLE, .m = 0, .n = 7, .k = 4, .alpha = 1});
}

static void arrays_of_pointers(void **state) {
    (void)state;
    for (size_t t = 0; t < COUNT_OF(every_type); t++) {
        Product p = {every_type[t], t % 2, t % 3, 19, 8, 11, 3, .alpha = 1, .beta = 1};
        product_prepare(&p);
        assert_ok(cublasGemmBatchedEx(
            handle, p.transa, p.transb, p.m, p.n, p.k, host_scalar(p.types.scale, 1),
            array_pointers(&p.a, p.a_stride, 3), p.types.factor, p.lda,
            array_pointers(&p.b, p.b_stride, 3), p.types.factor, p.ldb,
            host_scalar(p.types.scale, 1), array_pointers(&p.c, p.c_stride, 3), p.types.result,
            p.ldc, 3, p.types.compute, CUBLAS_GEMM_DEFAULT));
        expect(&p);
    }
}

static void one_factor_for_a_whole_batch(void **state) {
    (void)state;
    Product p = {every_type[2], .m = 13, .n = 10, .k = 7, .batch = 4, .alpha = 1};
    product_prepare(&p);
    p.a_stride = 0;
    multiply(&p, host_scalar(CUDA_R_32F, 1), host_scalar(CUDA_R_32F, 0));
    expect(&p);
}

// 1 + 3 * 2^-12 is 1 + 2^-10 when rounded to tf32, and 1 when truncated.
static void tf32_only_where_allowed(void **state) {
    (void)state;
    int major;
    assert_ok(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    for (int allowed = 1; allowed >= 0; allowed--) {
        Array a = array_random(CUDA_R_32F, 2), c = array_poisoned(CUDA_R_32F, 4);
        a.values[0] = 1 + 0x3p-12;
        a.values[1] = 1;
        array_upload(&a);
        double seen = allowed && major >= 8 ? 1 + 0x1p-10 : 1 + 0x3p-12;
        memcpy(c.values, (Number[]){seen * seen, seen, seen, 1}, 4 * sizeof(Number));
        assert_ok(
            cublasSetMathMode(handle, allowed ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
        assert_ok(cublasSgemm_64(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 1, &(float){1}, a.device,
                                 2, a.device, 2, &(float){0}, c.device, 2));
        array_expect(&c, 0);
    }
}

static void a_captured_product_runs_at_each_launch(void **state) {
    (void)state;
    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    Product p = {every_type[6], .m = 7, .n = 5, .k = 3001, .alpha = 1, .beta = 1}; // needs scratch
    product_prepare(&p);
    assert_ok(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_ok(cublasSetStream(handle, stream));
    assert_ok(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    multiply(&p, host_scalar(CUDA_R_32F, 1), host_scalar(CUDA_R_32F, 1));
    assert_ok(cuStreamEndCapture(stream, &graph));
    assert_ok(cublasSetStream(handle, NULL));
    array_expect(&p.c, 0);
    assert_ok(cuGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 2; i++) {
        assert_ok(cuGraphLaunch(executable, stream));
        product_work_out(&p);
    }
    array_expect(&p.c, 0);
}

static void bad_arguments(void **state) {
    (void)state;
    const float one = 1;
    float *x = array_random(CUDA_R_32F, 16).device;
    assert_int_equal(cublasSgemm(NULL, 0, 0, 2, 2, 2, &one, x, 2, x, 2, &one, x, 2),
                     CUBLAS_STATUS_NOT_INITIALIZED);
    const cublasStatus_t invalid[] = {
        cublasSgemm(handle, 0, 0, -1, 2, 2, &one, x, 2, x, 2, &one, x, 2),
        cublasSgemm(handle, 7, 0, 2, 2, 2, &one, x, 2, x, 2, &one, x, 2),
        cublasSgemm(handle, 0, 0, 3, 2, 2, &one, x, 2, x, 2, &one, x, 3),
        cublasSgemm(handle, 0, 1, 2, 3, 2, &one, x, 2, x, 2, &one, x, 2),
        cublasSgemm(handle, 0, 0, 2, 2, 2, &one, x, 2, x, 2, &one, x, 1),
        cublasSgemm(handle, 0, 0, 2, 2, 2, NULL, x, 2, x, 2, &one, x, 2),
        cublasSetPointerMode(handle, 2),
        cublasSetWorkspace(handle, x + 1, 16),
    };
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(invalid[i], CUBLAS_STATUS_INVALID_VALUE);
    assert_int_equal(cublasSgemmEx(handle, 0, 0, 2, 2, 2, &one, x, CUDA_R_16F, 2, x, CUDA_R_32F, 2,
                                   &one, x, CUDA_R_32F, 2),
                     CUBLAS_STATUS_NOT_SUPPORTED);
}

static void a_batch_larger_than_a_grid(void **state) {
    (void)state;
    check((Product){SINGLE, .m = 2, .n = 2, .k = 0, .batch = 65540, .alpha = 1, .beta = 2});
}

int main(int count, char **arguments) {
    const struct CMUnitTest shapes[] = {
        ARRAY_TEST(random_shapes),
        ARRAY_TEST(long_sums_are_split),
        ARRAY_TEST(tf32_only_where_allowed),
    };
    const struct CMUnitTest tiles[] = {ARRAY_TEST(large_tiles), ARRAY_TEST(large_complex_products)};
    const struct CMUnitTest interface[] = {
        ARRAY_TEST(vectors_as_factors),
        ARRAY_TEST(scalars_on_the_device),
        ARRAY_TEST(empty_products_only_scale),
        ARRAY_TEST(arrays_of_pointers),
        ARRAY_TEST(one_factor_for_a_whole_batch),
        ARRAY_TEST(a_captured_product_runs_at_each_launch),
        ARRAY_TEST(bad_arguments),
        ARRAY_TEST(a_batch_larger_than_a_grid),
    };
    if (count != 2 || cublasCreate(&handle))
        return 1;
    return !strcmp(arguments[1], "shapes")  ? cmocka_run_group_tests(shapes, NULL, NULL)
           : !strcmp(arguments[1], "tiles") ? cmocka_run_group_tests(tiles, NULL, NULL)
                                            : cmocka_run_group_tests(interface, NULL, NULL);
}
