"""NVIDIA's own binding reads our NVML, for two A100s; the driver must tell the same story."""

import os
import uuid

import pynvml as nvml

from cuda.bindings import driver


def fails_with(error, function, *arguments):
    try:
        function(*arguments)
    except error:
        return True
    return False


assert fails_with(nvml.NVMLError_Uninitialized, nvml.nvmlDeviceGetCount)
nvml.nvmlInit()
assert nvml.nvmlDeviceGetCount() == 2
assert fails_with(nvml.NVMLError_InvalidArgument, nvml.nvmlDeviceGetHandleByIndex, 2)
other, card = (nvml.nvmlDeviceGetHandleByIndex(index) for index in range(2))
assert nvml.nvmlDeviceGetName(card) == "NVIDIA A100-SXM4-80GB"
assert nvml.nvmlDeviceGetCudaComputeCapability(card) == (8, 0)
assert nvml.nvmlDeviceGetMaxClockInfo(card, nvml.NVML_CLOCK_SM) == 1410
assert nvml.nvmlDeviceGetMaxClockInfo(card, nvml.NVML_CLOCK_MEM) == 1593
assert fails_with(nvml.NVMLError_NotSupported, nvml.nvmlDeviceGetFanSpeed, card)

# NVML has not started the driver, so a forked child still can.
if not (child := os.fork()):
    os._exit(int(driver.cuInit(0)[0]))
assert os.waitpid(child, 0)[1] == 0

driver.cuInit(0)
name = f"GPU-{uuid.UUID(bytes=driver.cuDeviceGetUuid(1)[1].bytes)}"
assert nvml.nvmlDeviceGetUUID(card) == name
assert nvml.nvmlDeviceGetIndex(nvml.nvmlDeviceGetHandleByUUID(name)) == 1
bus = driver.cuDeviceGetPCIBusId(13, 1)[1].rstrip(b"\0 ").decode()
assert nvml.nvmlDeviceGetPciInfo(card).busId == f"0000{bus}"
assert nvml.nvmlDeviceGetIndex(nvml.nvmlDeviceGetHandleByPciBusId(bus)) == 1

driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(1)[1])
driver.cuMemAlloc(4 << 20)
driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0)[1])
assert nvml.nvmlDeviceGetMemoryInfo(other).used == 0
for version in (None, nvml.nvmlMemory_v2):
    memory = nvml.nvmlDeviceGetMemoryInfo(card, version)
    assert (memory.total, memory.used, memory.free) == (80 << 30, 4 << 20, (80 << 30) - (4 << 20))
(process,) = nvml.nvmlDeviceGetComputeRunningProcesses(card)
assert (process.pid, process.usedGpuMemory) == (os.getpid(), 4 << 20)
