"""`bench check`, `bench accept` and `bisect`."""

import json

from project import SUITE, ProjectTest, changes

ONE = "one on a100"


class Checking(ProjectTest):
    def check(self, *arguments, status=0):
        return self.asked("bench", "check", *arguments, status=status)

    def stored(self):
        return sorted(path for path in self.folder.glob(".warpgauge/store/**/*") if path.is_file())

    def test_the_baseline_is_the_fork_point_or_the_named_release(self):
        self.begin(time=900)
        self.git("tag", "v1")
        fork = self.commit("Fork", time=1000)
        self.commit("Main moves on", time=10)
        self.git("checkout", "--quiet", "-b", "topic", fork)
        self.commit("Within the threshold", time=1009)
        self.assertEqual(self.check()["baseline"], fork)
        self.commit("Past it", time=1011)
        review = self.check("main", "--pull", "12", status=1)
        self.assertAlmostEqual(review["cases"][0]["values"][0]["change_percent"], 1.1)
        self.check("--pull", "12", "--threshold", "2")
        self.check("v1", "--pull", "12", "--threshold", "2", status=1)
        self.assertEqual(self.traced(), ["1000", "1009", "1011", "900"])
        (page,) = self.folder.glob(".warpgauge/store/pages/pulls/12/*/index.html")
        self.assertEqual(
            page.read_text(), (self.folder / ".warpgauge/report/index.html").read_text()
        )
        # What a pull request stored is not trusted as history.
        self.warpgauge("bench", "HEAD")
        self.assertEqual(self.traced(), ["1011"])

    def test_on_the_base_branch_it_judges_the_last_commit_and_keeps_it(self):
        first = self.begin()
        self.refused(["bench", "check"], "no parent")
        self.commit("Merged", time=2000)
        self.write({"left-by-ci.log": ""})
        self.assertEqual(self.check(status=1)["baseline"], first)
        self.warpgauge("bench", "--all")
        self.assertEqual(self.traced(), ["1000", "2000"])

    def test_a_clone_has_its_base_only_as_origins(self):
        fork = self.begin()
        self.git("update-ref", "refs/remotes/origin/main", fork)
        self.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
        self.commit("Slow", time=2000)
        last = self.commit("Harmless")
        self.assertEqual(self.check(status=1)["baseline"], fork)
        self.write({"time": 2001})
        self.assertEqual(self.check("HEAD")["baseline"], last)

    def test_a_clone_of_one_branch_is_not_its_own_base(self):
        fork = self.begin()
        self.git("checkout", "--quiet", "-b", "topic")
        self.commit("Slow", time=2000)
        self.commit("Harmless")
        clone = self.outside / "clone"
        self.git("clone", "--quiet", "--single-branch", "--branch", "topic", ".", clone)
        suite = ("--suite", clone / "warpgauge.ini")
        self.refused(["bench", "check", *suite], "fetch that branch")
        self.git("-C", clone, "fetch", "--quiet", "origin", "main:refs/remotes/origin/main")
        self.assertEqual(self.check(*suite, status=1)["baseline"], fork)

    def test_a_share_of_the_cases_may_be_unsure(self):
        def results(first):
            means = [first, 1, 1, 1]
            rows = [{"command": str(i), "times": [mean]} for i, mean in enumerate(means)]
            return {"out.json": json.dumps({"results": rows})}

        suite = "[benchmark real]\non = native\nrun = cp out.json {results}\n"
        self.commit("Begin", {"warpgauge.ini": suite, **results(1)})
        self.write(results(1.05))
        self.assertIn("allow_unsure", self.warpgauge("bench", "check", status=4).stdout)
        self.write({"warpgauge.ini": "[suite]\nallow_unsure = 25%\n" + suite})
        self.assertEqual(changes(self.check()), {"real/0": "unsure"})

    def test_a_fork_writes_nothing_to_the_store(self):
        self.begin()
        self.warpgauge("bench")
        self.git("checkout", "--quiet", "-b", "topic")
        self.commit("Slow", time=2000)
        before = self.stored()
        self.check("--pull", "3", "--read-only", "-o", self.outside / "report", status=1)
        self.assertEqual(self.stored(), before)
        self.assertEqual(self.traced(), ["1000", "2000"])
        self.assertIn("+100%", (self.outside / "report/summary.md").read_text())
        (self.outside / "report/index.html").write_text("mine")
        self.refused(["bench", "check", "-o", self.outside / "report"], "will not be overwritten")

    def test_a_changed_card_or_suite_measures_the_baseline_again(self):
        card = self.warpgauge("gpus", "a100").stdout
        self.write({"card.ini": card})
        self.begin(SUITE + "gpus = card.ini\n")
        self.warpgauge("bench")
        self.assertIn("sms = 108", card)
        self.write({"card.ini": card.replace("sms = 108", "sms = 54")})
        self.assertIn("description has changed", self.warpgauge("bench", "check").stderr)
        shown = self.asked("show", "HEAD", "--store", ".warpgauge/store")
        self.assertIn("sms = 54", shown["run"]["gpu_description"])
        self.write({"warpgauge.ini": SUITE.replace("launch 1", "launch 2") + "gpus = card.ini\n"})
        self.assertIn("suite has changed", self.warpgauge("bench", "check").stderr)

    def test_a_slow_kernel_does_not_hide_in_the_total(self):
        self.begin(SUITE.replace("launch 1", "launch 1 kernel large time_ns 99000 launch 1"))
        self.write({"time": 1030})
        value = self.check(status=1)["cases"][0]["values"][0]
        self.assertEqual((value["name"], value["change_percent"]), ("kernel k", 3))
        with (self.folder / "warpgauge.ini").open("a") as suite:
            suite.write("threshold.kernels = 5%\n")
        self.check()

    def test_it_says_that_a_new_build_command_is_not_judged(self):
        self.begin()
        self.commit("Flags", {"warpgauge.ini": SUITE.replace("build =", "build = :;")})
        self.assertIn("build command has changed", self.check()["warnings"][0])

    def test_failures_give_a_regression_or_no_verdict(self):
        self.begin()
        self.write({"unbuildable": ""})
        self.git("add", "unbuildable")
        self.assertEqual(changes(self.check(status=1)), {ONE: "broken"})
        self.commit("Break")
        self.write({"time": 1001})
        self.check(status=4)
        self.write({"unbuildable": None})
        self.assertIn("the build ended with status 1", self.check(status=4)["obstacles"][0])

    def test_an_acceptance_covers_one_change_and_then_lapses(self):
        self.begin()
        self.git("tag", "v1")
        self.git("checkout", "--quiet", "-b", "topic")
        self.commit("Check bounds", time=1032)
        self.warpgauge("bench", "accept", "safety, see #12")
        added = f"\n[accept {ONE}]\nchange = +4%\nreason = safety, see #12\n"
        self.assertEqual((self.folder / "warpgauge.ini").read_text(), SUITE + added)
        self.assertEqual(self.check()["cases"][0]["acceptance"], "safety, see #12")
        self.write({"time": 1050})
        self.assertIn("4% that was accepted", self.check(status=1)["warnings"][0])
        self.commit("Accept", time=1032)
        self.git("branch", "--force", "main")
        self.write({"time": 1064})
        self.check(status=1)
        self.warpgauge("bench", "accept", "safety, see #12")
        self.check()
        self.check("v1")  # 6.4% is within 4% twice over


