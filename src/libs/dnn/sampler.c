// The spatial transformer's sampler, which PyTorch's grid_sample uses when corners are aligned.
#include <stdlib.h>

#include "libs/dnn/tensor.h"

struct cudnnSpatialTransformerStruct {
    bool is_set; // the tensors of each call say all that it could
};

DESCRIPTOR(SpatialTransformer, .is_set = false)

cudnnStatus_t cudnnSetSpatialTransformerNdDescriptor(cudnnSpatialTransformerDescriptor_t stDesc,
                                                     cudnnSamplerType_t samplerType,
                                                     cudnnDataType_t dataType, const int nbDims,
                                                     const int dimA[]) {
    REQUIRE_POINTERS(stDesc && dimA);
    REQUIRE(samplerType == CUDNN_SAMPLER_BILINEAR && type_name(dataType),
            "no such sampler or type");
    REFUSE_UNLESS(nbDims == 4, "sampling in other than two dimensions");
    stDesc->is_set = true;
    return SUCCESS;
}

static ImageStrides strides_of(const Tensor *image) {
    const int64_t *strides = image->strides;
    return (ImageStrides){(int32_t)strides[0], (int32_t)strides[1], (int32_t)strides[2],
                          (int32_t)strides[3]};
}

static Status describe(const Tensor *x, const Tensor *y, Sampling *work) {
    REQUIRE_POINTERS(work->x && work->grid && work->y);
    TRY(tensor_check(x));
    TRY(tensor_check(y));
    REQUIRE(x->rank == 4 && y->rank == 4 && x->type == y->type && x->sizes[0] == y->sizes[0] &&
                x->sizes[1] == y->sizes[1],
            "input and output do not match");
    int64_t points = tensor_count(y) / y->sizes[1];
    REFUSE_UNLESS(2 * points <= INT32_MAX, "a grid of 2^31 elements or more");
    work->x_strides = strides_of(x);
    work->y_strides = strides_of(y);
    work->x_height = (int32_t)x->sizes[2];
    work->x_width = (int32_t)x->sizes[3];
    work->y_height = divisor(y->sizes[2]);
    work->y_width = divisor(y->sizes[3]);
    work->channels = (uint32_t)x->sizes[1];
    work->points = (uint32_t)points;
    return SUCCESS;
}

cudnnStatus_t cudnnSpatialTfSamplerForward(cudnnHandle_t handle,
                                           cudnnSpatialTransformerDescriptor_t stDesc,
                                           const void *alpha, cudnnTensorDescriptor_t xDesc,
                                           const void *x, const void *grid, const void *beta,
                                           cudnnTensorDescriptor_t yDesc, void *y) {
    REQUIRE_POINTERS(handle && stDesc && stDesc->is_set && alpha && beta);
    Sampling work = {.x = x, .grid = grid, .y = y};
    TRY(describe(xDesc, yDesc, &work));
    work.alpha = scalar(read_scalar(xDesc->type, alpha));
    work.beta = scalar(read_scalar(xDesc->type, beta));
    return dnn_launch(handle, thread_each(work.points), "sampler_forward", type_name(xDesc->type),
                      &work);
}

cudnnStatus_t cudnnSpatialTfSamplerBackward(
    cudnnHandle_t handle, cudnnSpatialTransformerDescriptor_t stDesc, const void *alpha,
    cudnnTensorDescriptor_t xDesc, const void *x, const void *beta, cudnnTensorDescriptor_t dxDesc,
    void *dx, const void *alphaDgrid, cudnnTensorDescriptor_t dyDesc, const void *dy,
    const void *grid, const void *betaDgrid, void *dgrid) {
    REQUIRE_POINTERS(handle && stDesc && stDesc->is_set && alpha && beta && dx);
    REQUIRE_POINTERS(alphaDgrid && betaDgrid && dgrid);
    Sampling work = {.x = x, .grid = grid, .y = (void *)dy, .dx = dx, .dgrid = dgrid};
    TRY(describe(xDesc, dyDesc, &work));
    TRY(tensor_check(dxDesc));
    REQUIRE(tensor_same_shape(xDesc, dxDesc), "x and dx differ in size or type");
    work.dx_strides = strides_of(dxDesc);
    work.alpha = scalar(read_scalar(xDesc->type, alpha));
    work.grid_alpha = scalar(read_scalar(xDesc->type, alphaDgrid));
    work.grid_beta = scalar(read_scalar(xDesc->type, betaDgrid));
    TRY(cudnnScaleTensor(handle, dxDesc, dx, beta));
    return dnn_launch(handle, thread_each(work.points), "sampler_backward", type_name(xDesc->type),
                      &work);
}
