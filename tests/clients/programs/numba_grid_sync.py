"""Each row is the one above it, rotated by a block, so a block that runs ahead reads zeros."""

import numpy
from numba import cuda

ROWS, BLOCKS, THREADS = 6, 5, 64


@cuda.jit
def rotate(table):
    column, grid = cuda.grid(1), cuda.cg.this_grid()
    for row in range(1, ROWS):
        table[row, column] = table[row - 1, (column + THREADS) % table.shape[1]]
        grid.sync()


first = numpy.arange(1, BLOCKS * THREADS + 1, dtype=numpy.int32)
table = cuda.to_device(numpy.pad(first[None], ((0, ROWS - 1), (0, 0))))
rotate[BLOCKS, THREADS](table)
expected = [numpy.roll(first, -THREADS * row) for row in range(ROWS)]
numpy.testing.assert_array_equal(table.copy_to_host(), expected)
