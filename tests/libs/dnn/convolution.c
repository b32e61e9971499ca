// Convolutions through cuDNN's older API. Small whole numbers make every sum exact, even in tf32.
#include <stdlib.h>

#include "libs/dnn/problem.h"

static const Shape shapes[] = {
    {2, 2, 1, 8, 8, {8, 8}, {3, 3}, {1, 1}, {1, 1}, {1, 1}, false},  // in whole vectors
    {2, 2, 1, 3, 5, {9, 11}, {5, 2}, {2, 0}, {2, 3}, {1, 1}, true},  // some inputs go unused
    {2, 1, 2, 5, 3, {9, 10}, {3, 3}, {2, 1}, {2, 2}, {2, 3}, false}, // dilation shares a factor
    {2, 3, 4, 1, 2, {6, 5}, {3, 3}, {1, 3}, {1, 1}, {1, 1}, false},  // depthwise
    {2, 1, 1, 16, 8, {4, 8}, {1, 1}, {0, 0}, {1, 1}, {1, 1}, false},
    {1, 2, 1, 2, 3, {600}, {3}, {1}, {1}, {1}, true},   // the filter's gradient is split
    {1, 1, 1, 200, 2, {5}, {3}, {0}, {1}, {1}, false},  // so is the forward pass
    {1, 1, 1, 2, 4, {40}, {33}, {16}, {1}, {1}, false}, // more taps than a mask has bits
    {3, 1, 1, 2, 4, {4, 5, 3}, {3, 2, 3}, {1, 0, 1}, {1, 2, 1}, {1, 2, 1}, true},
};
static const cudnnDataType_t types[] = {CUDNN_DATA_FLOAT, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16,
                                        CUDNN_DATA_DOUBLE};

static cudnnFilterDescriptor_t filter;
static cudnnConvolutionDescriptor_t settings;

static int create(void **state) {
    (void)state;
    return cudnnCreateFilterDescriptor(&filter) || cudnnCreateConvolutionDescriptor(&settings);
}

static int destroy(void **state) {
    (void)state;
    return cudnnDestroyFilterDescriptor(filter) || cudnnDestroyConvolutionDescriptor(settings);
}

static Problem described(Shape shape, cudnnDataType_t type, cudnnTensorFormat_t format) {
    Problem problem = problem_random(shape, type, format);
    assert_ok(cudnnSetFilterNdDescriptor(filter, type, format, problem.w.rank, problem.w.sizes));
    assert_ok(cudnnSetConvolutionNdDescriptor(
        settings, shape.axes, shape.padding, shape.strides, shape.dilations,
        shape.flips ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION,
        type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT));
    assert_ok(cudnnSetConvolutionGroupCount(settings, shape.groups));
    return problem;
}

static cudnnStatus_t run(Problem *problem, Direction direction, int algorithm, double alpha,
                         double beta) {
    cudnnTensorDescriptor_t x = problem->x.descriptor, y = problem->y.descriptor;
    void *x_data = problem->x.array.device, *w_data = problem->w.array.device;
    void *y_data = problem->y.array.device;
    const void *a = factor(problem->x.type, alpha), *b = factor(problem->x.type, beta);
    size_t bytes = 0;
    if (direction == FORWARD)
        cudnnGetConvolutionForwardWorkspaceSize(handle, x, filter, settings, y, algorithm, &bytes);
    else if (direction == BACKWARD_FILTER)
        cudnnGetConvolutionBackwardFilterWorkspaceSize(handle, x, y, settings, filter, algorithm,
                                                       &bytes);
    else
        cudnnGetConvolutionBackwardDataWorkspaceSize(handle, filter, y, settings, x, algorithm,
                                                     &bytes);
    void *space = bytes ? array_poisoned(CUDA_R_32F, bytes / sizeof(float)).device : NULL;
    if (direction == FORWARD)
        return cudnnConvolutionForward(handle, a, x, x_data, filter, w_data, settings, algorithm,
                                       space, bytes, b, y, y_data);
    if (direction == BACKWARD_DATA)
        return cudnnConvolutionBackwardData(handle, a, filter, w_data, y, y_data, settings,
                                            algorithm, space, bytes, b, x, x_data);
    return cudnnConvolutionBackwardFilter(handle, a, x, x_data, y, y_data, settings, algorithm,
                                          space, bytes, b, filter, w_data);
}

// Algorithm 1 is an implicit GEMM in every direction. With a beta of 0, the result starts as NaN.
static void check(Shape shape, cudnnDataType_t type, cudnnTensorFormat_t format,
                  Direction direction, int algorithm) {
    Problem problem = described(shape, type, format);
    double alpha = random_up_to(1) ? 1 : -2, beta = random_up_to(1) * 3;
    if (beta == 0)
        tensor_poison(problem_result(&problem, direction));
    assert_ok(run(&problem, direction, algorithm, alpha, beta));
    problem_solve(&problem, direction, alpha, beta);
    array_expect(&problem_result(&problem, direction)->array, 0);
}

