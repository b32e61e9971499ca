"""Compare our trees with scikit-learn's on Mangrove's tutorial data: scores, then speed."""

from __future__ import annotations

import argparse
import csv
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np
from running import Warpgauge, verdict
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, PredefinedSplit

TREES = 128
CASES = (
    ("time", "T4", "squared_error", None),
    ("time", "K80", "squared_error", None),
    ("power", "T4", "squared_error", None),
    ("power", "K80", "squared_error", None),
    ("time", "T4", "absolute_error", "sqrt"),
)
SCORES = ("application MAPE", "application median", "sample MAPE", "sample median")
MOST_DEVIATIONS = 4  # of the difference of two means, each from a few seeds


class Data:
    def __init__(
        self, warpgauge: Warpgauge, tutorial: Path, folder: Path, target: str, gpu: str
    ) -> None:
        self.path, features = folder / f"{target}-{gpu}.csv", folder / "features.db"
        warpgauge.run(
            "model", "convert", "-i", tutorial / "cuda_flux_metrics.db", "-o", features, "--force"
        )
        measured = tutorial / f"kernel_{target}_{gpu}.db"
        warpgauge.run(
            "model", "process", "--fdb", features, "--mdb", measured, "-o", self.path, "--force"
        )
        with self.path.open() as file:
            _, *rows = csv.reader(file)
        self.apps = [row[2] for row in rows]
        self.features = np.array([row[5:-1] for row in rows], dtype=float)
        self.targets = np.array([row[-1] for row in rows], dtype=float)
        self.is_time = target == "time"
        self.fitted = np.log(self.targets) if self.is_time else self.targets


def their_scores(data: Data, criterion: str, rule: str | None, seed: int) -> list[float]:
    scores = []
    for groups in (data.apps, range(len(data.apps))):
        answers = np.zeros(len(data.apps))
        for fold, (train, test) in enumerate(
            LeaveOneGroupOut().split(data.features, groups=groups)
        ):
            trees = ExtraTreesRegressor(
                TREES, criterion=criterion, max_features=rule, random_state=100 * seed + fold
            )
            answers[test] = trees.fit(data.features[train], data.fitted[train]).predict(
                data.features[test]
            )
        errors = 100 * abs((np.exp(answers) if data.is_time else answers) / data.targets - 1)
        scores += [errors.mean(), np.median(errors)]
    return scores


def our_scores(
    warpgauge: Warpgauge, data: Data, criterion: str, rule: str | None, seed: int
) -> list[float]:
    grid, model = data.path.with_suffix(".yml"), data.path.with_suffix(".wgm")
    grid.write_text(f"n_estimators: [{TREES}]\ncriterion: [{criterion}]\nmax_features: [{rule}]\n")
    warpgauge.run("model", "cv", "-i", data.path, "-p", grid, "-t", "1", "-o", model, "--force")
    rows = warpgauge.json("model", "loo", "-i", data.path, "-m", model, "--seed", str(seed))[
        "errors"
    ]
    return [row[key] for row in rows for key in ("mean_error_percent", "median_error_percent")]


def deviations_apart(name: str, ours: list[list[float]], theirs: list[list[float]]) -> float:
    most = 0.0
    for score, mine, other in zip(SCORES, zip(*ours), zip(*theirs)):
        # A few seeds of theirs say little about the spread, so the wider one serves for both.
        noise = max(stdev(mine), stdev(other)) * (1 / len(mine) + 1 / len(other)) ** 0.5
        most = max(most, abs(mean(mine) - mean(other)) / noise)
        spreads = "".join(f"{mean(each):>10.1f} +-{stdev(each):<7.1f}" for each in (mine, other))
        print(f"{name:<34}{score:<20}{spreads}", flush=True)
    return most


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def percent_error(trees: Any, features: Any, logarithms: Any) -> float:
    return -float(np.mean(abs(np.exp(trees.predict(features) - logarithms) - 1)))


def compare_speed(warpgauge: Warpgauge, data: Data) -> list[bool]:
    """One trial on one core. Ours also does nested validation, which is left in its time."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    grid = {
        "max_features": [None, "log2", "sqrt"],
        "criterion": ["squared_error", "absolute_error"],
        "n_estimators": [128, 256, 512, 1024],
    }
    ranks = np.argsort(np.argsort(-data.targets))
    split = PredefinedSplit(np.where(ranks < 5, -1, ranks % 3))
    model, largest = data.path.with_suffix(".wgm"), data.path.with_suffix(".yml")
    start = cpu_seconds()
    GridSearchCV(ExtraTreesRegressor(), grid, cv=split, scoring=percent_error).fit(
        data.features, data.fitted
    )
    middle = cpu_seconds()
    warpgauge.run("model", "cv", "-i", data.path, "-t", "1")
    theirs, ours = middle - start, cpu_seconds() - middle
    largest.write_text("n_estimators: [1024]\n")
    warpgauge.run("model", "cv", "-i", data.path, "-p", largest, "-t", "1", "-o", model, "--force")
    latency = warpgauge.json("model", "timemodel", "-i", data.path, "-m", model)["latency"][0]
    return [
        verdict(
            "grid search 5x faster", f"{ours:.2f} s against {theirs:.1f} s", theirs >= 5 * ours
        ),
        verdict(
            "1024 trees answer in 0.2 ms", f"{latency['mean_ms']:.3f} ms", latency["mean_ms"] < 0.2
        ),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("tutorial", type=Path, help="the folder with cuda_flux_metrics.db")
    parser.add_argument(
        "--seeds", type=int, default=3, help="of theirs; ours get four times as many"
    )
    options = parser.parse_args()
    warpgauge, most = Warpgauge(options.build), 0.0
    print(f"{'error in percent, leaving out one':<54}{'ours':>10}{'scikit-learn':>24}")
    with tempfile.TemporaryDirectory() as folder:
        for target, gpu, criterion, rule in CASES:
            data = Data(warpgauge, options.tutorial, Path(folder), target, gpu)
            ours = [
                our_scores(warpgauge, data, criterion, rule, seed)
                for seed in range(4 * options.seeds)
            ]
            theirs = [their_scores(data, criterion, rule, seed) for seed in range(options.seeds)]
            most = max(
                most, deviations_apart(f"{target} {gpu} {criterion} {rule or 'all'}", ours, theirs)
            )
        met = [
            verdict(
                "the same scores", f"at most {most:.1f} deviations apart", most <= MOST_DEVIATIONS
            )
        ]
        met += compare_speed(warpgauge, data)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
