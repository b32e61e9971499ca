"""What the benchmarks of diagnosis share."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Sequence

METHODS = ("autoencoder", "laws", "zscore", "paper")


def warpgauge(build: Path, *arguments: str | Path, statuses: Sequence[int] = (0,)) -> str:
    command = [str(each) for each in (build / "bin/warpgauge", *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(command)} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def learn(build: Path, profiles: Sequence[Path], model: Path, method: str) -> Path:
    warpgauge(build, "learn", *profiles, "-o", model, "--method", method)
    return model


def diagnose(build: Path, model: Path, profiles: Sequence[Path]) -> Any:
    arguments: tuple[str | Path, ...] = ("diagnose", model, *profiles, "--format", "json")
    return json.loads(warpgauge(build, *arguments, statuses=(0, 1)))


def alarms(diagnosis: Any) -> int:
    return sum(run["verdict"] == "regression" for run in diagnosis["runs"])


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))
