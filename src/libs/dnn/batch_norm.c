#include "libs/dnn/tensor.h"

// The tensors of one call. Forward there is no dy, and the result is y.
typedef struct {
    const Handle *handle;
    cudnnBatchNormMode_t mode;
    const Tensor *x, *dy, *result, *parameters;
} Call;

// Merges the dimensions from `first` on, slowest first, into one.
static bool merge(const Tensor *tensor, int first, int32_t *stride) {
    int64_t step = 0, count = 1;
    for (int i = tensor->rank - 1; i >= first; i--) {
        if (tensor->sizes[i] == 1)
            continue;
        step = count == 1 ? tensor->strides[i] : step;
        if (tensor->strides[i] != step * count)
            return false;
        count *= tensor->sizes[i];
    }
    *stride = (int32_t)step;
    return true;
}

// By activation, every element of a sample is a channel of its own.
static Status strides_of(Call call, const Tensor *tensor, ChannelStrides *strides) {
    TRY(tensor_check(tensor));
    REQUIRE(tensor_same_shape(tensor, call.x), "the tensors differ in size or type");
    *strides = (ChannelStrides){(int32_t)tensor->strides[0], (int32_t)tensor->strides[1], 0};
    REFUSE_UNLESS(call.mode == CUDNN_BATCHNORM_PER_ACTIVATION ? merge(tensor, 1, &strides->channel)
                                                              : merge(tensor, 2, &strides->pixel),
                  "batch normalisation in this layout");
    return SUCCESS;
}

static Status describe(Call call, Normalization *work) {
    REQUIRE_POINTERS(call.handle && work->x && work->result && work->scale);
    REQUIRE((unsigned)call.mode <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT, "no such mode");
    REQUIRE(work->epsilon.wide >= 0, "epsilon is negative");
    TRY(tensor_check(call.x));
    TRY(tensor_check(call.parameters));
    TRY(strides_of(call, call.x, &work->x_strides));
    TRY(strides_of(call, call.result, &work->result_strides));
    if (call.dy)
        TRY(strides_of(call, call.dy, &work->dy_strides));

    int64_t per_sample = tensor_count(call.x) / call.x->sizes[0];
    int64_t channels = call.mode == CUDNN_BATCHNORM_PER_ACTIVATION ? per_sample : call.x->sizes[1];
    int32_t stride;
    REQUIRE(call.x->rank >= 2 && tensor_count(call.parameters) == channels &&
                call.parameters->type == type_of_sums(call.x->type),
            "the parameters' descriptor is not the derived one");
    REFUSE_UNLESS(merge(call.parameters, 1, &stride) && stride <= 1, "parameters with gaps");
    work->channels = (uint32_t)channels;
    work->pixels = divisor(per_sample / channels);
    work->positions = (uint32_t)(tensor_count(call.x) / channels);
    work->block_channels = 1;
    // Small planes too are better read several channels at a time.
    bool interleaved = work->x_strides.channel == 1;
    while (work->block_channels < MIN(channels, 32) &&
           (interleaved || work->block_channels * work->positions < THREADS))
        work->block_channels *= 2;
    return SUCCESS;
}

// Enough blocks to fill the card, while each thread still has several elements.
static Grid grid_of(const Handle *handle, const Normalization *work) {
    uint64_t blocks = divide_up(work->channels, work->block_channels);
    uint64_t turns = divide_up(work->positions, THREADS / work->block_channels);
    uint64_t parts = MIN(divide_up(4 * (uint64_t)handle->card.sms, blocks), divide_up(turns, 8));
    return (Grid){NULL, blocks, (uint32_t)parts};
}

static Status launch(Call call, const char *name, const Normalization *work) {
    return dnn_launch(call.handle, grid_of(call.handle, work), name, type_name(call.x->type), work);
}

// Partial sums, then room for a mean and an inverse deviation that the caller did not save.
static Status acquire(Call call, Normalization *work, Scratch *scratch) {
    size_t row = work->channels * type_bytes(call.parameters->type);
    size_t sums = 3 * row * grid_of(call.handle, work).parts;
    TRY(dnn_driver_status(
        scratch_acquire(scratch, sums + 2 * row, (Workspace){0}, call.handle->stream)));
    work->partial_sums = scratch->address;
    if (!work->saved_mean) {
        work->saved_mean = (char *)scratch->address + sums;
        work->saved_inverse = (char *)scratch->address + sums + row;
    }
    return SUCCESS;
}

static Status train(Call call, const Normalization *work) {
    TRY(launch(call, "batch_norm_moments", work));
    return launch(call, "batch_norm_forward", work);
}

static Status propagate(Call call, const Normalization *work, bool has_statistics) {
    if (!has_statistics) {
        Normalization statistics = *work;
        statistics.result = NULL;
        TRY(train(call, &statistics));
    }
    TRY(launch(call, "batch_norm_gradient_sums", work));
    return launch(call, "batch_norm_backward", work);
}

