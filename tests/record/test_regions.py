"""Annotated regions. Touching a fresh page is one minor fault, which gives counts to expect."""

import csv
import json
import os
import subprocess
from pathlib import Path

from harness import BUILD
from recording import SUBJECT, RecordingTest, passes_by_region, regions_of

SLACK = 12  # faults on the program's own code and stack


class Counting(RecordingTest):
    def test_nested_regions_include_those_within(self):
        steps = "begin outer touch 100 begin inner work 3 work 4 touch 50 end end"
        for program in (SUBJECT, BUILD / "tests/subject_with_archive"):
            outer, inner = self.recorded(steps, program=program)["passes"]
            self.assertEqual((outer["region"], outer["depth"], outer["caller"]), ("outer", 0, None))
            self.assertEqual((inner["depth"], inner["caller"]), (1, "outer"))
            self.assertNear(inner["metrics"]["minor_faults"], 50, 50 + SLACK)
            self.assertNear(outer["metrics"]["minor_faults"], 150, 150 + SLACK)
            self.assertEqual((inner["metrics"]["work"], outer["metrics"].get("work")), (7, None))

    def test_running_and_sleeping_are_told_apart(self):
        shown = self.recorded("begin busy spin 20 end begin idle sleep 30 end")
        busy, idle = (each["metrics"] for each in shown["passes"])
        self.assertNear(busy["cpu_time_ns"], 19.9e6, 40e6)
        self.assertEqual((busy["blocked_ns"], busy["voluntary_switches"]), (0, 0))
        self.assertLess(idle["cpu_time_ns"], 10e6)
        self.assertGreaterEqual(idle["voluntary_switches"], 1)
        self.assertNear(idle.get("blocked_ns", 30e6), 20e6, idle["time_ns"])

    def test_each_thread_has_its_own_counts_and_is_numbered_by_age(self):
        passes = self.recorded("threads 3 begin r touch 100 end meet begin r end join")["passes"]
        for thread in range(3):
            first, _ = (each for each in passes if each["thread"] == thread)
            pages = 100 * (thread + 1)
            self.assertNear(first["metrics"]["minor_faults"], pages, pages + SLACK)
            self.assertEqual(first["threads"], 3)

    def test_threads_in_turn_are_not_at_once(self):
        shown = self.recorded("repeat 3 threads 1 begin r end join again")
        self.assertEqual([(p["thread"], p["threads"]) for p in shown["passes"]],
                         [(0, 1), (1, 1), (2, 1)])  # fmt: skip

    def test_the_log_is_not_charged_to_the_outer_region(self):
        shown = self.recorded("begin outer repeat 5000 begin inner end again end")
        self.assertEqual(passes_by_region(shown), {"outer": 1, "inner": 5000})
        self.assertLess(regions_of(shown)["outer"]["metrics"]["minor_faults"], SLACK)

    def test_a_region_within_itself_is_summed_once(self):
        region = self.recorded("begin r begin r touch 200 end end")["regions"][0]
        self.assertEqual(region["passes"], 2)
        self.assertNear(region["metrics"]["minor_faults"], 200, 200 + SLACK)

    def test_the_fallback_is_said_once(self):
        shown = self.recorded("threads 4 begin r end join fork begin r end wait")
        expected = int(shown["run"]["cpu_counters"] == "software")
        self.assertEqual(shown["stderr"].count("using software counters"), expected)

    def test_an_unrecorded_program_just_runs(self):
        done = subprocess.run([SUBJECT, "end", "begin", "r", "end"], capture_output=True)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, b"", b""))


