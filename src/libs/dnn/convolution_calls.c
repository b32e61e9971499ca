// cuDNN's older API for convolutions. Its three directions differ only in the order of arguments
// and in the names of types.
#include "libs/dnn/algorithms.h"

typedef struct {
    Direction direction;
    const Handle *handle;
    const Tensor *x;
    const Filter *w;
    const ConvolutionSettings *settings;
    const Tensor *y;
} Call;

static Status check(Call call, Convolution *convolution) {
    return convolution_from(call.direction, call.x, call.w, call.settings, call.y, convolution);
}

static Status workspace_size(Call call, int number, size_t *bytes) {
    REQUIRE_POINTERS(bytes);
    Convolution convolution;
    Algorithm algorithm;
    TRY(check(call, &convolution));
    TRY(algorithm_resolve(call.handle, &convolution, call.settings->math, number, &algorithm));
    *bytes = convolution_workspace(call.handle, &convolution, algorithm);
    return SUCCESS;
}

static Status run(Call call, int number, const void *alpha, const void *beta, Operands operands) {
    REQUIRE_POINTERS(alpha && beta);
    Convolution convolution;
    Algorithm algorithm;
    TRY(check(call, &convolution));
    TRY(algorithm_demand(call.handle, &convolution, call.settings->math, number, &algorithm));
    operands.alpha = read_scalar(algorithm.type, alpha);
    operands.beta = read_scalar(algorithm.type, beta);
    return convolution_run(call.handle, &convolution, algorithm, &operands);
}

static Operands operands_of(const void *x, const void *w, const void *y, void *workspace,
                            size_t bytes) {
    return (Operands){.x = x, .w = w, .y = y, .alpha = 1, .workspace = {workspace, bytes}};
}

// Defines the queries of one direction. Each names its four descriptors in its own order.
#define QUERIES(Name, Short, DIRECTION, First, first, Second, second, Last, last)                  \
    static Status rank_##Short(Call call, const Operands *operands, int wanted, int *count,        \
                               cudnnConvolution##Short##AlgoPerf_t *results) {                     \
        REQUIRE(count &&results &&wanted > 0, "there is no room for the results");                 \
        Convolution convolution;                                                                   \
        Ranking rankings[MAX_ALGORITHMS];                                                          \
        TRY(check(call, &convolution));                                                            \
        TRY(algorithms_rank(call.handle, &convolution, call.settings->math, operands, rankings));  \
        *count = MIN(wanted, algorithm_count(DIRECTION));                                          \
        for (int i = 0; i < *count; i++)                                                           \
            results[i] = (cudnnConvolution##Short##AlgoPerf_t){rankings[i].number,                 \
                                                               rankings[i].status,                 \
                                                               rankings[i].milliseconds,           \
                                                               rankings[i].workspace,              \
                                                               CUDNN_DETERMINISTIC,                \
                                                               rankings[i].math,                   \
                                                               {0}};                               \
        return SUCCESS;                                                                            \
    }                                                                                              \
    cudnnStatus_t cudnnGetConvolution##Name##AlgorithmMaxCount(cudnnHandle_t handle, int *count) { \
        REQUIRE_POINTERS(handle &&count);                                                          \
        *count = algorithm_count(DIRECTION);                                                       \
        return SUCCESS;                                                                            \
    }                                                                                              \
    cudnnStatus_t cudnnGetConvolution##Name##WorkspaceSize(                                        \
        cudnnHandle_t handle, First first, Second second, cudnnConvolutionDescriptor_t settings,   \
        Last last, cudnnConvolution##Short##Algo_t algo, size_t *bytes) {                          \
        return workspace_size((Call){DIRECTION, handle, x, w, settings, y}, algo, bytes);          \
    }                                                                                              \
    cudnnStatus_t cudnnGetConvolution##Name##Algorithm_v7(                                         \
        cudnnHandle_t handle, First first, Second second, cudnnConvolutionDescriptor_t settings,   \
        Last last, int wanted, int *count, cudnnConvolution##Short##AlgoPerf_t *results) {         \
        Call call = {DIRECTION, handle, x, w, settings, y};                                        \
        return rank_##Short(call, NULL, wanted, count, results);                                   \
    }                                                                                              \
    cudnnStatus_t cudnnFindConvolution##Name##Algorithm(                                           \
        cudnnHandle_t handle, First first, Second second, cudnnConvolutionDescriptor_t settings,   \
        Last last, int wanted, int *count, cudnnConvolution##Short##AlgoPerf_t *results) {         \
        Call call = {DIRECTION, handle, x, w, settings, y};                                        \
        return rank_##Short(call, &(Operands){0}, wanted, count, results);                         \
    }                                                                                              \
    cudnnStatus_t cudnnFindConvolution##Name##AlgorithmEx(                                         \
        cudnnHandle_t handle, First first, const void *first##_data, Second second,                \
        const void *second##_data, cudnnConvolutionDescriptor_t settings, Last last,               \
        void *last##_data, int wanted, int *count, cudnnConvolution##Short##AlgoPerf_t *results,   \
        void *workspace, size_t bytes) {                                                           \
        REQUIRE_POINTERS(x_data &&w_data &&y_data);                                                \
        Call call = {DIRECTION, handle, x, w, settings, y};                                        \
        Operands operands = operands_of(x_data, w_data, y_data, workspace, bytes);                 \
        return rank_##Short(call, &operands, wanted, count, results);                              \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
QUERIES(Forward, Fwd, FORWARD, cudnnTensorDescriptor_t, x, cudnnFilterDescriptor_t, w,
        cudnnTensorDescriptor_t, y)
QUERIES(BackwardData, BwdData, BACKWARD_DATA, cudnnFilterDescriptor_t, w, cudnnTensorDescriptor_t,
        y, cudnnTensorDescriptor_t, x)
QUERIES(BackwardFilter, BwdFilter, BACKWARD_FILTER, cudnnTensorDescriptor_t, x,
        cudnnTensorDescriptor_t, y, cudnnFilterDescriptor_t, w)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha,
                                      cudnnTensorDescriptor_t xDesc, const void *x,
                                      cudnnFilterDescriptor_t wDesc, const void *w,
                                      cudnnConvolutionDescriptor_t convDesc,
                                      cudnnConvolutionFwdAlgo_t algo, void *workSpace,
                                      size_t workSpaceSizeInBytes, const void *beta,
                                      cudnnTensorDescriptor_t yDesc, void *y) {
    return run((Call){FORWARD, handle, xDesc, wDesc, convDesc, yDesc}, algo, alpha, beta,
               operands_of(x, w, y, workSpace, workSpaceSizeInBytes));
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void *alpha,
                                           cudnnFilterDescriptor_t wDesc, const void *w,
                                           cudnnTensorDescriptor_t dyDesc, const void *dy,
                                           cudnnConvolutionDescriptor_t convDesc,
                                           cudnnConvolutionBwdDataAlgo_t algo, void *workSpace,
                                           size_t workSpaceSizeInBytes, const void *beta,
                                           cudnnTensorDescriptor_t dxDesc, void *dx) {
    return run((Call){BACKWARD_DATA, handle, dxDesc, wDesc, convDesc, dyDesc}, algo, alpha, beta,
               operands_of(dx, w, dy, workSpace, workSpaceSizeInBytes));
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void *alpha,
                                             cudnnTensorDescriptor_t xDesc, const void *x,
                                             cudnnTensorDescriptor_t dyDesc, const void *dy,
                                             cudnnConvolutionDescriptor_t convDesc,
                                             cudnnConvolutionBwdFilterAlgo_t algo, void *workSpace,
                                             size_t workSpaceSizeInBytes, const void *beta,
                                             cudnnFilterDescriptor_t dwDesc, void *dw) {
    return run((Call){BACKWARD_FILTER, handle, xDesc, dwDesc, convDesc, dyDesc}, algo, alpha, beta,
               operands_of(x, dw, dy, workSpace, workSpaceSizeInBytes));
}

cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void *alpha1, cudnnTensorDescriptor_t xDesc, const void *x,
    cudnnFilterDescriptor_t wDesc, const void *w, cudnnConvolutionDescriptor_t convDesc,
    cudnnConvolutionFwdAlgo_t algo, void *workSpace, size_t workSpaceSizeInBytes,
    const void *alpha2, cudnnTensorDescriptor_t zDesc, const void *z,
    cudnnTensorDescriptor_t biasDesc, const void *bias, cudnnActivationDescriptor_t activationDesc,
    cudnnTensorDescriptor_t yDesc, void *y) {
    REQUIRE_POINTERS(zDesc && z && biasDesc && bias && activationDesc && yDesc);
    REQUIRE(tensor_same_layout(zDesc, yDesc), "z and y differ in layout");
    REQUIRE(tensor_is_bias_of(biasDesc, yDesc), "the bias is not one packed value a channel");
    Operands operands = operands_of(x, w, y, workSpace, workSpaceSizeInBytes);
    operands.addend = z;
    operands.bias = bias;
    operands.relu = activationDesc->mode == CUDNN_ACTIVATION_RELU;
    REFUSE_UNLESS(operands.relu || activationDesc->mode == CUDNN_ACTIVATION_IDENTITY,
                  "a fused activation other than ReLU");
    return run((Call){FORWARD, handle, xDesc, wDesc, convDesc, yDesc}, algo, alpha1, alpha2,
               operands);
}

cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void *alpha,
                                           cudnnTensorDescriptor_t dyDesc, const void *dy,
                                           const void *beta, cudnnTensorDescriptor_t dbDesc,
                                           void *db) {
    REQUIRE_POINTERS(handle && alpha && dy && beta && dbDesc && db);
    TRY(tensor_check(dyDesc));
    REQUIRE(dyDesc->rank <= 2 + AXES && tensor_is_bias_of(dbDesc, dyDesc),
            "the bias is not one packed value a channel");
    Digit axes[AXES];
    for (int axis = 0, i = dyDesc->rank - 1; axis < AXES; axis++, i--)
        axes[axis] =
            i < 2 ? (Digit){.size = 1} : (Digit){dyDesc->sizes[i], dyDesc->strides[i], 0, 0};
    Contraction work = plain_contraction(
        index_of((Digit){dyDesc->sizes[1], dyDesc->strides[1], 1, 0}, true, NULL), 1,
        index_of((Digit){dyDesc->sizes[0], dyDesc->strides[0], 0, 0}, false, axes));
    work.a = dy;
    work.c = db;
    work.alpha = scalar(read_scalar(dyDesc->type, alpha));
    work.beta = scalar(read_scalar(dyDesc->type, beta));
    work.addend = work.beta.wide == 0 ? NULL : db;
    return contraction_run(handle, work, (Algorithm){dyDesc->type, METHOD_DIRECT, true},
                           (Workspace){0});
}
