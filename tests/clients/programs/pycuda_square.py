import numpy
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

module = SourceModule("__global__ void square(int *x) { x[threadIdx.x] *= x[threadIdx.x]; }")
numbers = numpy.arange(100, dtype=numpy.int32)
module.get_function("square")(driver.InOut(numbers), block=(100, 1, 1))
assert list(numbers) == [i * i for i in range(100)]
assert gpuarray.sum(gpuarray.to_gpu(numbers) + 1).get() == 99 * 100 * 199 // 6 + 100
