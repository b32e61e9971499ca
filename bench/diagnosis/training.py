"""Times `learn` on 100,000 samples of 32 counters. Usage: training.py BUILD"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from judging import warpgauge

MOST_SECONDS = 10


def cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([build / "bench/diagnosis/diagnosis_samples"], cwd=folder, check=True)
        before = cpu_seconds_of_children()
        print(warpgauge(build, "learn", folder, "-o", Path(folder, "model")))
        seconds = cpu_seconds_of_children() - before
    print(f"Learning took {seconds:.1f} CPU seconds, reading included.")
    sys.exit(0 if seconds < MOST_SECONDS else f"That is over {MOST_SECONDS}.")


if __name__ == "__main__":
    main()
