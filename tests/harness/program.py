"""A program for the tests of reuse, with each of its possible edits as NAME=VALUE."""

import os
import sys
from ctypes import c_size_t, c_uint32

import gpu

edit = dict(word.split("=") for word in sys.argv[1:]).get
print("it ran", flush=True)
gpu.start()
name = edit("name", "gather")
text = gpu.gather("unused", 1, edit("unused", "add")) + "\n" * int(edit("line", "10"))
text += gpu.gather(name, int(edit("line", "10")), edit("operation", "add"))
kernel = gpu.load(text, name, edit("file", "/one/kernels.cu"))
memory, mapped = gpu.allocate(1 << 20), gpu.made("cuMemHostAlloc", c_size_t(1 << 20), 2)
gpu.upload(
    memory, [i * int(edit("stride", "1")) for i in range(32)] + [int(edit("value", "0"))] * 32
)
(c_uint32 * 32).from_address(mapped.value)[:] = [i * int(edit("mapped", "1")) for i in range(32)]

gpu.launch(kernel, mapped)
first = gpu.milliseconds(lambda: gpu.launch(kernel, memory, int(edit("blocks", "4"))))
print(first)
# As a tuner does, it goes by the time that it saw.
if first > float(edit("limit", "0")):
    gpu.launch(kernel, memory, 9)
if edit("sync"):
    gpu.call("cuCtxSynchronize")
other = gpu.made("cuStreamCreate", 1)
gpu.call(
    "cuMemcpyDtoHAsync_v2", mapped, memory, c_size_t(128), other
)  # beside that launch, or after
gpu.fill(gpu.allocate(40 << 20), int(edit("flush", "16")), other)
gpu.launch(kernel, memory)
sys.exit(int(os.environ.get("STATUS", "0")))
