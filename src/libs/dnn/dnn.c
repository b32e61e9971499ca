#include "libs/dnn/dnn.h"

#include <stdio.h>
#include <stdlib.h>

extern KernelImage dnn_small_kernels;

static _Thread_local char last_error[256];

Status dnn_failure(Status status, const char *function, const char *why) {
    snprintf(last_error, sizeof last_error, "%s: %s", function, why);
    return status;
}

Status dnn_refuse(const char *what) {
    library_refuse("%s, in cuDNN,", what);
    return dnn_failure(CUDNN_STATUS_NOT_SUPPORTED, "not supported by Warpgauge", what);
}

Status dnn_driver_status(CUresult result) {
    if (result == CUDA_SUCCESS)
        return SUCCESS;
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    return dnn_failure(result == CUDA_ERROR_OUT_OF_MEMORY
                           ? CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
                           : CUDNN_STATUS_EXECUTION_FAILED,
                       "the driver", name);
}

Status dnn_launch(const Handle *handle, Grid grid, const char *name, const char *suffix,
                  const void *arguments) {
    Launch launch = {
        .grid = {(unsigned)grid.blocks, grid.parts},
        .block = {grid.blocks ? THREADS : 1},
        .stream = handle->stream,
    };
    return dnn_driver_status(library_launch(grid.image ? grid.image : &dnn_small_kernels, launch,
                                            arguments, "standin_cudnn_%s_%s", name, suffix));
}

Divisor divisor(int64_t value) {
    Divisor result = {.value = (uint32_t)MAX(value, 1)};
    while ((UINT64_C(1) << result.shift) < result.value)
        result.shift++;
    uint64_t excess = (UINT64_C(1) << result.shift) - result.value;
    result.magic = (uint32_t)((excess << 32) / result.value + 1);
    return result;
}

const char *type_name(cudnnDataType_t type) {
    switch (type) {
    case CUDNN_DATA_HALF: return "f16";
    case CUDNN_DATA_BFLOAT16: return "bf16";
    case CUDNN_DATA_FLOAT: return "f32";
    case CUDNN_DATA_DOUBLE: return "f64";
    default: return NULL;
    }
}

size_t type_bytes(cudnnDataType_t type) {
    switch (type) {
    case CUDNN_DATA_HALF:
    case CUDNN_DATA_BFLOAT16: return 2;
    case CUDNN_DATA_FLOAT: return 4;
    case CUDNN_DATA_DOUBLE: return 8;
    default: return 0;
    }
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    REQUIRE_POINTERS(handle);
    Card card;
    if (library_card(&card) != CUDA_SUCCESS)
        return CUDNN_STATUS_NOT_INITIALIZED;
    *handle = malloc(sizeof **handle);
    if (!*handle)
        return CUDNN_STATUS_ALLOC_FAILED;
    **handle = (Handle){.card = card};
    return SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    free(handle);
    return SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
    REQUIRE_POINTERS(handle);
    handle->stream = streamId;
    return SUCCESS;
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *streamId) {
    REQUIRE_POINTERS(handle && streamId);
    *streamId = handle->stream;
    return SUCCESS;
}

// PyTorch wants at least the version that it was built with, so this is the newest that suits the
// card. After 9.10 cuDNN dropped Volta. After 9.15 PyTorch prefers its attention on Hopper, and we
// lack that.
size_t cudnnGetVersion(void) {
    int major = 0, minor = 0;
    if (cuInit(0) == CUDA_SUCCESS) { // without a context, which nobody has asked for yet
        cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
        cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    }
    return 10 * major + minor < 75 ? 91002 : major >= 9 ? 91500 : MAX(CUDNN_VERSION, 91500);
}

size_t cudnnGetCudartVersion(void) {
    return CUDART_VERSION;
}

size_t cudnnGetMaxDeviceVersion(void) {
    return 1200;
}

cudnnStatus_t cudnnGetProperty(libraryPropertyType type, int *value) {
    REQUIRE_POINTERS(value);
    REQUIRE(type == MAJOR_VERSION || type == MINOR_VERSION || type == PATCH_LEVEL,
            "no such property");
    int version = (int)cudnnGetVersion();
    *value = type == MAJOR_VERSION   ? version / 10000
             : type == MINOR_VERSION ? version / 100 % 100
                                     : version % 100;
    return SUCCESS;
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
#define NAMED(name)                                                                                \
    { name, #name }
    static const struct {
        Status status;
        const char *name;
    } names[] = {
        NAMED(CUDNN_STATUS_SUCCESS),
        NAMED(CUDNN_STATUS_NOT_INITIALIZED),
        NAMED(CUDNN_STATUS_BAD_PARAM),
        NAMED(CUDNN_STATUS_NOT_SUPPORTED),
        NAMED(CUDNN_STATUS_INTERNAL_ERROR),
        NAMED(CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED),
        NAMED(CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED),
        NAMED(CUDNN_STATUS_EXECUTION_FAILED),
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].status == status)
            return names[i].name;
    return "CUDNN_UNKNOWN_STATUS";
}

void cudnnGetLastErrorString(char *message, size_t max_size) {
    if (message)
        snprintf(message, max_size, "%s", last_error);
    last_error[0] = '\0';
}
