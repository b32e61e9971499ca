"""Measure how near large GEMMs come to each card's peak; docs/libraries.md has the method."""

from __future__ import annotations

import argparse
import configparser
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 0.7
GPUS = ["v100", "t4", "a100", "rtx3090", "h100"]
# m and k; the slower the pipe, the less it takes to be large. n follows the card, so that the
# product fills it with whole waves of tiles.
SHAPES = {
    "f16": (1024, 4096),
    "f16sums": (1024, 4096),
    "bf16": (1024, 4096),
    "tf32": (1024, 2048),
    "f32": (1024, 512),
    "f64": (512, 512),
    "c32": (256, 256),
    "c64": (256, 256),
}
TILE_COLUMNS, SMS_PER_COLUMN = 128, 4


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def describe(warpgauge: Path, gpu: str) -> tuple[int, dict[str, float]]:
    """The SMs, and the multiply-adds of each in a cycle, for the types that it has hardware for."""
    description = configparser.ConfigParser(inline_comment_prefixes="#")
    description.read_string("[top]\n" + output_of(warpgauge, "gpus", gpu))
    card, pipes = description["card"], description["pipes"]
    tensor, f32, f64 = (
        float(pipes[key]) for key in ("tensor_fp32_fmas", "fp32_lanes", "fp64_lanes")
    )
    rates = {"f16": tensor}
    if float(pipes["tensor_fmas"]) > tensor:
        rates["f16sums"] = float(pipes["tensor_fmas"])
    if int(card["compute_capability"]) >= 80:
        rates.update(bf16=tensor, tf32=tensor / 2)
        f64 *= 2 if 2 * f64 >= f32 else 1  # on tensor cores
    rates.update(f32=f32, f64=f64, c32=f32 / 4, c64=f64 / 4)
    return int(card["sms"]), rates


def cycles_of(build: Path, gpu: str, *product: str) -> float:
    """Of every kernel that the call launches."""
    warpgauge = build / "bin/warpgauge"
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "gemm.wgp")
        program = build / "bench/gemm/gemm_product"
        output_of(warpgauge, "run", "--gpu", gpu, "-o", profile, "--", program, *product)
        shown = json.loads(output_of(warpgauge, "show", profile, "--format", "json"))
    return float(shown["total"]["cycles"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--gpus", nargs="+", default=GPUS)
    parser.add_argument("--types", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--layout", choices=["nn", "nt", "tn", "tt"], default="nn")
    options = parser.parse_args()

    missed = 0
    for gpu in options.gpus:
        sms, rates = describe(options.build / "bin/warpgauge", gpu)
        for name, rate in rates.items():
            if name not in options.types:
                continue
            (m, k), n = SHAPES[name], TILE_COLUMNS * (sms // SMS_PER_COLUMN)
            cycles = cycles_of(options.build, gpu, name, options.layout, str(m), str(n), str(k))
            share = m * n * k / (cycles * rate * sms)
            missed += share < TARGET
            verdict = "" if share >= TARGET else f"  below {TARGET:.0%}"
            print(f"{gpu:<9}{name:<9}{f'{m} x {n} x {k}':<21}{share:4.0%}{verdict}", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
