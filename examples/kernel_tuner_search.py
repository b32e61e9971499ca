"""Kernel Tuner searches the block shapes and paddings of a transpose.

warpgauge run --gpu a100 -- python examples/kernel_tuner_search.py
"""

import numpy
from kernel_tuner import tune_kernel

SIZE = 512
SOURCE = """
__global__ void transpose(float *out, const float *in, int size) {
    __shared__ float tile[block_size_x][block_size_x + padding];
    int left = blockIdx.x * block_size_x, top = blockIdx.y * block_size_x;
    for (int row = threadIdx.y; row < block_size_x; row += block_size_y)
        tile[row][threadIdx.x] = in[(top + row) * size + left + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < block_size_x; row += block_size_y)
        out[(left + row) * size + top + threadIdx.x] = tile[threadIdx.x][row];
}
"""


def main() -> None:
    matrix = numpy.random.default_rng(0).random((SIZE, SIZE), dtype=numpy.float32)
    results, _ = tune_kernel(
        "transpose",
        SOURCE,
        problem_size=(SIZE, SIZE),
        arguments=[numpy.zeros_like(matrix), matrix, numpy.int32(SIZE)],
        tune_params={"block_size_x": [8, 32, 64], "block_size_y": [1, 8], "padding": [0, 1]},
        grid_div_y=["block_size_x"],
        answer=[matrix.T.copy(), None, None],
        lang="cupy",
        iterations=1,  # simulated times repeat
        quiet=True,
    )
    for result in sorted(results, key=lambda result: result["time"]):
        shape = "{block_size_x} x {block_size_y}, padding {padding}".format(**result)
        print(f"{shape}: {result['time'] * 1e3:.2f} us")


if __name__ == "__main__":
    main()
