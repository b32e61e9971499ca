"""Trains LeNet-5 for a few steps, on digits that it draws itself.

warpgauge run --gpu a100 --sample -- python examples/lenet.py [STEPS]
"""

from __future__ import annotations

import sys

import torch
from torch import nn
from torch.cuda import nvtx

BATCH = 64
# The strokes of a seven-segment display: rows, columns, and the digits that light it.
SEGMENTS = [
    (slice(4, 7), slice(8, 20), "02356789"),
    (slice(13, 16), slice(8, 20), "2345689"),
    (slice(22, 25), slice(8, 20), "0235689"),
    (slice(4, 16), slice(8, 11), "045689"),
    (slice(4, 16), slice(17, 20), "01234789"),
    (slice(13, 25), slice(8, 11), "0268"),
    (slice(13, 25), slice(17, 20), "013456789"),
]


def digits(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    shapes = torch.zeros(10, 1, 28, 28)
    for rows, columns, lit in SEGMENTS:
        shapes[[int(digit) for digit in lit], 0, rows, columns] = 2
    labels = torch.randint(10, (count,))
    return shapes[labels] + torch.randn(count, 1, 28, 28) / 4, labels


def lenet() -> nn.Sequential:
    layers = {
        "conv1": nn.Sequential(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        "conv2": nn.Sequential(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        "dense1": nn.Sequential(nn.Flatten(), nn.Linear(400, 120), nn.ReLU()),
        "dense2": nn.Sequential(nn.Linear(120, 84), nn.ReLU()),
        "output": nn.Linear(84, 10),
    }
    model = nn.Sequential()
    for name, layer in layers.items():
        model.add_module(name, layer)
    return model


def train_step(
    model: nn.Sequential, optimizer: torch.optim.Optimizer, x: torch.Tensor, labels: torch.Tensor
) -> float:
    """The ranges only name parts of the profile."""
    with nvtx.range("step"):
        for name, layer in model.named_children():
            with nvtx.range(name):
                x = layer(x)
        loss = nn.functional.cross_entropy(x, labels)
        with nvtx.range("backward"):
            optimizer.zero_grad()
            loss.backward()
        with nvtx.range("optimizer"):
            optimizer.step()
    return float(loss.item())


def main(steps: int) -> None:
    torch.manual_seed(0)
    model = lenet().cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for step in range(steps):
        images, labels = (tensor.cuda() for tensor in digits(BATCH))
        start.record()
        loss = train_step(model, optimizer, images, labels)
        end.record()
        end.synchronize()
        print(f"step {step}: loss {loss:.4f}, {start.elapsed_time(end):.3f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
