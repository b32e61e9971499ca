"""Just enough of the driver API for test programs, so that they need no compiler."""

import ctypes
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p

# Thread i reads the word that word i points to: 9 instructions.
GATHER = """
.visible .entry {name}(.param .u64 data) {{
    .reg .b32 %r<3>; .reg .b64 %rd<4>;
    .loc 1 {line} 0
    ld.param.u64 %rd0, [data];
    mov.u32 %r0, %tid.x;
    mad.wide.u32 %rd1, %r0, 4, %rd0;
    ld.global.u32 %r1, [%rd1];
    .loc 1 {next_line} 0
    mad.wide.u32 %rd2, %r1, 4, %rd0;
    ld.global.u32 %r2, [%rd2];
    {operation}.u32 %r2, %r2, %r1;
    st.global.u32 [%rd1+4096], %r2;
    ret;
}}
"""

driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if status := getattr(driver, name)(*arguments):
        raise RuntimeError(f"{name} gave {status}")


def made(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def start():
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))


def gather(name="gather", line=10, operation="add"):
    return GATHER.format(name=name, line=line, next_line=line + 1, operation=operation)


def load(text, name="gather", file="kernels.cu"):
    """Without a file, it has no source lines."""
    lines = [line for line in text.splitlines() if file or ".loc" not in line]
    lines = [".version 8.0", ".target sm_80", ".address_size 64", *lines, f'.file 1 "{file}"']
    module = made("cuModuleLoadData", "\n".join(lines).encode())
    return made("cuModuleGetFunction", module, name.encode())


def allocate(size):
    return made("cuMemAlloc_v2", c_size_t(size))


def free(memory):
    call("cuMemFree_v2", memory)


def fill(memory, size, stream=None):
    call("cuMemsetD8Async", memory, 0, c_size_t(size), stream)


def upload(memory, words):
    call(
        "cuMemcpyHtoD_v2", memory, (ctypes.c_uint32 * len(words))(*words), c_size_t(4 * len(words))
    )


def launch(kernel, memory, blocks=1, stream=None):
    argument = c_uint64(memory.value)
    arguments = (c_void_p * 1)(ctypes.addressof(argument))
    call("cuLaunchKernel", kernel, blocks, 1, 1, 32, 1, 1, 0, stream, arguments, None)


def milliseconds(work):
    first, last, elapsed = made("cuEventCreate", 0), made("cuEventCreate", 0), c_float()
    call("cuEventRecord", first, None)
    work()
    call("cuEventRecord", last, None)
    call("cuCtxSynchronize")
    call("cuEventElapsedTime", byref(elapsed), first, last)
    return elapsed.value
