"""Real result files, against what Python's own readers find in them."""

import functools
import itertools
import json
import math
import os
import sqlite3
import statistics
import unittest
from contextlib import closing
from pathlib import Path

from storing import StoreTest, outline

DATA = Path(
    os.environ.get("TEST_RESULTS", Path(__file__).resolve().parents[3] / "shared/data/results")
)


def load(path):
    return json.loads(path.read_text())


@functools.lru_cache
def load_units(folder):
    described = load(folder / "benchmarks.json")
    return {name: each["unit"] for name, each in described.items() if name != "version"}


@unittest.skipUnless(DATA.is_dir(), "no real result files")
class RealResults(StoreTest):
    def assert_values(self, path, expected):
        found = [
            each["values"][0]["value"] if each["values"] else each["status"]
            for each in self.shown(path)["cases"]
        ]
        self.assertEqual(len(found), len(expected), path)
        for one, other in zip(found, expected):
            self.assertTrue(
                one == other or math.isclose(one, other, rel_tol=1e-14), (path, one, other)
            )

    def test_asv_2(self):
        for path in *DATA.glob("asv-v2/numpy/*/0*.json"), *DATA.glob("asv-v2/gpu-*/*/*python.json"):
            expected = []
            for name, (results, params, *_) in load(path)["results"].items():
                known = load_units(path.parents[1]).get(name)
                scale = 1e9 if known == "seconds" or (not known and ".time" in name) else 1
                for value in results or [None] * len(list(itertools.product(*params))):
                    expected.append(
                        "failed"
                        if value is None
                        else "skipped"
                        if math.isnan(value)
                        else value * scale
                    )
            self.assert_values(path, expected)

    def test_asv_folders(self):
        for folder, added, left_out in ("asv-v1", 38, 3), ("asv-v2/gpu-pylcm", 22, 22):
            done = self.warpgauge("import", DATA / folder, "--store", "s", "--format", "json")
            summary = json.loads(done.stdout)
            self.assertEqual((summary["added"], summary["left_out"]), (added, left_out))

    def test_google_benchmark(self):
        for path in DATA.glob("gbench/gpu-*.json"):
            times = {}
            for row in load(path)["benchmarks"]:
                if not row["name"].endswith(("_mean", "_median", "_stddev")):
                    self.assertEqual(row["time_unit"], "ns")
                    times.setdefault(row["name"], []).append(row["real_time"])
            self.assert_values(path, [statistics.median(each) for each in times.values()])

    def test_nvbench(self):
        path = DATA / "nvbench/test_ref.json"
        expected = []
        for state in (each for bench in load(path)["benchmarks"] for each in bench["states"]):
            summaries = {each["tag"]: each["data"][0]["value"] for each in state["summaries"] or []}
            expected.append(
                float(summaries["nv/cold/time/gpu/mean"]) * 1e9 if summaries else "skipped"
            )
        self.assert_values(path, expected)
        old = outline(self.shown(DATA / "nvbench/old-2021-format.json"))
        self.assertEqual(old.keys(), outline(self.shown(path)).keys())
        self.assertAlmostEqual(old["simple(Device=0)"], 1003400.2306, places=3)

    def test_two_runs_of_one_build_are_fine(self):
        runs = DATA / "nvbench/test_ref.json", DATA / "nvbench/test_cmp.json"
        for pair in runs, runs[::-1]:
            self.assertIn("88 cases unchanged", self.warpgauge("compare", *pair).stdout)

    def test_pytest_benchmark_and_hyperfine(self):
        for path in DATA.glob("pytest-benchmark/*.json"):
            self.assert_values(
                path, [each["stats"]["median"] * 1e9 for each in load(path)["benchmarks"]]
            )
        for path in DATA / "hyperfine/one.json", DATA / "hyperfine/two.json":
            self.assert_values(path, [each["median"] * 1e9 for each in load(path)["results"]])

    def test_npbench(self):
        for path in DATA.glob("npbench/*.db"):
            latest = {}
            with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
                rows = database.execute(
                    "SELECT benchmark, preset, framework, details, timestamp, min(validated), "
                    "group_concat(printf('%!.17g', time)) FROM results "
                    "GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5"
                )
                for *key, _, valid, times in rows:
                    median = statistics.median(map(float, times.split(",")))
                    latest[tuple(key)] = median * 1e9 if valid else "failed"
            self.assert_values(path, list(latest.values()))
