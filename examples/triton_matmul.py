"""Triton tunes eight configurations of a half-precision matrix product.

warpgauge run --gpu a100 -- python examples/triton_matmul.py [SIZE]
"""

import sys

import torch
import triton
import triton.language as tl

CONFIGURATIONS = [
    triton.Config({"ROWS": rows, "COLUMNS": columns, "DEPTH": depth}, warps, stages)
    for rows, columns, depth, warps, stages in [
        (32, 64, 32, 2, 4),
        (64, 64, 32, 4, 2),
        (64, 64, 64, 4, 4),
        (64, 128, 32, 4, 4),
        (128, 64, 32, 4, 4),
        (128, 128, 32, 4, 4),
        (128, 128, 64, 8, 3),
        (128, 256, 32, 8, 3),
    ]
]


@triton.autotune(CONFIGURATIONS, key=["size"])
@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    product: tl.tensor,
    size: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    a_tile = a + rows * size + tl.arange(0, DEPTH)[None, :]
    b_tile = b + tl.arange(0, DEPTH)[:, None] * size + columns
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(size // DEPTH):
        sums = tl.dot(tl.load(a_tile), tl.load(b_tile), sums)
        a_tile += DEPTH
        b_tile += DEPTH * size
    tl.store(product + rows * size + columns, sums.to(tl.float16))


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
    if size <= 0 or size % 256:
        sys.exit("SIZE must be a multiple of 256, the largest tile")
    torch.manual_seed(0)
    a, b = torch.randn(2, size, size).half()
    product = torch.empty(size, size, dtype=torch.half, device="cuda")
    operands = a.cuda(), b.cuda(), product

    def multiply() -> None:
        matmul[lambda tile: (size // tile["ROWS"], size // tile["COLUMNS"])](*operands, size)

    multiply()
    torch.testing.assert_close(product.cpu().float(), a.float() @ b.float(), rtol=1e-3, atol=1e-3)
    milliseconds = triton.testing.do_bench(multiply)
    print(f"best: {matmul.best_config}")
    print(f"{milliseconds * 1e3:.1f} us, {2 * size**3 / milliseconds / 1e9:.0f} TFLOP/s")


if __name__ == "__main__":
    main()
