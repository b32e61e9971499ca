"""Measure the page of a profile of 100,000 launches; docs/reports.md has the method."""

from __future__ import annotations

import argparse
import importlib
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, Callable

MOST_SECONDS, MOST_MEGABYTES, MOST_REACTION_MS = 3, 10, 200
REPEATS = 3


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def judge(what: str, value: float, unit: str, most: float | None = None) -> bool:
    met = most is None or value < most
    target = "" if most is None else f"under {most:g}: {'met' if met else 'MISSED'}"
    print(f"{what:<28}{value:>8.2f} {unit:<8}{target}")
    return met


def measure_browser(page: Path) -> list[bool]:
    sys.path.append(str(Path(__file__).parents[1] / "tests/report"))
    driver = importlib.import_module("browser")
    if not driver.CHROMIUM:
        print("There is no Chromium, so the page's reactions were not measured.")
        return []
    browser = driver.Browser()
    browser.call("Performance.enable", timeDomain="threadTicks")

    def busy_ms() -> float:
        metrics = browser.call("Performance.getMetrics")["metrics"]
        return 1000 * next(float(m["value"]) for m in metrics if m["name"] == "TaskDuration")

    def cost_ms(action: Callable[[], Any]) -> float:
        before = busy_ms()
        action()
        return busy_ms() - before

    browser.open(page)
    results = [judge("opening", busy_ms(), "CPU ms")]
    reactions = {
        "zooming in": lambda: browser.click('[aria-label="Zoom in"]'),
        "drawing every bar": lambda: browser.click(".timeline button", "All"),
        "sorting the kernels": lambda: browser.click("th button", "Per launch"),
        "opening a kernel": lambda: browser.go("kernel/0"),
    }
    for name, action in reactions.items():
        results.append(judge(name, cost_ms(action), "CPU ms", MOST_REACTION_MS))
    results.append(judge("console errors", len(browser.complaints()), "", 1))
    browser.close()
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--profile", type=Path, help="measure this one instead")
    arguments = parser.parse_args()
    warpgauge = arguments.build / "bin/warpgauge"
    with tempfile.TemporaryDirectory() as folder:
        profile, page = arguments.profile or Path(folder, "many.wgp"), Path(folder, "many.html")
        if not arguments.profile:
            program = arguments.build / "programs/many_launches"
            subprocess.run([warpgauge, "run", "-o", profile, "--", program], check=True)
        times = [cpu_seconds(warpgauge, "report", profile, "-o", page) for _ in range(REPEATS)]
        results = [
            judge("writing the page", median(times), "CPU s", MOST_SECONDS),
            judge("its size", page.stat().st_size / 1e6, "MB", MOST_MEGABYTES),
            *measure_browser(page),
        ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
