// The part of NVML that CUDA clients ask: which cards there are, their clocks and their memory.
// Clients call it before they fork, so it never starts the driver. Not every toolkit has NVIDIA's
// header; the types here follow the NVML reference manual.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpu/gpu.h"

// Declares and begins to define an exported function.
#define NVML_FUNCTION(name, ...)                                                                   \
    __attribute__((visibility("default"))) NvmlResult name(__VA_ARGS__);                           \
    NvmlResult name(__VA_ARGS__)

// An older name of a function in the same file.
#define NVML_ALIAS(name, function)                                                                 \
    extern __typeof__(function)(name) __attribute__((visibility("default"), alias(#function)))

typedef enum {
    NVML_SUCCESS = 0,
    NVML_UNINITIALIZED = 1,
    NVML_INVALID_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_UNKNOWN = 999,
} NvmlResult;

// A handle is a card's index plus 1.
typedef uintptr_t NvmlDevice;

// Every card is like this one. Valid from the first nvmlInit on.
extern Gpu nvml_gpu;

NvmlResult nvml_count(unsigned *count);
// Whether the library is started, the handle names a card and there is a place for the answer.
NvmlResult nvml_check(NvmlDevice device, const void *answer);
NvmlResult nvml_give_text(const char *text, char *buffer, unsigned size);

#define NVML_TRY(call)                                                                             \
    do {                                                                                           \
        NvmlResult tried = (call);                                                                 \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)
