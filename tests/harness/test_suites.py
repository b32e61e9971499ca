"""`run --suite`: one result for each case, without its set-up."""

import signal
import sqlite3
import sys
import unittest
from contextlib import closing
from pathlib import Path

from harness import BUILD, PROGRAMS, CommandTest

HERE = Path(__file__).parent
PYTHON = [sys.executable, "-S", "-B"]
ASV = [*PYTHON, HERE / "asv"]
NVBENCH = [*PYTHON, HERE / "like_nvbench.py"]
GOOGLE_BENCHMARK = PROGRAMS / "google_benchmark"
MIB = 1 << 20


class SuiteTest(CommandTest):
    def query(self, sql, profile="p.wgp"):
        with closing(sqlite3.connect(self.folder / profile)) as database:
            return database.execute(sql).fetchall()

    def suite(self, kind, command, *options, profile="p.wgp", status=0, **variables):
        """Gives, for each case's name and parameters, its values or else its status and reason."""
        variables = {"PYTHONPATH": str(HERE), "TMPDIR": str(self.folder), **variables}
        arguments = ["run", "--suite", kind, *options, "-o", profile, "--", *command]
        self.done = self.warpgauge(*arguments, status=status, variables=variables)
        self.assertEqual([path for path in self.folder.iterdir() if path.suffix != ".wgp"], [])
        cases = {}
        for number, name, state, reason in self.query(
            "SELECT id, benchmark, status, reason FROM cases", profile
        ):
            where = f"WHERE case_id = {number}"
            words = self.query(f"SELECT name || '=' || value FROM case_parameters {where}", profile)
            values = dict(self.query(f"SELECT name, value FROM case_values {where}", profile))
            label = " ".join([name, *(word for (word,) in words)])
            cases[label] = values if state == "ok" else f"{state}: {reason}"
        return cases

    def launched(self):
        return self.query(
            "SELECT name, grid_x FROM samples JOIN subjects ON subjects.id = subject"
            " WHERE kind = 'launch' ORDER BY samples.id"
        )


class GoogleBenchmarkTest(SuiteTest):
    @unittest.skipUnless(GOOGLE_BENCHMARK.exists(), "needs Google Benchmark (libbenchmark-dev)")
    def test_the_shared_library(self):
        cases = self.suite("gbench", [GOOGLE_BENCHMARK], status=3)
        plain = cases["plain arg1=4"]
        self.assertEqual(len(cases), 9)
        self.assertEqual((plain["launches"], plain["copy_bytes"]), (1, 0))
        self.assertEqual(plain["peak_memory_bytes"], MIB)
        self.assertEqual(
            cases["plain arg1=40"]["warp_instructions"], 10 * plain["warp_instructions"]
        )
        for name in "fixed arg1=4", "long arg1=4", "repeated arg1=4":
            self.assertEqual(cases[name]["launches"], 1)
            self.assertAlmostEqual(cases[name]["time_ns"] / plain["time_ns"], 1, delta=0.01)
        self.assertEqual(cases["two<int*, (a|b)> arg1=4 threads=2"]["launches"], 1)
        self.assertEqual(cases["paused"]["launches"], 2)
        self.assertEqual(cases["wrong"], 'failed: the "sum" is wrong')
        self.assertRegex(cases["faulty"], "^failed: kernel work.*out of bounds")
        blocks = [4, 40, *[4] * 5, 4, 4, 4, 4, 4, 4]
        self.assertEqual(self.launched(), [("_Z4workPi", count) for count in blocks])
        self.assertEqual(
            self.query("SELECT value FROM facts WHERE key = 'status'"), [("complete",)]
        )

    def test_linked_statically(self):
        cases = self.suite("gbench", [BUILD / "tests/static_harness"])
        self.assertEqual((cases["fill"]["copy_bytes"], cases["fill"]["launches"]), (100, 0))

    def test_a_loop_that_is_not_seen_is_no_result(self):
        cases = self.suite("gbench", ["sh", "-c", "echo a", "sh"], status=3)
        self.assertRegex(cases["a"], "^failed: its loop was not found")


