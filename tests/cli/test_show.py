import csv
import io
import sqlite3
from contextlib import closing

from harness import CommandTest, launches

SAXPY = "saxpy(int, float, float const*, float*)"


class Show(CommandTest):
    def setUp(self):
        super().setUp()
        saxpy = launches("_Z5saxpyifPKfPf", 2, time_ns=1500, achieved_occupancy=0.5)
        fill = launches("_Z4fillPi", time_ns=1000, achieved_occupancy=1)
        self.record("a.wgp", *fill, "copy", "4096", *saxpy)

    def edit(self, script):
        with closing(sqlite3.connect(self.folder / "a.wgp")) as database:
            database.executescript(script)

    def test_text_ranks_kernels_by_time(self):
        text = self.warpgauge("show", "a.wgp").stdout
        self.assertIn("3 launches of 2 kernels in 4.00 us; 1 copy, 4.10 kB in 1.00 us", text)
        self.assertRegex(text, r"\nsaxpy +2 +3\.00 us +75% +50% .*\nfill +1 +1\.00 us +25% +100% ")

    def test_json_lists_launches_in_order_without_copies(self):
        shown = self.shown("a.wgp")
        named = [(launch["id"], launch["kernel"]) for launch in shown["launches"]]
        self.assertEqual(named, [(0, "fill(int*)"), (1, SAXPY), (2, SAXPY)])
        first = shown["launches"][0]
        self.assertEqual((first["grid"], first["block"]), ([4, 1, 1], [128, 1, 1]))
        self.assertEqual(first["metrics"], {"time_ns": 1000, "achieved_occupancy": 1})
        self.assertEqual(shown["total"]["time_ns"], 4000)
        self.assertAlmostEqual(shown["total"]["achieved_occupancy"], 0.625)

    def test_csv_has_a_row_for_each_launch(self):
        text = self.warpgauge("show", "a.wgp", "--format", "csv").stdout
        rows = [(r["kernel"], r["time_ns"], r["cycles"]) for r in csv.DictReader(io.StringIO(text))]
        self.assertEqual(rows, [("fill(int*)", "1000", ""), *[(SAXPY, "1500", "")] * 2])

    def test_one_kernel_can_be_chosen(self):
        text = self.warpgauge("show", "a.wgp", "--kernel", "saxpy").stdout
        self.assertRegex(text, r"\n +time_ns +3\.00 us ")
        self.assertNotIn("\nfill", text)
        shown = self.shown("a.wgp", "--kernel", "saxpy")
        self.assertEqual([launch["id"] for launch in shown["launches"]], [1, 2])
        self.assertEqual(shown["total"]["time_ns"], 3000)
        missed = self.warpgauge("show", "a.wgp", "--kernel", "saxyp", status=4)
        self.assertIn("did you mean 'saxpy'?", missed.stderr)

    def test_overloads_are_told_apart(self):
        self.record("b.wgp", *launches("_Z4fillPi"), *launches("_Z4fillPf"))
        self.assertRegex(
            self.warpgauge("show", "b.wgp").stdout, r"fill\(float\*\).*\nfill\(int\*\)"
        )

    def test_names_stay_text(self):
        name = '=1+1,"x"\n\033[2J'
        self.record("b.wgp", *launches(name, time_ns=2), *launches(b"caf\xe9", time_ns=1))
        names = [launch["kernel"] for launch in self.shown("b.wgp")["launches"]]
        self.assertEqual(names, [name, "caf\ufffd"])
        self.assertNotIn("\033", self.warpgauge("show", "b.wgp").stdout)
        text = self.warpgauge("show", "b.wgp", "--format", "csv", "--kernel", "1+1").stdout
        self.assertEqual(next(csv.DictReader(io.StringIO(text)))["kernel"], "'" + name)

    def test_what_is_no_profile_is_refused(self):
        (self.folder / "empty").touch()
        (self.folder / "text").write_text("kernel,time\n" * 20)
        with closing(sqlite3.connect(self.folder / "other")) as database:
            database.execute("CREATE TABLE facts(key, value)")
        for name in ("empty", "text", "other", "."):
            self.refused(["show", name], f"{name} is not a Warpgauge profile")
            self.refused(["compare", "a.wgp", name], f"{name} is not a Warpgauge profile")

    def test_a_cut_profile_is_refused(self):
        whole = (self.folder / "a.wgp").read_bytes()
        for length in (100, len(whole) // 2, len(whole) - 4096, len(whole) - 1):
            with self.subTest(length):
                (self.folder / "cut.wgp").write_bytes(whole[:length])
                self.refused(["compare", "a.wgp", "cut.wgp"], "cut.wgp is damaged")

    def test_a_value_that_is_no_number_is_refused(self):
        self.edit("UPDATE metric_values SET time_ns = 'soon'")
        self.refused(["show", "a.wgp"], "damaged", "not a number")

    def test_a_later_format_is_refused(self):
        self.edit("PRAGMA user_version = 2")
        self.refused(["show", "a.wgp"], "format 2", "upgrade")

    def test_later_additions_are_skipped(self):
        self.edit(
            "ALTER TABLE metric_values ADD COLUMN novelty REAL DEFAULT 1; CREATE TABLE extra(x);"
            "UPDATE subjects SET kind = 'region' WHERE name = '_Z4fillPi'"
        )
        self.assertEqual(self.shown("a.wgp")["total"], {"time_ns": 3000, "achieved_occupancy": 0.5})


class Limits(CommandTest):
    def test_each_limit_is_put_in_words(self):
        busy = {"time_ns": 1, "cycles": 100, "warp_cycles": 100, "sm_utilization": 1}
        busy.update(waves=4, theoretical_occupancy=1, achieved_occupancy=0.8)
        loads = {"global_load_requests": 10, "global_load_bytes": 1280}
        cases = {
            "launch overhead": {"overhead_cycles": 90, "dram_utilization": 0.1},
            "DRAM bandwidth": {"dram_utilization": 0.8, "global_load_sectors": 50, **loads},
            "uncoalesced global loads": {
                "l1_utilization": 0.8,
                "global_load_sectors": 320,
                **loads,
            },
            "shared-memory bank conflicts": {"shared_utilization": 0.9, "shared_bank_conflicts": 9},
            "double-precision arithmetic": {"fp64_utilization": 0.9, "issue_utilization": 0.7},
            "a few DRAM channels": {"dram_utilization": 0.1, "busiest_channel_utilization": 0.9},
            "too few blocks": {"sm_utilization": 0.1, "waves": 0.05},
            "uneven blocks": {"sm_utilization": 0.1},
            "memory latency": {"stall_global_memory": 80, "stall_barrier": 10},
            "short or uneven blocks": {"stall_global_memory": 80, "achieved_occupancy": 0.1},
            "waiting at barriers": {"stall_global_memory": 10, "stall_barrier": 80},
            "low occupancy: registers": {
                "stall_global_memory": 80,
                "theoretical_occupancy": 0.25,
                "occupancy_limiter": 2,
            },
        }
        steps = [
            step for name, case in cases.items() for step in launches(name, **{**busy, **case})
        ]
        self.record("a.wgp", *steps)
        found = {
            kernel["kernel"]: kernel["limited_by"] for kernel in self.shown("a.wgp")["kernels"]
        }
        self.assertEqual(found, {name: name for name in cases})
