// cuFFT against the definition of the discrete Fourier transform.
#include <cufftXt.h>
#include <stdlib.h>

#include "libs/arrays.h"

typedef struct {
    int rank, sizes[3], batch;
} Shape;

typedef struct {
    int embedding[3], stride, distance;
} Placing;

static int volume(int rank, const int *sizes) {
    return rank ? sizes[0] * volume(rank - 1, sizes + 1) : 1;
}

// The definition, with the length's least factor taken out to make long ones affordable.
static void transform_line(const Number *from, int stride, Number *to, int n, int sign) {
    int factor = 2;
    while (factor < n && n % factor)
        factor++;
    if (n == 1) {
        *to = *from;
        return;
    }
    int rest = n / factor;
    Number *parts = calloc(2 * n, sizeof *parts), *roots = parts + n;
    for (int r = 0; r < factor; r++)
        transform_line(from + r * stride, stride * factor, parts + r * rest, rest, sign);
    for (int k = 0; k < n; k++)
        roots[k] = (Number)cexpl(sign * 2 * M_PIl * I * k / n);
    for (int k = 0; k < n; k++) {
        to[k] = 0;
        for (int r = 0; r < factor; r++)
            to[k] += parts[r * rest + k % rest] * roots[(int64_t)r * k % n];
    }
    free(parts);
}

static void transform(Shape shape, Number *values, int sign) {
    int total = shape.batch * volume(shape.rank, shape.sizes);
    for (int d = 0; d < shape.rank; d++) {
        int n = shape.sizes[d], stride = volume(shape.rank - d - 1, shape.sizes + d + 1);
        Number *line = calloc(n, sizeof *line);
        for (int first = 0; first < total; first++) {
            if (first / stride % n)
                continue;
            transform_line(values + first, stride, line, n, sign);
            for (int k = 0; k < n; k++)
                values[first + k * stride] = line[k];
        }
        free(line);
    }
}

// cuFFT's documented formula for the place of a value, given its place in a packed array.
static size_t place(Shape shape, Placing placing, int packed) {
    size_t at = 0, step = placing.stride;
    for (int d = shape.rank - 1; d >= 0; step *= placing.embedding[d--]) {
        at += packed % shape.sizes[d] * step;
        packed /= shape.sizes[d];
    }
    return at + (size_t)packed * placing.distance;
}

typedef enum { BASIC, PADDED, INTERLEAVED } Style;

static Placing placing_for(Shape shape, int last_size, Style style) {
    Placing placing = {.stride = style == INTERLEAVED ? shape.batch : style == PADDED ? 2 : 1};
    for (int d = 0; d < shape.rank; d++)
        placing.embedding[d] =
            (d == shape.rank - 1 ? last_size : shape.sizes[d]) + (style == PADDED);
    placing.distance =
        style == INTERLEAVED ? 1 : placing.stride * volume(shape.rank, placing.embedding);
    return placing;
}

// One side of a transform: its array, and how many of each row's values it holds.
typedef struct {
    Array array;
    Placing placing;
    int kept;
} Data;

static Data make_data(Shape shape, cudaDataType type, int kept, int row, Style style) {
    Placing placing = placing_for(shape, row, style);
    size_t count = 2 * (shape.batch + 1) * volume(shape.rank, placing.embedding);
    return (Data){array_poisoned(type, count + 4 * shape.batch * volume(shape.rank, shape.sizes)),
                  placing, kept};
}

static void spread(Shape shape, const Number *values, Data *data) {
    for (int e = 0; e < shape.batch * volume(shape.rank, shape.sizes); e++)
        if (e % shape.sizes[shape.rank - 1] < data->kept)
            data->array.values[place(shape, data->placing, e)] = values[e];
}