class Mishaps(RecordingTest):
    def test_a_crash_keeps_what_had_finished(self):
        shown = self.recorded("begin done end begin fatal abort", status=134)
        self.assertEqual((passes_by_region(shown), shown["complete"]), ({"done": 1}, False))
        self.assertIn("never ended are left out: 1 of fatal", shown["stderr"])
        self.warpgauge("compare", "p.wgp", "p.wgp", status=4)

    def test_a_failure_makes_the_profile_incomplete(self):
        self.assertIn("status 7", self.recorded("begin r end exit 7", status=7)["run"]["reason"])

    def test_a_child_ends_its_parents_region_to_no_effect(self):
        shown = self.recorded("begin parent fork begin child touch 300 end end wait end")
        parent, child = shown["passes"]
        self.assertEqual((parent["process"], child["process"]), (0, 1))
        self.assertLess(parent["metrics"]["minor_faults"], 100)
        self.assertNear(child["metrics"]["minor_faults"], 300, 300 + 2 * SLACK)
        self.assertNotIn("ignored", shown["stderr"])

    def test_exec_and_thread_exit_leave_regions_open(self):
        shown = self.recorded("threads 2 begin a quit join begin b exec begin c end")
        self.assertEqual((passes_by_region(shown), shown["complete"]), ({"c": 1}, True))
        self.assertRegex(shown["stderr"], "never ended are left out: 3 of a, b")

    def test_a_stray_end_is_counted(self):
        self.assertIn("were ignored: 2", self.recorded("end begin r end end")["stderr"])

    def test_limits_are_reported(self):
        shown = self.recorded("repeat 10 begin r end again", "--max-passes", "4")
        self.assertEqual(passes_by_region(shown), {"r": 4})
        self.assertIn("left out: 6 of r", shown["stderr"])
        shown = self.recorded("repeat 4100 begin r again repeat 4100 end again begin s end")
        self.assertEqual(passes_by_region(shown), {"r": 4096, "s": 1})
        self.assertEqual(shown["passes"][-1]["depth"], 0)

    def test_a_process_left_running(self):
        reading, writing = os.pipe()  # it ends when this is closed
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        shown = self.recorded("leave begin r end wait", stdin=reading, **quiet)
        self.assertIn("left process", shown["run"]["reason"])

    def test_no_region_is_no_verdict(self):
        self.assertIn("passed through no region", self.recorded("touch 1", status=4)["stderr"])

    def test_bad_usage(self):
        (self.folder / "mine.txt").write_text("precious")
        self.refused(["record"], "needs a program")
        self.refused(["record", "-o", "mine.txt", "--", SUBJECT], "will not be overwritten")
        self.refused(["record", "-e", "cycels", "--", SUBJECT], "cycels", "did you mean 'cycles'")
        self.refused(["record", "--counters", "absent", "--", SUBJECT], "absent")
        self.refused(["record", "--max-passes", "0", "--", SUBJECT], "--max-passes")
        self.warpgauge("record", "-o", "p.wgp", "--", "./absent", status=2)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["mine.txt"])


