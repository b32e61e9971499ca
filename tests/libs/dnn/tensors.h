// Tensors with mirrors on the host, and the groups of cuDNN's tests.
#pragma once

#include <cudnn.h>

#include "libs/arrays.h"

extern cudnnHandle_t handle;

// Sizes and strides are padded to five dimensions with ones at the end.
typedef struct {
    int rank, sizes[5], strides[5];
    cudnnDataType_t type;
    cudnnTensorDescriptor_t descriptor;
    Array array;
} TestTensor;

// Packed, and filled with small whole numbers.
TestTensor tensor_random(cudnnDataType_t type, cudnnTensorFormat_t format, int rank,
                         const int *sizes);
TestTensor tensor_of(int rank, const int *sizes, const double *values);
void tensor_poison(TestTensor *tensor);

// The element at a place, and the place of the element that is `number`th in NCDHW order.
Number *tensor_at(const TestTensor *tensor, const int place[5]);
void tensor_place(const TestTensor *tensor, size_t number, int place[5]);

// An alpha or a beta for data of this type.
const void *factor(cudnnDataType_t type, double value);

int tensors_release(void **state);
#define TENSOR_TEST(function)                                                                      \
    cmocka_unit_test_setup_teardown(function, arrays_start, tensors_release)

int test_convolution(void);
int test_older_card(void);
int test_tiles(void);
int test_interface(void);
int test_refusals(void);
int test_graph(void);
int test_batch_norm(void);
int test_recurrent(void);
int test_sampler_and_ctc(void);