class NvbenchTest(SuiteTest):
    def test_each_state(self):
        cases = self.suite("nvbench", NVBENCH, status=3)
        self.assertEqual(self.launched(), [("gather", 2), ("gather", 8)] * 2)
        self.assertEqual(cases["gather T=I32 N=8"]["warp_instructions"], 8 * 9)
        self.assertEqual(cases["gather T=std::byte N=2"]["peak_memory_bytes"], 8192)
        self.assertRegex(cases["gather T=pair<a, b> N=2"], "^failed: nvbench cannot choose")

    def test_the_users_axes(self):
        chosen = [
            "-a",
            "T=I32",
            "-b",
            "gather",
            "--axis",
            "N=[3:7:2]",
            "-b",
            "0",
            "-a",
            "N[pow2]=[2, 4]",
        ]
        cases = self.suite("nvbench", [*NVBENCH, *chosen], status=3)
        self.assertEqual(list(cases), [f"gather T=I32 N={n}" for n in (3, 5, 7, 4, 16)])
        self.assertEqual(cases["gather T=I32 N=5"], "skipped: odd")
        self.assertEqual(cases["gather T=I32 N=7"], "failed: Unexpected error: odd")
        self.assertEqual(self.launched(), [("gather", 3), ("gather", 4), ("gather", 16)])

    def test_bad_input(self):
        run = ["run", "--suite", "nvbench", "-o", "p.wgp", "--"]
        self.refused([*run, *NVBENCH, "-b", "scatter"], "no benchmark 'scatter'")
        self.refused([*run, *NVBENCH, "-a", "M=1"], "no axis 'M'")
        self.refused([*run, *NVBENCH, "-a", "N=[1:9:0]"], "gives no values")
        self.refused([*run, "true"], "lists no benchmarks")
        self.refused([*run, "./none"], "cannot run './none'")
        self.refused(["run", "--suite", "pytest", "--", "true"], "nvbench")
        self.refused(["run", "--suite", "asv", "--filter", "(", "--", "true"], "regular expression")
        self.refused(["run", "--suite", "asv", "--", "python3"], "names no folder")
        self.refused(["run", "--filter", "a", "--", "true"], "--suite")
        self.warpgauge("run", "--filter", "^x", *run[1:], *NVBENCH, status=4)
        self.assertEqual(list(self.folder.iterdir()), [])


