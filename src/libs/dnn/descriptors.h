// The descriptors of cuDNN's older API for convolutions, which the graph API does without.
#pragma once

#include "libs/dnn/convolution.h"

typedef struct cudnnConvolutionStruct {
    Window window;
    int groups;
    cudnnMathType_t math;
} ConvolutionSettings;

typedef struct cudnnActivationStruct {
    cudnnActivationMode_t mode;
    cudnnNanPropagation_t nans;
    double coefficient;
} Activation;

// Gathers the descriptors of one call, and checks them.
Status convolution_from(Direction direction, const Tensor *x, const Filter *w,
                        const ConvolutionSettings *settings, const Tensor *y,
                        Convolution *convolution);
