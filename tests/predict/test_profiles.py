"""The survey of a real program, predictions from it, and models trained on it."""

import csv
import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from harness import PROGRAMS, CommandTest
from tables import FEATURES, read_csv, write_csv, write_flux, write_times

MIB = 1 << 20
FIGURES = ("time_ns", "power_w", "energy_j")


class Surveyed(CommandTest):
    kept = None

    @classmethod
    def setUpClass(cls):
        cls.kept = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.kept)

    def profile(self, mode="count", scale=1):
        path = self.kept / f"{mode}-{scale}.wgp"
        if not path.exists():
            self.warpgauge(
                "run", "--mode", mode, "-o", path, "--", PROGRAMS / "surveyed", str(scale)
            )
        return path

    def predicted(self, *options, scale=1, status=0):
        done = self.warpgauge(
            "predict", self.profile(scale=scale), "--format", "json", *options, status=status
        )
        return json.loads(done.stdout)

    def times(self, *options, **more):
        return [each["metrics"]["time_ns"] for each in self.predicted(*options, **more)["launches"]]

    def assert_near(self, found, wanted, share):
        self.assertAlmostEqual(found / wanted, 1, delta=share)

    def test_traffic_and_work_by_hand(self):
        launches = [each["metrics"] for each in self.shown(self.profile())["launches"]]
        first, second, consult, chase, orbit, hoard = launches
        for metric in (
            "fresh_read_bytes",
            "fresh_write_bytes",
            "dirtied_bytes",
            "block_read_bytes",
        ):
            self.assert_near(first[metric], 4 * MIB, 0.05)
        self.assert_near(first["footprint_bytes"], 8 * MIB, 0.02)
        self.assertEqual((first["reused_read_bytes"], second["fresh_read_bytes"]), (0, 0))
        self.assert_near(second["reused_read_bytes"], 4 * MIB, 0.02)
        self.assert_near(second["reuse_median_bytes"], 8 * MIB, 0.1)
        self.assert_near(consult["block_read_bytes"], 512 * 8192, 0.1)
        self.assertEqual(chase["path_trips"], 100)
        self.assert_near(orbit["work_fp64"], 216 * 8 * 200, 0.02)
        # A store with 32 passes, a load with one, and 32 updates of one address, for each warp.
        self.assertEqual(hoard["work_shared"], 64 * 2 * 33)
        self.assertEqual(hoard["work_atomic_serial"], 64 * 64)

    def test_a_timed_run_has_the_same_survey(self):
        for counted, timed in zip(
            *(self.shown(self.profile(mode))["launches"] for mode in ("count", "timing"))
        ):
            self.assertEqual(
                counted["metrics"], {key: timed["metrics"][key] for key in counted["metrics"]}
            )

    def test_our_features_are_those_of_cuda_flux(self):
        """Opcode counts, as CUDA Flux would store them, give the features that a profile does."""
        (kernel,) = self.shown(self.profile(), "--kernel", "hoard")["kernels"]
        counts = {
            each["opcode"]: each["metrics"]["thread_instructions"] for each in kernel["opcodes"]
        }
        shape = {"gX": 64, "gY": 1, "bX": 64, "bY": 1}
        write_flux(self.folder / "flux.db", [("a", 0, "hoard", {**shape, **counts})])
        write_times(self.folder / "times.db", [("a", 0, 1)])
        self.warpgauge("model", "convert", "-i", "flux.db", "-o", "f.db")
        self.warpgauge("model", "process", "--fdb", "f.db", "--mdb", "times.db", "-o", "flux.csv")
        pair = (self.profile(), self.profile("timing"))
        self.warpgauge("model", "train", *pair, "--plain", "--samples", "ours.csv", "-o", "plain")
        ours, theirs = (read_csv(self.folder / name)[-1] for name in ("ours.csv", "flux.csv"))
        self.assertEqual([ours[name] for name in FEATURES], [theirs[name] for name in FEATURES])
        self.assertEqual((ours["sync_operations"], ours["shared_memory_volume"]), ("4096", "32768"))
        notes = self.predicted("--model", "plain", scale=3)["notes"]
        self.assertIn("outside what the model was trained on", notes[0])
        self.assertIsNone(self.predicted("--model", "plain")["launches"][0]["limited_by"])

    def test_the_survey_stays_out_of_a_kernels_text(self):
        launch = self.shown(self.profile())["launches"][0]
        self.assertIn("work_issues", launch["metrics"])
        text = self.warpgauge("show", self.profile(), "--kernel", launch["kernel"]).stdout
        self.assertIn("warp_instructions", text)
        self.assertNotIn("work_issues", text)

    def test_shipped_models_are_near_the_simulator(self):
        result, truth = self.predicted(), self.shown(self.profile("timing"))
        self.assertIn("simulator", result["model"]["source"])
        for figure in FIGURES:
            errors = [
                abs(ours["metrics"][figure] / true["metrics"][figure] - 1)
                for ours, true in zip(result["launches"], truth["launches"])
            ]
            self.assertLess(median(errors), 0.15, "the timing model has changed: `make models`")

    def test_json_has_the_shape_of_show(self):
        result, shown = self.predicted("--gpu", "h100"), self.shown(self.profile())
        for ours, theirs in zip(result["launches"], shown["launches"]):
            for key in ("id", "kernel", "grid", "block"):
                self.assertEqual(ours[key], theirs[key])
            self.assertEqual(ours["origins"], ["predicted"])
            for figure in FIGURES:
                low, high = ours["intervals"][figure]
                self.assertTrue(0 < low < ours["metrics"][figure] <= high)
        total = result["total"]
        for figure in ("time_ns", "energy_j"):
            self.assert_near(
                total[figure], sum(each["metrics"][figure] for each in result["launches"]), 1e-9
            )
        self.assert_near(total["energy_j"], total["power_w"] * total["time_ns"] / 1e9, 1e-9)

    def test_predictions_follow_the_description(self):
        slow = ("--gpu", "a100", "--set", "dram_gbps=50")
        large, small = self.times(*slow), self.times(*slow, "--set", "l2_kib=4096")
        self.assert_near(small[1], 8 * MIB / (50 * 0.87), 0.3)
        self.assertLess(large[1], small[1] / 10)  # the second sweep is in L2
        orbit = self.times("--gpu", "a100", "--set", "fp64_lanes=1")[4]
        self.assert_near(orbit, 2 * 256 * 200 / 1.41, 0.2)
        (self.folder / "mine.ini").write_text(
            "format = 1\nextends = a100\n[card]\nname = mine\n[dram]\ndram_gbps = 50\n"
        )
        self.assertEqual(self.times("--gpu", "mine.ini"), large)

    def test_all_cards_and_one_that_is_too_small(self):
        cards = {each["gpu"]: each for each in self.predicted("--gpu", "all")["gpus"]}
        listed = json.loads(self.warpgauge("gpus", "--format", "json").stdout)["gpus"]
        self.assertEqual(list(cards), [each["name"] for each in listed])
        self.assertEqual(cards["h100"]["launches"], self.predicted("--gpu", "h100")["launches"])
        self.assertEqual((cards["t4"]["fits"], cards["t4"]["launches"][5]["metrics"]), (False, {}))
        self.assertIn(
            "1 of 6 launches are left out", self.predicted("--gpu", "t4", status=4)["notes"][0]
        )
        text = self.warpgauge("predict", self.profile(), "--gpu", "all").stdout
        self.assertRegex(text, r"Predicted by.*simulator(.|\n)*\nt4 .* does not fit")
        table = self.warpgauge("predict", self.profile(), "--gpu", "all", "--format", "csv").stdout
        self.assertEqual(len(list(csv.DictReader(table.splitlines()))), 6 * len(cards))

    def test_training_on_a_card_that_is_three_times_as_slow(self):
        rows = [
            {"kernel": each["kernel"], "time_us": 3 * each["metrics"]["time_ns"] / 1000}
            for each in self.shown(self.profile("timing"))["launches"]
        ]
        write_csv(self.folder / "card.csv", [*rows, {"kernel": "absent", "time_us": 1}])
        files = ("-o", "card.wgm", "--samples", "joined.csv")
        done = self.warpgauge("model", "train", self.profile(), "card.csv", *files)
        self.assertIn("card.csv: 1 of 7 launches are left out", done.stderr)
        self.assertRegex(done.stdout, r"time +kernels +6")
        result = self.predicted("--model", "card.wgm", scale=3)
        truth = self.shown(self.profile("timing", 3))["total"]["time_ns"]
        self.assert_near(result["total"]["time_ns"], 3 * truth, 0.2)
        self.assertNotIn("power_w", result["total"])
        self.refused(("predict", self.profile(), "-m", "card.wgm", "--gpu", "t4"), "one card")
        self.warpgauge("model", "train", "joined.csv", "-o", "table.wgm")
        self.assertIn("names no card", self.predicted("--model", "table.wgm")["notes"][0])

    def test_what_cannot_be_used(self):
        write_csv(self.folder / "card.csv", [{"kernel": "other", "time_us": 1}])
        self.warpgauge("import", "card.csv", "-o", "card.wgp")
        self.refused(("predict", "card.wgp", "--gpu", "t4"), "--mode count")
        self.refused(("predict", self.profile(), "--gpu", "h10"), "h100")
        self.refused(("model", "train", self.profile(), "card.wgp", "--gpu", "t4"), "join is empty")
        self.record("empty.wgp")
        self.assertIn("no kernel launches", self.warpgauge("predict", "empty.wgp", status=4).stderr)
