#include "libs/dnn/tensors.h"

static cudnnTensorDescriptor_t descriptors[4096];
static size_t descriptor_count;

TestTensor tensor_random(cudnnDataType_t type, cudnnTensorFormat_t format, int rank,
                         const int *sizes) {
    static const cudaDataType types[] = {[CUDNN_DATA_FLOAT] = CUDA_R_32F,
                                         [CUDNN_DATA_DOUBLE] = CUDA_R_64F,
                                         [CUDNN_DATA_HALF] = CUDA_R_16F,
                                         [CUDNN_DATA_BFLOAT16] = CUDA_R_16BF};
    static const int fastest_first[2][5] = {{4, 3, 2, 1, 0}, {1, 4, 3, 2, 0}};
    TestTensor tensor = {.rank = rank, .type = type};
    int count = 1;
    for (int i = 0; i < 5; i++) {
        int dimension = fastest_first[format == CUDNN_TENSOR_NHWC][i];
        tensor.sizes[dimension] = dimension < rank ? sizes[dimension] : 1;
        tensor.strides[dimension] = count;
        count *= tensor.sizes[dimension];
    }
    tensor.array = array_random(types[type], (size_t)count);
    assert_ok(cudnnCreateTensorDescriptor(&tensor.descriptor));
    assert_ok(cudnnSetTensorNdDescriptorEx(tensor.descriptor, format, type, rank, sizes));
    assert_true(descriptor_count < COUNT_OF(descriptors));
    descriptors[descriptor_count++] = tensor.descriptor;
    return tensor;
}

TestTensor tensor_of(int rank, const int *sizes, const double *values) {
    TestTensor tensor = tensor_random(CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, rank, sizes);
    for (size_t i = 0; i < tensor.array.count; i++)
        tensor.array.values[i] = values[i];
    array_upload(&tensor.array);
    return tensor;
}

void tensor_poison(TestTensor *tensor) {
    for (size_t i = 0; i < tensor->array.count; i++)
        tensor->array.values[i] = NAN;
    array_upload(&tensor->array);
}

Number *tensor_at(const TestTensor *tensor, const int place[5]) {
    int offset = 0;
    for (int i = 0; i < 5; i++)
        offset += place[i] * tensor->strides[i];
    return &tensor->array.values[offset];
}

void tensor_place(const TestTensor *tensor, size_t number, int place[5]) {
    for (int i = 4; i >= 0; i--) {
        place[i] = (int)number % tensor->sizes[i];
        number /= (size_t)tensor->sizes[i];
    }
}

const void *factor(cudnnDataType_t type, double value) {
    return host_scalar(type == CUDNN_DATA_DOUBLE ? CUDA_R_64F : CUDA_R_32F, value);
}

int tensors_release(void **state) {
    while (descriptor_count)
        assert_ok(cudnnDestroyTensorDescriptor(descriptors[--descriptor_count]));
    return arrays_release(state);
}
