#include "libs/dnn/tensor.h"

#include <stdlib.h>

// From the first element to just past the last.
static double span(const Tensor *tensor) {
    double elements = 1;
    for (int i = 0; i < tensor->rank; i++)
        elements += (double)(tensor->sizes[i] - 1) * (double)tensor->strides[i];
    return elements;
}

Status tensor_check(const Tensor *tensor) {
    REQUIRE(tensor && tensor->rank, "a tensor's descriptor is null, or was never set");
    REFUSE_UNLESS(type_name(tensor->type), "a type other than f16, bf16, f32 and f64");
    double count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        REQUIRE(tensor->sizes[i] > 0 && tensor->strides[i] >= 0, "a size or a stride is negative");
        count *= (double)tensor->sizes[i];
    }
    REFUSE_UNLESS(MAX(count, span(tensor)) <= INT32_MAX, "a tensor of 2^31 elements or more");
    return SUCCESS;
}

int64_t tensor_count(const Tensor *tensor) {
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++)
        count *= tensor->sizes[i];
    return count;
}

size_t tensor_bytes(const Tensor *tensor) {
    return (size_t)span(tensor) * type_bytes(tensor->type);
}

bool tensor_same_shape(const Tensor *left, const Tensor *right) {
    bool same = left->type == right->type && left->rank == right->rank;
    for (int i = 0; i < left->rank; i++)
        same &= left->sizes[i] == right->sizes[i];
    return same;
}

bool tensor_same_layout(const Tensor *left, const Tensor *right) {
    bool same = tensor_same_shape(left, right);
    for (int i = 0; i < left->rank; i++)
        same &= left->sizes[i] == 1 || left->strides[i] == right->strides[i];
    return same;
}

bool tensor_is_bias_of(const Tensor *bias, const Tensor *full) {
    return bias->type == full->type && bias->rank > 1 && bias->sizes[1] == full->sizes[1] &&
           tensor_count(bias) == bias->sizes[1] && (bias->sizes[1] == 1 || bias->strides[1] == 1);
}

// Dimensions go in y's order, so that neighbouring threads write neighbouring elements.
Status tensor_blend(const Handle *handle, double alpha, const Tensor *x, const void *x_data,
                    double beta, const Tensor *y, void *y_data) {
    Blend work = {.x = x_data, .y = y_data, .alpha = scalar(alpha), .beta = scalar(beta)};
    work.count = (uint32_t)tensor_count(y);
    for (int i = 0; i < y->rank; i++) {
        if (y->sizes[i] == 1)
            continue;
        uint32_t place = work.dimensions++;
        for (; place > 0 && work.y_strides[place - 1] > y->strides[i]; place--) {
            work.sizes[place] = work.sizes[place - 1];
            work.x_strides[place] = work.x_strides[place - 1];
            work.y_strides[place] = work.y_strides[place - 1];
        }
        work.sizes[place] = divisor(y->sizes[i]);
        work.x_strides[place] = x && x->sizes[i] > 1 ? (int32_t)x->strides[i] : 0;
        work.y_strides[place] = (int32_t)y->strides[i];
    }
    return dnn_launch(handle, thread_each(work.count), "blend", type_name(y->type), &work);
}

DESCRIPTOR(Tensor, .rank = 0)
DESCRIPTOR(Filter, .format = CUDNN_TENSOR_NCHW)

