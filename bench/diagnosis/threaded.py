"""Scores every method on regressions planted in threaded CPU programs.

Each program is learnt from runs at some sizes and judged later at others, a third beyond them each
way. Every run has data of its own. Sharing costs nothing unless threads run at the same time, so
the machine should be idle while the runs are recorded.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from judging import METHODS, alarms, diagnose, learn, print_header, print_row, warpgauge

CASES = {
    "queues": "false sharing",
    "tokens": "true sharing",
    "sessions": "lock contention",
    "clusters": "needless square roots",
    "archive": "7.8% more work",
    "thumbnails": "page faults",
    "columns": "lost locality",
    "graph": "remote memory",
}
RUNS = {"taught": 30, "good": 50, "bad": 10}
TAUGHT_SIZES, JUDGED_SIZES = (66, 150), (50, 200)
MOST_THREADS = 8


class Run(NamedTuple):
    case: str
    role: str
    threads: int
    size: int
    seed: int
    path: Path


def runs_of(options: argparse.Namespace, case: str) -> list[Run]:
    """Training has the even sizes, and judging the odd ones."""
    draw = random.Random(f"{case} {options.seed}")
    most_threads = min(len(os.sched_getaffinity(0)), MOST_THREADS)
    runs = []
    for role, count in RUNS.items():
        least, greatest = TAUGHT_SIZES if role == "taught" else JUDGED_SIZES
        for number in range(count):
            size = round(least * (greatest / least) ** ((number + draw.random()) / count))
            size = size // 2 * 2 + (role != "taught")
            path = options.keep / f"{case}-{options.seed}-{role}-{number}.wgp"
            threads, seed = draw.randint(2, most_threads), draw.getrandbits(32)
            runs.append(Run(case, role, threads, size, seed, path))
    return runs


def record(options: argparse.Namespace, runs: list[Run]) -> None:
    """All training comes first, as it does in use. Otherwise the order is random."""
    shuffled = random.Random(options.seed).sample(runs, len(runs))
    for run in sorted(shuffled, key=lambda run: run.role != "taught"):
        version = "bad" if run.role == "bad" else "good"
        program = options.build / "bench/diagnosis/cpu" / f"{run.case}_{version}"
        inputs = map(str, (run.threads, run.size, run.seed))
        if not run.path.exists():
            warpgauge(options.build, "record", "-o", run.path, "--", program, *inputs)


def record_crowded_again(options: argparse.Namespace, cases: list[str]) -> None:
    """Does as the default method's warning says, to good and bad runs alike."""
    pending = {}
    for case in cases:
        runs = runs_of(options, case)
        taught = [run.path for run in runs if run.role == "taught"]
        model = learn(options.build, taught, options.keep / f"{case}.default", METHODS[0])
        pending[model] = [run for run in runs if run.role != "taught"]
    deadline = time.monotonic() + options.patience
    while pending and time.monotonic() < deadline:
        model = next(iter(pending))
        runs = pending.pop(model)
        judged = diagnose(options.build, model, [run.path for run in runs])["runs"]
        runs = [run for run, verdict in zip(runs, judged) if verdict["crowded"]]
        for run in runs:
            first = run.path.with_suffix(".first")
            run.path.unlink() if first.exists() else run.path.rename(first)
        record(options, runs)
        if runs:
            pending[model] = runs


def first_tries(profiles: list[Path]) -> list[Path]:
    firsts = (path.with_suffix(".first") for path in profiles)
    return [first if first.exists() else path for first, path in zip(firsts, profiles)]


def unit_cost(build: Path, profiles: list[Path]) -> float:
    shown = (json.loads(warpgauge(build, "show", path, "--format=json")) for path in profiles)
    totals = (each["regions"][0]["metrics"] for each in shown)
    return float(statistics.median(each["active_ns"] / each["work"] for each in totals))


def score(options: argparse.Namespace, runs: list[Run], totals: dict[str, Counter[str]]) -> None:
    build, case = options.build, runs[0].case
    taught, good, bad = ([run.path for run in runs if run.role == role] for role in RUNS)
    cells, causes = [], Counter[str]()
    for method in METHODS:
        model = learn(build, taught, options.keep / f"{case}.{method}", method)
        diagnosis = diagnose(build, model, bad)
        counts = Counter(found=alarms(diagnosis), alarms=alarms(diagnose(build, model, good)))
        counts["first_found"] = alarms(diagnose(build, model, first_tries(bad)))
        counts["first_alarms"] = alarms(diagnose(build, model, first_tries(good)))
        totals[method] += counts
        cells.append(f"{counts['found']}, {counts['alarms']}")
        if method == METHODS[0]:
            causes.update(finding["metrics"][0] for finding in diagnosis["findings"])
    slowdown = unit_cost(build, bad) / unit_cost(build, good) - 1
    blamed = f"`{causes.most_common(1)[0][0]}`" if causes else ""
    print_row(f"`{case}`", CASES[case], f"{slowdown:.0%}", *cells, blamed)


def benchmark(options: argparse.Namespace) -> bool:
    cases = options.case or list(CASES)
    if "graph" in cases and len(list(Path("/sys/devices/system/node").glob("node[0-9]*"))) < 2:
        print("Skipped `graph`: this machine has one NUMA node.")
        cases.remove("graph")
    runs = [run for case in cases for run in runs_of(options, case)]
    record(options, runs)
    record_crowded_again(options, cases)
    if options.record_only or not runs:
        return True
    facts = json.loads(warpgauge(options.build, "show", runs[0].path, "--format=json"))["run"]
    print(f"With {facts['cpu_counters']} counters, on {facts.get('hardware', 'this machine')}:")
    print(f"found of {RUNS['bad']} bad runs, and false alarms of {RUNS['good']} good runs")
    print_header("Program", "Planted", "Slowdown", *METHODS, "Blamed first")
    totals: dict[str, Counter[str]] = {method: Counter() for method in METHODS}
    for case in cases:
        score(options, [run for run in runs if run.case == case], totals)
    bad, good = len(cases) * RUNS["bad"], len(cases) * RUNS["good"]
    for title, key, count in (
        ("Found", "found", bad),
        ("False alarms", "alarms", good),
        ("Found at the first try", "first_found", bad),
        ("False alarms at the first try", "first_alarms", good),
    ):
        print_row(title, f"of {count}", "", *(totals[method][key] for method in METHODS), "")
    repeated = sum(run.path.with_suffix(".first").exists() for run in runs)
    print(f"{repeated} of {bad + good} runs had shared a core, and were recorded again.")
    return totals[METHODS[0]]["found"] == bad and totals[METHODS[0]]["alarms"] <= good / 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--case", action="append", choices=list(CASES), help="may be repeated")
    parser.add_argument("--seed", type=int, default=7, help="of the inputs; 1 to 6 are for tuning")
    parser.add_argument("--keep", type=Path, help="a folder that keeps profiles for the next time")
    parser.add_argument("--patience", type=float, default=60, help="seconds for recording again")
    parser.add_argument("--record-only", action="store_true", help="with --keep, to score later")
    options = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("These programs need two processors.")
    with tempfile.TemporaryDirectory() as folder:
        options.keep = options.keep or Path(folder)
        options.keep.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if benchmark(options) else "The default method missed a target.")


if __name__ == "__main__":
    main()
