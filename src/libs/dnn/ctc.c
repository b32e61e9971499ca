// The CTC loss, which PyTorch asks cuDNN for when its targets are int32.
#include <stdlib.h>

#include "libs/dnn/tensor.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): there is one algorithm, and its workspace is the largest

struct cudnnCTCLossStruct {
    bool is_set;
};

DESCRIPTOR(CTCLoss, .is_set = false)

cudnnStatus_t cudnnSetCTCLossDescriptorEx(cudnnCTCLossDescriptor_t ctcLossDesc,
                                          cudnnDataType_t compType,
                                          cudnnLossNormalizationMode_t normMode,
                                          cudnnNanPropagation_t gradMode) {
    REQUIRE_POINTERS(ctcLossDesc);
    REFUSE_UNLESS(compType == CUDNN_DATA_FLOAT && normMode == CUDNN_LOSS_NORMALIZATION_SOFTMAX,
                  "a CTC loss other than in f32 with softmax");
    ctcLossDesc->is_set = true;
    return SUCCESS;
}

cudnnStatus_t cudnnSetCTCLossDescriptor_v9(cudnnCTCLossDescriptor_t ctcLossDesc,
                                           cudnnDataType_t compType,
                                           cudnnLossNormalizationMode_t normMode,
                                           cudnnCTCGradMode_t ctcGradMode, int maxLabelLength) {
    REFUSE_UNLESS(maxLabelLength <= MAX_LABELS, "a CTC loss of more than 256 labels a sequence");
    return cudnnSetCTCLossDescriptorEx(ctcLossDesc, compType, normMode, CUDNN_NOT_PROPAGATE_NAN);
}

static Status check_activations(const Tensor *tensor) {
    TRY(tensor_check(tensor));
    REQUIRE(tensor->rank == 3 && tensor->type == CUDNN_DATA_FLOAT,
            "the probabilities must be f32, by time, sequence and label");
    REFUSE_UNLESS(tensor->sizes[2] == 1 || tensor->strides[2] == 1, "probabilities with gaps");
    return SUCCESS;
}

static size_t forward_bytes(const Tensor *activations) {
    return (size_t)(activations->sizes[0] * activations->sizes[1]) * (MAX_CTC_STATES + 1) *
           sizeof(float);
}

// Labels that come from the host are copied to after the forward variables.
cudnnStatus_t cudnnGetCTCLossWorkspaceSize_v8(cudnnHandle_t handle, cudnnCTCLossAlgo_t algo,
                                              cudnnCTCLossDescriptor_t ctcLossDesc,
                                              cudnnTensorDescriptor_t probsDesc,
                                              cudnnTensorDescriptor_t gradientsDesc,
                                              size_t *sizeInBytes) {
    REQUIRE_POINTERS(sizeInBytes);
    TRY(check_activations(probsDesc));
    *sizeInBytes =
        forward_bytes(probsDesc) + (size_t)probsDesc->sizes[1] * (MAX_LABELS + 2) * sizeof(int);
    return SUCCESS;
}

cudnnStatus_t cudnnGetCTCLossWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t probsDesc,
                                           cudnnTensorDescriptor_t gradientsDesc, const int *labels,
                                           const int *labelLengths, const int *inputLengths,
                                           cudnnCTCLossAlgo_t algo,
                                           cudnnCTCLossDescriptor_t ctcLossDesc,
                                           size_t *sizeInBytes) {
    return cudnnGetCTCLossWorkspaceSize_v8(handle, algo, ctcLossDesc, probsDesc, gradientsDesc,
                                           sizeInBytes);
}

static Status check_workspace(const Tensor *activations, const void *workspace, size_t bytes) {
    size_t needed;
    TRY(cudnnGetCTCLossWorkspaceSize_v8(NULL, CUDNN_CTC_LOSS_ALGO_DETERMINISTIC, NULL,
                                        (Tensor *)activations, NULL, &needed));
    REQUIRE(workspace && bytes >= needed, "the workspace is too small");
    return SUCCESS;
}

