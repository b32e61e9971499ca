// Starting the driver, naming devices, and what they can do for each other.
#include <stdio.h>
#include <stdlib.h>

#include "cuda/driver/driver.h"

CUresult cuInit(unsigned flags) {
    REQUIRE(flags == 0);
    return machine_start();
}

CUresult cuDriverGetVersion(int *version) {
    REQUIRE(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER();
    REQUIRE(count);
    *count = (int)machine.device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *result, int ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(result);
    *result = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(name && length > 0);
    (void)snprintf(name, (size_t)length, "%s", machine.gpu.product);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(uuid);
    // No byte is zero, since CuPy reads them as a string.
    *uuid = (CUuuid){"warpgauge-gpu-0"};
    uuid->bytes[sizeof uuid->bytes - 1] = (char)('0' + ordinal);
    return CUDA_SUCCESS;
}

// Only Windows gives a device such an identifier.
CUresult cuDeviceGetLuid(char *luid, unsigned *node_mask, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(luid && node_mask);
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(bytes);
    *bytes = device_capacity();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *text, int length, CUdevice ordinal) {
    int bus;
    TRY(cuDeviceGetAttribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal));
    REQUIRE(text && length > 0);
    (void)snprintf(text, (size_t)length, "0000:%02X:00.0", (unsigned)bus);
    return CUDA_SUCCESS;
}

// [domain:]bus:device[.function], in hexadecimal.
CUresult cuDeviceGetByPCIBusId(CUdevice *result, const char *text) {
    REQUIRE(result && text);
    unsigned long fields[3];
    size_t count = 0;
    char *end;
    do {
        fields[count++] = strtoul(text, &end, 16);
        REQUIRE(end != text);
        text = end + 1;
    } while (*end == ':' && count < COUNT_OF(fields));
    REQUIRE(count >= 2 && (!*end || *end == '.'));
    if ((count == 3 && fields[0]) || fields[count - 1] || fields[count - 2] > MAX_DEVICES)
        return CUDA_ERROR_INVALID_DEVICE;
    return cuDeviceGet(result, (int)fields[count - 2] - 1);
}

CUresult cuDeviceGetExecAffinitySupport(int *supported, CUexecAffinityType type, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(supported && type < CU_EXEC_AFFINITY_TYPE_MAX);
    *supported = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice ordinal, CUdevice peer_ordinal) {
    ENTER_DEVICE(device, ordinal);
    Device *peer;
    TRY(find_device(peer_ordinal, &peer));
    REQUIRE(can);
    *can = peer != device;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from,
                                 CUdevice to) {
    enum { LAST_ATTRIBUTE = CUDA_VERSION >= 13000 ? 5 : 4 };
    int can;
    TRY(cuDeviceCanAccessPeer(&can, from, to));
    if (!can)
        return CUDA_ERROR_INVALID_DEVICE;
    REQUIRE(value && attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
            (int)attribute <= LAST_ATTRIBUTE);
    *value = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
// Cards are on a PCIe bus, which carries no atomics.
CUresult cuDeviceGetHostAtomicCapabilities(unsigned *capabilities,
                                           const CUatomicOperation *operations, unsigned count,
                                           CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    REQUIRE(capabilities && operations && count);
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(operations[i] < CU_ATOMIC_OPERATION_MAX);
        capabilities[i] = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAtomicCapabilities(unsigned *capabilities,
                                          const CUatomicOperation *operations, unsigned count,
                                          CUdevice from, CUdevice to) {
    int rank;
    TRY(cuDeviceGetP2PAttribute(&rank, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK, from, to));
    return cuDeviceGetHostAtomicCapabilities(capabilities, operations, count, from);
}
#endif

// The whole run is profiled, unless it is of nvbench. Not every toolkit has their header.
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

CUresult cuProfilerStart(void) {
    ENTER_CONTEXT(context);
    stopwatch_press(STOPWATCH_BY_PROFILER, true);
    return CUDA_SUCCESS;
}

CUresult cuProfilerStop(void) {
    ENTER_CONTEXT(context);
    stopwatch_press(STOPWATCH_BY_PROFILER, false);
    return CUDA_SUCCESS;
}
