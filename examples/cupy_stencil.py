"""Heat diffusion in CuPy, written with slices and as one kernel, and what each costs.

warpgauge run -- python examples/cupy_stencil.py
"""

from __future__ import annotations

from typing import Any

import cupy
import numpy
from cupyx.profiler import benchmark

SIZE = 512

fused = cupy.ElementwiseKernel(
    "T centre, T north, T south, T west, T east",
    "T heat",
    "heat = T(0.2) * (centre + north + south + west + east)",
    "diffuse",
)


def neighbours(grid: Any) -> tuple[Any, ...]:
    return grid[1:-1, 1:-1], grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]


def with_slices(grid: Any) -> Any:
    centre, north, south, west, east = neighbours(grid)
    return 0.2 * (centre + north + south + west + east)


def as_one_kernel(grid: Any) -> Any:
    return fused(*neighbours(grid))


def main() -> None:
    on_host = numpy.random.default_rng(0).random((SIZE, SIZE), dtype=numpy.float32)
    grid = cupy.asarray(on_host)
    for step in (with_slices, as_one_kernel):
        numpy.testing.assert_allclose(step(grid).get(), with_slices(on_host), rtol=1e-6)
        print(f"{step.__name__}: {benchmark(step, (grid,)).gpu_times.mean() * 1e6:.1f} us")


if __name__ == "__main__":
    main()
