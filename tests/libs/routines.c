// The routines of cuBLAS beside GEMM, against their definitions.
#include "libs/product.h"

static cublasHandle_t handle;

static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};

// Calls the routine for a type, given its four names. Data and scalars are passed as void *.
#define CALL_NAMED(type, s, d, c, z, ...)                                                          \
    assert_ok((type) == CUDA_R_32F   ? cublas##s(handle, __VA_ARGS__)                              \
              : (type) == CUDA_R_64F ? cublas##d(handle, __VA_ARGS__)                              \
              : (type) == CUDA_C_32F ? cublas##c(handle, __VA_ARGS__)                              \
                                     : cublas##z(handle, __VA_ARGS__))
#define CALL(type, name, ...) CALL_NAMED(type, S##name, D##name, C##name, Z##name, __VA_ARGS__)

static Number scalar_for(cudaDataType type) {
    return type_is_complex(type) ? 2 - I : 2;
}

static cudaDataType real_type(cudaDataType type) {
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

static Array vector(cudaDataType type, int length, int increment) {
    return array_matrix(type, 1, length, MAX(increment, -increment), 1);
}

static void element_by_element(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++) {
        cudaDataType type = types[i % 4];
        int n = i < 4 ? 1030 : 7, incx = 1 + i / 4, incy = i < 4 ? 1 : -3;
        Array x = vector(type, n, incx), y = vector(type, n, incy), z = vector(type, n, 1);
        Number alpha = scalar_for(type);
        CALL(type, axpy, n, host_scalar(type, alpha), x.device, incx, y.device, incy);
        CALL(type, scal_64, n, host_scalar(type, alpha), x.device, incx);
        CALL(type, swap, n, x.device, incx, y.device, incy);
        CALL(type, rot, n, x.device, incx, y.device, incy, host_scalar(real_type(type), 3),
             host_scalar(type, alpha));
        CALL(type, copy, n, y.device, incy, z.device, 1);
        for (int e = 0; e < n; e++) {
            Number *at_x = &x.values[e * incx], *at_y = &y.values[vector_index(e, n, incy)];
            Number first = *at_y + alpha * *at_x, second = alpha * *at_x;
            *at_x = 3 * first + alpha * second;
            z.values[e] = *at_y = 3 * second - conj(alpha) * first;
        }
        array_expect(&x, 0);
        array_expect(&y, 0);
        array_expect(&z, 0);
    }
}

static void expect_result(Array result, Number expected, double tolerance) {
    result.values[0] = expected;
    array_expect(&result, tolerance);
}

static void reductions_to_the_device(void **state) {
    (void)state;
    assert_ok(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    for (int i = 0; i < 12; i++) {
        cudaDataType type = types[i % 4];
        int n = (int[]){0, 77, 9001}[i / 4], incy = i % 2 ? -2 : 1;
        Array x = vector(type, n, 2), y = vector(type, n, incy);
        Number plain = 0, conjugated = 0;
        double squares = 0, sizes = 0;
        for (int e = 0; e < n; e++) {
            Number value = x.values[2 * e];
            plain += value * y.values[vector_index(e, n, incy)];
            conjugated += conj(value) * y.values[vector_index(e, n, incy)];
            squares += creal(value * conj(value));
            sizes += fabs(creal(value)) + fabs(cimag(value));
        }
        Array result = array_poisoned(type, 1), size = array_poisoned(real_type(type), 1);
        CALL_NAMED(type, Sdot, Ddot, Cdotu, Zdotu, n, x.device, 2, y.device, incy, result.device);
        expect_result(result, plain, 0);
        CALL_NAMED(type, Sdot, Ddot, Cdotc, Zdotc, n, x.device, 2, y.device, incy, result.device);
        expect_result(result, conjugated, 0);
        CALL_NAMED(type, Snrm2, Dnrm2, Scnrm2, Dznrm2, n, x.device, 2, size.device);
        expect_result(size, sqrt(squares), 0);
        CALL_NAMED(type, Sasum, Dasum, Scasum, Dzasum, n, x.device, 2, size.device);
        expect_result(size, sizes, 0);
    }
    Array z = array_of(CUDA_C_64F, 1 + 2 * I);
    assert_ok(cublasZdscal(handle, 1, array_of(CUDA_R_64F, 3).device, z.device, 1));
    expect_result(z, 3 + 6 * I, 0);
    assert_ok(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
}

static void norms_neither_overflow_nor_vanish(void **state) {
    (void)state;
    for (int exponent = -140; exponent <= 120; exponent += 13) {
        Array x = vector(CUDA_R_32F, 2, 1), wide = vector(CUDA_R_64F, 2, 1);
        for (int e = 0; e < 2; e++) {
            x.values[e] = ldexp(3 + e, exponent);
            wide.values[e] = ldexp(3 + e, 7 * exponent);
        }
        array_upload(&x);
        array_upload(&wide);
        float norm;
        double wide_norm;
        assert_ok(cublasSnrm2(handle, 2, x.device, 1, &norm));
        assert_ok(cublasDnrm2(handle, 2, wide.device, 1, &wide_norm));
        assert_true(norm == ldexp(5, exponent) && wide_norm == ldexp(5, 7 * exponent));
    }
}

static void the_first_extreme_wins(void **state) {
    (void)state;
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        Array x = vector(types[t], 10000, 1);
        for (size_t e = 0; e < x.count; e++)
            x.values[e] = e == 4321 || e == 9000 ? -9 : e == 300 || e == 5000 ? 1 : 5;
        array_upload(&x);
        int largest;
        int64_t least;
        CALL_NAMED(types[t], Isamax, Idamax, Icamax, Izamax, 10000, x.device, 1, &largest);
        CALL_NAMED(types[t], Isamin_64, Idamin_64, Icamin_64, Izamin_64, 10000, x.device, 1,
                   &least);
        assert_int_equal(largest, 4322);
        assert_int_equal(least, 301);
    }
}

static void vectors_of_half_precision(void **state) {
    (void)state;
    assert_ok(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    for (int i = 0; i < 2; i++) {
        cudaDataType type = i ? CUDA_R_16BF : CUDA_R_16F, single = CUDA_R_32F;
        Array x = vector(type, 300, 1), y = vector(type, 300, 1);
        Array dot = array_poisoned(type, 1), norm = array_poisoned(type, 1);
        void *two = array_of(single, 2).device;
        assert_ok(cublasScalEx(handle, 300, two, single, x.device, type, 1, single));
        assert_ok(
            cublasAxpyEx(handle, 300, two, single, x.device, type, 1, y.device, type, 1, single));
        assert_ok(cublasDotEx(handle, 300, x.device, type, 1, y.device, type, 1, dot.device, type,
                              single));
        assert_ok(cublasNrm2Ex(handle, 300, x.device, type, 1, norm.device, type, single));
        Number sum = 0, squares = 0;
        for (int e = 0; e < 300; e++) {
            sum += 2 * x.values[e] * (4 * x.values[e] + y.values[e]);
            squares += 4 * x.values[e] * x.values[e];
        }
        expect_result(dot, sum, 0);
        expect_result(norm, csqrt(squares), 1e-4);
    }
    assert_ok(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
}

static void matrix_times_vector(void **state) {
    (void)state;
    for (int i = 0; i < 24; i++) {
        cudaDataType type = types[i % 4];
        cublasOperation_t operation = i / 4 % 3;
        int m = 1 + random_up_to(i < 12 ? 90 : 3), n = 1 + random_up_to(i < 12 ? 90 : 900);
        int rows = operation ? n : m, columns = operation ? m : n, incx = i % 2 ? -2 : 1;
        int incy = i % 3 ? 3 : -1;
        Array a = array_matrix(type, m, n, m + 1, 1);
        Array x = vector(type, columns, incx), y = vector(type, rows, incy);
        CALL(type, gemv, operation, m, n, host_scalar(type, scalar_for(type)), a.device, m + 1,
             x.device, incx, host_scalar(type, 1), y.device, incy);
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < columns; c++)
                y.values[vector_index(r, rows, incy)] +=
                    scalar_for(type) * element_after(operation, a.values, m + 1, r, c) *
                    x.values[vector_index(c, columns, incx)];
        array_expect(&y, 0);
    }
}

static void outer_products_and_diagonals(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++) {
        cudaDataType type = types[i % 4];
        int m = 37, n = 21, is_left = i / 4;
        Array a = array_matrix(type, m, n, 40, 1), x = vector(type, m, -2), y = vector(type, n, 3);
        CALL_NAMED(type, Sger, Dger, Cgerc, Zgerc, m, n, host_scalar(type, 2), x.device, -2,
                   y.device, 3, a.device, 40);
        CALL(type, dgmm, is_left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, m, n, a.device, 40,
             is_left ? x.device : y.device, is_left ? -2 : 3, a.device, 40);
        for (int e = 0; e < m * n; e++) {
            Number of_row = x.values[vector_index(e % m, m, -2)], of_column = y.values[e / m * 3];
            Number *at = &a.values[e % m + e / m * 40];
            *at = (*at + 2 * of_row * conj(of_column)) * (is_left ? of_row : of_column);
        }
        array_expect(&a, 0);
    }
}

static void sums_of_transposes(void **state) {
    (void)state;
    for (int i = 0; i < 36; i++) {
        cudaDataType type = types[i % 4];
        cublasOperation_t on_a = i / 4 % 3, on_b = i / 12;
        int m = 1 + random_up_to(69), n = 1 + random_up_to(69), beta = i % 5 ? -1 : 0;
        Array a = array_matrix(type, on_a ? n : m, on_a ? m : n, 71, 1);
        Array b = array_matrix(type, on_b ? n : m, on_b ? m : n, 72, 1);
        Array c = array_matrix(type, m, n, 73, 1);
        CALL(type, geam, on_a, on_b, m, n, host_scalar(type, scalar_for(type)), a.device, 71,
             host_scalar(type, beta), beta ? b.device : NULL, 72, c.device, 73);
        for (int e = 0; e < m * n; e++)
            c.values[e % m + e / m * 73] =
                scalar_for(type) * element_after(on_a, a.values, 71, e % m, e / m) +
                beta * element_after(on_b, b.values, 72, e % m, e / m);
        array_expect(&c, 0);
    }
}

static void symmetric_updates_keep_the_other_triangle(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++) {
        cudaDataType type = types[i % 4];
        int n = 35, is_upper = i / 4;
        cublasOperation_t operation = i % 2;
        Array a = array_random(type, n * n), c = array_random(type, n * n);
        CALL(type, syrk, is_upper, operation, n, n, host_scalar(type, 1), a.device, n,
             host_scalar(type, 1), c.device, n);
        for (int e = 0; e < n * n; e++)
            for (int k = 0; k < n && (is_upper ? e % n <= e / n : e % n >= e / n); k++)
                c.values[e] += element_after(operation, a.values, n, e % n, k) *
                               element_after(operation, a.values, n, e / n, k);
        array_expect(&c, 0);
    }
}

// B is made from a known X. Whole numbers and a diagonal of 1 or 2 keep every step exact.
static void triangular_systems(void **state) {
    (void)state;
    for (int i = 0; i < 24; i++) {
        cudaDataType type = types[random_up_to(3)];
        int is_right = i % 2, is_upper = i / 2 % 2, is_unit = i / 12, size = 1 + random_up_to(79);
        int m = is_right ? 9 : size, n = is_right ? size : 9;
        cublasOperation_t operation = i / 4 % 3;
        Array t = array_random(type, size * size), x = array_random(type, m * n);
        Array stored = array_poisoned(type, t.count), b = array_random(type, x.count);
        for (int e = 0; e < size * size; e++) {
            int below = e % size - e / size;
            t.values[e] = !below ? 2 - is_unit : (below < 0) == is_upper ? t.values[e] : 0;
            if (below ? (below < 0) == is_upper : !is_unit)
                stored.values[e] = t.values[e];
        }
        for (int e = 0; e < m * n; e++) {
            b.values[e] = 0;
            for (int k = 0; k < size; k++)
                b.values[e] += is_right ? x.values[e % m + k * m] *
                                              element_after(operation, t.values, size, k, e / m)
                                        : element_after(operation, t.values, size, e % m, k) *
                                              x.values[k + e / m * m];
            b.values[e] /= 2;
        }
        array_upload(&stored);
        array_upload(&b);
        if (i % 3)
            CALL(type, trsm, is_right, is_upper, operation, is_unit, m, n, host_scalar(type, 2),
                 stored.device, size, b.device, m);
        else
            CALL(type, trsmBatched, is_right, is_upper, operation, is_unit, m, n,
                 host_scalar(type, 2), array_pointers(&stored, 0, 1), size,
                 array_pointers(&b, 0, 1), m, 1);
        b.values = x.values;
        array_expect(&b, 0);
    }
}

static void copies_with_strides(void **state) {
    (void)state;
    const float sent[] = {1, 2, -1, 3, 4, -1};
    float received[3] = {0};
    Array a = array_poisoned(CUDA_R_32F, 6);
    assert_ok(cublasSetMatrix(2, 2, sizeof(float), sent, 3, a.device, 4));
    memcpy(a.values, (Number[]){1, 2, NAN, NAN, 3, 4}, 6 * sizeof(Number));
    array_expect(&a, 0);
    assert_ok(cublasGetVector(2, sizeof(float), a.device, 5, received, 2));
    assert_memory_equal(received, ((float[]){1, 0, 4}), sizeof received);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARRAY_TEST(element_by_element),
        ARRAY_TEST(reductions_to_the_device),
        ARRAY_TEST(norms_neither_overflow_nor_vanish),
        ARRAY_TEST(the_first_extreme_wins),
        ARRAY_TEST(vectors_of_half_precision),
        ARRAY_TEST(matrix_times_vector),
        ARRAY_TEST(outer_products_and_diagonals),
        ARRAY_TEST(sums_of_transposes),
        ARRAY_TEST(symmetric_updates_keep_the_other_triangle),
        ARRAY_TEST(triangular_systems),
        ARRAY_TEST(copies_with_strides),
    };
    return cublasCreate(&handle) || cmocka_run_group_tests(tests, NULL, NULL);
}
