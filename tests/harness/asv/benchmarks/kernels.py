import os
import time
from ctypes import c_size_t

import gpu


def setup(*_):
    gpu.start()


class Gather:
    params = ([1, 8], ["warm", "unfit"])
    param_names = ("blocks",)

    def setup(self, _blocks, kind):
        if kind == "unfit":
            raise NotImplementedError
        self.kernel, self.memory = gpu.load(gpu.gather()), gpu.allocate(1 << 20)
        gpu.free(gpu.allocate(1 << 24))
        gpu.launch(gpu.load(gpu.gather("prepare"), "prepare"), self.memory, 3)

    def time_launch(self, blocks, _kind):
        gpu.launch(self.kernel, self.memory, blocks)


class Once:
    """Its work may not be repeated without setting up again."""

    number = 1

    def setup_cache(self):
        return 4096

    def setup(self, size):
        self.sizes = [size]

    def peakmem_scratch(self, _size):
        gpu.free(gpu.allocate(self.sizes.pop()))

    def track_answer(self, _size):
        return 42


class Copies:
    def setup(self):
        self.host = gpu.made("cuMemAllocHost_v2", c_size_t(1 << 20))
        self.memory = gpu.allocate(1 << 20)
        self.streams = [gpu.made("cuStreamCreate", 1) for _ in range(2)]

    def copy(self, inbound, outbound):
        gpu.call("cuMemcpyHtoDAsync_v2", self.memory, self.host, c_size_t(1 << 20), inbound)
        gpu.call("cuMemcpyDtoHAsync_v2", self.host, self.memory, c_size_t(1 << 20), outbound)
        gpu.call("cuCtxSynchronize")

    def time_in_turn(self):
        self.copy(self.streams[0], self.streams[0])

    def time_at_once(self):
        self.copy(*self.streams)


def time_edited():
    gpu.launch(
        gpu.load(gpu.gather("edited", 20, os.environ.get("OPERATION", "add")), "edited"),
        gpu.allocate(8192),
    )


def time_raises():
    raise ValueError("no <b>such</b> shape")


def time_crashes():
    os._exit(9)


def time_hangs():
    time.sleep(float(os.environ.get("HANG", "0")))
