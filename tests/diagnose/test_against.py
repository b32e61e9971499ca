"""`diagnose --against`, in a repository whose program is made from one line of source."""

import json
import subprocess

from diagnosing import DiagnosisTest
from harness import GUEST

BUILD = "cp source app && chmod +x app"


class Against(DiagnosisTest):
    def git(self, *arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True
        )
        return done.stdout.decode()

    def write_source(self, conflicts):
        steps = "warp_instructions $((100 * $1)) global_store_bytes $((128 * $1))"
        steps += f" shared_bank_conflicts $(({conflicts} * $1)) time_ns $(({10 + conflicts} * $1))"
        (self.folder / "source").write_text(f"#!/bin/sh\nexec {GUEST} kernel k {steps} launch 1\n")

    def setUp(self):
        super().setUp()
        self.write_source(0)
        self.git("init", "-q")
        self.git("add", "source")
        self.git("commit", "-qm", "Start")

    def against(self, *arguments, status):
        options = ("--against", "HEAD", "--build", BUILD, "--format", "json")
        result = json.loads(self.warpgauge("diagnose", *options, *arguments, status=status).stdout)
        self.assertEqual(len(self.git("worktree", "list").splitlines()), 1)
        return result

    def test_the_working_tree_is_judged_by_the_revision(self):
        self.against("--", "./app", "500", status=0)
        self.write_source(5)
        result = self.against("--input", "100", "--input", "700", "--", "./app", "{}0", status=1)
        self.assertEqual(
            [
                (each["profile"], each["metrics"][0], round(each["change_percent"]))
                for each in result["findings"]
            ],
            [(f"the working tree on {n}", "shared_bank_conflicts", 50) for n in (100, 700)],
        )
        self.against("--input", "500", "--", self.folder / "app", status=1)

    def test_more_work_is_not_taken_for_another_input(self):
        source = self.folder / "source"
        source.write_text(source.read_text().replace("$1", "$1 * 11 / 10"))
        inputs = ("--input", "1000", "--input", "4000", "--input", "9000")
        result = self.against(*inputs, "--", "./app", status=1)
        self.assertEqual([round(each["change_percent"]) for each in result["findings"]], [10] * 3)

    def test_changed_functions_of_a_cpu_program(self):
        main = "int main(void) { for (int i = 0; i < 20; i++) step(); }\n"
        spin = "{ for (volatile int i = 0; i < 20000; i++) {} }\n"
        (self.folder / "app.c").write_text(f"void step(void) {spin}{main}")
        (self.folder / "Makefile").write_text("app: app.c\n\tcc -finstrument-functions $< -o $@\n")
        self.git("add", "app.c", "Makefile")
        self.git("commit", "-qm", "Add a program")
        step = "void step(void) { for (int i = 0; i < 100; i++) part(); }\n"
        (self.folder / "app.c").write_text(f"void part(void) {spin}{step}{main}")
        options = ("--changed", "--runs", "12", "--false-alarms", "10", "--format", "json")
        done = self.warpgauge("diagnose", "--against", "HEAD", *options, "--", "./app", status=1)
        result = json.loads(done.stdout)
        self.assertEqual([each["name"] for each in result["findings"]], ["step"])
        self.assertEqual([each["name"] for each in result["new"]], ["part"])

    def test_failures_name_their_side(self):
        for arguments, words in (
            (["nonsense", "--", "./app"], "nonsense"),
            (["HEAD", "--", "./app"], "HEAD has no ./app; give --build"),
            (["HEAD", "--build", "echo oops; false", "--", "./app"], "cannot build HEAD"),
            (["HEAD", "--", "false"], "cannot measure HEAD"),
            (["HEAD"], "needs the program"),
        ):
            done = self.warpgauge("diagnose", "--against", *arguments, status=2)
            self.assertIn(words, done.stderr)
        self.assertEqual(len(self.git("worktree", "list").splitlines()), 1)
