"""A profile with reused times must equal the one that timing would have made."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from harness import CommandTest

HERE = Path(__file__).parent
PROGRAM = [sys.executable, "-S", "-B", HERE / "program.py"]


class ReuseTest(CommandTest):
    def time(self, profile, *edits, options=()):
        return self.warpgauge("run", "--digest", *options, "-o", profile, "--", *PROGRAM, *edits)

    def check(self, edits, is_reused, options=(), common=()):
        fresh = self.time("fresh.wgp", *common, *edits, options=options)
        done = self.time("new.wgp", *common, *edits, options=[*options, "--reuse", "old.wgp"])
        new, expected = (self.shown(name, "--kernel", "g") for name in ("new.wgp", "fresh.wgp"))
        self.assertEqual(new["run"].pop("reused", 0), is_reused)
        self.assertTrue(expected["kernels"][0]["lines"])
        self.assertEqual(new, expected)
        self.assertTrue(done.stdout.endswith(fresh.stdout))
        return done

    def test_edits_that_timing_cannot_see(self):
        self.time("old.wgp")
        for edits in [], ["unused=sub", "value=7"], ["line=30", "file=/two/kernels.cu", "name=g2"]:
            with self.subTest(edits):
                self.assertEqual(self.check(edits, True).stdout.count("it ran"), 1)

    def test_lines_of_ptx_move(self):
        self.time("old.wgp", "file=")
        self.check(["line=30"], True, common=["file="])

    def test_edits_that_it_can(self):
        self.time("old.wgp")
        for edit in (
            "operation=min",
            "stride=33",
            "mapped=33",
            "blocks=5",
            "sync=1",
            "flush=41943040",
        ):
            with self.subTest(edit):
                self.assertIn("runs again", self.check([edit], False).stderr)

    def test_a_program_that_goes_by_its_events(self):
        timed = float(self.time("old.wgp").stdout.split()[-1])
        counted = float(self.warpgauge("run", "--mode", "count", "--", *PROGRAM).stdout.split()[-1])
        self.assertNotEqual(timed, counted)
        # With this limit, the work in count mode is not the work with timing.
        limit = f"limit={(timed + counted) / 2}"
        self.check([limit], timed > counted)
        self.time("old.wgp", "limit=1000")
        self.check([limit], timed < counted)

    def test_other_settings_lend_nothing(self):
        self.time("old.wgp")
        for options in ["--set", "dram_gbps=900"], ["--cache", "cold"], ["--sample"]:
            with self.subTest(options):
                self.assertEqual(self.check([], False, options).stdout.count("it ran"), 1)

    def test_sampled_and_on_other_threads(self):
        self.time("old.wgp", "blocks=3000", options=["--sample", "--threads", "1"])
        self.check([], True, ["--sample", "--threads", "3"], common=["blocks=3000"])

    def test_an_edited_profile_lends_nothing(self):
        self.time("old.wgp")
        with closing(sqlite3.connect(self.folder / "old.wgp")) as database, database:
            database.execute("UPDATE metric_values SET time_ns = 5 WHERE sample = 2")
        self.check([], False)

    def test_in_place(self):
        self.time("old.wgp")
        before = self.shown("old.wgp")["launches"]
        for _ in range(2):
            self.time("old.wgp", options=["--reuse", "old.wgp"])
            after = self.shown("old.wgp")
            self.assertEqual((after["run"]["reused"], after["launches"]), (1, before))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["old.wgp"])

    def test_a_failure_is_not_hidden(self):
        self.time("old.wgp")
        command = ["run", "--reuse", "old.wgp", "-o", "new.wgp", "--", *PROGRAM]
        self.warpgauge(*command, variables={"STATUS": "5"}, status=5)
        self.assertIn(
            "incomplete", self.warpgauge("compare", "old.wgp", "new.wgp", status=4).stdout
        )

    def test_bad_usage(self):
        self.refused(["run", "--reuse", "none.wgp", "--", "true"], "--reuse", "none.wgp")
        self.refused(["run", "--digest", "--mode", "count", "--", "true"], "--mode count")
