"""Scores every method on nvprof's measurements of Rodinia, on a K40 and a P100.

A run is one kernel's launches at one input size. Half of the sizes are learnt from and the rest
judged, and then the other way round: every other size or, with --by-range, the smaller half. The
data has no regression, so each judged run is also given two, by scaling its columns.
"""

from __future__ import annotations

import argparse
import csv
import gzip
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from judging import METHODS, alarms, diagnose, learn, print_header, print_row, warpgauge

Rows = list[dict[str, str]]

# The factor of each column that changes, and the counter to blame.
FAULTS = {
    "work": ({"duration": 1.1, "inst_executed": 1.1}, "issued_instructions"),
    "loads": ({"duration": 1.2, "global_load_transactions": 2}, "global_load_transactions"),
}
MOST_SIZES = 32


def runs_in(path: Path) -> list[Rows]:
    """Sizes are spread evenly over those measured."""
    runs: dict[tuple[float, float], Rows] = defaultdict(list)
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            runs[float(row["input.size.1"]), float(row["input.size.2"])].append(row)
    sizes = sorted(runs)
    count = min(len(sizes), MOST_SIZES)
    return [runs[sizes[i * len(sizes) // count]] for i in range(count)]


def imported(build: Path, rows: Rows, factors: dict[str, float], path: Path) -> Path:
    if not path.exists():
        with path.with_suffix(".csv").open("w") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            for row in rows:
                scaled = {key: float(row[key]) * factor for key, factor in factors.items()}
                writer.writerow({**row, **scaled})
        warpgauge(build, "import", file.name, "--time-unit", "s", "-o", path)
    return path


def score(
    build: Path, profiles: dict[str, list[Path]], method: str, by_range: bool
) -> Counter[str]:
    counts: Counter[str] = Counter()
    good = profiles["good"]
    middle = len(good) // 2
    halves = (
        (slice(middle), slice(middle, None)) if by_range else (slice(0, None, 2), slice(1, None, 2))
    )
    for taught, judged in (halves, halves[::-1]):
        model = learn(build, good[taught], good[0].with_suffix(f".{method}"), method)
        counts["alarms"] += alarms(diagnose(build, model, good[judged]))
        for fault, (_, cause) in FAULTS.items():
            findings = diagnose(build, model, profiles[fault][judged])["findings"]
            counts["found"] += len(findings)
            counts["right"] += sum(each["metrics"][0] == cause for each in findings)
    return counts


def benchmark(build: Path, files: list[Path], folder: Path, by_range: bool) -> bool:
    totals: dict[str, Counter[str]] = {method: Counter() for method in METHODS}
    versions = {"good": {}, **{fault: factors for fault, (factors, _) in FAULTS.items()}}
    print("False alarms of the runs; found, and right cause first, of twice as many")
    print_header("Kernel and card", "Runs", *METHODS)
    all_runs = 0
    for file in files:
        name, runs = file.name.split(".")[0], runs_in(file)
        profiles = {
            version: [
                imported(build, rows, factors, folder / f"{name}-{version}-{i}.wgp")
                for i, rows in enumerate(runs)
            ]
            for version, factors in versions.items()
        }
        scores = {method: score(build, profiles, method, by_range) for method in METHODS}
        for method in METHODS:
            totals[method] += scores[method]
        print_row(name, len(runs), *map(cell, scores.values()))
        all_runs += len(runs)
    print_row("All", all_runs, *map(cell, totals.values()))
    return totals[METHODS[0]]["alarms"] <= all_runs / 50


def cell(counts: Counter[str]) -> str:
    return f"{counts['alarms']}; {counts['found']}, {counts['right']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("data", type=Path, help="a folder of KERNEL-Tesla-CARD.csv.gz")
    parser.add_argument("--card", default="P100", help="the method was tuned on the K40")
    parser.add_argument("--by-range", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder that keeps profiles for the next time")
    options = parser.parse_args()
    files = sorted(options.data.glob(f"*-Tesla-{options.card}.csv.gz"))
    if not files:
        sys.exit(f"{options.data} has no file of a {options.card}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(
            0
            if benchmark(options.build, files, folder, options.by_range)
            else "Too many false alarms."
        )


if __name__ == "__main__":
    main()
