"""What recording adds to a region of 100 us. Usage: overhead.py BUILD"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from judging import print_header, print_row

LIMIT = 0.04


def overhead(title: str, *command: str | Path) -> float:
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    bare_ns, added_ns = map(float, done.stdout.split())
    kind = "software" if "using software counters" in done.stderr else "hardware"
    print_row(title.format(kind), f"{added_ns / 1000:.2f} us", f"{added_ns / bare_ns:.1%}")
    return added_ns / bare_ns


def main() -> None:
    build = Path(sys.argv[1])
    record, program = (build / "bin/warpgauge", "record"), build / "bench/diagnosis/cpu/overhead"
    print_header("Recording", "Added to each pass", "Of 100 us")
    overhead("none", program)
    default = overhead("by default, with {} counters", *record, program)
    events = "page-faults,task-clock,minor-faults,major-faults"
    overhead("with a group of four software events", *record, "-e", events, program)
    sys.exit(0 if default < LIMIT else f"Recording costs more than {LIMIT:.0%}.")


if __name__ == "__main__":
    main()
