"""Findings from metrics alone, as imported profiles and older ones have them."""

import csv
import io
import json

from harness import CommandTest, launches

HEALTHY = {
    "time_ns": 1e6,
    "dram_utilization": 0.8,
    "sm_utilization": 0.98,
    "theoretical_occupancy": 1,
    "waves": 20,
    "issued_instructions": 1e6,
    "threads_per_instruction": 32,
    "global_load_requests": 1e4,
    "global_load_sectors": 16e4,  # as vectors of 16 bytes need
    "shared_load_instructions": 1e4,
    "shared_bank_conflicts": 100,
}
IDLE = {"dram_utilization": 0.1}
DEFECTS = {
    "uncoalesced_access": {**IDLE, "global_load_sectors": 32e4, "load_store_utilization": 0.9},
    "bank_conflicts": {**IDLE, "shared_bank_conflicts": 3e5, "shared_utilization": 0.9},
    "divergence": {**IDLE, "threads_per_instruction": 8, "issue_utilization": 0.9},
    "spills": {**IDLE, "local_load_sectors": 1e6, "load_store_utilization": 0.9},
    "low_occupancy": {**IDLE, "theoretical_occupancy": 0.125},
    "small_grid": {**IDLE, "waves": 0.02, "sm_utilization": 0.1},
    "long_tail": {**IDLE, "sm_utilization": 0.3},
    "double_precision": {
        **IDLE,
        "fp32_operations": 9e6,
        "fp64_operations": 1e6,
        "fp64_utilization": 0.9,
    },
}


class Counters(CommandTest):
    def found(self, profile):
        return {(f["kernel"], f["kind"]) for f in self.shown(profile)["findings"]}

    def test_imported_counters_give_findings(self):
        rows = [
            {"kernel": name, **HEALTHY, **case} for name, case in {"healthy": {}, **DEFECTS}.items()
        ]
        columns = sorted({name for row in rows for name in row})
        with (self.folder / "in.csv").open("w") as file:
            writer = csv.DictWriter(file, columns, restval=0)
            writer.writeheader()
            writer.writerows(rows)
        self.warpgauge("import", "in.csv", "-o", "a.wgp")
        self.assertEqual(self.found("a.wgp"), {(kind, kind) for kind in DEFECTS})
        text = self.warpgauge("show", "a.wgp", "--format", "csv", "--table", "findings").stdout
        self.assertEqual({row["kind"] for row in csv.DictReader(io.StringIO(text))}, set(DEFECTS))

    def trace(self, duration_us, period_us):
        where = {"device": 0, "stream": 7, "grid": [500, 1, 1], "block": [256, 1, 1]}
        kernel = {"ph": "X", "cat": "kernel", "name": "step", "dur": duration_us, "args": where}
        events = [{**kernel, "ts": period_us * i} for i in range(101)]
        (self.folder / "trace.json").write_text(json.dumps({"traceEvents": events}))
        self.warpgauge("import", "trace.json", "-o", "a.wgp")
        return self.shown("a.wgp")["findings"]

    def test_a_trace_shows_a_launch_bound_stream(self):
        (finding,) = self.trace(duration_us=2, period_us=10)
        self.assertEqual(finding["kind"], "launch_bound")
        self.assertAlmostEqual(finding["at_stake"], 100 * 8000)
        self.assertEqual(self.trace(duration_us=50, period_us=58), [])
        self.assertEqual(self.trace(duration_us=2, period_us=5000), [])

    def test_work_without_a_time_is_no_gap(self):
        rows = [f"step,{i * 20_000},{'' if i % 2 else 5000},1" for i in range(100)]
        (self.folder / "in.csv").write_text("\n".join(["kernel,start_ns,time_ns,blocks", *rows]))
        self.warpgauge("import", "in.csv", "-o", "a.wgp")
        self.assertEqual(self.found("a.wgp"), set())

    def test_blocks_that_do_not_fill_their_warps(self):
        cases = {"eight": (8, 20), "whole": (64, 20), "nearly": (1000, 20), "scalar": (1, 0.6)}
        rows = [
            f"{name},5000,{block},1e6,0.1,0.9,{waves}" for name, (block, waves) in cases.items()
        ]
        titles = "kernel,grid,block,time_ns,dram_utilization,issue_utilization,waves"
        (self.folder / "in.csv").write_text("\n".join([titles, *rows]))
        self.warpgauge("import", "in.csv", "-o", "a.wgp")
        (finding,) = self.shown("a.wgp")["findings"]
        self.assertEqual((finding["kernel"], finding["kind"]), ("eight", "partial_warps"))
        self.assertAlmostEqual(finding["share"], 0.75, delta=0.02)

    def test_stand_ins_are_marked_and_get_no_advice(self):
        slow = {**HEALTHY, **DEFECTS["low_occupancy"]}
        self.record("a.wgp", *launches("standin_cublas_dot", **slow), *launches("own", **slow))
        self.assertEqual(self.found("a.wgp"), {("own", "low_occupancy")})
        marked = {kernel["kernel"]: kernel["stand_in"] for kernel in self.shown("a.wgp")["kernels"]}
        self.assertEqual(marked, {"standin_cublas_dot": True, "own": False})
        self.assertIn("standin_ kernels, 50% of the time", self.warpgauge("show", "a.wgp").stdout)

    def test_power_and_energy_are_shown(self):
        self.record("a.wgp", *launches("k", 2, time_ns=1e6, power_w=200, energy_j=0.2))
        text = self.warpgauge("show", "a.wgp").stdout
        self.assertIn("400 mJ, at 200 W", text)
        self.assertRegex(text, r"watts .*\nk .* 200 ")
