"""Score the shipped models against full simulation, on programs that are not in their corpus."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from running import Warpgauge, verdict

# Every benchmark program of the project that needs no library, at sizes fixed before any training.
PROGRAMS = (
    "saxpy 4194304",
    "sgemm 256",
    "reduce 1048576",
    "stencil 1024",
    "spmv 131072",
    "histogram 2097152",
    "repetitive jacobi 4",
    "repetitive power-method 4",
    "repetitive network 4",
    "repetitive pipeline 4",
    "irregular bfs-random 131072",
    "irregular bfs-lattice 96",
    "irregular skewed-spmv 524288",
    "irregular triangle 4000",
    "irregular bitonic-sort 16384",
    "irregular mandelbrot 384",
    "irregular lu 128",
)
CARDS = ("t4", "v100", "a100", "rtx4090", "h100")
METRICS = ("time_ns", "power_w", "energy_j")
TARGET, LONG_NS = 0.15, 10_000


@dataclass(frozen=True)
class Case:
    """All launches of one kernel in one program, on one card."""

    card: str
    kernel: str
    launch_ns: float  # simulated, on average
    errors: dict[str, float]
    covered: dict[str, bool]


def cases_of(warpgauge: Warpgauge, program: str, folder: Path) -> list[Case]:
    name, *arguments = program.split()
    command = ["--", str(warpgauge.programs / name), *arguments]
    counted, timed = (folder / f"{program}.{mode}.wgp" for mode in ("count", "timing"))
    warpgauge.run("run", "--mode", "count", "-o", counted, *command)
    cases = []
    for card in CARDS:
        warpgauge.run("run", "--gpu", card, "-o", timed, *command)
        truth = {
            each["kernel"]: each["metrics"] for each in warpgauge.json("show", timed)["kernels"]
        }
        for each in warpgauge.json("predict", counted, "--gpu", card)["kernels"]:
            true, bounds = truth[each["kernel"]], each["intervals"]
            errors = {key: each["metrics"][key] / true[key] - 1 for key in METRICS}
            covered = {key: bounds[key][0] <= true[key] <= bounds[key][1] for key in METRICS}
            kernel = f"{program}: {each['kernel'].split('(')[0]}"
            cases.append(Case(card, kernel, true["time_ns"] / each["launches"], errors, covered))
    return cases


def median_error(cases: list[Case], metric: str) -> float:
    return median(abs(case.errors[metric]) for case in cases)


def print_group(name: str, cases: list[Case]) -> None:
    errors = "".join(f"{median_error(cases, metric):>10.1%}" for metric in METRICS)
    worst = max((case.errors["time_ns"] for case in cases), key=abs)
    print(f"{name[:52]:<52}{len(cases):>6}{errors}{worst:>+12.0%}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    warpgauge = Warpgauge(parser.parse_args().build)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(lambda program: cases_of(warpgauge, program, Path(folder)), PROGRAMS)
        cases = [case for each in found for case in each]
    groups = defaultdict(list)
    for case in cases:
        groups[case.kernel].append(case)
    for case in cases:
        groups[case.card].append(case)
    groups["launches of 10 us or more"] = [case for case in cases if case.launch_ns >= LONG_NS]
    groups["all"] = cases
    print(
        f"{'median error':<52}{'cases':>6}{'time':>10}{'power':>10}{'energy':>10}{'worst time':>12}"
    )
    for name, members in groups.items():
        print_group(name, members)
    for metric in METRICS:
        print(f"{metric} was inside its interval in {mean(c.covered[metric] for c in cases):.0%}")
    errors = {metric: median_error(cases, metric) for metric in METRICS}
    met = [
        verdict(f"{key} within 15%", f"{error:.1%}", error <= TARGET)
        for key, error in errors.items()
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
