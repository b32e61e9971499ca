"""Answers to nvbench's command line, with one benchmark whose states each launch N blocks."""

import argparse
import json
import re
import sys
from pathlib import Path

import gpu

AXES = [
    ("T", "type", "", ["I32", "std::byte", "pair<a, b>"]),
    ("N", "int64", "pow2", ["1", "3"]),
]

parser = argparse.ArgumentParser()
for switch in ("--jsonlist-benches", "--profile"):
    parser.add_argument(switch, action="store_true")
for option in ("--json", "--devices", "--benchmark"):
    parser.add_argument(option)
parser.add_argument("--axis", action="append")
given = parser.parse_args()

if given.jsonlist_benches:
    axes = [
        {
            "name": name,
            "type": kind,
            "flags": flags,
            "values": [{"input_string": v} for v in values],
        }
        for name, kind, flags, values in AXES
    ]
    print(
        "{ a banner }\n" + json.dumps({"benchmarks": [{"name": "gather", "axes": axes}]}, indent=2)
    )
    sys.exit()

assert given.profile
assert given.benchmark == "0"
assert given.axis[0] in ("T=I32", "T=[std::byte,,]"), given.axis
power, number = re.fullmatch(r"N(\[pow2\])?=(\d+)", given.axis[1]).groups()
blocks = 2 ** int(number) if power else int(number)
state = {"is_skipped": False}
if blocks in (5, 7):
    state = {"is_skipped": True, "skip_reason": "odd" if blocks == 5 else "Unexpected error: odd"}
else:
    gpu.start()
    kernel, memory = gpu.load(gpu.gather()), gpu.allocate(8192)
    gpu.launch(kernel, memory, 100)
    gpu.fill(gpu.allocate(40 << 20), 40 << 20)  # the A100's L2
    gpu.call("cuProfilerStart")
    gpu.launch(kernel, memory, blocks)
    gpu.call("cuProfilerStop")
Path(given.json).write_text(json.dumps({"benchmarks": [{"states": [state]}]}))
