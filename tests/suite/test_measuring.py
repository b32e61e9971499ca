"""`bench`: which commits and points are measured, where, and how often."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import unittest
import zipfile
from pathlib import Path

from harness import GUEST, WARPGAUGE
from project import SUITE, ProjectTest, changes, values

GRID = f"""[suite]
build = echo build >> "$TRACE"
[benchmark one]
run = echo run {{n}} >> "$TRACE"; exec "{GUEST}" kernel k time_ns $(({{n}} * 1)) launch 1
param.n = 100, 200, 300
"""
# It stops at n=200 for as long as the file `gate` is there, with a grandchild.
STALLING = GRID.replace(
    "exec",
    'if [ {n} = 200 -a -e "$TRACE.gate" ]; then sleep 600 & echo $! > "$TRACE.pid"; wait; fi; exec',
)


SANITIZER = dict(pair.split("=", 1) for pair in os.environ.get("TEST_PRELOAD", "").split())


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Commits(ProjectTest):
    def times(self, *arguments, **options):
        commits = self.asked("bench", *arguments, **options)["commits"]
        return [values(case).get("time_ns") for commit in commits for case in commit["cases"]]

    def test_init_writes_a_suite_that_runs_after_three_edits(self):
        self.commit("Begin", Makefile="all:\n\ttouch built\n")
        self.refused(["bench"], "bench init")
        self.warpgauge("bench", "init")
        self.refused(["bench", "init"], "exists")
        text = (self.folder / "warpgauge.ini").read_text()
        self.assertIn("\nbuild = make\n", text)
        text = text.replace("build/example --size", f'"{GUEST}" kernel k time_ns')
        self.write({"warpgauge.ini": text.replace("{size}\n", "{size} launch 1\n")})
        self.assertEqual(self.times(), [1024, 65536])
        self.assertEqual(self.git("status", "--porcelain"), "?? warpgauge.ini")

    def test_a_range_releases_and_all_are_each_measured_once(self):
        self.begin()
        self.git("tag", "v1.9")
        self.commit("Slow", time=2000)
        self.commit("Fast", time=500)
        self.git("tag", "--annotate", "--message", "Ten", "v1.10")
        self.git("tag", "nightly")
        self.assertEqual(self.times("--releases"), [1000, 500])
        self.assertEqual(self.times("v1.9..main"), [1000, 2000, 500])
        self.assertEqual(self.times("--all"), [1000, 2000, 500])
        self.assertEqual(self.traced(), ["1000", "500", "2000"])
        (page,) = self.folder.glob(".warpgauge/store/pages/releases/v1.10/*/index.html")
        self.assertIn("against v1.9", page.read_text())
        self.refused(["bench", "main..v1.9"], "older first")
        self.refused(["bench", "nothing"], "no commit 'nothing'")
        self.assert_tidy()

    def test_the_working_tree_is_measured_in_a_copy_and_left_alone(self):
        self.commit("Unbuildable", {".gitignore": "ignored\n"}, unbuildable="")
        self.begin(
            SUITE.replace("build = ", "build = cat new/file; test ! -e ignored; touch made; ")
        )
        self.write({"time": 1500, "unbuildable": None, "new/file": "", "ignored": ""})
        status = self.git("status", "--porcelain")
        index = (self.folder / ".git/index").read_bytes()
        self.assertEqual(self.times(), [1500])
        self.assertEqual((self.folder / ".git/index").read_bytes(), index)
        self.assertEqual(self.git("status", "--porcelain"), status)
        self.assertEqual(self.times("HEAD", status=4), [None])
        self.write({"ignored": None})
        self.assertEqual(self.times("--in-place"), [1500])
        self.assertTrue((self.folder / "made").exists())

    def test_old_commits_run_todays_benchmark_files(self):
        self.commit("Before any benchmark", time=1000)
        suite = "[suite]\nbenchmark_files = bench\n[benchmark one]\nrun = sh bench/run\n"
        script = f'"{GUEST}" kernel k time_ns $(cat time) launch '
        self.commit("Benchmark", {"warpgauge.ini": suite, "bench/run": script + "1"})
        self.assertEqual(self.times("--all"), [1000, 1000])
        self.write({"bench/run": script + "3"})
        self.assertEqual(self.times("--all"), [3000, 3000])
        # A benchmark that does more is no regression, least of all at the baseline of its check.
        self.commit("Slower", time=1100)
        self.warpgauge("bench")
        self.commit("Work harder", {"bench/run": script + "9"})
        self.warpgauge("bench", "check")
        (found,) = self.asked("publish", "--list")["ranges"]
        self.assertEqual(found["subject"], "Slower")
        self.assertAlmostEqual(found["changes"][0]["change_percent"], 10)

    def test_failures_and_time_outs_are_recorded_and_passed_over(self):
        slow = "[benchmark slow]\nrun = sleep 600 & echo $! > $TRACE.pid; wait\ntimeout = 2s\n"
        self.begin(SUITE + "[benchmark bad]\nrun = echo oops; exit 7\n" + slow)
        cases = self.asked("bench", status=4)["commits"][0]["cases"]
        self.assertEqual([case["status"] for case in cases], ["ok", "failed", "timed-out"])
        self.assertRegex(cases[1]["reason"], "status 7\noops")
        self.assertFalse(is_alive(int((self.outside / "trace.pid").read_text())))
        self.warpgauge("bench", "HEAD", status=4)
        self.assertEqual(self.traced(), ["1000"])
        self.warpgauge("bench", "HEAD", "--retry-failed", "--filter", "bad", status=4)
        self.assertEqual(self.traced(), ["1000"])

        self.commit("Break", unbuildable="")
        self.commit("Mend", unbuildable=None, time=1100)
        commits = self.asked("bench", "--all", "--filter", "^one", status=4)["commits"]
        found = [changes(commit["review"]) for commit in commits[1:]]
        self.assertEqual(found, [{"one on a100": "broken"}, {"one on a100": "regressed"}])

    def stall(self):
        self.begin(STALLING)
        (self.outside / "trace.gate").touch()
        process, noted = self.start("bench", "HEAD"), self.outside / "trace.pid"
        self.eventually(lambda: noted.exists() and noted.read_text().endswith("\n"))
        (self.outside / "trace.gate").unlink()
        return process, int(noted.read_text())

    def test_it_resumes_after_a_kill_and_leaves_nothing_behind(self):
        process, sleeper = self.stall()
        process.kill()
        self.finish(process, -signal.SIGKILL)
        self.eventually(lambda: not is_alive(sleeper))
        self.assertEqual(self.traced("run"), ["100", "200"])
        self.assertEqual(self.times("HEAD"), [100, 200, 300])
        self.assertEqual(self.traced("run"), ["200", "300"])
        self.assert_tidy()

    def test_an_interruption_is_no_failure(self):
        process, _ = self.stall()
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assert_tidy()
        self.assertEqual(self.times("HEAD"), [100, 200, 300])

    def test_a_lost_job_is_run_again(self):
        process, _ = self.stall()
        job = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(job), signal.SIGKILL)
        self.assertIn("trying again", self.finish(process, 0).stderr)
        self.assertEqual(self.traced("run"), ["100", "200", "200", "300"])
        self.assert_tidy()

    def test_shards_and_jobs_do_each_point_once(self):
        self.begin(GRID)
        self.commit("Second")
        shards = [self.start("bench", "--all", "--shard", f"{i}/4", "-j2") for i in (1, 2, 3, 4)]
        for shard in shards:
            self.finish(shard, 0)
        self.assertEqual(self.times("--all"), [100, 200, 300] * 2)
        self.assertEqual(sorted(self.traced("run")), sorted(["100", "200", "300"] * 2))
        self.refused(["bench", "--shard", "0/4"], "I/N")
        self.refused(["bench", "--filter", "two"], "no benchmark matches")


class Kinds(ProjectTest):
    def test_a_grid_over_a_gpu_key_gives_one_normalised_table(self):
        host = GUEST.parent / "library_host"
        spin = """.version 7.0\n.target sm_70\n.address_size 64
        .visible .entry relax(.param .u64 out, .param .u64 in, .param .u32 n) {
            .reg .u64 %a; .reg .u32 %i; .reg .pred %p;
            mov.u32 %i, 0;
        AGAIN:
            add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 50000; @%p bra AGAIN;
            ld.param.u64 %a, [out]; st.global.f32 [%a+4], 0f40000000; ret;
        }"""
        suite = f'[benchmark spin]\nrun = "{host}" k.ptx relax {{n}}\nparam.n = 32, 64\n'
        self.commit(
            "Begin", {"k.ptx": spin, "warpgauge.ini": suite + "gpu.clock_mhz = 1400, 700\n"}
        )
        text = self.warpgauge("bench").stdout
        self.assertEqual(text.count("Geometric mean"), 1)
        self.assertRegex(
            text, r"clock_mhz=1400 +clock_mhz=700\nspin\(n=32\) .* 1\.000 +(1\.9|2\.0)"
        )
        rows = csv.DictReader(io.StringIO(self.warpgauge("bench", "--format", "csv").stdout))
        ratios = [float(row["relative"]) for row in rows if row["name"] == "time_ns"]
        self.assertEqual([round(ratio, 1) for ratio in ratios], [1, 2, 1, 2])
        self.refused(["bench", "--set", "clock=1"], "clock")

    def test_names_and_parameters_stay_text(self):
        odd = ["a b", "$(touch $TRACE.hit)", "`touch $TRACE.hit`", '"; touch $TRACE.hit; "', "*"]
        listed = ", ".join(f"'{value}'" for value in odd)
        name = "<i>../x</i> | @all $(touch hit)"
        self.begin(f"""[benchmark {name}]
