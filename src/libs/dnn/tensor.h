// Descriptions of tensors, and the element-wise work on them.
#pragma once

#include "libs/dnn/dnn.h"

// Dimensions are in cuDNN's order, whatever the layout: samples, channels, then the axes.
typedef struct cudnnTensorStruct {
    cudnnDataType_t type;
    int rank; // 0 until it is set
    int64_t sizes[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
} Tensor;

typedef struct cudnnFilterStruct {
    Tensor tensor;
    cudnnTensorFormat_t format;
} Filter;

// Whether it is set, and our kernels can address it.
Status tensor_check(const Tensor *tensor);

int64_t tensor_count(const Tensor *tensor);
size_t tensor_bytes(const Tensor *tensor);
bool tensor_same_shape(const Tensor *left, const Tensor *right);
bool tensor_same_layout(const Tensor *left, const Tensor *right);

// Whether it has one packed value for each channel of `full`, of the same type.
bool tensor_is_bias_of(const Tensor *bias, const Tensor *full);

// y = alpha * x + beta * y, with x repeated along its dimensions of size 1. No x means all ones.
Status tensor_blend(const Handle *handle, double alpha, const Tensor *x, const void *x_data,
                    double beta, const Tensor *y, void *y_data);