class AsvTest(SuiteTest):
    def test_every_kind_of_case(self):
        cases = self.suite("asv", ASV, status=3)
        self.assertEqual(len(cases), 13)
        eight = cases["kernels.Gather.time_launch blocks=8 param2='warm'"]
        self.assertEqual((eight["launches"], eight["warp_instructions"]), (1, 8 * 9))
        self.assertEqual(eight["peak_memory_bytes"], MIB)
        stored = self.query("SELECT time_ns, energy_j FROM metric_values WHERE blocks = 8")
        self.assertEqual([(eight["time_ns"], eight["energy_j"])], stored)
        self.assertEqual(self.launched(), [("gather", 1), ("gather", 8), ("edited", 1)])
        self.assertEqual(cases["kernels.Once.peakmem_scratch"]["peak_memory_bytes"], 4096)
        # The A100's link has a latency of 1,200 ns, and carries 24 bytes a nanosecond each way.
        self.assertAlmostEqual(cases["kernels.Copies.time_at_once"]["time_ns"], 1200 + MIB / 24)
        self.assertAlmostEqual(cases["kernels.Copies.time_in_turn"]["time_ns"], 2400 + MIB / 12)
        self.assertGreater(cases["kernels.Copies.time_in_turn"]["energy_j"], 26 * 2e-9 * MIB / 24)
        for name, start in {
            "broken": "failed: ImportError: it needs a library",
            "kernels.Gather.time_launch blocks=1 param2='unfit'": "skipped: ",
            "kernels.Once.track_answer": "skipped: ",
            "kernels.time_raises": "failed: ValueError: no <b>such</b> shape (kernels.py:",
            "kernels.time_crashes": "failed: the program exited with status 9",
        }.items():
            self.assertTrue(cases[name].startswith(start), cases[name])

    def test_only_the_edited_case_is_timed_again(self):
        options = ["--filter", "warm|edited"]
        old = self.suite("asv", ASV, *options, "--digest", profile="old.wgp")
        fresh = self.suite("asv", ASV, *options, OPERATION="div", profile="fresh.wgp")
        new = self.suite("asv", ASV, *options, "--reuse", "old.wgp", OPERATION="div")
        self.assertEqual(new, fresh)
        self.assertEqual([name for name in old if old[name] != new[name]], ["kernels.time_edited"])
        self.assertEqual(self.query("SELECT value FROM facts WHERE key = 'reused'"), [(2,)])
        for table in "metric_values", "lines", "opcodes", "intervals":
            rows = [self.query(f"SELECT * FROM {table}", name) for name in ("p.wgp", "fresh.wgp")]
            self.assertEqual(*rows)
        # Its kernels are there beside its cases.
        self.assertIn("--kernels", self.warpgauge("compare", "old.wgp", "p.wgp", status=1).stderr)
        causes = self.warpgauge("compare", "old.wgp", "p.wgp", "--kernels", status=1).stdout
        self.assertRegex(causes, r"Regressed\n  edited ")
        self.assertIn("warp_instructions", self.warpgauge("show", "p.wgp", "--kernel", "ed").stdout)
        page = self.warpgauge("report", "old.wgp", "p.wgp", "-o", "-").stdout
        self.assertIn('"case":"kernels.time_edited"', page)
        self.assertIn('"brief":"edited"', page)

    def test_a_time_out(self):
        cases = self.suite(
            "asv", ASV, "--filter", "hangs", "--case-timeout", "0.5", HANG="50", status=3
        )
        self.assertRegex(cases["kernels.time_hangs"], "^timed.out: it took more than 0.5 s")

    def test_an_interruption_keeps_what_has_finished(self):
        arguments = ["run", "--suite", "asv", "--filter", "edited|hangs", "-o", "p.wgp", "--", *ASV]
        process = self.start(*arguments, variables={"PYTHONPATH": str(HERE), "HANG": "50"})
        self.assertIn("time_edited: ok", process.stderr.readline())
        process.send_signal(signal.SIGTERM)
        self.finish(process, 128 + signal.SIGTERM)
        self.assertEqual(self.query("SELECT benchmark FROM cases"), [("kernels.time_edited",)])
        status = self.query("SELECT value FROM facts WHERE key = 'status'")
        self.assertEqual(status, [("incomplete",)])


class NpbenchTest(SuiteTest):
    def test_results_are_validated(self):
        cases = self.suite("npbench", [*PYTHON, HERE / "like_npbench", "-p", "paper"], status=3)
        right, wrong, absent = (
            cases[f"{name} preset=paper framework=cupy"] for name in ("rig", "wro", "abs")
        )
        self.assertEqual((right["warp_instructions"], right["copy_bytes"]), (7 * 9, 0))
        self.assertRegex(wrong, "^failed: .*differ from NumPy's")
        self.assertEqual(absent, "skipped: it has no version for cupy")

    def test_bad_input(self):
        for words, message in (
            ([HERE], "no bench_info"),
            ([HERE / "like_npbench", "-b", "x"], "'x'"),
        ):
            arguments = ["run", "--suite", "npbench", "--", *PYTHON, *words]
            done = self.warpgauge(*arguments, status=2, variables={"PYTHONPATH": str(HERE)})
            self.assertIn(message, done.stderr)
