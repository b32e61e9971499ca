"""Every format, with the traps that real files have. Expected values are worked out by hand."""

import gzip
import shutil
import sqlite3
import struct
from contextlib import closing

from storing import FILES, StoreTest, outline


class Formats(StoreTest):
    def imported(self, *files):
        self.messages = self.warpgauge("import", *files, "-o", "p.wgp").stderr
        return self.shown("p.wgp")

    def test_google_benchmark(self):
        shown = self.imported(FILES / "google.json")
        expected = {
            "BM_copy<int, 4/2>/manual_time(arg1=64, n=3)": 2000,
            "old(arg1=8k)": 3e6,
            "reduce_mean": 7,
            "Fixture/café 😀": "failed",
            "later": "skipped",
        }
        self.assertEqual(outline(shown), expected)
        time, host = shown["cases"][0]["values"]
        self.assertEqual(time["samples"], [1000, 2000, 9000])
        self.assertEqual((host["value"], host["judged"]), (5000, False))
        self.assertEqual(shown["cases"][1]["values"][0]["spread"], 1e6)
        self.assertEqual((shown["run"]["machine"], shown["run"]["run_date"]), ("box", 1704161045))

    def test_nvbench(self):
        shutil.copy(FILES / "nvbench.json", self.folder)
        self.imported("nvbench.json")
        self.assertIn("samples are missing", self.messages)
        (self.folder / "nvbench.json-bin").mkdir()
        (self.folder / "nvbench.json-bin/0.bin").write_bytes(struct.pack("<3f", 0.25, 0.5, 0.75))
        shown = self.imported("nvbench.json")
        expected = {
            "scan(T=I32, N=1024)": 5e8,
            "scan(T=F16)": "failed",
            "scan(T=F32)": "failed",
            "scan": "skipped",
        }
        self.assertEqual((outline(shown), shown["run"]["gpu"]), (expected, "Card"))
        cold, batch = shown["cases"][0]["values"]
        self.assertEqual((cold["spread"], cold["samples"]), (1.25e8, [2.5e8, 5e8, 7.5e8]))
        self.assertEqual((batch["name"], batch["value"]), ("batch_time_ns", 2.5e8))

    def test_pytest_benchmark(self):
        shown = self.imported(FILES / "pytest.json")
        expected = {"a.py::test_f(fast=true, n=8)": 5e8, "b.py::test_f(id=big)": 2.5e8}
        self.assertEqual(outline(shown), expected)
        self.assertAlmostEqual(shown["cases"][0]["values"][0]["spread"], 1e8, delta=1)
        self.assertNotIn("commit", shown["run"])

    def test_hyperfine(self):
        expected = {"./app 8(n=8)": 2.5e8, "./app 9(n=9)": "failed", "./app 10(n=10)": "failed"}
        self.assertEqual(outline(self.imported(FILES / "hyperfine.json")), expected)

    def test_cupy(self):
        expected = {
            "Ufunc.time_add(shape=(2, 3), dtype='f', xp=numpy)": 5e8,
            "Ufunc.time_add(shape=(2, 3), dtype='f', xp=cupy)": 5e8,
            "Ufunc.time_neg(key=1000, xp=cupy)": 1e4,
        }
        self.assertEqual(outline(self.imported(FILES / "Ufunc.csv")), expected)
        shown = self.imported(FILES / "cupyx.txt")
        self.assertEqual(outline(shown), {"dot: big": 2e4, "once": 7e3})
        values = {each["name"]: each["value"] for each in shown["cases"][0]["values"]}
        self.assertEqual(values, {"time_ns": 2e4, "gpu1_time_ns": 3e4, "host_time_ns": 1e4})

    def test_npbench(self):
        rows = [(1, "default", 1, 9), (2, "default", 1, 1), (2, "default", 1, 3), (1, "opt", 0, 1)]
        with closing(sqlite3.connect(self.folder / "n.db")) as database, database:
            database.execute(
                "CREATE TABLE results(id INTEGER PRIMARY KEY, timestamp, benchmark, dwarf, preset, "
                "mode, framework, version, details, validated, time)"
            )
            database.executemany(
                "INSERT INTO results VALUES(NULL, ?, 'adi', '', 'S', 'main', 'cupy', 13, ?, ?, ?)",
                rows,
            )
        expected = {
            "adi(preset=S, framework=cupy)": 2e9,
            "adi(preset=S, framework=cupy, details=opt)": "failed",
        }
        self.assertEqual(outline(self.imported("n.db")), expected)
        self.assertIn("the latest was taken", self.messages)

    def test_asv_2(self):
        shown = self.imported(FILES / "asv/box/bbbb2222-env.json")
        expected = {
            "m.time_grid(n=1, t='a')": 1e9,
            "m.time_grid(n=1, t='b')": 2e9,
            "m.time_grid(n=2, t='a')": "failed",
            "m.time_grid(n=2, t='b')": "skipped",
            "m.time_broken(param1=1)": "failed",
            "m.time_broken(param1=2)": "failed",
            "m.peakmem_gone": 4096,
            "m.track_speed": 3e9,
        }
        self.assertEqual(outline(shown), expected)
        cases = shown["cases"]
        self.assertEqual([each["values"][0]["high"] for each in cases[:2]], [1.5e9, None])
        self.assertEqual((cases[0]["version"], cases[7]["version"]), ("v1", None))
        self.assertEqual(cases[7]["values"][0]["better"], "higher")
        self.assertEqual(shown["run"]["commit_date"], 1700000000)
        self.assertEqual(shown["run"]["run_date"], 1700000100)

    def test_asv_1(self):
        shown = self.imported(FILES / "asv/box/aaaa1111-env.json")
        expected = {
            "m.time_bare": 5e8,
            "m.time_failed": "failed",
            "m.time_skipped": "skipped",
            "m.time_grid(n=1, t='a')": 2e9,
        }
        self.assertEqual(outline(shown), expected)
        self.assertEqual(shown["run"]["environment"], "py3.7-numpy1.8-six")
        value = shown["cases"][3]["values"][0]
        self.assertEqual((value["low"], value["samples"]), (1e9, [1e9, 2e9, 3e9]))

    def test_zipped_piped_and_from_windows(self):
        text = (FILES / "hyperfine.json").read_text()
        expected = outline(self.shown(FILES / "hyperfine.json"))
        windows = text.replace("\n", "\r\n")
        forms = gzip.compress(text.encode()), windows.encode("utf-16"), text.encode("utf-8-sig")
        for content in forms:
            (self.folder / "in").write_bytes(content)
            self.assertEqual(outline(self.imported("in")), expected)
        process = self.start("import", "-", "-o", "piped.wgp")
        process.stdin.write(text)
        self.finish(process, 0)
        self.assertEqual(outline(self.shown("piped.wgp")), expected)

    def test_broken_files_are_refused(self):
        google = (FILES / "google.json").read_text()
        asv = (FILES / "asv/box/bbbb2222-env.json").read_text()
        for content, words in (
            (google[:400], "cut short"),
            (google.replace('"ms"', '"weeks"'), "time_unit 'weeks'"),
            (google.replace('"skipped": true,', '"skipped": true'), "line 14"),
            ('{"context": {}, "benchmarks": []}', "no benchmark cases"),
            (asv.replace('"version": 2', '"version": 3'), "format 3"),
            ((FILES / "Ufunc.csv").read_text().replace("0.5", "fast"), "line 2"),
            ((FILES / "cupyx.txt").read_text().replace("\nonce", "\0\nonce"), "NUL"),
        ):
            (self.folder / "in").write_text(content)
            self.refused(["import", "in", "-o", "no.wgp"], "in: ", words)
        self.refused(["import", FILES / "asv", "-o", "no.wgp"], "another commit", "--store")
        self.assertEqual(list(self.folder.glob("no.wgp*")), [])

    def test_a_share_of_the_cases_may_be_unsure(self):
        old = dict.fromkeys("abcdefghij", 1)
        compare = ["compare", self.timings("old.json", old), "new.json", "--allow-unsure"]
        self.timings("new.json", {**old, "a": 1.05})
        self.warpgauge(*compare, "9", status=4)
        self.assertIn("unsure of 1 case is allowed", self.warpgauge(*compare, "10%").stdout)
        self.timings("new.json", {**old, "a": 1.05, "b": 2})
        self.warpgauge(*compare, "100", status=1)
        self.refused([*compare, "101"], "percentage")

    def test_names_stay_text(self):
        old = self.timings("old.json", {"=1+1\x1b[2J": 1})
        new = self.timings("new.json", {"=1+1\x1b[2J": 2})
        for command, status in (["show", new], 0), (["compare", old, new], 1):
            self.assertIn("=1+1?[2J", self.warpgauge(*command, status=status).stdout)
            table = self.warpgauge(*command, "--format", "csv", status=status).stdout
            self.assertRegex(table, "\n\"?'=1")
