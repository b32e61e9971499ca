"""What `publish` finds in a history, and the files that it writes."""

import csv
import io
import random
import unittest
from xml.etree import ElementTree

from histories import DAY, MARKUP, START, SiteTest, case, named, run, series, value

ATOM = {"": "http://www.w3.org/2005/Atom"}


def outline(changes):
    return [(change["kind"], change["state"], change["to"]) for change in changes]


class Changes(SiteTest):
    def test_every_simulated_step_over_the_threshold_counts(self):
        self.fill(series([1000, 1030, 1030, 1032, 2000, 1032, 1032, 1100]))
        changes = self.changes()
        self.assertEqual(
            outline(changes),
            [
                ("step", "regressed", named(1)),
                ("step", "recovered", named(4)),
                ("step", "improved", named(5)),
                ("step", "regressed", named(7)),
            ],
        )
        self.assertAlmostEqual(changes[0]["change_percent"], 3)
        self.assertAlmostEqual(changes[0]["now_percent"], 10)
        self.assertEqual(changes[1]["recovered_at"], named(5))
        self.assertEqual(len(self.changes("--threshold", "10")), 2)

    def test_small_steps_add_up_to_drift(self):
        self.fill(series([1000, 1000, 1005, 1010, 1015, 1020, 1020]))
        (drift,) = self.changes()
        self.assertEqual(outline([drift]), [("drift", "regressed", named(5))])
        self.assertEqual((drift["from"], drift["old"], drift["new"]), (named(1), 1000, 1020))

    def test_higher_may_be_better(self):
        rates = [{"rate": value(rate, "1/s", better="higher")} for rate in (10, 20, 15)]
        self.fill([run(i, case("copy", values=each)) for i, each in enumerate(rates)])
        self.assertEqual([change["state"] for change in self.changes()], ["improved", "regressed"])

    def test_a_new_setting_or_version_is_no_change(self):
        facts = ("machine", "hardware", "environment", "gpu", "gpu_description", "model_version")
        for fact in (*facts, "version"):
            runs = []
            for i, (time, label) in enumerate([(100, "a"), (100, "a"), (300, "b"), (300, "b")]):
                version = label if fact == "version" else None
                runs.append(run(i, case("saxpy", time, version=version), **{fact: label}))
            self.fill(runs, store=fact)
            self.assertEqual(self.changes(store=fact), [], fact)

    def test_a_regression_is_followed_into_a_new_model(self):
        times = [(0, 100, "1"), (1, 200, "1"), (0, 500, "2"), (1, 1000, "2"), (2, 1000, "3")]
        self.fill([run(i, case("saxpy", t), model_version=v) for i, t, v in times])
        self.assertEqual(outline(self.changes()), [("step", "regressed", named(1))])
        self.fill([run(3, case("saxpy", 500), model_version="3")])
        self.assertEqual([change["state"] for change in self.changes()], ["recovered", "improved"])

    def test_measured_steps_share_a_range(self):
        chance = random.Random(1)

        def measured(i, name, size):
            time = chance.gauss(1000, 5) * (size if i >= 30 else 1) * (3 if i == 10 else 1)
            return case(name, time, origin="measured")

        sizes = {"a": 1.05, "b": 1.5, "c": 1}
        self.fill([run(i, *(measured(i, *each) for each in sizes.items())) for i in range(60)])
        (only,) = self.publish("--list")["ranges"]
        self.assertEqual((only["from"], only["to"], only["commits"]), (named(29), named(30), 1))
        self.assertEqual([change["benchmark"] for change in only["changes"]], ["b", "a"])

    def test_failures_count_while_they_last(self):
        broken = case("saxpy", status="failed", reason="out of memory")
        self.fill([*series([100, 100]), run(2, broken), run(3, broken)])
        (failure,) = self.changes()
        self.assertEqual(outline([failure]), [("failure", "regressed", named(2))])
        self.assertEqual((failure["from"], failure["reason"]), (named(1), "out of memory"))
        self.fill([run(4, case("saxpy", 100))])
        self.assertEqual(self.changes(), [])

    def test_a_retired_machine_is_not_failing(self):
        self.fill([run(0, case("saxpy", status="failed"), gpu="v100"), run(1, case("saxpy", 100))])
        self.assertEqual([change["target"] for change in self.changes()], ["v100"])
        self.fill([run(40, case("saxpy", 100))])
        self.assertEqual(self.changes(), [])

    def test_projections_are_compared_with_full_timings(self):
        times = [value(100), value(104, origin="projected", margin=5)]
        times += [value(100), value(150, origin="projected", margin=5)]
        self.fill([run(i, case("saxpy", values={"time_ns": t})) for i, t in enumerate(times)])
        self.assertEqual(outline(self.changes()), [("step", "regressed", named(3))])

    def test_an_acceptance_covers_only_the_commit_that_brought_it(self):
        self.git("init", "-q", "-b", "main")
        suite, runs = "[benchmark saxpy]\nrun = true\n", []
        accept = "[accept saxpy on a100]\nchange = +15%\nreason = Exact now\n"
        for i, (time, added) in enumerate([(100, ""), (110, accept), (120, ""), (160, accept)]):
            suite += added
            (self.folder / "warpgauge.ini").write_text(suite)
            self.git("add", "warpgauge.ini")
            runs.append(run(i, case("saxpy", time), commit=self.commit("Edit")))
        self.fill(runs)
        found = [(change["state"], change["reason"]) for change in self.changes()]
        self.assertEqual(found, [("accepted", "Exact now"), *[("regressed", None)] * 2])

    def test_pull_requests_are_not_history(self):
        pull = run(2, case("saxpy", 900), place={"shelf": "pulls", "label": "12"})
        self.fill([*series([100, 100]), pull])
        self.assertEqual(self.changes(), [])

    def test_steps_have_causes_and_a_report(self):
        fast, slow = self.conflicts()
        self.fill([run(0, case("t", 5000, profile=fast)), run(1, case("t", 1e4, profile=slow))])
        (change,) = self.publish("-o", "site")["ranges"][0]["changes"]
        self.assertEqual(change["causes"][0]["metric"], "shared_bank_conflicts")
        self.assertIn("transpose", (self.folder / "site" / change["report"]).read_text())
        text = self.warpgauge("publish", "--store", "store", "--list").stdout
        self.assertRegex(text, r"regressed  t on a100  \+100% time .*\n +transpose: shared-memory")

    def test_a_kernels_time_has_only_its_own_causes(self):
        runs = []
        for i, profile in enumerate(self.conflicts()):
            times = {f"kernel {name}": value(5000 << i) for name in ("transpose", "other")}
            runs.append(run(i, case("t", values=times, profile=profile)))
        self.fill(runs)
        explained = {change["value"]: bool(change["causes"]) for change in self.changes()}
        self.assertEqual(explained, {"kernel transpose": True, "kernel other": False})

    def test_the_suite_gives_the_store_and_thresholds(self):
        suite = "[suite]\nstore = kept\n[benchmark loose]\nrun = true\nthreshold = 10\n"
        (self.folder / "warpgauge.ini").write_text(suite)
        self.fill(series([100, 105], "loose/one") + series([100, 105], "tight"), store="kept")
        listed = self.warpgauge("publish", "--list", "--format", "csv").stdout
        self.assertEqual([row["case"] for row in csv.DictReader(io.StringIO(listed))], ["tight"])

    def test_a_benchmark_keeps_its_imported_past_and_its_former_names(self):
        suite = "[benchmark new]\nrun = true\nformerly = old\n[benchmark other]\nrun = true\n"
        (self.folder / "warpgauge.ini").write_text(suite)
        names = ["scan", "scan", "old/scan", "new/scan"]
        gpus, times = ["real", "real", "a100", "a100"], [100, 200, 10, 11]
        runs = [
            run(i, case(names[i], times[i], {"n": ("1e3", "1000")[i % 2]}), gpu=gpus[i])
            for i in range(4)
        ]
        doubtful = [case(name, 1) for name in ("sort", "new/sort", "other/sort")]
        self.fill([*runs, run(3, *doubtful, case("example", status="failed"))])
        found = [(c["benchmark"], c["target"], c["old"], c["new"]) for c in self.changes()]
        self.assertEqual(found, [("new/scan", "real", 100, 200), ("new/scan", "a100", 10, 11)])
        published = self.publish("-o", "site")
        self.assertEqual(published["benchmarks"], 4)
        self.assertIn("sort may be the past of new/sort or of other/sort", published["warnings"][0])


