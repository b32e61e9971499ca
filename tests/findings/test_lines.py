"""Detail by line, opcode and interval."""

import csv
import io
import os
import shutil
import sqlite3
from contextlib import closing

from harness import PROGRAMS, CommandTest
from marks import HERE, by_name, comments

MARKS = {comment.split()[0]: line for comment, line in comments("lines.cu").items()}
WARPS = 3 * 2  # of one launch of `counted`


class Lines(CommandTest):
    def kernels(self, *arguments, options=(), program="lines"):
        self.warpgauge("run", *options, "-o", "a.wgp", "--", PROGRAMS / program, *arguments)
        return by_name(self.shown("a.wgp", "--kernel", "")["kernels"])

    def marked(self, kernel):
        numbered = {line["line"]: line for line in kernel["lines"]}
        return {name: numbered[number] for name, number in MARKS.items() if number in numbered}

    def check_sums(self, kernel):
        names = {name for line in kernel["lines"] for name in line["metrics"]}
        self.assertIn("warp_instructions", names)
        for name in names & set(kernel["metrics"]):
            for table in ("lines", "opcodes"):
                total = sum(row["metrics"].get(name, 0) for row in kernel[table])
                self.assertAlmostEqual(total, kernel["metrics"][name], delta=1e-6 * total, msg=name)
        self.assertAlmostEqual(sum(line["share"] for line in kernel["lines"]), 1, places=3)

    def test_counts_fall_on_their_lines_in_both_modes(self):
        expected = {
            # A row of 32 floats has 4 sectors; with a stride of 16 each lane has its own.
            "fetch": {
                "global_load_requests": 2,
                "global_load_sectors": 36,
                "wasted_load_sectors": 28,
            },
            # A stride of 4 words uses 8 banks, 4 times each.
            "banks": {"shared_requests": 1, "shared_bank_conflicts": 3},
            "branch": {"divergent_branches": 1},
            "atomic": {"global_atomic_sectors": 1, "global_atomic_conflicts": 7},
        }
        for mode in ("timing", "count"):
            lines = self.marked(self.kernels(options=["--mode", mode])["counted"])
            for mark, metrics in expected.items():
                for name, each in metrics.items():
                    self.assertEqual(lines[mark]["metrics"][name], WARPS * each, (mode, mark, name))
            atomic = lines["atomic"]["metrics"]
            self.assertEqual(atomic["thread_instructions"], 8 * atomic["warp_instructions"])
            self.assertGreaterEqual(
                lines["branch"]["metrics"]["divergence_loss"], 0.75 * atomic["warp_instructions"]
            )

    def test_the_array_inside_sinf_is_not_blamed_on_the_user(self):
        self.kernels("1", "3", "angles", options=["--mode", "count"])
        (finding,) = [f for f in self.shown("a.wgp")["findings"] if f["kind"] == "local_array"]
        self.assertEqual(finding["source"]["line"], MARKS["sine"])
        self.assertIn("keep angles small", finding["cure"])

    def test_launches_before_timing_began_are_no_gap(self):
        def at_stake(*options, launches):
            self.kernels(launches, options=options)
            found = self.shown("a.wgp")["findings"]
            return sum(f["at_stake"] for f in found if f["kind"] == "launch_bound")

        # Either way, thirty launches of `counted` are timed; only the second times two others.
        late = at_stake("--time-from", "17", launches="45")
        self.assertTrue(0 < late < at_stake(launches="30"))

    def test_a_cap_that_cannot_be_kept_is_said(self):
        for watts, is_said in [(10, True), (400, False)]:
            done = self.warpgauge("run", "--set", f"power_cap_w={watts}", "--", PROGRAMS / "lines")
            self.assertEqual("even at the lowest clock" in done.stderr, is_said)

    def test_lines_add_up_to_their_kernel_even_where_it_spins(self):
        for name, kernel in self.kernels("100").items():
            with self.subTest(name):
                self.assertFalse(kernel["lines_are_projected"])
                self.check_sums(kernel)

    def test_stalls_fall_where_warps_wait_and_on_the_access(self):
        kernel = self.kernels()["counted"]
        lines = self.marked(kernel)
        self.assertEqual(
            lines["barrier"]["metrics"]["stall_barrier"], kernel["metrics"]["stall_barrier"]
        )
        self.assertGreater(lines["banks"]["metrics"]["stall_global_memory"], 0)
        self.assertEqual(
            lines["fetch"]["metrics"]["caused_waits"], kernel["metrics"]["stall_global_memory"]
        )
        self.assertGreater(lines["fetch"]["share"], 0.5)

    def test_inlined_code_is_traced_to_its_calls(self):
        lines = self.marked(self.kernels(options=["--mode", "count"])["counted"])
        self.assertGreater(lines["far"]["inlined_share"], lines["near"]["inlined_share"])
        (finding,) = [
            f for f in self.shown("a.wgp")["findings"] if f["kind"] == "uncoalesced_access"
        ]
        places = [finding["source"], *finding["inlined_at"]]
        self.assertEqual(
            [p["line"] for p in places], [MARKS[m] for m in ("fetch", "middle", "far")]
        )

    def test_the_math_library_is_charged_to_its_caller(self):
        kernel = self.kernels()["library"]
        power = self.marked(kernel)["power"]["metrics"]
        self.assertGreater(power["warp_instructions"], 0.8 * kernel["metrics"]["warp_instructions"])

    def test_without_lineinfo_the_lines_are_ptx(self):
        kernel = self.kernels(program="lines_as_ptx")["counted"]
        self.assertTrue(kernel["lines_are_ptx"])
        self.check_sums(kernel)
        (store,) = [line for line in kernel["lines"] if "shared_bank_conflicts" in line["metrics"]]
        self.assertTrue(store["text"].startswith("st.shared"), store["text"])
        numbers = [line["line"] for line in kernel["lines"]]
        self.assertEqual(numbers, sorted(set(numbers)))

    def test_arithmetic_is_counted(self):
        self.assertEqual(self.kernels()["counted"]["metrics"]["fp32_operations"], WARPS * 32)

    def test_intervals_cover_the_launch(self):
        kernel = self.kernels("1", "4000")["counted"]
        intervals = kernel["activity"]["intervals"]
        self.assertTrue(16 <= len(intervals) <= 64)
        self.assertAlmostEqual(intervals[-1]["end_ns"], kernel["metrics"]["time_ns"], delta=1)
        issued = kernel["metrics"]["issued_instructions"]
        self.assertEqual(sum(interval["issued"] for interval in intervals), issued)
        self.assertEqual(sum(sum(interval["issued_by_sm"]) for interval in intervals), issued)

    def rows(self):
        with closing(sqlite3.connect(self.folder / "a.wgp")) as database:
            tables = ("lines", "opcodes", "texts", "activities")
            return [
                database.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables
            ]

    def test_detail_does_not_grow_with_launches(self):
        self.kernels("1")
        few = self.rows()
        self.kernels("1000")
        self.assertEqual(self.rows(), few)

    def test_a_process_that_ends_abruptly_has_sent_enough(self):
        kernel = self.kernels("100", "3", "abruptly")["counted"]
        self.assertTrue(kernel["lines_are_projected"])
        conflicts = self.marked(kernel)["banks"]["metrics"]["shared_bank_conflicts"]
        self.assertAlmostEqual(conflicts, 100 * WARPS * 3)

    def test_a_sampled_run_projects_its_lines(self):
        whole = self.marked(self.kernels("12", "1000")["counted"])
        kernel = self.kernels("12", "1000", options=["--sample"])["counted"]
        self.assertTrue(kernel["lines_are_projected"])
        self.check_sums(kernel)
        for mark, line in self.marked(kernel).items():
            self.assertAlmostEqual(line["share"], whole[mark]["share"], delta=0.1, msg=mark)

    def test_launches_before_timing_are_left_out(self):
        kernel = self.kernels("10", options=["--time-from", "8"])["counted"]
        self.assertEqual(kernel["launches"], 4)
        self.assertFalse(kernel["lines_are_projected"])

    def test_source_is_annotated_from_the_profile_alone(self):
        self.kernels()
        self.edit("UPDATE lines SET file = '/gone/k.cu'; UPDATE texts SET file = '/gone/k.cu'")
        text = self.warpgauge("show", "a.wgp", "--kernel", "counted").stdout
        self.assertRegex(text, rf" 18 .* {MARKS['banks']} +row\[threadIdx.x \* 4\] = near \+ far;")

    def test_source_that_is_newer_than_the_program_gets_a_remark(self):
        self.kernels()
        self.assertEqual(self.shown("a.wgp")["notices"], [])
        stale = shutil.copy(PROGRAMS / "lines", self.folder)
        os.utime(stale, (1, 1))
        self.kernels(program=stale)
        self.assertIn("lines.cu is newer than the program", self.warpgauge("show", "a.wgp").stdout)

    def test_source_stays_text(self):
        self.kernels()
        self.edit(f"UPDATE texts SET text = '=1+1,\033[2J' WHERE line = {MARKS['banks']}")
        self.assertNotIn("\033", self.warpgauge("show", "a.wgp", "--kernel", "counted").stdout)
        words = ["show", "a.wgp", "--kernel", "counted", "--format", "csv", "--table", "lines"]
        rows = {
            int(r["line"]): r for r in csv.DictReader(io.StringIO(self.warpgauge(*words).stdout))
        }
        self.assertEqual(rows[MARKS["banks"]]["text"], "'=1+1,\033[2J")
        self.assertEqual(rows[MARKS["banks"]]["shared_bank_conflicts"], "18")
        self.refused(["show", "a.wgp", "--table", "lines"], "--format csv")
        self.refused(["show", "a.wgp", "--table", "line"], "findings or lines")

    def edit(self, script):
        with closing(sqlite3.connect(self.folder / "a.wgp")) as database:
            database.executescript(script)

    def test_damaged_detail_is_refused(self):
        self.kernels()
        shutil.copy(self.folder / "a.wgp", self.folder / "whole.wgp")
        for damage in (
            "UPDATE lines SET caller = number",
            "UPDATE lines SET warp_instructions = 'many'",
            "UPDATE opcodes SET detail = 99",
            "UPDATE activities SET sms = sms + 1",
            "DELETE FROM intervals WHERE number = 0",
            "DROP TABLE texts",
        ):
            with self.subTest(damage):
                shutil.copy(self.folder / "whole.wgp", self.folder / "a.wgp")
                self.edit(damage)
                self.refused(["show", "a.wgp"], "a.wgp is damaged")

    def test_columns_may_come_and_go(self):
        self.kernels()
        self.edit("ALTER TABLE lines RENAME COLUMN fp32_instructions TO novelty")
        self.check_sums(self.shown("a.wgp", "--kernel", "counted")["kernels"][0])

    def test_a_profile_from_before_detail_still_opens(self):
        shown = self.shown(HERE.parent / "profile/format-1.wgp", "--kernel", "")
        self.assertTrue(shown["kernels"])
        self.assertEqual([kernel["lines"] for kernel in shown["kernels"] if kernel["lines"]], [])
