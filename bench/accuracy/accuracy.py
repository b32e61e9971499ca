"""Compare our probes on simulated cards with published curves; docs/accuracy.md has the method."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import mean

from published import BENCHMARKS, CARDS, Point, files_of

TARGET = 0.07  # for the mean absolute error of a curve
DEFAULT_DATA = Path(__file__).resolve().parents[3] / "shared/data/silicon/rrze"
ROW = "{:<11}{:<17}{:>7}{:>8}{:>9}  {:<16}{}"


def spread(points: list[Point], count: int) -> list[Point]:
    """The middle one of each of `count` equal stretches."""
    count = min(count, len(points))
    return [points[(2 * i + 1) * len(points) // (2 * count)] for i in range(count)]


def place_of(point: Point) -> str:
    return ",".join(map(str, point.arguments))


def simulate(build: Path, options: list[str], probe: str, points: list[Point]) -> list[float]:
    program = [str(build / "programs/probes"), probe, *map(place_of, points)]
    command = [str(build / "bin/warpgauge"), "run", *options, "--", *program]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return [float(figure) for figure in done.stdout.split()]


def judge(
    arguments: argparse.Namespace, card: str, probe: str, points: list[Point], has_target: bool
) -> bool:
    options = ["--gpu", card, *(f"--set={change}" for change in arguments.set)]
    figures = simulate(arguments.build, options, probe, points)
    errors = [figure / point.measured - 1 for point, figure in zip(points, figures)]
    worst = max(range(len(points)), key=lambda i: abs(errors[i]))
    error = mean(map(abs, errors))
    missed = has_target and error > TARGET
    cells = (len(points), f"{error:.1%}", f"{errors[worst]:+.1%}", place_of(points[worst]))
    print(ROW.format(card, probe, *cells, "MISSED" if missed else "").rstrip(), flush=True)
    if arguments.verbose:
        for point, figure, off in zip(points, figures, errors):
            print(f"{place_of(point):>28}{point.measured:>10g}{figure:>10.4g}{off:>+9.1%}")
    return not missed


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="gpu-benches' folder")
    parser.add_argument("--gpu", choices=sorted(set(CARDS.values())), action="append")
    parser.add_argument("--benchmark", choices=BENCHMARKS, action="append")
    parser.add_argument("--probe", action="append", help="such as stream-triad")
    parser.add_argument("--points", type=int, help="of each curve; a large number takes all")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--verbose", action="store_true", help="measured, simulated and error")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    curves = [
        (
            card,
            probe,
            spread(points, max(arguments.points or benchmark.points, 1)),
            benchmark.has_target,
        )
        for name, benchmark in BENCHMARKS.items()
        if name in (arguments.benchmark or BENCHMARKS)
        for card, path in files_of(arguments.data, name)
        if card in (arguments.gpu or [card])
        for probe, points in benchmark.read(card, path.read_text())
        if points and probe in (arguments.probe or [probe])
    ]
    if not curves:
        print(
            f"No such curves are in {arguments.data}. Clone github.com/RRZE-HPC/gpu-benches at "
            "1038c5d, and give its folder: make accuracy DATA=FOLDER",
            file=sys.stderr,
        )
        return 2
    print(ROW.format("card", "curve", "points", "mean", "worst", "at", "").rstrip())
    met = [judge(arguments, *curve) for curve in curves]
    print(f"target {TARGET:.0%} for latency, cache and stream curves: {met.count(False)} missed")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
