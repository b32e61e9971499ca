// Batch normalisation, against the formulas of Ioffe and Szegedy.
#include "libs/dnn/tensors.h"

#define EPSILON 0.01
#define MOMENTUM 0.25

enum { SCALE, BIAS, MEAN, VARIANCE, SAVED_MEAN, SAVED_INVERSE, DSCALE, DBIAS, PARAMETERS };

typedef struct {
    cudnnBatchNormMode_t mode;
    TestTensor x, y, dy, dx, inferred, parameters[PARAMETERS];
} Layer;

// Where a channel's `number`th element is.
static size_t element(const Layer *layer, size_t channel, size_t number) {
    size_t channels = layer->parameters->array.count;
    size_t pixels = layer->x.array.count / (size_t)layer->x.sizes[0] / channels;
    int place[5];
    tensor_place(&layer->x, (number / pixels * channels + channel) * pixels + number % pixels,
                 place);
    return (size_t)(tensor_at(&layer->x, place) - layer->x.array.values);
}

static void solve_channel(Layer *layer, size_t channel) {
    size_t count = layer->x.array.count / layer->parameters->array.count;
    const Number *x = layer->x.array.values, *dy = layer->dy.array.values;
    Number *of[PARAMETERS], mean = 0, variance = 0, dscale = 0, dbias = 0, n = count;
    for (int i = 0; i < PARAMETERS; i++)
        of[i] = &layer->parameters[i].array.values[channel];
    for (size_t i = 0; i < count; i++)
        mean += x[element(layer, channel, i)] / n;
    for (size_t i = 0; i < count; i++) {
        size_t at = element(layer, channel, i);
        variance += (x[at] - mean) * (x[at] - mean) / n;
        dscale += (x[at] - mean) * dy[at];
        dbias += dy[at];
    }
    Number inverse = 1 / csqrt(variance + EPSILON);
    *of[MEAN] += MOMENTUM * (mean - *of[MEAN]);
    *of[VARIANCE] += MOMENTUM * (variance * n / (n - 1) - *of[VARIANCE]);
    *of[SAVED_MEAN] = mean;
    *of[SAVED_INVERSE] = inverse;
    *of[DSCALE] += dscale * inverse;
    *of[DBIAS] += dbias;
    for (size_t i = 0; i < count; i++) {
        size_t at = element(layer, channel, i);
        Number normal = (x[at] - mean) * inverse;
        layer->y.array.values[at] += 2 * (normal * *of[SCALE] + *of[BIAS]);
        layer->dx.array.values[at] =
            *of[SCALE] * inverse * (dy[at] - dbias / n - normal * dscale * inverse / n);
        layer->inferred.array.values[at] =
            (x[at] - *of[MEAN]) / csqrt(*of[VARIANCE] + EPSILON) * *of[SCALE] + *of[BIAS];
    }
}

static void run(Layer *layer, bool saves) {
    cudnnTensorDescriptor_t data = layer->x.descriptor, derived;
    assert_ok(cudnnCreateTensorDescriptor(&derived));
    assert_ok(cudnnDeriveBNTensorDescriptor(derived, data, layer->mode));
    void *of[PARAMETERS], *x = layer->x.array.device;
    for (int i = 0; i < PARAMETERS; i++)
        of[i] = layer->parameters[i].array.device;
    const void *zero = factor(layer->x.type, 0), *one = factor(layer->x.type, 1);
    assert_ok(cudnnBatchNormalizationForwardTraining(
        handle, layer->mode, factor(layer->x.type, 2), one, data, x, data, layer->y.array.device,
        derived, of[SCALE], of[BIAS], MOMENTUM, of[MEAN], of[VARIANCE], EPSILON, of[SAVED_MEAN],
        of[SAVED_INVERSE]));
    assert_ok(cudnnBatchNormalizationBackward(
        handle, layer->mode, one, zero, one, one, data, x, data, layer->dy.array.device, data,
        layer->dx.array.device, derived, of[SCALE], of[DSCALE], of[DBIAS], EPSILON,
        saves ? of[SAVED_MEAN] : NULL, saves ? of[SAVED_INVERSE] : NULL));
    assert_ok(cudnnBatchNormalizationForwardInference(
        handle, layer->mode, one, zero, data, x, data, layer->inferred.array.device, derived,
        of[SCALE], of[BIAS], of[MEAN], of[VARIANCE], EPSILON));
    assert_ok(cudnnDestroyTensorDescriptor(derived));
}

// The mean is far from zero, which a plain sum of squares would not survive.
static void check(cudnnBatchNormMode_t mode, cudnnDataType_t type, cudnnTensorFormat_t format,
                  const int sizes[4]) {
    Layer layer = {.mode = mode};
    TestTensor *tensors[] = {&layer.x, &layer.y, &layer.dy, &layer.dx, &layer.inferred};
    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        *tensors[i] = tensor_random(type, format, 4, sizes);
    int channels = mode == CUDNN_BATCHNORM_SPATIAL ? sizes[1] : sizes[1] * sizes[2] * sizes[3];
    bool is_wide = type == CUDNN_DATA_DOUBLE;
    for (int i = 0; i < PARAMETERS; i++)
        layer.parameters[i] =
            tensor_random(is_wide ? type : CUDNN_DATA_FLOAT, format, 1, &channels);
    for (size_t i = 0; i < layer.x.array.count; i++)
        layer.x.array.values[i] += 200;
    for (int i = 0; i < channels; i++) {
        layer.parameters[MEAN].array.values[i] += 200;
        layer.parameters[VARIANCE].array.values[i] += 4;
    }
    array_upload(&layer.x.array);
    array_upload(&layer.parameters[MEAN].array);
    array_upload(&layer.parameters[VARIANCE].array);
    tensor_poison(&layer.dx);
    run(&layer, format == CUDNN_TENSOR_NCHW);
    for (int i = 0; i < channels; i++)
        solve_channel(&layer, (size_t)i);
    // A mean near 200 is rounded to 2^-17 in f32; dscale multiplies that by the sum of dy.
    double tolerance = is_wide ? 1e-9 : 3e-4;
    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        array_expect(&tensors[i]->array, tolerance);
    for (int i = 0; i < PARAMETERS; i++)
        array_expect(&layer.parameters[i].array, i == DSCALE ? 20 * tolerance : tolerance);
}

static void each_type_and_layout(void **state) {
    (void)state;
    static const cudnnDataType_t types[] = {CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF,
                                            CUDNN_DATA_BFLOAT16};
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        check(CUDNN_BATCHNORM_SPATIAL, types[i / 2], i % 2, (int[]){3, 37, 3, 2});
        check(CUDNN_BATCHNORM_SPATIAL, types[i / 2], i % 2, (int[]){5, 3, 31, 29}); // in parts
    }
}

static void by_activation(void **state) {
    (void)state;
    check(CUDNN_BATCHNORM_PER_ACTIVATION, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW,
          (int[]){70, 3, 4, 5});
}

int test_batch_norm(void) {
    const struct CMUnitTest tests[] = {TENSOR_TEST(each_type_and_layout),
                                       TENSOR_TEST(by_activation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