static Status read_blend(const Tensor *tensor, const void *alpha, const void *beta,
                         Scalar *alpha_read, Scalar *beta_read) {
    REQUIRE_POINTERS(tensor && alpha && beta);
    *alpha_read = scalar(read_scalar(tensor->type, alpha));
    *beta_read = scalar(read_scalar(tensor->type, beta));
    return SUCCESS;
}

cudnnStatus_t cudnnDeriveBNTensorDescriptor(cudnnTensorDescriptor_t derivedBnDesc,
                                            cudnnTensorDescriptor_t xDesc,
                                            cudnnBatchNormMode_t mode) {
    TRY(tensor_check(xDesc));
    int sizes[MAX_DIMENSIONS] = {1};
    for (int i = 1; i < xDesc->rank; i++)
        sizes[i] = i == 1 || mode == CUDNN_BATCHNORM_PER_ACTIVATION ? (int)xDesc->sizes[i] : 1;
    return cudnnSetTensorNdDescriptorEx(derivedBnDesc, CUDNN_TENSOR_NCHW, type_of_sums(xDesc->type),
                                        xDesc->rank, sizes);
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t xDesc, const void *x, cudnnTensorDescriptor_t yDesc, void *y,
    cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc, const void *bnScale, const void *bnBias,
    const void *estimatedMean, const void *estimatedVariance, double epsilon) {
    REQUIRE_POINTERS(bnBias && estimatedMean && estimatedVariance);
    Call call = {handle, mode, xDesc, NULL, yDesc, bnScaleBiasMeanVarDesc};
    Normalization work = {.x = x, .result = y, .scale = bnScale, .bias = bnBias};
    work.mean = estimatedMean;
    work.variance = estimatedVariance;
    work.epsilon = scalar(epsilon);
    TRY(read_blend(xDesc, alpha, beta, &work.alpha, &work.beta));
    TRY(describe(call, &work));
    return launch(call, "batch_norm_forward", &work);
}

cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t xDesc, const void *x, cudnnTensorDescriptor_t yDesc, void *y,
    cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc, const void *bnScale, const void *bnBias,
    double exponentialAverageFactor, void *resultRunningMean, void *resultRunningVariance,
    double epsilon, void *resultSaveMean, void *resultSaveInvVariance) {
    REQUIRE_POINTERS(bnBias);
    REQUIRE(!resultRunningMean == !resultRunningVariance &&
                !resultSaveMean == !resultSaveInvVariance,
            "a mean is wanted without its variance, or the reverse");
    Call call = {handle, mode, xDesc, NULL, yDesc, bnScaleBiasMeanVarDesc};
    Normalization work = {.x = x, .result = y, .scale = bnScale, .bias = bnBias};
    work.running_mean = resultRunningMean;
    work.running_variance = resultRunningVariance;
    work.saved_mean = resultSaveMean;
    work.saved_inverse = resultSaveInvVariance;
    work.epsilon = scalar(epsilon);
    work.momentum = scalar(exponentialAverageFactor);
    Scratch scratch;
    TRY(read_blend(xDesc, alpha, beta, &work.alpha, &work.beta));
    TRY(describe(call, &work));
    TRY(acquire(call, &work, &scratch));
    Status status = train(call, &work);
    scratch_release(&scratch);
    return status;
}

cudnnStatus_t cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alphaDataDiff,
    const void *betaDataDiff, const void *alphaParamDiff, const void *betaParamDiff,
    cudnnTensorDescriptor_t xDesc, const void *x, cudnnTensorDescriptor_t dyDesc, const void *dy,
    cudnnTensorDescriptor_t dxDesc, void *dx, cudnnTensorDescriptor_t dBnScaleBiasDesc,
    const void *bnScale, void *dBnScaleResult, void *dBnBiasResult, double epsilon,
    const void *savedMean, const void *savedInvVariance) {
    REQUIRE_POINTERS(dyDesc && dy && dBnScaleResult && dBnBiasResult);
    REQUIRE(!savedMean == !savedInvVariance,
            "a mean is given without its variance, or the reverse");
    Call call = {handle, mode, xDesc, dyDesc, dxDesc, dBnScaleBiasDesc};
    Normalization work = {.x = x, .dy = dy, .result = dx, .scale = bnScale};
    work.dscale = dBnScaleResult;
    work.dbias = dBnBiasResult;
    work.saved_mean = (void *)savedMean;
    work.saved_inverse = (void *)savedInvVariance;
    work.epsilon = scalar(epsilon);
    Scratch scratch;
    TRY(read_blend(xDesc, alphaDataDiff, betaDataDiff, &work.alpha, &work.beta));
    TRY(read_blend(xDesc, alphaParamDiff, betaParamDiff, &work.parameter_alpha,
                   &work.parameter_beta));
    TRY(describe(call, &work));
    TRY(acquire(call, &work, &scratch));
    Status status = propagate(call, &work, savedMean != NULL);
    scratch_release(&scratch);
    return status;
}
