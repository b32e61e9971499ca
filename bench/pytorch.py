"""Measure what PyTorch costs under Warpgauge; docs/pytorch.md has the method."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from bench import output_of

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
REPORT = """
import json, resource
own = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps([own.ru_utime + own.ru_stime, own.ru_maxrss * 1024]))
"""
IMPORT = "import torch"
FIRST_RESULT = "import torch; assert (torch.ones(1024, device='cuda') * 2).sum().item() == 2048"
LENET_STEP = f"import sys; sys.path.append({str(EXAMPLES)!r}); import lenet; lenet.main(1)"
FIRST_SECONDS, FIRST_BYTES, STEP_SECONDS = 5, 500e6, 15


def cost(python: Path, program: str, build: Path | None = None) -> tuple[float, float]:
    """CPU seconds and peak bytes, of the launcher too if there is a build to take it from."""
    command: list[str | Path] = [python, "-B", "-c", program + REPORT]
    if not build:
        seconds, peak = json.loads(output_of(*command))
        return seconds, peak
    warpgauge = build / "bin/warpgauge"
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "bench.wgp")
        printed = output_of(
            warpgauge, "run", "--gpu", "a100", "--cpu-time", "-o", profile, "--", *command
        )
        facts = json.loads(output_of(warpgauge, "show", profile, "--format", "json"))["run"]
    seconds, peak = json.loads(printed.splitlines()[-1])
    return seconds + facts["launcher_cpu_ns"] / 1e9, peak + facts["launcher_peak_bytes"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("python", type=Path, help="the interpreter that has PyTorch")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    def typical(program: str, build: Path | None) -> tuple[float, float]:
        seconds, peaks = zip(*(cost(options.python, program, build) for _ in range(options.runs)))
        return median(seconds), median(peaks)

    # The lesser, since our libraries are smaller to load than NVIDIA's.
    base_seconds, base_bytes = map(min, typical(IMPORT, None), typical(IMPORT, options.build))
    print(f"import torch alone: {base_seconds:.1f} s, {base_bytes / 1e6:.0f} MB")
    missed = False
    for name, program, most_seconds, most_bytes in [
        ("the first result", FIRST_RESULT, FIRST_SECONDS, FIRST_BYTES),
        ("the first step of LeNet-5", LENET_STEP, STEP_SECONDS, float("inf")),
    ]:
        seconds, peak = typical(program, options.build)
        seconds, peak = seconds - base_seconds, peak - base_bytes
        within = seconds < most_seconds and peak < most_bytes
        print(f"{name}: {seconds:+.1f} s, {peak / 1e6:+.0f} MB{'' if within else ', MISSED'}")
        missed |= not within
    return missed


if __name__ == "__main__":
    sys.exit(main())