class Bisecting(ProjectTest):
    def bisected(self, times):
        """A time of None is a commit that cannot be built."""
        hashes = [self.begin(time=times[0])]
        for number, time in enumerate(times[1:], 1):
            if time and times[number - 1] is None:
                self.write({"unbuildable": None})
            hashes.append(self.commit(str(number), {"time": time} if time else {"unbuildable": ""}))
        answer = self.asked("bisect", hashes[0], status=1)
        return [(int(c["subject"]), c["suspects"], c["drift"]) for c in answer["culprits"]]

    def test_it_builds_a_logarithm_of_the_commits(self):
        self.assertEqual(self.bisected([1000] * 5 + [1100] * 4), [(5, 1, False)])
        self.assertEqual(len(self.traced()), 2 + 3)
        self.assertEqual(self.asked("bisect", "HEAD~3")["culprits"], [])
        self.refused(["bisect", "HEAD"], "the same")

    def test_it_steps_around_commits_that_cannot_be_built(self):
        times = [1000, 1100, 1100, None, None, 1200, 1200]
        self.assertEqual(self.bisected(times), [(1, 1, False), (5, 3, False)])

    def test_it_finds_where_a_slow_drift_passes_the_threshold(self):
        self.assertEqual(self.bisected([1000, 1004, 1008, 1012, 1016]), [(3, 1, True)])
