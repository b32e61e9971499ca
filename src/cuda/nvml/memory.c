// Each process has simulated cards of its own, so what is in use is what this one has allocated.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include "cuda/nvml/nvml.h"

typedef struct {
    uint64_t total, free, used;
} Memory;

typedef struct {
    unsigned version;
    uint64_t total, reserved, free, used;
} MemoryV2;

typedef struct {
    unsigned process;
    uint64_t used;
} Process;

typedef struct {
    Process process;
    unsigned gpu_instance, compute_instance;
} ProcessV2;

#define CALL(driver, function) ((__typeof__(function) *)dlsym(driver, #function))

static uint64_t used_in_current_context(void *driver) {
    size_t free_bytes, total_bytes;
    return CALL(driver, cuMemGetInfo_v2)(&free_bytes, &total_bytes) ? 0 : total_bytes - free_bytes;
}

// Only through a context that is already there.
static uint64_t ask_driver(void *driver, CUdevice ordinal) {
    CUdevice current;
    if (!CALL(driver, cuCtxGetDevice)(&current) && current == ordinal)
        return used_in_current_context(driver);
    unsigned flags;
    int active;
    CUcontext primary;
    if (CALL(driver, cuDevicePrimaryCtxGetState)(ordinal, &flags, &active) || !active ||
        CALL(driver, cuDevicePrimaryCtxRetain)(&primary, ordinal))
        return 0;
    uint64_t bytes = 0;
    if (!CALL(driver, cuCtxPushCurrent_v2)(primary)) {
        bytes = used_in_current_context(driver);
        CALL(driver, cuCtxPopCurrent_v2)(&primary);
    }
    CALL(driver, cuDevicePrimaryCtxRelease_v2)(ordinal);
    return bytes;
}

static uint64_t used_bytes(NvmlDevice device) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return 0;
    uint64_t bytes = ask_driver(driver, (CUdevice)device - 1);
    dlclose(driver);
    return bytes;
}

NVML_FUNCTION(nvmlDeviceGetMemoryInfo, NvmlDevice device, Memory *memory) {
    NVML_TRY(nvml_check(device, memory));
    uint64_t total = (uint64_t)nvml_gpu.dram_gib << 30, used = used_bytes(device);
    *memory = (Memory){total, total - used, used};
    return NVML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetMemoryInfo_v2, NvmlDevice device, MemoryV2 *memory) {
    Memory plain;
    NVML_TRY(nvml_check(device, memory));
    NVML_TRY(nvmlDeviceGetMemoryInfo(device, &plain));
    *memory = (MemoryV2){memory->version, plain.total, 0, plain.free, plain.used};
    return NVML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetComputeRunningProcesses, NvmlDevice device, unsigned *count,
              Process *processes) {
    NVML_TRY(nvml_check(device, count));
    uint64_t used = used_bytes(device);
    bool has_room = *count > 0 && processes;
    *count = used > 0;
    if (used && !has_room)
        return NVML_INSUFFICIENT_SIZE;
    if (used)
        *processes = (Process){(unsigned)getpid(), used};
    return NVML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetComputeRunningProcesses_v3, NvmlDevice device, unsigned *count,
              ProcessV2 *processes) {
    NVML_TRY(nvmlDeviceGetComputeRunningProcesses(device, count, (Process *)processes));
    if (*count && processes)
        processes->gpu_instance = processes->compute_instance = UINT32_MAX;
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlDeviceGetComputeRunningProcesses_v2, nvmlDeviceGetComputeRunningProcesses_v3);