class Events(RecordingTest):
    """The kernel's software events go the same way as hardware ones."""

    def recorded(self, steps, *options, **more):
        shown = super().recorded(steps, *options, **more)
        if "page-faults" not in shown["counters"]:
            self.skipTest("perf_event_open is forbidden here")
        return shown

    def test_a_group_takes_one_execution(self):
        shown = self.recorded("begin r touch 100 spin 5 end", "-e", "page-faults,task-clock")
        metrics = shown["passes"][0]["metrics"]
        self.assertEqual(shown["run"]["executions"], 1)
        self.assertNear(metrics["page-faults"], 100, 100 + SLACK)
        self.assertGreater(min(metrics["task-clock"], metrics["cpu_time_ns"]), 4.9e6)

    def test_executions_are_joined_by_thread_and_pass(self):
        steps = "threads 3 begin r touch 100 end begin r touch 30 end join"
        events = ["-e", "task-clock,page-faults,minor-faults", "--events-per-run", "1"]
        shown = self.recorded(steps, *events)
        self.assertEqual(shown["run"]["executions"], 3)
        for thread in range(3):
            own = [each["metrics"] for each in shown["passes"] if each["thread"] == thread]
            for metrics, pages in zip(own, (100 * (thread + 1), 30 * (thread + 1))):
                self.assertNear(metrics["page-faults"], pages, pages + SLACK)
                self.assertNear(metrics["minor-faults"], pages, pages + SLACK)

    def test_passes_that_differ_are_not_joined_and_input_is_read_again(self):
        (self.folder / "input").write_text("AB")
        with (self.folder / "input").open() as file:
            events = ["-e", "task-clock,page-faults", "--events-per-run", "1"]
            shown = self.recorded("begin a read end begin b grow count end", *events, stdin=file)
        same, other = (each["metrics"] for each in shown["passes"])
        self.assertEqual(("page-faults" in same, "page-faults" in other), (True, False))
        self.assertIn("2 passes found no partner", shown["stderr"])

    def test_closed_descriptors_give_no_false_counts(self):
        shown = self.recorded("begin a end close begin b touch 50 end", "-e", "page-faults")
        self.assertNotIn("page-faults", shown["passes"][1]["metrics"])
        self.assertGreaterEqual(shown["passes"][1]["metrics"]["minor_faults"], 50)
        self.assertIn("closed our descriptors", shown["stderr"])

    def test_autoperfs_marks_counters_and_index(self):
        text = "\ufeffPAPI_FDV_INS\r\n\r\n page-faults # mine\r\nL3_LAT_CACHE:MISS\r\ntask-clock"
        (self.folder / "COUNTERS").write_text(text)
        shown = self.recorded("mark 7 touch 40 unmark")
        self.assertEqual(passes_by_region(shown), {"mark 7": 1})
        self.assertIn("task-clock", shown["counters"])
        self.assertIn("PAPI_FDV_INS", shown["stderr"])
        shown = self.recorded("mark 7 unmark", variables={"PERFPOINT_EVENT_INDEX": "1"})
        self.assertNotIn("task-clock", shown["counters"])
        self.warpgauge("record", "--", SUBJECT, status=2, variables={"PERFPOINT_EVENT_INDEX": "4"})


class Reading(RecordingTest):
    def test_a_profile_of_format_1_is_still_read(self):
        """Never write it again. It is of `begin outer begin inner work 7 touch 50 end end`."""
        outer, inner = self.shown(Path("format-1.wgp").resolve())["passes"]
        self.assertEqual((outer["region"], inner["caller"], inner["depth"]), ("outer", "outer", 1))
        self.assertEqual((inner["metrics"]["work"], inner["metrics"]["minor_faults"]), (7, 50))

    def test_every_format_keeps_names_as_text(self):
        name = '=x,"</script>\x1b[2J'
        self.recorded(f"begin {name} end begin plain end")
        rows = self.warpgauge("show", "p.wgp", "--format", "csv").stdout.splitlines()
        self.assertEqual([row["region"] for row in csv.DictReader(rows)], [f"'{name}", "plain"])
        self.assertNotIn("\x1b", self.warpgauge("show", "p.wgp").stdout)
        self.assertEqual(passes_by_region(self.shown("p.wgp", "--kernel", "pla")), {"plain": 1})
        self.warpgauge("show", "p.wgp", "--kernel", "other", status=4)
        trace = json.loads(self.warpgauge("report", "p.wgp", "--trace", "-").stdout)
        bars = [event["name"] for event in trace["traceEvents"] if event["ph"] == "X"]
        self.assertEqual(bars, [name, "plain"])

    def test_compare_judges_the_cost_of_a_unit_of_work(self):
        for name, work, ms in (("old", 1, 1), ("slower", 1, 3), ("bigger", 9, 3)):
            self.recorded(f"repeat 20 begin r work {work} spin {ms} end again")
            (self.folder / "p.wgp").rename(self.folder / name)
        self.warpgauge("compare", "old", "slower", status=1)
        self.warpgauge("compare", "old", "bigger", status=0)