run = printf 'run%s|%s|%s\\n' {{v}} "{{v}}" '{{v}}' >> "$TRACE"
      "{GUEST}" kernel '<b>k</b>```' time_ns $(cat time) launch 1
param.v = {listed}
""")
        self.commit("<script>alert(1)</script> \x1b[2J", time=2000)
        done = self.warpgauge("bench", "check", "--pull", "../../a b", status=1)
        self.assertEqual(set(self.traced("run")), {"|".join([value] * 3) for value in odd})
        self.assertFalse((self.outside / "trace.hit").exists())
        self.assertNotIn("\x1b", done.stdout + self.warpgauge("bench").stdout)
        (page,) = self.folder.glob(".warpgauge/store/pages/pulls/*/*/index.html")
        self.assertNotRegex(page.read_text(), "<(script|i|b)>")
        summary = page.with_name("summary.md").read_text()
        self.assertIn(r"\<i\>../x\</i\> \| @&#8203;all", summary)
        self.assertIn("\n````\n", summary)

    def test_a_native_benchmarks_file_is_imported_and_tied_to_its_machine(self):
        def results(mean):
            times = [mean * (1 + i / 1000) for i in range(-5, 6)]
            return json.dumps({"results": [{"command": "sort", "mean": mean, "times": times}]})

        suite = "[suite]\non = native\n[benchmark real]\nrun = cp out.json {results}\n"
        self.commit("Begin", {"warpgauge.ini": suite, "out.json": results(0.5)})
        (case,) = self.asked("bench", "--machine", "a")["commits"][0]["cases"]
        self.assertEqual(case["benchmark"], "real/sort")
        self.assertAlmostEqual(case["values"][0]["value"], 5e8)
        # What was imported before there was a suite is the same benchmark's past.
        self.warpgauge("import", "out.json", "--commit", "HEAD", "--store", ".warpgauge/store")
        self.assertEqual(self.asked("publish", "--list")["benchmarks"], 1)
        self.write({"out.json": results(0.75)})
        done = self.warpgauge("bench", "check", "--machine", "b", status=1)
        self.assertIn("another machine", done.stderr)
        self.write({"out.json": "{"})
        self.assertEqual(changes(self.asked("bench", "check", status=1)), {"real": "broken"})
        # A file that was committed, and that the run did not write, is no result.
        self.write(
            {"warpgauge.ini": suite.replace("cp out.json {results}", "true\nresults = out.json")}
        )
        self.assertIn("did not write", self.warpgauge("bench", "HEAD", status=4).stdout)

    def test_a_stock_suite_gives_its_own_cases(self):
        harness = Path(__file__).parent.parent / "harness"
        self.begin(
            f"""[benchmark py]
