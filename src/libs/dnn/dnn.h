// What every function of our cuDNN shares: statuses, the handle, and launching.
#pragma once

#include <cudnn.h>

#include "libs/common/library.h"
#include "libs/dnn/kernels/arguments.h"

typedef cudnnStatus_t Status;

#define SUCCESS CUDNN_STATUS_SUCCESS

// Both keep their words for cudnnGetLastErrorString. A refusal is also said on stderr.
Status dnn_failure(Status status, const char *function, const char *why);
Status dnn_refuse(const char *what);

#define REQUIRE(condition, why)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dnn_failure(CUDNN_STATUS_BAD_PARAM, __func__, why);                                    \
            return CUDNN_STATUS_BAD_PARAM;                                                         \
        }                                                                                          \
    } while (0)

#define REQUIRE_POINTERS(condition) REQUIRE(condition, "a pointer is null")

// For what NVIDIA's library can do and ours cannot.
#define REFUSE_UNLESS(condition, what)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dnn_refuse(what);                                                                      \
            return CUDNN_STATUS_NOT_SUPPORTED;                                                     \
        }                                                                                          \
    } while (0)

Status dnn_driver_status(CUresult result);

// Defines cudnnCreateNAMEDescriptor and cudnnDestroyNAMEDescriptor. It starts with the given
// fields.
#define DESCRIPTOR(Name, ...)                                                                      \
    cudnnStatus_t cudnnCreate##Name##Descriptor(cudnn##Name##Descriptor_t *descriptor) {           \
        REQUIRE_POINTERS(descriptor);                                                              \
        *descriptor = malloc(sizeof **descriptor);                                                 \
        if (!*descriptor)                                                                          \
            return CUDNN_STATUS_ALLOC_FAILED;                                                      \
        **descriptor = (__typeof__(**descriptor)){__VA_ARGS__};                                    \
        return SUCCESS;                                                                            \
    }                                                                                              \
    cudnnStatus_t cudnnDestroy##Name##Descriptor(cudnn##Name##Descriptor_t descriptor) {           \
        free(descriptor);                                                                          \
        return SUCCESS;                                                                            \
    }

typedef struct cudnnContext {
    CUstream stream;
    Card card;
} Handle;

typedef struct {
    KernelImage *image; // NULL for the small kernels
    uint64_t blocks;    // 0 for a single thread
    uint32_t parts;
} Grid;

// Launches standin_cudnn_NAME_SUFFIX.
Status dnn_launch(const Handle *handle, Grid grid, const char *name, const char *suffix,
                  const void *arguments);

static inline Grid thread_each(uint64_t count) {
    return (Grid){.blocks = divide_up(count, THREADS)};
}

static inline Scalar scalar(double value) {
    return (Scalar){value, (float)value};
}

// cuDNN's alpha and beta are doubles for f64 data, and otherwise floats.
static inline double read_scalar(cudnnDataType_t type, const void *value) {
    return type == CUDNN_DATA_DOUBLE ? *(const double *)value : *(const float *)value;
}

Divisor divisor(int64_t value);

// NULL and 0 for a type that our kernels lack.
const char *type_name(cudnnDataType_t type);
size_t type_bytes(cudnnDataType_t type);

// What sums of this type are kept in.
static inline cudnnDataType_t type_of_sums(cudnnDataType_t type) {
    return type == CUDNN_DATA_DOUBLE ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
}
