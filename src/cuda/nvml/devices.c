// Finding a card, and what its description says. Names and addresses agree with the driver's.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cuda/nvml/nvml.h"

typedef struct {
    char short_bus_id[16];
    unsigned domain, bus, device, product_id, subsystem_id;
    char bus_id[32];
} PciInfo;

enum { CLOCK_GRAPHICS, CLOCK_SM, CLOCK_MEMORY };
enum { UUID_BYTES = 48, NVIDIA_VENDOR = 0x10de };

static NvmlResult give_number(NvmlDevice device, unsigned *answer, unsigned value) {
    NVML_TRY(nvml_check(device, answer));
    *answer = value;
    return NVML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetCount_v2, unsigned *count) {
    return nvml_count(count);
}
NVML_ALIAS(nvmlDeviceGetCount, nvmlDeviceGetCount_v2);

NVML_FUNCTION(nvmlDeviceGetHandleByIndex_v2, unsigned index, NvmlDevice *device) {
    NVML_TRY(nvml_check((NvmlDevice)index + 1, device));
    *device = (NvmlDevice)index + 1;
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);

NVML_FUNCTION(nvmlDeviceGetIndex, NvmlDevice device, unsigned *index) {
    return give_number(device, index, (unsigned)device - 1);
}
NVML_ALIAS(nvmlDeviceGetMinorNumber, nvmlDeviceGetIndex);

NVML_FUNCTION(nvmlDeviceGetName, NvmlDevice device, char *name, unsigned size) {
    NVML_TRY(nvml_check(device, name));
    return nvml_give_text(nvml_gpu.product, name, size);
}

// The bytes of "warpgauge-gpu-00", with the index added to the last.
NVML_FUNCTION(nvmlDeviceGetUUID, NvmlDevice device, char *uuid, unsigned size) {
    NVML_TRY(nvml_check(device, uuid));
    char text[UUID_BYTES];
    snprintf(text, sizeof text, "GPU-77617270-6761-7567-652d-6770752d30%02x",
             (uint8_t)('0' + device - 1));
    return nvml_give_text(text, uuid, size);
}

NVML_FUNCTION(nvmlDeviceGetHandleByUUID, const char *uuid, NvmlDevice *device) {
    NVML_TRY(nvml_check(1, uuid ? device : NULL));
    char text[UUID_BYTES];
    for (NvmlDevice card = 1; !nvmlDeviceGetUUID(card, text, sizeof text); card++)
        if (strcasecmp(uuid, text) == 0)
            return nvmlDeviceGetHandleByIndex_v2((unsigned)card - 1, device);
    return NVML_NOT_FOUND;
}

NVML_FUNCTION(nvmlDeviceGetPciInfo_v3, NvmlDevice device, PciInfo *info) {
    NVML_TRY(nvml_check(device, info));
    *info = (PciInfo){.bus = (uint8_t)device, .product_id = NVIDIA_VENDOR};
    snprintf(info->short_bus_id, sizeof info->short_bus_id, "0000:%02X:00.0", (uint8_t)device);
    snprintf(info->bus_id, sizeof info->bus_id, "00000000:%02X:00.0", (uint8_t)device);
    return NVML_SUCCESS;
}

// domain:bus:device.function, in hexadecimal.
NVML_FUNCTION(nvmlDeviceGetHandleByPciBusId_v2, const char *id, NvmlDevice *device) {
    NVML_TRY(nvml_check(1, id ? device : NULL));
    char *end;
    unsigned long domain = strtoul(id, &end, 16);
    NvmlDevice bus = *end == ':' ? strtoul(end + 1, &end, 16) : 0;
    if (*end != ':')
        return NVML_INVALID_ARGUMENT;
    if (domain || strtoul(end + 1, NULL, 16) || nvml_check(bus, device))
        return NVML_NOT_FOUND;
    *device = bus;
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlDeviceGetHandleByPciBusId, nvmlDeviceGetHandleByPciBusId_v2);

NVML_FUNCTION(nvmlDeviceGetCudaComputeCapability, NvmlDevice device, unsigned *major,
              unsigned *minor) {
    NVML_TRY(give_number(device, major, nvml_gpu.compute_capability / 10));
    return give_number(device, minor, nvml_gpu.compute_capability % 10);
}

NVML_FUNCTION(nvmlDeviceGetMemoryBusWidth, NvmlDevice device, unsigned *bits) {
    return give_number(device, bits, nvml_gpu.dram_bus_bits);
}

// A simulated card's clocks never change. Memory moves data on both edges of its clock.
NVML_FUNCTION(nvmlDeviceGetClockInfo, NvmlDevice device, unsigned clock, unsigned *mhz) {
    NVML_TRY(nvml_check(device, mhz));
    if (clock > CLOCK_MEMORY)
        return NVML_NOT_SUPPORTED;
    double memory_mhz = nvml_gpu.dram_gbps * 1e3 * 8 / (2.0 * nvml_gpu.dram_bus_bits);
    *mhz = (unsigned)((clock == CLOCK_MEMORY ? memory_mhz : nvml_gpu.clock_mhz) + 0.5);
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlDeviceGetMaxClockInfo, nvmlDeviceGetClockInfo);
NVML_ALIAS(nvmlDeviceGetApplicationsClock, nvmlDeviceGetClockInfo);
NVML_ALIAS(nvmlDeviceGetDefaultApplicationsClock, nvmlDeviceGetClockInfo);

NVML_FUNCTION(nvmlDeviceGetCurrentClocksEventReasons, NvmlDevice device, uint64_t *reasons) {
    NVML_TRY(nvml_check(device, reasons));
    *reasons = 0;
    return NVML_SUCCESS;
}
NVML_ALIAS(nvmlDeviceGetCurrentClocksThrottleReasons, nvmlDeviceGetCurrentClocksEventReasons);

// Zero is the default compute mode, the fastest performance state, and "no" to the others.
NVML_FUNCTION(nvmlDeviceGetComputeMode, NvmlDevice device, unsigned *mode) {
    return give_number(device, mode, 0);
}
NVML_ALIAS(nvmlDeviceGetPerformanceState, nvmlDeviceGetComputeMode);
NVML_ALIAS(nvmlDeviceGetPersistenceMode, nvmlDeviceGetComputeMode);
NVML_ALIAS(nvmlDeviceGetDisplayActive, nvmlDeviceGetComputeMode);
NVML_ALIAS(nvmlDeviceIsMigDeviceHandle, nvmlDeviceGetComputeMode);
