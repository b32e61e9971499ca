"""Scores our step detection and asv's on steps planted in the noise of real asv results.

Usage: detection.py BUILD RESULTS [tuning]

Benchmarks are split in two by a hash of their class. Our constants were chosen on one half, which
`tuning` scores; asv gets the threshold that suits it best there. The other half is the test.
"""

from __future__ import annotations

import importlib
import json
import math
import random
import statistics
import subprocess
import sys
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

Points = list[tuple[float, float]]  # a value, and its margin as a fraction of it
Steps = list[tuple[int, float, float]]  # a place, and the values before and after it
Pieces = list[tuple[int, int, float, float, float]]  # as asv's detect_steps gives them

SERIES = 400
LENGTHS = (60, 300)
SMOOTHING = 20  # on each side
SIZES = (0.03, 0.30)
TOLERANCE = 2
OUR_THRESHOLD = 0.02
ASV_THRESHOLDS = (0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.05)
CASES_OF_A_BENCHMARK = 4


@dataclass
class Trial:
    points: Points
    planted: Steps


def read_series(results: Path) -> dict[tuple[str, ...], Points]:
    dated = defaultdict(list)
    for path in sorted(results.glob("*/*-*.json")):
        run = json.loads(path.read_bytes())
        for name, columns in run["results"].items():
            row = {run["result_columns"][i]: column for i, column in enumerate(columns)}
            values = row["result"] or []
            for i in range(0, len(values), len(values) // CASES_OF_A_BENCHMARK + 1):
                if values[i] and values[i] > 0:
                    ends = [(row.get(f"stats_ci_99_{end}") or values)[i] or 0 for end in "ab"]
                    margin = (ends[1] - ends[0]) / 2 / values[i]
                    key = (name, str(i), str(row.get("version")), path.parent.name, run["env_name"])
                    dated[key].append((run["date"], values[i], margin if margin < math.inf else 0))
    return {key: [point[1:] for point in sorted(points)] for key, points in dated.items()}


def noise_of(points: Points, untouched: bool) -> Points | None:
    """Divides by a running median, or else keeps only what that finds level within 2%."""
    values = [value for value, _ in points]
    trend = [
        statistics.median(values[max(i - SMOOTHING, 0) : i + SMOOTHING + 1])
        for i in range(len(values))
    ]
    if untouched:
        return points if max(trend) < 1.02 * min(trend) else None
    return [(value / trend[i], margin) for i, (value, margin) in enumerate(points)]


def plant(noise: Points, chance: random.Random) -> Trial:
    places: list[int] = []
    for _ in range(chance.randrange(4)):
        place = chance.randrange(5, len(noise) - 4)
        if all(abs(place - other) >= 5 for other in places):
            places.append(place)
    level, points, planted = 1.0, [], []
    for i, (value, margin) in enumerate(noise):
        if i in places:
            size = 1 + SIZES[0] * (SIZES[1] / SIZES[0]) ** chance.random()
            after = level * size if chance.random() < 2 / 3 else level / size
            planted.append((i, level, after))
            level = after
        points.append((value * level, margin))
    return Trial(points, planted)


def trials_of(series: dict[tuple[str, ...], Points], half: int, untouched: bool) -> list[Trial]:
    chance = random.Random(half)
    keys = [key for key in sorted(series) if len(series[key]) >= LENGTHS[0]]
    keys = [key for key in keys if zlib.crc32(key[0].rpartition(".")[0].encode()) % 2 == half]
    chance.shuffle(keys)
    trials: list[Trial] = []
    for key in keys:
        length = min(chance.randint(*LENGTHS), len(series[key]))
        start = chance.randint(0, len(series[key]) - length)
        if noise := noise_of(series[key][start : start + length], untouched):
            trials.append(plant(noise, chance))
        if len(trials) == SERIES:
            break
    return trials


def our_steps(build: Path, trials: list[Trial]) -> list[Steps]:
    lines = (" ".join(f"{v} {v * margin}" for v, margin in trial.points) for trial in trials)
    command = [str(build / "bench/publishing/detect_steps"), str(OUR_THRESHOLD)]
    output = subprocess.check_output(command, input="\n".join(lines), text=True)
    rows = [line.split() for line in output.splitlines()]
    return [
        [(int(row[i]), float(row[i + 1]), float(row[i + 2])) for i in range(0, len(row), 3)]
        for row in rows
    ]


def asv_pieces(trial: Trial) -> Pieces:
    weights = [1 / (value * margin) if margin else None for value, margin in trial.points]
    detect = importlib.import_module("asv.step_detect").detect_steps
    return list(detect([value for value, _ in trial.points], weights))


def asv_steps(pieces: Pieces, threshold: float) -> Steps:
    steps = [(pieces[i][0], pieces[i - 1][2], pieces[i][2]) for i in range(1, len(pieces))]
    return [step for step in steps if abs(step[2] / step[1] - 1) > threshold]


def asv_regressions(pieces: Pieces, threshold: float) -> Steps:
    detect = importlib.import_module("asv.step_detect").detect_regressions
    return [(at, before, after) for _, at, before, after in detect(pieces, threshold)[2] or []]


def lasting(steps: Steps) -> Steps:
    """The rises that no later step takes back."""
    return [
        step
        for i, step in enumerate(steps)
        if all(later[2] > step[1] * (1 + OUR_THRESHOLD) for later in steps[i:])
    ]


def score(found: list[Steps], planted: list[Steps]) -> tuple[float, float, float]:
    """F1, precision and recall. A hit is near a planted step, and goes the same way."""
    hits = sum(
        any(abs(at - place) <= TOLERANCE and (b > a) == (new > old) for at, a, b in found[i])
        for i, steps in enumerate(planted)
        for place, old, new in steps
    )
    alarms, truths = sum(map(len, found)), sum(map(len, planted))
    return 2 * hits / (alarms + truths), hits / max(alarms, 1), hits / truths


def compare(build: Path, tuning: list[Trial], scored: list[Trial]) -> None:
    ours = our_steps(build, scored)
    tuning_pieces, pieces = ([asv_pieces(t) for t in trials] for trials in (tuning, scored))
    for task, theirs, chosen in (
        ("steps", asv_steps, list),
        ("regressions", asv_regressions, lasting),
    ):
        truth = [chosen(trial.planted) for trial in tuning]
        _, best = max(
            (score([theirs(each, threshold) for each in tuning_pieces], truth), threshold)
            for threshold in ASV_THRESHOLDS
        )
        truth = [chosen(trial.planted) for trial in scored]
        print(f"  {sum(map(len, truth))} {task} in {len(scored)} series")
        for who, found in (
            ("warpgauge", [chosen(steps) for steps in ours]),
            (f"asv, tuned to {best:.1%}", [theirs(each, best) for each in pieces]),
            ("asv, at its 5%", [theirs(each, 0.05) for each in pieces]),
        ):
            f1, precision, recall = score(found, truth)
            print(f"    {who:20} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")


def main() -> None:
    build, series = Path(sys.argv[1]), read_series(Path(sys.argv[2]))
    for untouched in (False, True):
        print("Level stretches, untouched" if untouched else "Any stretch, less its running median")
        tuning = trials_of(series, 0, untouched)
        compare(build, tuning, tuning if sys.argv[3:] else trials_of(series, 1, untouched))


if __name__ == "__main__":
    main()