static Status set_sizes(Tensor *tensor, cudnnDataType_t type, int rank, const int *sizes) {
    REQUIRE_POINTERS(tensor && sizes);
    REQUIRE(rank > 0 && rank <= MAX_DIMENSIONS, "a tensor has 1 to 8 dimensions");
    for (int i = 0; i < rank; i++)
        REQUIRE(sizes[i] > 0, "a size is not positive");
    *tensor = (Tensor){.type = type, .rank = rank};
    for (int i = 0; i < rank; i++)
        tensor->sizes[i] = sizes[i];
    return SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensorDesc,
                                         cudnnDataType_t dataType, int nbDims, const int dimA[],
                                         const int strideA[]) {
    REQUIRE_POINTERS(strideA);
    TRY(set_sizes(tensorDesc, dataType, nbDims, dimA));
    for (int i = 0; i < nbDims; i++)
        tensorDesc->strides[i] = strideA[i];
    return SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptorEx(cudnnTensorDescriptor_t tensorDesc,
                                           cudnnTensorFormat_t format, cudnnDataType_t dataType,
                                           int nbDims, const int dimA[]) {
    REFUSE_UNLESS(format != CUDNN_TENSOR_NCHW_VECT_C, "CUDNN_TENSOR_NCHW_VECT_C");
    REQUIRE(format == CUDNN_TENSOR_NCHW || format == CUDNN_TENSOR_NHWC, "no such format");
    TRY(set_sizes(tensorDesc, dataType, nbDims, dimA));
    bool channels_last = format == CUDNN_TENSOR_NHWC && nbDims > 2;
    int64_t stride = 1;
    for (int i = nbDims - 1; i >= 0; i--) {
        int dimension = !channels_last || i == 0 ? i : i == nbDims - 1 ? 1 : i + 1;
        tensorDesc->strides[dimension] = stride;
        stride = MIN(stride * dimA[dimension], INT32_MAX); // tensor_check refuses what is larger
    }
    return SUCCESS;
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensorDesc,
                                         cudnnTensorFormat_t format, cudnnDataType_t dataType,
                                         int n, int c, int h, int w) {
    return cudnnSetTensorNdDescriptorEx(tensorDesc, format, dataType, 4, (int[]){n, c, h, w});
}

cudnnStatus_t cudnnSetTensor4dDescriptorEx(cudnnTensorDescriptor_t tensorDesc,
                                           cudnnDataType_t dataType, int n, int c, int h, int w,
                                           int nStride, int cStride, int hStride, int wStride) {
    return cudnnSetTensorNdDescriptor(tensorDesc, dataType, 4, (int[]){n, c, h, w},
                                      (int[]){nStride, cStride, hStride, wStride});
}

cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensorDesc, int nbDimsRequested,
                                         cudnnDataType_t *dataType, int *nbDims, int dimA[],
                                         int strideA[]) {
    REQUIRE_POINTERS(tensorDesc && dataType && nbDims && dimA);
    *dataType = tensorDesc->type;
    *nbDims = tensorDesc->rank;
    for (int i = 0; i < MIN(nbDimsRequested, tensorDesc->rank); i++) {
        dimA[i] = (int)tensorDesc->sizes[i];
        if (strideA)
            strideA[i] = (int)tensorDesc->strides[i];
    }
    return SUCCESS;
}

static void spread(const int64_t *values, int *first, int *second, int *third, int *fourth) {
    int *targets[] = {first, second, third, fourth};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (targets[i])
            *targets[i] = (int)values[i];
}

cudnnStatus_t cudnnGetTensor4dDescriptor(cudnnTensorDescriptor_t tensorDesc,
                                         cudnnDataType_t *dataType, int *n, int *c, int *h, int *w,
                                         int *nStride, int *cStride, int *hStride, int *wStride) {
    REQUIRE_POINTERS(tensorDesc && dataType);
    *dataType = tensorDesc->type;
    spread(tensorDesc->sizes, n, c, h, w);
    spread(tensorDesc->strides, nStride, cStride, hStride, wStride);
    return SUCCESS;
}

