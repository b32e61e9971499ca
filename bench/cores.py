"""Measure what more threads gain; docs/performance.md has the method."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, median

from bench import SIZES, TARGET_RATES, TINY_LAUNCHES, judged, measure

TARGET_ON_TWO, MOST_TINY_LOSS, MANY_CORES = 1.6, 1.05, 16
GEMM = ["f16", "tn", "2048", "2048", "1024"]
ROW = "{:<11}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}"


def seconds_on(build: Path, mode: str, threads: int, program: list[str]) -> float:
    return measure(build, ["--mode", mode, "--threads", str(threads)], *program).kernel_seconds


def seconds_side_by_side(build: Path, mode: str, copies: int, program: list[str]) -> float:
    """Separate runs share nothing but the machine, so they show what it can give at best."""
    with ThreadPoolExecutor(copies) as pool:
        runs = [pool.submit(seconds_on, build, mode, 1, program) for _ in range(copies)]
        return sum(run.result() for run in runs) / copies


def median_ratio(numerators: list[float], denominators: list[float]) -> float:
    """Of runs that followed each other, since the machine's own speed drifts."""
    return median(a / b for a, b in zip(numerators, denominators))


def speed_up(
    build: Path, mode: str, name: str, program: list[str], threads: int, repeats: int
) -> float:
    alone, together, side_by_side = [], [], []
    for _ in range(repeats):
        alone.append(seconds_on(build, mode, 1, program))
        together.append(seconds_on(build, mode, threads, program))
        side_by_side.append(seconds_side_by_side(build, mode, threads, program))
    gain = median_ratio(alone, together)
    ceiling = threads * median_ratio(alone, side_by_side)
    # Amdahl's law, solved for the share; it takes in every overhead of sharing the work.
    serial = max((threads / gain - 1) / (threads - 1), 0)
    implied = 1 / (serial + (1 - serial) / MANY_CORES)
    times = (f"{median(alone):.3f}", f"{median(together):.3f}", f"{gain:.2f}x", f"{ceiling:.2f}x")
    print(ROW.format(name, *times, f"{serial:.0%}", f"{implied:.1f}x"), flush=True)
    return gain


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--mode", choices=TARGET_RATES, action="append")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    build, threads, repeats = arguments.build.resolve(), arguments.threads, arguments.repeats
    if threads < 2 or repeats < 1:
        parser.error("it needs at least two threads and one repeat")
    programs = {name: [str(build / "programs" / name), str(size)] for name, size in SIZES.items()}
    programs["f16 GEMM"] = [str(build / "bench/gemm/gemm_product"), *GEMM]
    tiny = [str(build / "bench/loads"), "launches", str(TINY_LAUNCHES // 4)]
    all_met = True
    for mode in arguments.mode or TARGET_RATES:
        print(f"\n{mode} mode: wall seconds in kernels, the median of {repeats}")
        print(ROW.format("", 1, threads, "gain", "ceiling", "serial", f"on {MANY_CORES}"))
        gain = geometric_mean(
            speed_up(build, mode, name, program, threads, repeats)
            for name, program in programs.items()
        )
        print(
            f"geometric mean {gain:.2f}x; target {TARGET_ON_TWO}x: {judged(gain >= TARGET_ON_TWO)}"
        )
        pairs = [
            [seconds_on(build, mode, count, tiny) for count in (1, threads)]
            for _ in range(2 * repeats)
        ]
        loss = median(together / alone for alone, together in pairs)
        print(
            f"tiny launches take {loss:.2f} of their time on one: {judged(loss <= MOST_TINY_LOSS)}"
        )
        all_met &= gain >= TARGET_ON_TWO and loss <= MOST_TINY_LOSS
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
