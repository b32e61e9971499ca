"""Reads the result files of RRZE-HPC/gpu-benches as curves for our probes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, List, Tuple

KIB = 1024
# Further on, the curves are flat and only cost time and memory.
MOST_CHASED_BYTES, MOST_SMALL_KERNEL_ELEMENTS = 256 << 20, 2 << 20
L2_STREAM_KIB = 2000  # of two arrays; four of them fit in every card's L2

# Our name for the card behind each of their files. Their "h200" is the GH200.
CARDS = {
    "v100": "v100",
    "a100": "a100",
    "a100_80": "a100",
    "a100_40": "a100-40gb",
    "a40": "a40",
    "l40": "l40",
    "h100_pcie": "h100-pcie",
    "gh200": "gh200",
    "h200": "gh200",
}


@dataclass(frozen=True)
class Point:
    arguments: tuple[int, ...]  # for the probe
    measured: float


Curves = Iterator[Tuple[str, List[Point]]]  # each with the name of its probe


def rows_of(text: str) -> list[list[float]]:
    """The numbers of each line that starts with one."""
    lines = (line for line in text.splitlines() if re.match(r"\s*\d", line))
    return [[float(number) for number in re.findall(r"\d+\.?\d*", line)] for line in lines]


def point(measured: float, *arguments: float) -> Point:
    return Point(tuple(map(int, arguments)), measured)


def latency(_card: str, text: str) -> Curves:
    points = (point(row[4], row[2] * KIB) for row in rows_of(text))
    yield "latency", [each for each in points if each.arguments[0] <= MOST_CHASED_BYTES]


def cache(card: str, text: str) -> Curves:
    # Two files are from earlier versions of the benchmark.
    kind, threads = {"v100": ("double", 256), "l40": ("float", 256)}.get(card, ("float", 512))
    yield f"cache-{kind}", [point(row[3], row[0] * KIB, threads) for row in rows_of(text)]


def l2_cache(_card: str, text: str) -> Curves:
    yield "l2-cache", [point(row[4], row[1] * KIB) for row in rows_of(text)]


def stream_shape(card: str, row: list[float]) -> tuple[float, float]:
    """Threads in a block, and blocks on an SM. Two older files do not give the second."""
    if card == "h100-pcie":
        return row[0], 2
    if card == "a100-40gb":
        return (row[0], 1) if row[0] < 128 or row[0] % 64 else (row[0] / 2, 2)
    return row[0], row[2]


def stream(card: str, text: str) -> Curves:
    triad = "triad3" if card in ("h100-pcie", "a100-40gb") else "triad"
    for column, kernel in enumerate(("write", "read", "scale", triad, "3pt", "5pt"), -6):
        points = [point(row[column], *stream_shape(card, row)) for row in rows_of(text)]
        yield f"stream-{kernel}", points


def l2_stream(_card: str, text: str) -> Curves:
    rows = rows_of(text)
    kib = min((row[3] for row in rows), key=lambda size: abs(size - L2_STREAM_KIB))
    rows = [row for row in rows if row[3] == kib]
    for index, kernel in enumerate(("read", "scale", "triad", "write")):
        points = [point(row[6 + 3 * index], row[0], row[1], kib * KIB / 2) for row in rows]
        yield f"l2-stream-{kernel}", points


def strides(_card: str, text: str) -> Curves:
    for kind in ("float", "double"):
        found = re.findall(rf"^{kind} +stride +(\d+) +\d+ +(\S+)", text, re.MULTILINE)
        yield f"strides-{kind}", [point(float(cycles), int(stride)) for stride, cycles in found]


def small_kernels(_card: str, text: str) -> Curves:
    rows = [row for row in rows_of(text) if row[0] <= MOST_SMALL_KERNEL_ELEMENTS]
    for column, threads in ((-6, 32), (-3, 256)):
        yield "small-kernels", [point(row[column], row[0], threads) for row in rows]


@dataclass(frozen=True)
class Benchmark:
    read: Callable[[str, str], Curves]
    points: int  # of each curve, unless all are asked for
    has_target: bool


BENCHMARKS = {
    "latency": Benchmark(latency, 24, True),
    "cache": Benchmark(cache, 12, True),
    "l2-cache": Benchmark(l2_cache, 12, True),
    "stream": Benchmark(stream, 6, True),
    "l2-stream": Benchmark(l2_stream, 3, False),
    "strides": Benchmark(strides, 65, False),
    "small-kernels": Benchmark(small_kernels, 4, False),
}


def files_of(folder: Path, benchmark: str) -> Iterator[tuple[str, Path]]:
    for stem, card in CARDS.items():
        path = folder / f"gpu-{benchmark}" / f"{stem}.txt"
        if path.is_file():
            yield card, path
