"""Exports from real GPUs, against Python's own readers. They are not ours to distribute."""

import csv
import gzip
import json
import os
import unittest
from decimal import Decimal
from pathlib import Path

from importing import ImportTest, outline, values

BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared/data/profiles"
SAMPLES = Path(os.environ.get("WARPGAUGE_SAMPLES", BESIDE_THE_CHECKOUT))


def opened(name):
    return (gzip.open if name.endswith(".gz") else open)(SAMPLES / name, "rt", encoding="utf-8-sig")


def rows(name):
    with opened(name) as file:
        return list(csv.DictReader(file))


def column(table, title, scale=1):
    return [float(Decimal(row[title].replace(",", "")) * scale) for row in table]


@unittest.skipUnless(SAMPLES.is_dir(), "WARPGAUGE_SAMPLES names no folder of real exports")
class RealExports(ImportTest):
    def test_nsight_compute(self):
        exports = {
            "pka_tiny_test_raw_RTX2070S.csv.gz": {
                "time_ns": "gpu__time_duration.sum",
                "cycles": "gpc__cycles_elapsed.avg",
                "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
                "shared_store_instructions": "smsp__inst_executed_op_shared_st.sum",
            },
            "resnet18_raw_A100.csv.gz": {"dram_read_bytes": "dram__bytes_read.sum"},
            "gpucachesim_nsight_vectoradd_100_32_metrics_all.csv": {
                "time_ns": "gpu__time_duration",
                "issued_instructions": "smsp__inst_executed_sum",
            },
        }
        for name, titles in exports.items():
            table = rows(f"ncu-csv/{name}")[1:]
            shown = self.imported(SAMPLES / "ncu-csv" / name)
            for metric, title in {**titles, "blocks": "launch__grid_size"}.items():
                self.assertEqual(values(shown, metric), column(table, title), f"{name} {metric}")

    def test_nvprof_and_nsight_compute_agree_on_one_kernel(self):
        nvprof = self.imported(*SAMPLES.glob("ncu-csv/gpucachesim_nvprof_*"))
        nsight = self.imported(*SAMPLES.glob("ncu-csv/gpucachesim_nsight_*"))
        for metric in ("issued_instructions", "global_load_instructions", "registers_per_thread"):
            self.assertEqual(values(nvprof, metric)[0], values(nsight, metric)[0])
        self.assertAlmostEqual(values(nvprof, "threads_per_instruction")[0], 30.86, places=2)
        self.assertEqual(nvprof["total"]["time_ns"], 3264)

    def test_pytorch(self):
        for name in ("kineto/nccl_parser_config.json.gz", "kineto/timeline_analysis.json.gz"):
            with opened(name) as file:
                events = json.load(file, parse_float=Decimal)["traceEvents"]
            kernels = sorted((e for e in events if e.get("cat") == "kernel"), key=lambda e: e["ts"])
            self.assertEqual(
                [launch[1:] for launch in outline(self.imported(SAMPLES / name))],
                [(e["args"]["grid"], e["args"]["block"], e["dur"] * 1000) for e in kernels],
            )

    def test_counter_ranges_have_no_durations(self):
        shown = self.imported(SAMPLES / "kineto/cupti_profiler.json.gz")
        self.assertEqual(values(shown, "time_ns"), [None] * 77)
        self.assertEqual(values(shown, "fp32_operations")[1], 2 * 9119334400 + 24780800)

    def test_rodinia(self):
        name = "nvprof-rodinia/lud_perimeter-Tesla-P100.csv.gz"
        table = [row for row in rows(name) if row["input.size.1"] == "1024"]
        shown = self.imported(SAMPLES / name, "--time-unit", "s", "--where", "input.size.1=1024")
        self.assertEqual(values(shown, "time_ns"), column(table, "duration", 10**9))
        self.assertEqual(values(shown, "issued_instructions"), column(table, "inst_executed"))
        loads, stores = (column(table, f"shared_{way}_transactions") for way in ("load", "store"))
        both = [load + store for load, store in zip(loads, stores)]
        self.assertEqual(values(shown, "shared_transactions"), both)
        self.assertEqual(shown["kernels"][0]["kernel"], "lud_perimeter")

    def test_a_column_for_each_kernel(self):
        name = "launch-durations/runtime-example.csv"
        self.warpgauge("import", SAMPLES / name, "--time-unit", "ns", "-o", "p.wgp")
        table = [row for row in rows(name) if row["max_pool"]]
        shown = self.shown("p.wgp", "--kernel", "max_pool")
        self.assertEqual(values(shown, "time_ns"), column(table, "max_pool"))
