"""The store as a folder, through `import`, `show` and `compare`."""

import json
import shutil
import subprocess

from storing import FILES, StoreTest, commit_of, outline


class Folder(StoreTest):
    def test_writers_at_once_and_killed_lose_nothing(self):
        self.check_writers("store", 10, {})

    def test_importing_twice_adds_nothing(self):
        shutil.copytree(FILES / "asv", self.folder / "asv")
        (self.folder / "asv/box/x-compare.json").write_text("{}")
        (self.folder / "asv/box/torn.json").write_text('{"commit_hash": ')
        first = self.warpgauge("import", "asv", "--store", "store")
        self.assertIn("Left out 2 files.\nStored 2 new runs.", first.stdout)
        self.assertIn("torn.json: its JSON is cut short", first.stderr)
        names = sorted((self.folder / "store").rglob("*"))
        again = self.warpgauge("import", FILES / "asv", "--store", "store")
        self.assertIn("already", again.stdout)
        self.assertEqual(sorted((self.folder / "store").rglob("*")), names)
        self.assertEqual(outline(self.shown("aaaa", "--store", "store"))["m.time_bare"], 5e8)

    def test_the_latest_of_undated_reruns_counts(self):
        for seconds in 3, 1, 2:
            name = self.timings("t.json", {"a": seconds})
            self.assertEqual([self.keep("store", commit_of(1), name) for _ in "12"], [1, 0])
            self.assertEqual(
                outline(self.shown(commit_of(1), "--store", "store"))["a"], seconds * 1e9
            )

    def test_git_names_the_commit_and_pulls_stay_apart(self):
        git = ["git", "-C", self.folder, "-c", "user.name=t", "-c", "user.email=t@example.org"]
        for words in "init -q", "commit -q --allow-empty -m first", "tag v1":
            subprocess.run([*git, *words.split()], check=True)
        self.warpgauge(
            "import", self.timings("a.json", {"a": 1}), "--store", "s", "--release", "v1"
        )
        self.keep("s", "HEAD", self.timings("b.json", {"a": 2}), "--pull", "7")
        shown = self.shown("HEAD", "--store", "s")
        self.assertEqual((outline(shown), shown["run"]["commit_subject"]), ({"a": 1e9}, "first"))
        self.warpgauge("compare", "v1", "pulls/7", "--store", "s", status=1)

    def test_compare_learns_noise_from_the_store(self):
        for day in range(1, 12):
            name = self.timings("t.json", {"quiet": 100, "noisy": 100 if day % 2 else 94})
            self.keep("s", commit_of(day), name, "--date", f"2024-01-{day:02}", "--machine", "m")
        name = self.timings("t.json", {"quiet": 105, "noisy": 105})
        self.warpgauge("import", name, "--machine", "m", "-o", "new.wgp")
        compare = ("compare", commit_of(11), "--store", "s", "--format", "json")
        cases = json.loads(self.warpgauge(*compare, "new.wgp", status=1).stdout)["cases"]
        changes = {each["case"]: (each["change"], each["values"][0]["basis"]) for each in cases}
        self.assertEqual(
            changes, {"quiet": ("regressed", "history"), "noisy": ("unchanged", "history")}
        )
        self.assertIn("machines differ", self.warpgauge(*compare, name, status=4).stdout)

    def test_several_settings_need_a_choice(self):
        for machine, seconds in ("fast", 1), ("slow", 2), ("slower", 3):
            self.keep(
                "s", commit_of(1), self.timings("t.json", {"a": seconds}), "--machine", machine
            )
        self.refused(["show", commit_of(1), "--store", "s"], "--setting", "'fast'", "'slow'")
        self.assertEqual(
            outline(self.shown(commit_of(1), "--store", "s", "--setting", "slow")), {"a": 2e9}
        )

    def test_bad_input(self):
        name = self.timings("t.json", {"a": 1})
        store = ["import", name, "--commit", commit_of(1), "--store"]
        self.refused(["import", name, "--store", "s"], "--commit")
        self.refused(["import", name, "--store", "s", "--commit", "main"], "no revision")
        self.refused(
            ["import", FILES / "asv", "--store", "s", "--commit", commit_of(1)], "aaaa1111"
        )
        self.refused([*store, "s", "--date", "01/02/2024"], "--date")
        self.refused([*store, "s", "--pull", "x" * 300], "too long")
        self.refused([*store, name], "must be a folder")
        self.refused([*store, "s3://"], "no bucket")
        self.refused([*store, "ftp://x"], "gs://BUCKET")
        self.refused(["show", "v9", "--store", "s"], "v9")
        self.assertFalse((self.folder / "s/results").exists())
        self.warpgauge(*store, "s")
        (self.folder / "s/results/format-2").touch()
        self.refused([*store, "s"], "format 2", "upgrade")
        self.refused(["show", commit_of(1), "--store", "s"], "format 2")