static void check_shapes(size_t count, bool directly) {
    for (size_t i = 0; i < count * COUNT_OF(types) * 2; i++)
        for (Direction direction = 0; direction < DIRECTIONS; direction++) {
            int direct = direction == FORWARD ? CUDNN_CONVOLUTION_FWD_ALGO_DIRECT : 0;
            check(shapes[i / 8], types[i % 4], i / 4 % 2, direction, directly ? direct : 1);
        }
}

static void direct_convolutions(void **state) {
    (void)state;
    check_shapes(COUNT_OF(shapes), true);
}

static void implicit_gemms(void **state) {
    (void)state;
    check_shapes(COUNT_OF(shapes), false);
    check(shapes[6], CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, FORWARD,
          CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM);
}

static void each_type(void **state) {
    (void)state;
    check_shapes(1, false);
}

static void wide_tiles(void **state) {
    (void)state;
    Shape wide = {2, 1, 1, 40, 136, {3, 48}, {1, 2}, {0, 1}, {1, 1}, {1, 1}, false};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        for (Direction direction = 0; direction < DIRECTIONS; direction++)
            check(wide, types[i], (i + direction) % 2, direction, 1);
}

// 1 + 2^-12 is 1 in tf32. Each output is a sum of 512 of them.
static void only_a_large_layer_takes_tf32_and_only_if_allowed(void **state) {
    (void)state;
    Shape shape = {1, 1, 1, 512, 128, {8}, {1}, {0}, {1}, {1}, false};
    enum { SMALL, FORBIDDEN, OVERRULED, ALLOWED };
    for (int i = SMALL; i <= ALLOWED; i++) {
        shape.sizes[0] = i == SMALL ? 8 : 512;
        assert_ok(setenv("NVIDIA_TF32_OVERRIDE", i == OVERRULED ? "0" : "1", true));
        Problem problem = described(shape, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW);
        assert_ok(cudnnSetConvolutionMathType(settings, i == FORBIDDEN ? CUDNN_FMA_MATH
                                                                       : CUDNN_DEFAULT_MATH));
        assert_ok(cudnnSetTensor(handle, problem.x.descriptor, problem.x.array.device,
                                 &(float){1 + 0x1p-12F}));
        assert_ok(
            cudnnSetTensor(handle, problem.w.descriptor, problem.w.array.device, &(float){1}));
        assert_ok(run(&problem, FORWARD, 1, 1, 0));
        for (size_t j = 0; j < problem.y.array.count; j++)
            problem.y.array.values[j] = i == ALLOWED ? 512 : 512.125;
        array_expect(&problem.y.array, 0);
    }
}

