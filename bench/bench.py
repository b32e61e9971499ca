"""Measure how fast Warpgauge simulates the six workloads; docs/performance.md has the method."""

from __future__ import annotations

import argparse
import platform
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

SIZES = {
    "saxpy": 1 << 24,
    "sgemm": 448,
    "reduce": 1 << 22,
    "stencil": 2048,
    "spmv": 1 << 20,
    "histogram": 1 << 25,
}
LEAST_INSTRUCTIONS = 10e6
TARGET_RATES = {"timing": 6.3e6, "count": 50e6}
LEAST_TIMING_RATE = 1e6
TINY_LAUNCHES, LAUNCH_RATE = 100_000, 50_000
TINY_SIZE, TINY_SECONDS, TINY_BYTES = 256, 0.2, 60e6
INSTRUCTIONS = """SELECT sum(warp_instructions) FROM samples JOIN subjects ON subjects.id = subject
JOIN metric_values ON sample = samples.id WHERE kind = 'launch'"""
ROW = "{:<10}{:>10}{:>9}{:>8}{:>9}{:>8}{:>9}{:>10}{:>10}{:>9}"


@dataclass(frozen=True)
class Run:
    instructions: float
    our_seconds: float  # CPU time inside our libraries and the launcher
    whole_seconds: float  # CPU time of the whole program and the launcher
    wall_seconds: float
    kernel_seconds: float  # wall time during which kernels were being simulated
    peak_bytes: int  # of the program and the launcher together


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def measure(build: Path, options: list[str], *program: str | Path) -> Run:
    warpgauge = build / "bin/warpgauge"
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "bench.wgp")
        start = time.monotonic()
        output_of(warpgauge, "run", *options, "--cpu-time", "-o", profile, "--", *program)
        wall_seconds = time.monotonic() - start
        with closing(sqlite3.connect(profile)) as database:
            facts = dict(database.execute("SELECT key, value FROM facts"))
            (instructions,) = database.execute(INSTRUCTIONS).fetchone()
    return Run(
        instructions=instructions,
        our_seconds=(facts["library_cpu_ns"] + facts["launcher_cpu_ns"]) / 1e9,
        whole_seconds=(facts["program_cpu_ns"] + facts["launcher_cpu_ns"]) / 1e9,
        wall_seconds=wall_seconds,
        kernel_seconds=facts["kernel_wall_ns"] / 1e9,
        peak_bytes=facts["program_peak_bytes"] + facts["launcher_peak_bytes"],
    )


def simulate(build: Path, gpu: str, mode: str, name: str, size: int) -> Run:
    options = ["--gpu", gpu, "--mode", mode, "--threads", "1"]
    return measure(build, options, build / "programs" / name, str(size))


def native_seconds(build: Path, name: str) -> float:
    return float(output_of(build / "bench/native", name, str(SIZES[name])).split()[0])


def judged(met: bool) -> str:
    return "met" if met else "MISSED"


def bench_mode(build: Path, gpu: str, mode: str, names: list[str], repeats: int) -> bool:
    print(f"\n{mode} mode")
    print(ROW.format("", "", "M warp", "ours", "", "whole", "", "native", "", "peak"))
    units = ("CPU s", "M/s", "CPU s", "M/s", "CPU ms", "slowdown", "MB")
    print(ROW.format("workload", "size", "instr.", *units))
    rates, whole_rates, slowdowns = [], [], []
    for name in names:
        runs = [simulate(build, gpu, mode, name, SIZES[name]) for _ in range(repeats)]
        native = median(native_seconds(build, name) for _ in range(repeats))
        instructions = runs[0].instructions
        if instructions < LEAST_INSTRUCTIONS:
            sys.exit(f"{name} ran only {instructions:.0f} warp instructions; raise its size")
        ours = median(run.our_seconds for run in runs)
        whole = median(run.whole_seconds for run in runs)
        rates.append(instructions / ours)
        whole_rates.append(instructions / whole)
        slowdowns.append(ours / native)
        cells = (
            f"{instructions / 1e6:.1f}",
            f"{ours:.2f}",
            f"{rates[-1] / 1e6:.1f}",
            f"{whole:.2f}",
            f"{whole_rates[-1] / 1e6:.1f}",
            f"{native * 1e3:.1f}",
            f"{slowdowns[-1]:.0f}x",
            f"{max(run.peak_bytes for run in runs) / 1e6:.0f}",
        )
        print(ROW.format(name, SIZES[name], *cells), flush=True)
    rate, whole_rate = geometric_mean(rates), geometric_mean(whole_rates)
    means = (f"{rate / 1e6:.1f}", "", f"{whole_rate / 1e6:.1f}", "")
    print(ROW.format("geo. mean", "", "", "", *means, f"{geometric_mean(slowdowns):.0f}x", ""))
    met = rate >= TARGET_RATES[mode]
    print(f"target {TARGET_RATES[mode] / 1e6:g} M/s: {judged(met)}")
    if mode == "timing":
        print(f"none under {LEAST_TIMING_RATE / 1e6:g}: {judged(min(rates) >= LEAST_TIMING_RATE)}")
        met &= min(rates) >= LEAST_TIMING_RATE
    return met


def bench_tiny(build: Path, gpu: str, repeats: int) -> bool:
    runs = [simulate(build, gpu, "timing", "saxpy", TINY_SIZE) for _ in range(repeats)]
    seconds = median(run.wall_seconds for run in runs)
    peak_bytes = max(run.peak_bytes for run in runs)
    met = seconds < TINY_SECONDS and peak_bytes < TINY_BYTES
    print(f"\ntiny program (saxpy {TINY_SIZE}): {seconds:.3f} s, {peak_bytes / 1e6:.0f} MB")
    print(f"target {TINY_SECONDS} s and {TINY_BYTES / 1e6:.0f} MB: {judged(met)}")
    return met


def bench_launches(build: Path, gpu: str, repeats: int) -> bool:
    """By the wall clock, from the start of `warpgauge run` to its end."""
    met = True
    print(f"\n{TINY_LAUNCHES:,} tiny launches")
    for mode in TARGET_RATES:
        with tempfile.TemporaryDirectory() as folder:
            options = ["--gpu", gpu, "--mode", mode, "-o", f"{folder}/bench.wgp"]
            program = [str(build / "bench/loads"), "launches", str(TINY_LAUNCHES)]
            times = []
            for _ in range(repeats):
                start = time.monotonic()
                output_of(build / "bin/warpgauge", "run", *options, "--", *program)
                times.append(time.monotonic() - start)
        rate = TINY_LAUNCHES / median(times)
        print(
            f"{mode}: {rate:,.0f} a second; target {LAUNCH_RATE:,}: {judged(rate >= LAUNCH_RATE)}"
        )
        met &= rate >= LAUNCH_RATE
    return met


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--gpu", default="a100")
    parser.add_argument("--mode", choices=TARGET_RATES, action="append")
    parser.add_argument("--workload", choices=SIZES, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    build, gpu, repeats = arguments.build.resolve(), arguments.gpu, max(arguments.repeats, 1)
    print(f"Simulating {gpu} on one thread of {processor_name()}; median of {repeats}.")
    print("M/s: million warp instructions per CPU second. Ours: our libraries and the launcher.")
    met = [
        bench_mode(build, gpu, mode, arguments.workload or list(SIZES), repeats)
        for mode in arguments.mode or TARGET_RATES
    ]
    if not arguments.workload:
        met += [bench_tiny(build, gpu, repeats), bench_launches(build, gpu, repeats)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