static void check(Shape shape, cufftType type, int direction, Style style, bool is_in_place) {
    bool is_double = type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
    bool from_real = type == CUFFT_R2C || type == CUFFT_D2Z;
    bool to_real = type == CUFFT_C2R || type == CUFFT_Z2D;
    cudaDataType complex_type = is_double ? CUDA_C_64F : CUDA_C_32F;
    cudaDataType time_type =
        from_real || to_real ? (is_double ? CUDA_R_64F : CUDA_R_32F) : complex_type;
    int last = shape.sizes[shape.rank - 1], half = from_real || to_real ? last / 2 + 1 : last;
    int size = volume(shape.rank, shape.sizes), total = shape.batch * size;
    Data time = make_data(shape, time_type, last,
                          is_in_place && time_type != complex_type ? 2 * half : last, style);
    Data frequency = make_data(shape, complex_type, half, half, style);

    Array signal = array_random(time_type, total), spectrum = array_random(complex_type, total);
    memcpy(spectrum.values, signal.values, total * sizeof(Number));
    transform(shape, spectrum.values, to_real ? CUFFT_FORWARD : direction);
    for (int e = 0; to_real && e < total; e++)
        signal.values[e] *= size;
    Data *input = to_real ? &frequency : &time, *output = to_real ? &time : &frequency;
    spread(shape, to_real ? spectrum.values : signal.values, input);
    array_upload(&input->array);
    if (is_in_place)
        output->array.device = input->array.device;

    cufftHandle plan;
    assert_ok(cufftPlanMany(&plan, shape.rank, shape.sizes, style ? input->placing.embedding : NULL,
                            input->placing.stride, input->placing.distance,
                            style ? output->placing.embedding : NULL, output->placing.stride,
                            output->placing.distance, type, shape.batch));
    assert_ok(cufftXtExec(plan, input->array.device, output->array.device, direction));
    assert_ok(cufftDestroy(plan));
    if (is_in_place) { // what lies between the results is then anything
        output->array.count =
            MIN(output->array.count, input->array.count * type_bytes(input->array.type) /
                                         type_bytes(output->array.type));
        array_download(&output->array);
    }
    spread(shape, to_real ? signal.values : spectrum.values, output);
    // The textbook bound on an FFT's relative error is about 7 roundings for each halving.
    double rounding = is_double ? 0x1p-53 : 0x1p-24, typical = 2 * (to_real ? size : sqrt(size));
    array_expect(&output->array, 7 * log2(2 * size) * rounding * typical);
    if (!is_in_place)
        array_expect(&input->array, 0);
    arrays_release(NULL);
}

static const cufftType types[] = {CUFFT_C2C, CUFFT_R2C, CUFFT_C2R, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};

static void check_at_random(Shape shape, cufftType type) {
    bool is_complex = type == CUFFT_C2C || type == CUFFT_Z2Z;
    check(shape, type, is_complex && random_up_to(1) ? CUFFT_INVERSE : CUFFT_FORWARD,
          random_up_to(INTERLEAVED), random_up_to(1));
}

static void every_short_length(void **state) {
    (void)state;
    for (int n = 1; n <= 66; n++)
        for (int i = 0; i < 2; i++)
            check_at_random((Shape){1, {n}, 1 + random_up_to(4)}, types[(n + 3 * i) % 6]);
}

static void long_lengths(void **state) {
    (void)state;
    const int lengths[] = {1024, 4096, 3 * 5 * 7 * 11 * 13, 2 * 1031, 1 << 15};
    for (size_t i = 0; i < 3 * COUNT_OF(lengths); i++)
        check_at_random((Shape){1, {lengths[i / 3]}, i / 3 % 2 + 1}, types[i % 3 + 3 * (i % 2)]);
}

static void two_and_three_dimensions(void **state) {
    (void)state;
    for (int i = 0; i < 48; i++) {
        Shape shape = {2 + i / 24, .batch = 1 + random_up_to(2)};
        for (int d = 0; d < shape.rank; d++)
            shape.sizes[d] = 1 + random_up_to(shape.rank == 2 ? 37 : 11);
        check_at_random(shape, types[i % 6]);
    }
    check_at_random((Shape){2, {4200, 3}, 1}, CUFFT_Z2D);
}

// As PyTorch and CuPy plan: with a work area of their own.
static void a_callers_work_area(void **state) {
    (void)state;
    long long n = 17;
    cufftHandle plan;
    size_t bytes, estimate;
    assert_ok(cufftCreate(&plan));
    assert_ok(cufftSetAutoAllocation(plan, 0));
    assert_ok(cufftXtMakePlanMany(plan, 1, &n, NULL, 1, 1, CUDA_C_32F, NULL, 1, 1, CUDA_C_32F, 1,
                                  &bytes, CUDA_C_32F));
    assert_ok(cufftEstimate1d(17, CUFFT_C2C, 1, &estimate));
    assert_true(bytes > 0 && bytes <= estimate);
    assert_ok(cufftSetWorkArea(plan, array_poisoned(CUDA_R_8I, bytes).device));
    Array x = array_random(CUDA_C_32F, n);
    assert_ok(cufftExecC2C(plan, x.device, x.device, CUFFT_FORWARD));
    transform((Shape){1, {17}, 1}, x.values, CUFFT_FORWARD);
    array_expect(&x, 1e-5);

    assert_int_equal(cufftExecR2C(plan, x.device, x.device), CUFFT_INVALID_PLAN);
    assert_int_equal(cufftExecC2C(plan, x.device, x.device, 0), CUFFT_INVALID_VALUE);
    assert_ok(cufftDestroy(plan));
    assert_int_equal(cufftDestroy(plan), CUFFT_INVALID_PLAN);
    assert_int_equal(cufftPlan2d(&plan, 4, 0, CUFFT_C2C), CUFFT_INVALID_SIZE);
    assert_int_equal(cufftPlan3d(&plan, 4, 4, 4, 0), CUFFT_INVALID_TYPE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARRAY_TEST(every_short_length),
        ARRAY_TEST(long_lengths),
        ARRAY_TEST(two_and_three_dimensions),
        ARRAY_TEST(a_callers_work_area),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