class Order(SiteTest):
    def test_parents_settle_equal_dates(self):
        self.fill([run(i, case("saxpy", 100 + 10 * i), commit_date=START) for i in range(6)])
        self.assertEqual([change["to"] for change in self.changes()], list(map(named, range(1, 6))))

    def test_git_outranks_dates_and_other_branches_are_not_judged(self):
        self.git("init", "-q", "-b", "main")
        main = [self.commit(f"Main {i}", START - i * DAY) for i in range(6)]
        self.git("checkout", "-q", "-b", "side", main[1])
        side = self.commit("Side")
        self.git("checkout", "-q", "main")
        times = {main[0]: 100, main[1]: 100, side: 900, main[2]: 100, main[5]: 150}
        self.fill([run(-i, case("a", t), commit=c) for i, (c, t) in enumerate(times.items())])
        result = self.publish("--list")
        (only,) = result["ranges"]
        self.assertEqual((only["from"], only["to"], only["commits"]), (main[2], main[5], 3))
        self.assertEqual((result["order"], only["subject"]), ("git", "Main 5"))
        self.assertIn("1 measured commit is not", result["warnings"][0])
        self.assertEqual([change["to"] for change in self.changes("--branch", "side")], [side])
        self.refused(["publish", "--store", "store", "--branch", "absent"], "absent")

    def test_a_shallow_clone_keeps_earlier_commits(self):
        self.git("init", "-q", "-b", "main")
        tip = self.commit("Tip", START + 2 * DAY)
        self.fill([*series([100, 200]), run(2, case("saxpy", 400), commit=tip)])
        self.assertEqual([change["to"] for change in self.changes()], [named(1), tip])


