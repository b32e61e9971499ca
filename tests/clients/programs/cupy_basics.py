"""Each route from CuPy to the GPU, against NumPy: NVRTC, CUB, Thrust, and our libraries."""

import sys

import cupy
import numpy
from numpy.testing import assert_allclose, assert_array_equal

from cuda.bindings import runtime

host = numpy.random.default_rng(0).random((48, 48))
device = cupy.asarray(host)
assert_allclose(cupy.exp(device).get(), numpy.exp(host), rtol=1e-14)
assert_allclose(device.sum().get(), host.sum())
assert_array_equal(cupy.sort(device.ravel()).get(), numpy.sort(host.ravel()))
assert_allclose((device @ device).get(), host @ host)
assert_allclose(cupy.fft.fft(device).get(), numpy.fft.fft(host), atol=1e-12)
# The mean of n uniform numbers has a standard deviation of 1 / sqrt(12 n), here 0.0045.
assert abs(cupy.random.RandomState(1).rand(4096).get().mean() - 0.5) < 0.02

back = numpy.zeros_like(host)
kind = runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost
assert runtime.cudaMemcpy(back.ctypes.data, device.data.ptr, host.nbytes, kind) == (0,)
assert_array_equal(back, host)

cupy.show_config()
if "nvcc" in sys.argv:
    source = 'extern "C" __global__ void twice(double *x) { x[threadIdx.x] *= 2; }'
    cupy.RawKernel(source, "twice", backend="nvcc")((1,), (48,), (device,))
    assert_array_equal(device[0].get(), 2 * host[0])
