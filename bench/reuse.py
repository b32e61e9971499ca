"""Measure what a digest costs and what reuse saves, on the six workloads; see docs/suites.md."""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench import SIZES


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    build = Path(sys.argv[1])
    warpgauge = build / "bin/warpgauge"
    costs, savings = [], []
    print(f"{'CPU seconds':<12}{'timed':>8}{'digest':>8}{'reused':>8}")
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.wgp"), Path(folder, "new.wgp")
        for name, size in SIZES.items():
            run = [str(warpgauge), "run", "--threads", "1"]
            program = ["--", str(build / "programs" / name), str(size)]
            timed = cpu_seconds(*run, "-o", old, *program)
            digest = cpu_seconds(*run, "-o", old, "--digest", *program)
            reused = cpu_seconds(*run, "-o", new, "--reuse", old, *program)
            first, second = (
                json.loads(subprocess.check_output([warpgauge, "show", path, "--format", "json"]))
                for path in (old, new)
            )
            if second["run"].pop("reused", 0) != 1 or first != second:
                sys.exit(f"{name} was not reused, or its profile differs")
            print(f"{name:<12}{timed:>8.2f}{digest:>8.2f}{reused:>8.2f}")
            costs.append(digest / timed)
            savings.append(timed / reused)
    print(f"A digest costs {geometric_mean(costs) - 1:+.0%}, and reuse is", end=" ")
    print(f"{geometric_mean(savings):.1f}x faster ({min(savings):.1f} to {max(savings):.1f}).")


if __name__ == "__main__":
    main()