class Files(SiteTest):
    def test_the_feed_has_regressions_and_keeps_their_identities(self):
        def entries():
            self.publish("-o", "site", "--url", "https://example.org/bench")
            return ElementTree.parse(self.folder / "site/feed.xml").findall("entry", ATOM)

        self.fill(series([100, 150, 120]))
        (first,) = entries()
        self.assertEqual(
            first.findtext("title", "", ATOM), f"saxpy +50% in {named(1)[:8]} Commit 1"
        )
        self.assertEqual(first.findtext("updated", "", ATOM), "2023-11-15T22:13:20Z")
        link = f"https://example.org/bench/index.html#changes/{named(0)}/{named(1)}"
        self.assertEqual(first.find("link", ATOM).get("href"), link)
        self.fill([run(3, case("saxpy", 200))])
        ids = [entry.findtext("id", "", ATOM) for entry in entries()]
        self.assertEqual([each == first.findtext("id", "", ATOM) for each in ids], [False, True])

    def test_names_stay_text(self):
        self.fill([run(i, case(MARKUP, 100 + 50 * i), commit_subject=MARKUP) for i in range(2)])
        done = self.warpgauge("publish", "--store", "store", "-o", "site", "--name", MARKUP)
        self.assertNotIn("\x1b", done.stdout)
        for path in (self.folder / "site").rglob("*.*"):
            name = str(path.relative_to(self.folder / "site"))
            self.assertRegex(name, r"\A(index\.html|feed\.xml|history/[0-9a-f]{16}\.js)\Z")
        title = ElementTree.parse(self.folder / "site/feed.xml").findtext("entry/title", "", ATOM)
        self.assertEqual(title.count(MARKUP.replace("\x1b", "\ufffd")), 2)
        listed = self.warpgauge("publish", "--store", "store", "--list", "--format", "csv").stdout
        self.assertEqual(next(csv.DictReader(io.StringIO(listed)))["subject"][:3], "'=<")

    def test_the_default_is_the_stores_pages(self):
        self.fill(series([100, 150]))
        self.publish()
        self.publish("-o", "site")
        for name in ("index.html", "feed.xml"):
            stored = (self.folder / "store/pages" / name).read_bytes()
            self.assertEqual(stored, (self.folder / "site" / name).read_bytes())

    def test_only_our_own_stale_files_go(self):
        self.fill(series([100], "old"), store="old")
        self.fill(series([100], "new"))
        self.publish("-o", "site", store="old")
        history = self.folder / "site/history"
        (stale,) = history.iterdir()
        (history / "notes.js").write_text("mine")
        self.publish("-o", "site")
        self.assertFalse(stale.exists())
        self.assertEqual(len(list(history.iterdir())), 2)

    def test_a_damaged_object_is_named_and_passed_over(self):
        self.fill(series([100, 500, 100]))
        (damaged,) = (
            p for p in (self.folder / "store").rglob("*") if p.is_file() and named(1) in str(p)
        )
        damaged.write_bytes(damaged.read_bytes()[:-5])
        result = self.publish("--list")
        self.assertEqual(result["ranges"], [])
        self.assertIn(damaged.name, result["warnings"][0])

    def test_bad_input(self):
        self.refused(["publish", "--store", "absent"], "absent holds no results")
        self.fill(series([100]))
        (self.folder / "index.html").write_text("<h1>Mine</h1>")
        publish = ["publish", "--store", "store"]
        self.refused([*publish, "-o", "."], "index.html", "not be overwritten")
        self.refused([*publish, "-o", "index.html"], "is a file")
        self.refused([*publish, "--commit-url", "javascript:x"], "https://")
        self.refused([*publish, "--suite", "absent.ini"], "absent.ini")
        self.refused([*publish, "--repository", "."], "git")


if __name__ == "__main__":
    unittest.main()
