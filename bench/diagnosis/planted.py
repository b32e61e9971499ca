"""Scores every method on regressions planted in GPU kernels.

Each case is a program of its own, learnt from runs at some sizes and judged at others, from half
the least trained on to three times the greatest. Every run has data of its own.
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from judging import METHODS, alarms, diagnose, learn, print_header, print_row, warpgauge

WORK = ("warp_instructions", "issued_instructions", "work_issues")
LOCAL = ("local_load_sectors", "local_store_sectors", "spill_bytes_per_thread")
LOADS, STORES = ("global_load_sectors",), ("global_store_sectors",)
CONFLICTS, DIVERGENCE = ("shared_bank_conflicts",), ("divergent_branches",)
ATOMICS = ("global_atomic_conflicts", "global_atomic_sectors", "work_atomic_serial")
DOUBLES = ("fp64_operations",)

# The counters that are the right cause of each case.
CASES = {
    "tuning": {
        "transpose": CONFLICTS,
        "axpy": LOADS,
        "reduce": DIVERGENCE,
        "product": WORK,
        "spmv": LOADS,
        "decay": DOUBLES,
        "series": WORK,
        "histogram": ATOMICS,
        "scale": WORK,
        "scan": CONFLICTS,
    },
    "scoring": {
        "fir": CONFLICTS,
        "moments": CONFLICTS,
        "speed": LOADS,
        "laplace": LOADS + STORES,
        "gemv": LOADS,
        "to_yuv": STORES,
        "dense": STORES,
        "shade": DIVERGENCE,
        "activate": DIVERGENCE,
        "nearest": LOCAL,
        "outer": LOCAL,
        "price": DOUBLES,
        "compact": ATOMICS,
        "lookup": ("shared_bytes_per_block", "theoretical_occupancy"),
        "nbody": WORK,
        "softmax": (*WORK, "work_sfu"),
        "kepler": WORK,
        "dropout": WORK,
    },
}
LEAST, GREATEST = 30_000, 150_000
TRAINING_RUNS, GOOD_RUNS, BAD_RUNS = 10, 12, 4


class Profiles(NamedTuple):
    taught: list[Path]
    good: list[Path]
    bad: list[Path]
    twins: list[Path]  # the good runs with the inputs of the bad


def sizes_between(draw: random.Random, least: float, greatest: float, count: int) -> list[int]:
    """One from each of `count` equal parts of the logarithmic range."""
    places = [(part + draw.random()) / count for part in range(count)]
    return [round(least * (greatest / least) ** place) for place in places]


def profiles_of(options: argparse.Namespace, case: str) -> Profiles:
    def simulate(version: str, size: int) -> Path:
        path = Path(options.keep, f"{case}-{options.mode}-{version}-{size}.wgp")
        program = options.build / "programs" / f"{options.cases}_{version}"
        if not path.exists():
            flags = ("--gpu", "t4", "--threads", "1", "--mode", options.mode, "-o", path)
            warpgauge(options.build, "run", *flags, "--", program, case, str(size), str(size))
        return path

    draw = random.Random(f"{case} {options.seed}")
    taught = sizes_between(draw, LEAST, GREATEST, TRAINING_RUNS)
    judged = sizes_between(draw, LEAST / 2, GREATEST * 3, GOOD_RUNS)
    step = GOOD_RUNS // BAD_RUNS
    good = [simulate("good", size) for size in judged]
    bad = [simulate("slow", size) for size in judged[1::step]]
    return Profiles([simulate("good", size) for size in taught], good, bad, good[1::step])


def slowdown(build: Path, case: str, good: Path, bad: Path) -> float:
    """In percent, as `compare` finds it on one input."""
    compared = json.loads(warpgauge(build, "compare", good, bad, "--format=json", statuses=(0, 1)))
    kernel = next(each for each in compared["kernels"] if each["kernel"].startswith(case + "("))
    return float(kernel["total"]["change_percent"])


def score(options: argparse.Namespace, case: str, profiles: Profiles, method: str) -> Counter[str]:
    model = learn(options.build, profiles.taught, Path(options.keep, f"{case}.{method}"), method)
    findings = diagnose(options.build, model, profiles.bad)["findings"]
    own = [each for each in findings if each["name"].startswith(case + "(")]
    causes = CASES[options.cases][case]
    return Counter(
        found=len(own),
        right=sum(each["metrics"][0] in causes for each in own),
        alarms=alarms(diagnose(options.build, model, profiles.good)),
    )


def benchmark(options: argparse.Namespace) -> bool:
    cases = options.case or list(CASES[options.cases])
    totals: dict[str, Counter[str]] = {method: Counter() for method in METHODS}
    print(f"Found of {BAD_RUNS} bad runs, right cause first, false alarms of {GOOD_RUNS} good runs")
    print_header("Kernel", "Slowdown", *METHODS)
    for case in cases:
        profiles = profiles_of(options, case)
        changes = [
            slowdown(options.build, case, *pair) for pair in zip(profiles.twins, profiles.bad)
        ]
        cells = []
        for method in METHODS:
            counts = score(options, case, profiles, method)
            totals[method] += counts
            cells.append(f"{counts['found']}, {counts['right']}, {counts['alarms']}")
        spread = f"{statistics.median(changes):.0f}% ({min(changes):.0f} to {max(changes):.0f})"
        print_row(case, spread, *cells)
    bad, good = len(cases) * BAD_RUNS, len(cases) * GOOD_RUNS
    for title, key, runs in (
        ("Found", "found", bad),
        ("Right cause first", "right", bad),
        ("False alarms", "alarms", good),
    ):
        print_row(title, f"of {runs}", *(totals[method][key] for method in METHODS))
    default = totals[METHODS[0]]
    return (
        default["found"] == bad and default["right"] >= 0.9 * bad and default["alarms"] <= good / 50
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--cases", choices=list(CASES), default="scoring")
    parser.add_argument("--case", action="append", help="only this one; may be repeated")
    parser.add_argument("--mode", choices=("timing", "count"), default="timing")
    parser.add_argument("--seed", type=int, default=5, help="of the inputs; 1 to 4 were tuned on")
    parser.add_argument("--keep", type=Path, help="a folder that keeps profiles for the next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.keep = options.keep or Path(folder)
        options.keep.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if benchmark(options) else "The default method missed a target.")


if __name__ == "__main__":
    main()
