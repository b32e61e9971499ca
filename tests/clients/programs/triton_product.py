"""Tunes and times a small product in Triton, on CuPy's arrays, so that it needs no PyTorch."""

import cupy
import numpy
import triton
import triton.language as tl

SIZE = 64


class Tensor:
    def __init__(self, array):
        self.array = cupy.asarray(array)
        self.dtype = str(array.dtype)

    def data_ptr(self):
        return self.array.data.ptr


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (2, 4)], key=[])
@triton.jit
def square(matrix, product, size: tl.constexpr):
    cells = tl.arange(0, size)[:, None] * size + tl.arange(0, size)[None, :]
    tile = tl.load(matrix + cells)
    tl.store(product + cells, tl.dot(tile, tile))


# Products and sums of small integers are exact.
host = numpy.random.default_rng(0).integers(-8, 8, (SIZE, SIZE)).astype(numpy.float32)
matrix, product = Tensor(host.astype(numpy.float16)), Tensor(numpy.zeros_like(host))
median, low, high = triton.testing.do_bench(
    lambda: square[(1,)](matrix, product, SIZE), quantiles=(0.5, 0.2, 0.8)
)
assert low <= median <= high
numpy.testing.assert_array_equal(product.array.get(), host @ host)
print(f"do_bench: {median * 1e3:.3f} us")
