// Cases that are small enough to work out by hand.
#include "libs/dnn/tensors.h"

static void expect(TestTensor *tensor, const double *values) {
    for (size_t i = 0; i < tensor->array.count; i++)
        tensor->array.values[i] = values[i];
    array_expect(&tensor->array, 1e-6);
}

// The first point is a quarter across and half down. The second is half a pixel past the right
// edge.
static void sampling_and_its_gradients(void **state) {
    (void)state;
    int image[] = {1, 1, 2, 2}, points[] = {1, 1, 1, 2};
    const double grid_values[] = {-0.5, 0, 2, -0.5};
    TestTensor x = tensor_of(4, image, (double[]){1, 2, 3, 8}),
               dx = tensor_of(4, image, grid_values);
    TestTensor grid = tensor_of(4, image, grid_values), dgrid = tensor_of(4, image, grid_values);
    TestTensor y = tensor_of(4, points, grid_values), dy = tensor_of(4, points, (double[]){8, 16});
    cudnnSpatialTransformerDescriptor_t sampler;
    float one = 1, zero = 0;
    assert_ok(cudnnCreateSpatialTransformerDescriptor(&sampler));
    assert_ok(cudnnSetSpatialTransformerNdDescriptor(sampler, CUDNN_SAMPLER_BILINEAR,
                                                     CUDNN_DATA_FLOAT, 4, points));
    assert_ok(cudnnSpatialTfSamplerForward(handle, sampler, &one, x.descriptor, x.array.device,
                                           grid.array.device, &zero, y.descriptor, y.array.device));
    assert_ok(cudnnSpatialTfSamplerBackward(
        handle, sampler, &one, x.descriptor, x.array.device, &zero, dx.descriptor, dx.array.device,
        &one, dy.descriptor, dy.array.device, grid.array.device, &zero, dgrid.array.device));
    expect(&y, (double[]){(1.25 + 4.25) / 2, 3.5 / 2});
    expect(&dx, (double[]){3, 1 + 6, 3, 1 + 2});
    expect(&dgrid, (double[]){8 * 3.0 / 2, 8 * 3.0 / 2, 16 * -3.5 / 2, 16 * 3.0 / 2});
    assert_ok(cudnnDestroySpatialTransformerDescriptor(sampler));
}

// Blank and "a" are equally likely at each of three times, so each path has a chance of 1/8. Six
// paths spell "a", of which 3, 4 and 3 have it at each time. Only "a-a" spells "aa", and none
// "aaa".
static void ctc_counts_the_paths(void **state) {
    (void)state;
    int sizes[] = {3, 3, 2}, labels[] = {1, 1, 1, 1, 1, 1}, counts[] = {1, 2, 3},
        lengths[] = {3, 3, 3};
    TestTensor activations = tensor_of(3, sizes, (double[18]){0});
    TestTensor gradients = tensor_random(CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 3, sizes);
    TestTensor costs = tensor_random(CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, sizes);
    cudnnCTCLossDescriptor_t loss;
    size_t bytes;
    assert_ok(cudnnCreateCTCLossDescriptor(&loss));
    assert_ok(cudnnSetCTCLossDescriptorEx(loss, CUDNN_DATA_FLOAT, CUDNN_LOSS_NORMALIZATION_SOFTMAX,
                                          CUDNN_PROPAGATE_NAN));
    assert_ok(cudnnGetCTCLossWorkspaceSize(handle, activations.descriptor, gradients.descriptor,
                                           labels, counts, lengths, 0, loss, &bytes));
    assert_ok(cudnnCTCLoss(handle, activations.descriptor, activations.array.device, labels, counts,
                           lengths, costs.array.device, gradients.descriptor,
                           gradients.array.device, 0, loss,
                           array_poisoned(CUDA_R_32F, bytes / 4).device, bytes));
    expect(&costs, (double[]){-log(6.0 / 8), -log(1.0 / 8), 0});
    static const double by_time[3][6] = {
        {0, 0, 0.5, -0.5, 0, 0}, {1.0 / 6, -1.0 / 6, -0.5, 0.5, 0, 0}, {0, 0, 0.5, -0.5, 0, 0}};
    expect(&gradients, (const double *)by_time);
    assert_ok(cudnnDestroyCTCLossDescriptor(loss));
}

int test_sampler_and_ctc(void) {
    const struct CMUnitTest tests[] = {TENSOR_TEST(sampling_and_its_gradients),
                                       TENSOR_TEST(ctc_counts_the_paths)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
