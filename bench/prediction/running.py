"""What the benchmarks of prediction share."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


class Warpgauge:
    def __init__(self, build: Path) -> None:
        self.program = build.resolve() / "bin/warpgauge"
        self.programs = build.resolve() / "programs"

    def run(self, *arguments: str | Path) -> str:
        command = [str(each) for each in (self.program, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def json(self, *arguments: str | Path) -> Any:
        return json.loads(self.run(*arguments, "--format", "json"))


def verdict(what: str, figure: str, is_met: bool) -> bool:
    print(f"{'met' if is_met else 'MISSED':<8}{what}: {figure}")
    return is_met