cudnnStatus_t cudnnCTCLoss_v8(cudnnHandle_t handle, cudnnCTCLossAlgo_t algo,
                              cudnnCTCLossDescriptor_t ctcLossDesc,
                              cudnnTensorDescriptor_t probsDesc, const void *probs,
                              const int labels[], const int labelLengths[],
                              const int inputLengths[], void *costs,
                              cudnnTensorDescriptor_t gradientsDesc, void *gradients,
                              size_t workSpaceSizeInBytes, void *workspace) {
    REQUIRE_POINTERS(handle && ctcLossDesc && ctcLossDesc->is_set);
    REQUIRE_POINTERS(probs && labelLengths && inputLengths && costs);
    TRY(check_workspace(probsDesc, workspace, workSpaceSizeInBytes));
    Alignment work = {
        .activations = probs,
        .labels = labels,
        .label_counts = labelLengths,
        .lengths = inputLengths,
        .costs = costs,
        .gradients = gradients,
        .forward = workspace,
        .time_stride = (int32_t)probsDesc->strides[0],
        .sequence_stride = (int32_t)probsDesc->strides[1],
        .times = (int32_t)probsDesc->sizes[0],
        .alphabet = (int32_t)probsDesc->sizes[2],
    };
    if (gradients) {
        TRY(check_activations(gradientsDesc));
        REQUIRE(tensor_same_shape(probsDesc, gradientsDesc), "the gradients differ in size");
        work.gradient_time_stride = (int32_t)gradientsDesc->strides[0];
        work.gradient_sequence_stride = (int32_t)gradientsDesc->strides[1];
    }
    return dnn_launch(handle, (Grid){.blocks = (uint64_t)probsDesc->sizes[1]}, "ctc_loss", "f32",
                      &work);
}

static Status upload(const Handle *handle, int *to, const int *from, int64_t count) {
    return dnn_driver_status(
        cuMemcpyHtoDAsync((CUdeviceptr)to, from, (size_t)count * sizeof(int), handle->stream));
}

cudnnStatus_t cudnnCTCLoss(cudnnHandle_t handle, cudnnTensorDescriptor_t probsDesc,
                           const void *probs, const int hostLabels[], const int hostLabelLengths[],
                           const int hostInputLengths[], void *costs,
                           cudnnTensorDescriptor_t gradientsDesc, void *gradients,
                           cudnnCTCLossAlgo_t algo, cudnnCTCLossDescriptor_t ctcLossDesc,
                           void *workspace, size_t workSpaceSizeInBytes) {
    REQUIRE_POINTERS(handle && hostLabelLengths && hostInputLengths);
    TRY(check_workspace(probsDesc, workspace, workSpaceSizeInBytes));
    int64_t sequences = probsDesc->sizes[1], label_count = 0;
    for (int64_t i = 0; i < sequences; i++) {
        REQUIRE(hostLabelLengths[i] >= 0 && hostInputLengths[i] >= 0 &&
                    hostInputLengths[i] <= probsDesc->sizes[0],
                "a length is out of range");
        REFUSE_UNLESS(hostLabelLengths[i] <= MAX_LABELS,
                      "a CTC loss of more than 256 labels a sequence");
        label_count += hostLabelLengths[i];
    }
    REQUIRE_POINTERS(hostLabels || !label_count);
    for (int64_t i = 0; i < label_count; i++)
        REQUIRE(hostLabels[i] > 0 && hostLabels[i] < probsDesc->sizes[2],
                "a label is out of range");
    int *counts = (int *)((char *)workspace + forward_bytes(probsDesc));
    int *lengths = counts + sequences, *labels = lengths + sequences;
    TRY(upload(handle, counts, hostLabelLengths, sequences));
    TRY(upload(handle, lengths, hostInputLengths, sequences));
    if (label_count)
        TRY(upload(handle, labels, hostLabels, label_count));
    return cudnnCTCLoss_v8(handle, algo, ctcLossDesc, probsDesc, probs, labels, counts, lengths,
                           costs, gradientsDesc, gradients, workSpaceSizeInBytes, workspace);
}

// NOLINTEND(misc-unused-parameters)
