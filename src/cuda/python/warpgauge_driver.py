"""The few calls of our own libraries that the adapters need, whichever client is in use."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path

TABLE_ID = b"warpgauge-table1"  # exports/export_table.h
REMARK_POSITION = 1
STOPWATCH_POSITION = 2
ATTRIBUTE_L2_BYTES = 38
RENAMED_IN_12 = {
    "cudaGetDeviceProperties",
    "cudaSignalExternalSemaphoresAsync",
    "cudaStreamGetCaptureInfo",
    "cudaWaitExternalSemaphoresAsync",
}


@functools.lru_cache(maxsize=None)
def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).parent.parent / name))


def call(function: str, *arguments: object) -> None:
    name = "libnvidia-ml.so.1" if function.startswith("nvml") else "libcuda.so.1"
    if status := getattr(library(name), function)(*arguments):
        raise RuntimeError(f"{function} failed with error {status}")


def remark(message: str) -> None:
    """Prints it once, and keeps it in the profile."""
    table = ctypes.POINTER(ctypes.CFUNCTYPE(None, ctypes.c_char_p))()
    call("cuGetExportTable", byref(table), TABLE_ID)
    table[REMARK_POSITION](message.encode())


@contextmanager
def measured() -> Iterator[None]:
    """Under `run --suite`, what the GPU does outside this is set-up."""
    table = ctypes.POINTER(ctypes.CFUNCTYPE(None, c_int))()
    call("cuGetExportTable", byref(table), TABLE_ID)
    table[STOPWATCH_POSITION](1)
    try:
        yield
    finally:
        table[STOPWATCH_POSITION](0)


def compute_capability() -> int:
    """Through NVML, since a process that starts the driver can no longer fork."""
    card, major, minor = c_void_p(), c_int(), c_int()
    call("nvmlInit_v2")
    call("nvmlDeviceGetHandleByIndex_v2", 0, byref(card))
    call("nvmlDeviceGetCudaComputeCapability", card, byref(major), byref(minor))
    call("nvmlShutdown")
    return major.value * 10 + minor.value


@contextmanager
def stopwatch(stream: int, *, cold: bool) -> Iterator[Callable[[Callable[[], object]], float]]:
    """Gives a function that times work on the stream, in simulated milliseconds."""
    device, l2_bytes, elapsed = c_int(), c_int(), ctypes.c_float()
    start, end, buffer, queue = c_void_p(), c_void_p(), c_void_p(), c_void_p(stream)
    call("cuCtxGetDevice", byref(device))
    call("cuDeviceGetAttribute", byref(l2_bytes), ATTRIBUTE_L2_BYTES, device)
    flushed = c_size_t(l2_bytes.value)

    def measure(work: Callable[[], object]) -> float:
        if cold:
            call("cuMemsetD8Async", buffer, 0, flushed, queue)
        call("cuEventRecord", start, queue)
        work()
        call("cuEventRecord", end, queue)
        call("cuCtxSynchronize")
        call("cuEventElapsedTime", byref(elapsed), start, end)
        return elapsed.value

    with ExitStack() as resources:
        driver = library("libcuda.so.1")
        for event in (start, end):
            call("cuEventCreate", byref(event), 0)
            resources.callback(driver.cuEventDestroy_v2, event)
        if cold:
            call("cuMemAlloc_v2", byref(buffer), flushed)
            resources.callback(driver.cuMemFree_v2, buffer)
        yield measure


def runtime_function(name: str, major: int, *, per_thread: bool) -> int | None:
    """The address in our runtime that this name has in a C program; None where we have none."""
    runtime = library(f"libcudart.so.{major}")
    if major == 12 and name in RENAMED_IN_12:
        name += "_v2"
    for suffix in ("_ptsz", "_ptds", "") if per_thread else ("",):
        if hasattr(runtime, name + suffix):
            return ctypes.cast(getattr(runtime, name + suffix), c_void_p).value
    return None


def set_capsule(capsule: object, address: int) -> None:
    prototype = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_void_p)
    prototype(("PyCapsule_SetPointer", ctypes.pythonapi))(capsule, address)
