"""Measure how time and memory grow at ten times the size; docs/performance.md has the method."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from bench import TARGET_RATES, judged, measure

USUAL_SIZES = {
    "blocks": 20_000,
    "launches": 20_000,
    "trips": 200,
    "kernels": 2000,
    "statements": 5000,
}
GROWTH = 10
MOST_TIME_GROWTH, MOST_MEMORY_GROWTH = 12.5, 1.25
# The text of a module is the program's own data, and a launched kernel's code has to be held.
GROWS_WITH_CODE = ("kernels", "statements")
ROW = "{:<8}{:<12}{:>9}{:>8}{:>8}{:>8}{:>8}{:>8}{:>8}  {}"


def cost(build: Path, mode: str, kind: str, size: int, repeats: int) -> tuple[float, float]:
    options = ["--mode", mode, "--threads", "1"]
    runs = [measure(build, options, build / "bench/loads", kind, str(size)) for _ in range(repeats)]
    return min(run.our_seconds for run in runs), min(run.peak_bytes for run in runs) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    build, all_met = arguments.build.resolve(), True
    print(ROW.format("mode", "what grows", "from", "CPU s", "to", "", "MB", "to", "", ""))
    for mode in TARGET_RATES:
        for kind, size in USUAL_SIZES.items():
            seconds, memory = cost(build, mode, kind, size, arguments.repeats)
            more_seconds, more_memory = cost(build, mode, kind, GROWTH * size, arguments.repeats)
            most_memory = GROWTH if kind in GROWS_WITH_CODE else MOST_MEMORY_GROWTH
            met = more_seconds <= MOST_TIME_GROWTH * seconds and more_memory <= most_memory * memory
            times = (f"{seconds:.2f}", f"{more_seconds:.2f}", f"{more_seconds / seconds:.1f}x")
            sizes = (f"{memory:.0f}", f"{more_memory:.0f}", f"{more_memory / memory:.2f}x")
            print(ROW.format(mode, kind, size, *times, *sizes, judged(met)), flush=True)
            all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