static void bias_and_relu_are_fused(void **state) {
    (void)state;
    Problem problem = described(shapes[2], CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC);
    TestTensor z = tensor_random(CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC, 4, problem.y.sizes);
    TestTensor bias = tensor_random(CUDNN_DATA_HALF, CUDNN_TENSOR_NCHW, 4, (int[]){1, 6, 1, 1});
    cudnnActivationDescriptor_t relu;
    assert_ok(cudnnCreateActivationDescriptor(&relu));
    assert_ok(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
    assert_ok(cudnnConvolutionBiasActivationForward(
        handle, &(float){2}, problem.x.descriptor, problem.x.array.device, filter,
        problem.w.array.device, settings, 1, NULL, 0, &(float){3}, z.descriptor, z.array.device,
        bias.descriptor, bias.array.device, relu, problem.y.descriptor, problem.y.array.device));
    problem_solve_fused(&problem, 2, 3, &z, &bias);
    array_expect(&problem.y.array, 0);
    assert_ok(cudnnDestroyActivationDescriptor(relu));
}

static void a_bias_is_added_and_its_gradient_summed_and_a_layout_changed(void **state) {
    (void)state;
    int sizes[] = {3, 5, 4, 7};
    TestTensor x = tensor_random(CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 4, sizes);
    TestTensor y = tensor_random(CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, 4, sizes);
    TestTensor bias = tensor_random(CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 4, (int[]){1, 5, 1, 1});
    float one = 1, two = 2, zero = 0;
    assert_ok(cudnnTransformTensor(handle, &two, x.descriptor, x.array.device, &zero, y.descriptor,
                                   y.array.device));
    assert_ok(cudnnAddTensor(handle, &one, bias.descriptor, bias.array.device, &two, y.descriptor,
                             y.array.device));
    assert_ok(cudnnConvolutionBackwardBias(handle, &two, x.descriptor, x.array.device, &one,
                                           bias.descriptor, bias.array.device));
    Number sums[5] = {0};
    for (size_t i = 0; i < x.array.count; i++) {
        int place[5];
        tensor_place(&x, i, place);
        *tensor_at(&y, place) = 4 * x.array.values[i] + bias.array.values[place[1]];
        sums[place[1]] += 2 * x.array.values[i];
    }
    for (int i = 0; i < 5; i++)
        bias.array.values[i] += sums[i];
    array_expect(&y.array, 0);
    array_expect(&bias.array, 0);
}

static void algorithms_are_ranked(void **state) {
    (void)state;
    Problem problem = described(shapes[0], CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW);
    cudnnTensorDescriptor_t x = problem.x.descriptor, y = problem.y.descriptor;
    cudnnConvolutionFwdAlgoPerf_t forward[9];
    cudnnConvolutionBwdFilterAlgoPerf_t backward[2];
    int count;
    assert_ok(
        cudnnGetConvolutionForwardAlgorithm_v7(handle, x, filter, settings, y, 9, &count, forward));
    assert_int_equal(count, CUDNN_CONVOLUTION_FWD_ALGO_COUNT);
    assert_int_equal(forward[0].algo, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM);
    assert_ok(
        cudnnFindConvolutionForwardAlgorithm(handle, x, filter, settings, y, 9, &count, forward));
    for (int i = 0; i < count; i++) {
        assert_int_equal(forward[i].status,
                         i < 3 ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED);
        assert_true(i >= 3 ||
                    (forward[i].time > 0 && forward[i].time >= forward[i ? i - 1 : 0].time));
    }
    assert_ok(cudnnFindConvolutionBackwardFilterAlgorithmEx(
        handle, x, problem.x.array.device, y, problem.y.array.device, settings, filter,
        problem.w.array.device, 2, &count, backward, NULL, 0));
    assert_true(count == 2 && backward[1].status == CUDNN_STATUS_SUCCESS && backward[1].time > 0);
    problem_solve(&problem, BACKWARD_FILTER, 1, 0);
    array_expect(&problem.w.array, 0);
}

static void mistakes_are_explained(void **state) {
    (void)state;
    Problem problem = described(shapes[1], CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW);
    int n, c, h, w;
    assert_ok(cudnnGetConvolution2dForwardOutputDim(settings, problem.x.descriptor, filter, &n, &c,
                                                    &h, &w));
    assert_true(n == 2 && c == 5 && h == 5 && w == 4);
    assert_int_equal(run(&problem, FORWARD, 8, 1, 0), CUDNN_STATUS_BAD_PARAM);
    assert_ok(cudnnSetTensor4dDescriptor(problem.y.descriptor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT,
                                         n, c, h, w + 1));
    assert_int_equal(run(&problem, BACKWARD_DATA, 1, 1, 0), CUDNN_STATUS_BAD_PARAM);
    char message[256];
    cudnnGetLastErrorString(message, sizeof message);
    assert_contains(message, "the output has the wrong size");
    assert_int_equal(cudnnSetConvolution2dDescriptor(settings, 0, 0, 1, 0, 1, 1, CUDNN_CONVOLUTION,
                                                     CUDNN_DATA_FLOAT),
                     CUDNN_STATUS_BAD_PARAM);
    assert_string_equal(cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM), "CUDNN_STATUS_BAD_PARAM");
}

static void what_we_lack_is_refused(void **state) {
    (void)state;
    Problem problem = described(shapes[0], CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW);
    assert_int_equal(run(&problem, FORWARD, CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, 1, 0),
                     CUDNN_STATUS_NOT_SUPPORTED);
    assert_ok(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_INT8, CUDNN_TENSOR_NHWC, 8, 8, 3, 3));
    assert_int_equal(run(&problem, FORWARD, 1, 1, 0), CUDNN_STATUS_NOT_SUPPORTED);
    assert_int_equal(
        cudnnLRNCrossChannelForward(handle, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL),
        CUDNN_STATUS_NOT_SUPPORTED);
    array_expect(&problem.y.array, 0);
}

int test_convolution(void) {
    const struct CMUnitTest tests[] = {
        TENSOR_TEST(direct_convolutions),
        TENSOR_TEST(implicit_gemms),
        TENSOR_TEST(only_a_large_layer_takes_tf32_and_only_if_allowed),
    };
    return cmocka_run_group_tests(tests, create, destroy);
}

int test_older_card(void) {
    const struct CMUnitTest tests[] = {TENSOR_TEST(each_type)};
    return cmocka_run_group_tests(tests, create, destroy);
}

int test_tiles(void) {
    const struct CMUnitTest tests[] = {TENSOR_TEST(wide_tiles)};
    return cmocka_run_group_tests(tests, create, destroy);
}

int test_interface(void) {
    const struct CMUnitTest tests[] = {
        TENSOR_TEST(bias_and_relu_are_fused),
        TENSOR_TEST(a_bias_is_added_and_its_gradient_summed_and_a_layout_changed),
        TENSOR_TEST(algorithms_are_ranked),
        TENSOR_TEST(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, create, destroy);
}

int test_refusals(void) {
    const struct CMUnitTest tests[] = {TENSOR_TEST(what_we_lack_is_refused)};
    return cmocka_run_group_tests(tests, create, destroy);
}
