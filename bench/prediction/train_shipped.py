"""Rebuild the shipped models: time the corpus on every card, and on small versions of them."""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from running import Warpgauge

# A card with an eighth of everything shows many waves and a full L2 for an eighth of the work.
SHRINKING = 8
SHRUNK_WHOLES = ("sms", "l2_kib", "l2_slices", "dram_channels")
SHRUNK_REALS = ("dram_gbps", "constant_w", "power_cap_w")
LEAST_L2_KIB = 2048  # the survey cannot tell much smaller sizes apart
CAP_SHARES = (1, 1, 0.6)  # so that some launches are slowed
TREES, LEAST_LEAF = 32, 4


@dataclass(frozen=True)
class Run:
    seed: int
    card: tuple[str, ...]  # options of `run`
    rounds: int
    instructions: int


def shrunk(warpgauge: Warpgauge, name: str, cap_share: float) -> tuple[str, ...]:
    keys = warpgauge.json("gpus", name)
    changes = {key: keys[key] / SHRINKING for key in SHRUNK_REALS}
    changes["power_cap_w"] *= cap_share
    step = keys.get("l2_partitions", 1)
    for key in SHRUNK_WHOLES:
        changes[key] = step * max(round(keys[key] / SHRINKING / step), 1)
    changes["l2_kib"] = max(changes["l2_kib"], LEAST_L2_KIB)
    return tuple(word for key, value in changes.items() for word in ("--set", f"{key}={value}"))


def plan(warpgauge: Warpgauge, every: int) -> list[Run]:
    runs: list[Run] = []
    for card in warpgauge.json("gpus")["gpus"][::every]:
        name, cap_share = card["name"], CAP_SHARES[len(runs) % len(CAP_SHARES)]
        runs.append(Run(len(runs), ("--gpu", name), 1, 1_500_000))
        runs.append(
            Run(len(runs), ("--gpu", name, *shrunk(warpgauge, name, cap_share)), 2, 500_000)
        )
    return runs


def simulate(warpgauge: Warpgauge, run: Run, folder: Path) -> Path:
    profile = folder / f"{run.seed}.wgp"
    sizes = (str(run.seed), str(run.rounds), str(run.instructions))
    if not profile.exists():
        warpgauge.run("run", *run.card, "-o", profile, "--", warpgauge.programs / "corpus", *sizes)
    return profile


def commit() -> str:
    command = ["git", "-C", str(Path(__file__).parent), "rev-parse", "--short", "HEAD"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f", commit {done.stdout.strip()}" if done.returncode == 0 else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use only every Nth card")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse profiles")
    options = parser.parse_args()
    warpgauge = Warpgauge(options.build)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = options.keep or Path(scratch)
        runs = plan(warpgauge, options.every)
        profiles = list(pool.map(lambda run: simulate(warpgauge, run, folder), runs))
        version = warpgauge.run("--version").split()[-1]
        source = f"Warpgauge's simulator ({version}{commit()}), not of real cards"
        settings = ["--trees", str(TREES), "--least-leaf", str(LEAST_LEAF), "--source", source]
        files = ["-o", options.output, "-r", folder / "held-out.csv"]
        # A timed profile has the survey too, so it is both halves of its pair.
        pairs = [path for profile in profiles for path in (profile, profile)]
        print(warpgauge.run("model", "train", *pairs, *settings, *files, "--force"), end="")


if __name__ == "__main__":
    main()
