"""What `learn` says and refuses, and its file."""

import json
import shutil
import struct
import zlib
from pathlib import Path

from diagnosing import SIZES, DiagnosisTest, conflicted, launch
from harness import launches


def sealed(content):
    return content + struct.pack("<I", zlib.crc32(content))


class Learning(DiagnosisTest):
    def test_too_little_data_says_how_much(self):
        few = self.profile("few", launch(1000), launch(2000))
        self.refused(["learn", few, "-o", "model"], "at least 3 launches", "is 2 (blur)")
        self.assertFalse((self.folder / "model").exists())
        self.assertIn("takes 99 good runs, and there are 5", self.learn().stdout)
        self.assertIn("takes 19 good runs", self.learn("--false-alarms", "5").stdout)

    def test_a_rare_kernel_is_not_judged(self):
        self.learn()
        rare = self.profile("good/rare", launch(3000), launch(5, "rare()"))
        self.assertIn(
            "rare, will not be judged", self.warpgauge("learn", "good", "-o", "model").stdout
        )
        self.assertEqual(self.diagnosed(rare, status=0)["unjudged"][0]["name"], "rare()")

    def test_no_verdict_where_most_is_unjudged(self):
        self.learn()
        rare = self.profile("good/rare", launch(3000), launch(9000, "rare()"))
        self.warpgauge("learn", "good", "-o", "model")
        self.assertIn("too rare", self.diagnosed(rare, status=4)["runs"][0]["obstacles"][0])

    def test_a_bad_run_among_the_good_is_named(self):
        for blocks in range(1100, 1900, 100):
            self.profile(f"good/{blocks}", launch(blocks))
        self.profile("good/stray", conflicted(3000))
        self.assertIn("good/stray.wgp stands out", self.learn().stdout)

    def test_like_kernels_share_a_cluster(self):
        rows = [launch(size, name) for size in SIZES for name in ("a", "c")]
        rows += [conflicted(size, kernel=name) for size in SIZES for name in ("b", "d")]
        options = ("-o", "model", "--clusters", "2", "--format", "json")
        learnt = json.loads(self.warpgauge("learn", self.profile("all", *rows), *options).stdout)
        clusters = {each["name"]: each["cluster"] for each in learnt["subjects"]}
        self.assertEqual(clusters, {"a": 1, "c": 1, "b": 2, "d": 2})

    def test_bad_input(self):
        self.learn()
        self.profile("t4", launch(1000), gpu="t4")
        self.record("broken.wgp", *launches("k", 9, time_ns=5), "exit", "1", status=1)
        (self.folder / "empty").mkdir()
        for arguments, words in (
            (["learn", "good"], "-o MODEL"),
            (["learn", "good", "t4.wgp", "-o", "m"], "t4.wgp is unlike"),
            (["learn", "broken.wgp", "-o", "m"], "incomplete"),
            (["learn", "empty", "-o", "m"], "holds no profile"),
            (["learn", "good", "-o", "t4.wgp"], "will not be overwritten"),
            (["learn", "good", "-o", "m", "--false-alarms", "0"], "from 0.001 to 25"),
            (["learn", "good", "-o", "m", "--method", "zscor"], "'zscore'"),
            (["diagnose", "model"], "the profiles to judge"),
            (["diagnose", "t4.wgp", "t4.wgp"], "is not a model"),
            (["diagnose", "absent", "t4.wgp"], "cannot read absent"),
            (["diagnose", "model", "t4.wgp", "--seed", "2"], "only with --against"),
            (["diagnose", "model", "t4.wgp", "--report", "model"], "will not be overwritten"),
        ):
            self.refused(arguments, words)

    def test_format_1_is_read(self):
        shutil.copy(Path(__file__).parent / "format-1.model", self.folder / "model")
        self.diagnosed(self.profile("good", launch(3000)), status=0)
        (finding,) = self.diagnosed(self.profile("bad", conflicted(3000)), status=1)["findings"]
        self.assertEqual(finding["metrics"][0], "shared_bank_conflicts")

    def test_damaged_and_newer_files_are_refused(self):
        self.learn()
        whole = (self.folder / "model").read_bytes()
        start, body = whole[:9], whole[17:-4]
        one, two = struct.pack("<d", 1), struct.pack("<d", 2)
        for content, words in (
            (whole[:500], "checksum"),
            (whole[:300] + bytes([whole[300] ^ 1]) + whole[301:], "checksum"),
            (sealed(start + two + body), "format 2"),
            (sealed(start + one + body[:-20]), "cut short"),
            (sealed(start + one + body + one), "past its end"),
            (sealed(start + one + struct.pack("<d", 99) + body[8:]), "out of range"),
        ):
            (self.folder / "other").write_bytes(content)
            self.refused(["diagnose", "other", "good"], words)