suite = asv
cases = edited|raises
run = PYTHONPATH="{harness}" OPERATION=$(cat time) "{sys.executable}" -B "{harness}/asv"
""",
            time="add",
        )
        self.write({"time": "div"})
        review = self.asked("bench", "check", status=1, variables=SANITIZER)
        expected = {
            "py/kernels.time_edited on a100": "regressed",
            "py/kernels.time_raises on a100": "not-run",
        }
        self.assertEqual(changes(review), expected)

    def test_host_code_runs_under_record(self):
        program = """#include <time.h>
        #include <warpgauge.h>
        int main(void) { WARPGAUGE_REGION("spin"); while (clock() < CLOCKS_PER_SEC / 50); }"""
        build = f'cc a.c $("{WARPGAUGE}" record --flags) -o a'
        suite = f"[suite]\nbuild = {build}\n[benchmark host]\non = record\nrun = ./a\n"
        self.commit("Begin", {"a.c": program, "warpgauge.ini": suite})
        (case,) = self.asked("bench")["commits"][0]["cases"]
        self.assertEqual((case["label"], case["values"][0]["origin"]), ("host/spin", "measured"))

    def test_a_release_is_installed_from_its_wheel(self):
        pip = [sys.executable, "-m", "pip", "--python", sys.executable, "--version"]
        if subprocess.run(pip, capture_output=True, check=False).returncode:
            raise unittest.SkipTest("this Python has no pip 22.3")
        with zipfile.ZipFile(self.outside / "lib-1.5-py3-none-any.whl", "w") as wheel:
            wheel.writestr("lib.py", "print(1500)")
            wheel.writestr(
                "lib-1.5.dist-info/METADATA", "Metadata-Version: 2.1\nName: lib\nVersion: 1.5"
            )
            wheel.writestr("lib-1.5.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr("lib-1.5.dist-info/RECORD", "")
        self.begin(f"""[suite]
build = false
python = "{sys.executable}"
wheel = --isolated --no-index --find-links "{self.outside}" lib=={{version}}
[benchmark one]
run = "{GUEST}" kernel k time_ns $(python -m lib) launch 1
""")
        self.git("tag", "v1.5")
        (case,) = self.asked("bench", "--releases")["commits"][0]["cases"]
        self.assertEqual(values(case)["time_ns"], 1500)