cudnnStatus_t cudnnGetTensorSizeInBytes(cudnnTensorDescriptor_t tensorDesc, size_t *size) {
    REQUIRE_POINTERS(size);
    TRY(tensor_check(tensorDesc));
    *size = tensor_bytes(tensorDesc);
    return SUCCESS;
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t dataType, cudnnTensorFormat_t format,
                                         int nbDims, const int filterDimA[]) {
    REQUIRE_POINTERS(filterDesc);
    filterDesc->format = format;
    return cudnnSetTensorNdDescriptorEx(&filterDesc->tensor, format, dataType, nbDims, filterDimA);
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t dataType, cudnnTensorFormat_t format,
                                         int k, int c, int h, int w) {
    return cudnnSetFilterNdDescriptor(filterDesc, dataType, format, 4, (int[]){k, c, h, w});
}

cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filterDesc, int nbDimsRequested,
                                         cudnnDataType_t *dataType, cudnnTensorFormat_t *format,
                                         int *nbDims, int filterDimA[]) {
    REQUIRE_POINTERS(filterDesc && format);
    *format = filterDesc->format;
    return cudnnGetTensorNdDescriptor(&filterDesc->tensor, nbDimsRequested, dataType, nbDims,
                                      filterDimA, NULL);
}

cudnnStatus_t cudnnGetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc,
                                         cudnnDataType_t *dataType, cudnnTensorFormat_t *format,
                                         int *k, int *c, int *h, int *w) {
    REQUIRE_POINTERS(filterDesc && dataType && format);
    *dataType = filterDesc->tensor.type;
    *format = filterDesc->format;
    spread(filterDesc->tensor.sizes, k, c, h, w);
    return SUCCESS;
}

cudnnStatus_t cudnnGetFilterSizeInBytes(cudnnFilterDescriptor_t filterDesc, size_t *size) {
    REQUIRE_POINTERS(filterDesc);
    return cudnnGetTensorSizeInBytes(&filterDesc->tensor, size);
}

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t aDesc,
                             const void *A, const void *beta, cudnnTensorDescriptor_t cDesc,
                             void *C) {
    REQUIRE_POINTERS(handle && alpha && A && beta && C);
    TRY(tensor_check(aDesc));
    TRY(tensor_check(cDesc));
    REFUSE_UNLESS(aDesc->type == cDesc->type, "converting a tensor's type");
    REQUIRE(aDesc->rank == cDesc->rank, "the tensors differ in rank");
    for (int i = 0; i < cDesc->rank; i++)
        REQUIRE(aDesc->sizes[i] == 1 || aDesc->sizes[i] == cDesc->sizes[i], "the sizes differ");
    return tensor_blend(handle, read_scalar(cDesc->type, alpha), aDesc, A,
                        read_scalar(cDesc->type, beta), cDesc, C);
}

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void *alpha,
                                   cudnnTensorDescriptor_t xDesc, const void *x, const void *beta,
                                   cudnnTensorDescriptor_t yDesc, void *y) {
    TRY(tensor_check(xDesc));
    TRY(tensor_check(yDesc));
    REQUIRE(tensor_count(xDesc) == tensor_count(yDesc), "the sizes differ");
    return cudnnAddTensor(handle, alpha, xDesc, x, beta, yDesc, y);
}

cudnnStatus_t cudnnScaleTensor(cudnnHandle_t handle, cudnnTensorDescriptor_t yDesc, void *y,
                               const void *alpha) {
    REQUIRE_POINTERS(handle && y && alpha);
    TRY(tensor_check(yDesc));
    return tensor_blend(handle, 0, NULL, NULL, read_scalar(yDesc->type, alpha), yDesc, y);
}

cudnnStatus_t cudnnSetTensor(cudnnHandle_t handle, cudnnTensorDescriptor_t yDesc, void *y,
                             const void *valuePtr) {
    REQUIRE_POINTERS(handle && y && valuePtr);
    TRY(tensor_check(yDesc));
    REFUSE_UNLESS(yDesc->type == type_of_sums(yDesc->type), "cudnnSetTensor on f16 or bf16");
    return tensor_blend(handle, read_scalar(yDesc->type, valuePtr), NULL, NULL, 0, yDesc, y);
}
