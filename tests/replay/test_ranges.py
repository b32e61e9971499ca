"""NVTX ranges as regions, and timing that begins part way."""

import json

from harness import PROGRAMS, CommandTest

PROGRAM = PROGRAMS / "saved_program"


class Regions(CommandTest):
    def regions_of(self, scenario, *options):
        self.warpgauge("run", *options, "-o", "a.wgp", PROGRAM, scenario)
        return {region["name"]: region for region in self.shown("a.wgp")["regions"]}

    def assert_counts(self, scenario, expected):
        regions = self.regions_of(scenario)
        self.assertEqual({n: (r["passes"], r["launches"]) for n, r in regions.items()}, expected)

    def test_a_region_has_no_time_when_a_selection_timed_only_part_of_it(self):
        self.regions_of("forms", "--mode", "count")
        self.warpgauge("select", "a.wgp", "--speedup", "3", "-o", "a.sel")
        outer = self.regions_of("forms", "--selection", "a.sel")["outer"]
        self.assertGreater(outer["metrics"]["untimed_launches"], 0)
        self.assertNotIn("time_ns", outer["metrics"])
        self.assertIsNone(outer["share"])

    def test_every_form_of_range(self):
        expected = {
            "outer": (1, 8),
            "wide \u00e9\u20ac\U0001f600": (3, 6),
            "library@registered": (1, 3),
            "'); DROP %s\x1b[2J\"\ufffd": (1, 2),
            "overlapping": (1, 4),
            "never closed": (1, 5),
        }
        self.assert_counts("forms", expected)
        text = self.warpgauge("show", "a.wgp").stdout
        self.assertRegex(text, r"\nlibrary@registered +1 +3 ")
        self.assertNotIn("\x1b", text)

    def test_a_pushed_range_has_its_own_thread_and_a_started_one_has_all(self):
        self.assert_counts("threads", {"process": (1, 3), "main": (1, 5), "worker": (1, 2)})

    def test_pytorch_s_backward_pass_joins_its_caller_and_its_operators_lose_their_numbers(self):
        operators = {"aten::mm": (2, 3), "aten::mm, sizes = [[2]]": (1, 1)}
        self.assert_counts("pytorch", {"step": (1, 5), "ours, seq = 1": (1, 1), **operators})

    def test_a_region_has_the_peak_of_the_memory_that_was_allocated(self):
        peak = self.regions_of("forms")["outer"]["metrics"]["peak_memory_bytes"]
        self.assertIn(peak, range(4096, 8192))  # one array, and the module's few variables

    def test_launches_belong_where_they_were_submitted(self):
        self.assert_counts("order", {"held": (1, 3), "later": (1, 1), "graph": (1, 4)})

    def test_a_region_combines_the_metrics_of_its_launches(self):
        outer = self.regions_of("forms")["outer"]
        shown = self.shown("a.wgp")
        inside = [launch["metrics"] for launch in shown["launches"][:8]]
        self.assertAlmostEqual(outer["metrics"]["time_ns"], sum(m["time_ns"] for m in inside))
        self.assertEqual(outer["metrics"]["global_store_sectors"], 8 * 1024 * 4 // 32)
        self.assertEqual((len(shown["launches"]), shown["copies"]["count"]), (20, 0))
        self.warpgauge("compare", "a.wgp", "a.wgp")

    def test_count_mode_has_regions_without_time(self):
        step = self.regions_of("pipeline", "--mode", "count")["step"]["metrics"]
        self.assertEqual(step["blocks"], 8)
        self.assertFalse({"time_ns", "untimed_launches"} & set(step))

    def test_ranges_alone_do_not_reach_the_simulator(self):
        done = self.warpgauge("run", PROGRAM, "host")
        self.assertIn("never reached", done.stderr)

    def test_another_tool_keeps_its_injection(self):
        variables = {"NVTX_INJECTION64_PATH": "/other/tool.so"}
        done = self.warpgauge("run", "printenv", *variables, variables=variables)
        self.assertEqual(done.stdout, "/other/tool.so\n")
        self.assertIn("ranges are not recorded", done.stderr)


class TimeFrom(CommandTest):
    def times(self, profile, *options, status=0):
        self.done = self.warpgauge(
            "run", *options, "-o", profile, PROGRAM, "pipeline", status=status
        )
        return [launch["metrics"].get("time_ns") for launch in self.shown(profile)["launches"]]

    def test_later_launches_take_the_time_that_they_would_have(self):
        full = self.times("full.wgp")
        names = ["scale", "kernel:steps::scale<int>", "void steps::scale<int>(int*)"]
        for start, skipped in {"0": 0, "3": 3, "range:step": 2, **dict.fromkeys(names, 1)}.items():
            with self.subTest(start):
                times = self.times("a.wgp", "--time-from", start)
                self.assertEqual(times[:skipped], [None] * skipped)
                for time, truth in zip(times[skipped:], full[skipped:]):
                    self.assertAlmostEqual(time, truth, delta=truth / 100)

    def test_totals_say_what_they_leave_out(self):
        times = self.times("a.wgp", "--time-from", "3")
        self.assertIn("3 launches before timing began", self.done.stderr)
        shown = self.shown("a.wgp")
        self.assertEqual(
            (shown["total"]["time_ns"], shown["total"]["untimed_launches"]), (times[3], 3)
        )
        self.assertEqual([kernel["launches"] for kernel in shown["kernels"]], [1])
        self.assertIsNone(shown["regions"][0]["share"])
        self.assertRegex(self.done.stderr, r"step +1 +1 +- +- +1 not timed")

    def test_compare_needs_the_same_start(self):
        self.times("full.wgp")
        self.times("a.wgp", "--time-from", "2")
        self.times("b.wgp", "--time-from", "3")
        for other in ("full.wgp", "b.wgp"):
            done = self.warpgauge("compare", other, "a.wgp", status=4)
            self.assertIn("timing began at different points", done.stdout)
        done = self.warpgauge("compare", "a.wgp", "a.wgp", "--format", "json")
        self.assertIn("not judged", json.loads(done.stdout)["warnings"][0])

    def test_a_start_that_never_comes(self):
        for start in ("4", "scal", "steps", "int", "range:scale"):
            with self.subTest(start):
                self.assertEqual(self.times("a.wgp", "--time-from", start, status=4), [None] * 4)
                self.assertRegex(self.done.stderr, "nothing matched .* in 4 launches")
                self.assertFalse(self.shown("a.wgp")["complete"])

    def test_bad_usage(self):
        for start in ("-1", "2-3", "1x", "range:", "99999999999999999999"):
            self.refused(["run", "--time-from", start, "true"], "--time-from")
        self.refused(["run", "--time-from", "1", "--mode", "count", "true"], "--mode count")
