// A convolution or one of its gradients, whichever of cuDNN's two APIs described it.
#pragma once

#include "libs/dnn/contraction.h"
#include "libs/dnn/tensor.h"

typedef enum { FORWARD, BACKWARD_DATA, BACKWARD_FILTER } Direction;

// Its axes are slowest first, like a tensor's.
typedef struct {
    int64_t axes;
    int64_t padding_before[AXES], padding_after[AXES], strides[AXES], dilations[AXES];
    cudnnConvolutionMode_t mode;
    cudnnDataType_t compute_type;
} Window;

// For a gradient, x, w and y stand for the tensors or their gradients.
typedef struct {
    Direction direction;
    Tensor x, w, y;
    Window window;
} Convolution;

typedef struct {
    const void *x, *w, *y; // one of them is written
    // result = alpha * convolution + beta * addend + bias, then perhaps a ReLU
    double alpha, beta;
    const void *addend, *bias;
    bool relu;
    Workspace workspace;
} Operands;

Status window_check(const Window *window);

// How many outputs there are along an axis; 0 or less if the filter does not fit.
int64_t window_output_size(const Window *window, int axis, int64_t input, int64_t taps);

// The rest need a convolution that has passed this.
Status convolution_check(const Convolution *convolution);

// Lists the methods that can do it, best first, and returns how many there are: at least one.
int convolution_methods(const Handle *handle, const Convolution *convolution,
                        Method methods[METHOD_COUNT]);

size_t convolution_workspace(const Handle *handle, const Convolution *convolution,
                             Algorithm algorithm);
Status convolution_run(const Handle *handle, const Convolution *convolution, Algorithm algorithm,
                       const Operands *operands);
