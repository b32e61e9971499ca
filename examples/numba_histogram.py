"""A histogram in Numba, with atomics on global memory and with a copy for each block.

warpgauge run -- python examples/numba_histogram.py
"""

from typing import Any

import numpy
from numba import cuda, int32

BINS = 64
BLOCKS, THREADS = 216, 256


@cuda.jit(lineinfo=True)
def in_global_memory(values: Any, counts: Any) -> None:
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, values[i], 1)


@cuda.jit(lineinfo=True)
def in_shared_memory(values: Any, counts: Any) -> None:
    own = cuda.shared.array(BINS, int32)
    thread = cuda.threadIdx.x
    if thread < BINS:
        own[thread] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(own, values[i], 1)
    cuda.syncthreads()
    if thread < BINS:
        cuda.atomic.add(counts, thread, own[thread])


def main() -> None:
    on_host = numpy.random.default_rng(0).integers(BINS, size=1 << 19, dtype=numpy.int32)
    values = cuda.to_device(on_host)
    for kernel in (in_global_memory, in_shared_memory):
        counts = cuda.to_device(numpy.zeros(BINS, numpy.int32))
        start, end = cuda.event(), cuda.event()
        start.record()
        kernel[BLOCKS, THREADS](values, counts)
        end.record()
        numpy.testing.assert_array_equal(counts.copy_to_host(), numpy.bincount(on_host))
        print(f"{kernel.py_func.__name__}: {start.elapsed_time(end) * 1e3:.1f} us")


if __name__ == "__main__":
    main()
