#include "libs/dnn/descriptors.h"

#include <stdlib.h>

DESCRIPTOR(Convolution, .groups = 1)
DESCRIPTOR(Activation, .mode = CUDNN_ACTIVATION_SIGMOID)

Status convolution_from(Direction direction, const Tensor *x, const Filter *w,
                        const ConvolutionSettings *settings, const Tensor *y,
                        Convolution *convolution) {
    REQUIRE_POINTERS(x && w && settings && y);
    *convolution = (Convolution){direction, *x, w->tensor, *y, settings->window};
    TRY(convolution_check(convolution));
    REQUIRE(x->sizes[1] == w->tensor.sizes[1] * settings->groups,
            "the input's channels are not the filter's times the number of groups");
    return SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convDesc,
                                              int arrayLength, const int padA[],
                                              const int filterStrideA[], const int dilationA[],
                                              cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType) {
    REQUIRE_POINTERS(convDesc && padA && filterStrideA && dilationA);
    Window window = {.axes = arrayLength, .mode = mode, .compute_type = computeType};
    for (int i = 0; i < MIN(arrayLength, AXES); i++) {
        window.padding_before[i] = window.padding_after[i] = padA[i];
        window.strides[i] = filterStrideA[i];
        window.dilations[i] = dilationA[i];
    }
    TRY(window_check(&window));
    convDesc->window = window;
    return SUCCESS;
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convDesc, int pad_h,
                                              int pad_w, int u, int v, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t computeType) {
    return cudnnSetConvolutionNdDescriptor(convDesc, 2, (int[]){pad_h, pad_w}, (int[]){u, v},
                                           (int[]){dilation_h, dilation_w}, mode, computeType);
}

cudnnStatus_t cudnnGetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convDesc,
                                              int arrayLengthRequested, int *arrayLength,
                                              int padA[], int strideA[], int dilationA[],
                                              cudnnConvolutionMode_t *mode,
                                              cudnnDataType_t *computeType) {
    REQUIRE_POINTERS(convDesc && arrayLength && padA && strideA && dilationA && mode &&
                     computeType);
    const Window *window = &convDesc->window;
    for (int i = 0; i < MIN(arrayLengthRequested, window->axes); i++) {
        padA[i] = (int)window->padding_before[i];
        strideA[i] = (int)window->strides[i];
        dilationA[i] = (int)window->dilations[i];
    }
    *arrayLength = (int)window->axes;
    *mode = window->mode;
    *computeType = window->compute_type;
    return SUCCESS;
}

cudnnStatus_t cudnnGetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convDesc, int *pad_h,
                                              int *pad_w, int *u, int *v, int *dilation_h,
                                              int *dilation_w, cudnnConvolutionMode_t *mode,
                                              cudnnDataType_t *computeType) {
    REQUIRE_POINTERS(pad_h && pad_w && u && v && dilation_h && dilation_w);
    int axes, padding[2] = {0}, strides[2] = {0}, dilations[2] = {0};
    TRY(cudnnGetConvolutionNdDescriptor(convDesc, 2, &axes, padding, strides, dilations, mode,
                                        computeType));
    *pad_h = padding[0];
    *pad_w = padding[1];
    *u = strides[0];
    *v = strides[1];
    *dilation_h = dilations[0];
    *dilation_w = dilations[1];
    return SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convDesc, int groupCount) {
    REQUIRE_POINTERS(convDesc);
    REQUIRE(groupCount > 0, "the number of groups is not positive");
    convDesc->groups = groupCount;
    return SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionGroupCount(cudnnConvolutionDescriptor_t convDesc,
                                            int *groupCount) {
    REQUIRE_POINTERS(convDesc && groupCount);
    *groupCount = convDesc->groups;
    return SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convDesc,
                                          cudnnMathType_t mathType) {
    REQUIRE_POINTERS(convDesc);
    REQUIRE((unsigned)mathType <= CUDNN_FMA_MATH, "no such type of math");
    convDesc->math = mathType;
    return SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionMathType(cudnnConvolutionDescriptor_t convDesc,
                                          cudnnMathType_t *mathType) {
    REQUIRE_POINTERS(convDesc && mathType);
    *mathType = convDesc->math;
    return SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionNdForwardOutputDim(cudnnConvolutionDescriptor_t convDesc,
                                                    cudnnTensorDescriptor_t inputTensorDesc,
                                                    cudnnFilterDescriptor_t filterDesc, int nbDims,
                                                    int tensorOuputDimA[]) {
    REQUIRE_POINTERS(convDesc && inputTensorDesc && filterDesc && tensorOuputDimA);
    const Tensor *x = inputTensorDesc, *w = &filterDesc->tensor;
    TRY(window_check(&convDesc->window));
    REQUIRE(x->rank == convDesc->window.axes + 2 && w->rank == x->rank && nbDims == x->rank,
            "the tensors must have two more dimensions than the convolution");
    REQUIRE(x->sizes[1] == w->sizes[1] * convDesc->groups,
            "the filter does not match the channels");
    tensorOuputDimA[0] = (int)x->sizes[0];
    tensorOuputDimA[1] = (int)w->sizes[0];
    for (int i = 2; i < nbDims; i++) {
        int64_t size = window_output_size(&convDesc->window, i - 2, x->sizes[i], w->sizes[i]);
        REQUIRE(size > 0 && size <= INT32_MAX, "the filter is larger than the padded input");
        tensorOuputDimA[i] = (int)size;
    }
    return SUCCESS;
}

cudnnStatus_t cudnnGetConvolution2dForwardOutputDim(cudnnConvolutionDescriptor_t convDesc,
                                                    cudnnTensorDescriptor_t inputTensorDesc,
                                                    cudnnFilterDescriptor_t filterDesc, int *n,
                                                    int *c, int *h, int *w) {
    REQUIRE_POINTERS(n && c && h && w);
    int sizes[4] = {0};
    TRY(cudnnGetConvolutionNdForwardOutputDim(convDesc, inputTensorDesc, filterDesc, 4, sizes));
    *n = sizes[0];
    *c = sizes[1];
    *h = sizes[2];
    *w = sizes[3];
    return SUCCESS;
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activationDesc,
                                           cudnnActivationMode_t mode,
                                           cudnnNanPropagation_t reluNanOpt, double coef) {
    REQUIRE_POINTERS(activationDesc);
    REQUIRE((unsigned)mode <= CUDNN_ACTIVATION_SWISH, "no such activation");
    *activationDesc = (Activation){mode, reluNanOpt, coef};
    return SUCCESS;
}

cudnnStatus_t cudnnGetActivationDescriptor(cudnnActivationDescriptor_t activationDesc,
                                           cudnnActivationMode_t *mode,
                                           cudnnNanPropagation_t *reluNanOpt, double *coef) {
    REQUIRE_POINTERS(activationDesc && mode && reluNanOpt && coef);
    *mode = activationDesc->mode;
    *reluNanOpt = activationDesc->nans;
    *coef = activationDesc->coefficient;
    return SUCCESS;
}
