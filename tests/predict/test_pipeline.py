"""Mangrove's steps, on tables small enough to work out by hand."""

import json
import pickle
import struct
import zlib
from pathlib import Path

from harness import CommandTest
from tables import (
    FEATURES,
    read_csv,
    read_table,
    sample,
    write_csv,
    write_flux,
    write_table,
    write_times,
)

OPCODES = {
    "add.s32": 100,
    "fma.rn.f64": 50,
    "mov.u32": 7,
    "sqrt.rn.f32": 3,
    "and.b32": 11,
    "bra": 13,
    "bar.sync": 2,
    "ld.global.v4.f32": 10,
    "st.global.u16": 5,
    "atom.global.add.u32": 4,
    "ld.param.u64": 6,
    "ld.shared.f32": 9,
    "ld.global.nc.f32": 1,
    "time": 999,
}
PROCESS = ("model", "process", "--fdb", "features.db", "--mdb", "times.db", "-o", "samples.db")


class ModelTest(CommandTest):
    def model(self, *arguments):
        return json.loads(self.warpgauge("model", *arguments, "--format", "json").stdout)


class Preparing(ModelTest):
    def convert(self, launches, readings):
        write_flux(self.folder / "flux.db", launches)
        write_times(self.folder / "times.db", readings)
        self.model("convert", "-i", "flux.db", "-o", "features.db")

    def samples(self, *options):
        self.notes = self.warpgauge(*PROCESS, "--force", *options).stderr
        return read_table(self.folder / "samples.db", "samples")

    def test_features_by_hand(self):
        self.convert([("a", 0, "k", OPCODES)], [("a", 0, 30), ("a", 0, 10), ("a", 0, 11)])
        (launch,) = read_table(self.folder / "features.db", "fluxfeatures")
        self.assertEqual(len(launch), 4 + 7 + 3 + 9 + 1 + 50 + 1)
        wanted = {"TotalThreads": 768, "V_stGlobal": 10, "ld.global.128": 10, "misc": 1}
        self.assertEqual({key: launch[key] for key in wanted}, wanted)
        (found,) = self.samples()
        # The 16-bit stores have no column, so they move bytes but miss the total.
        wanted = [96, 8, 216, 3, 11, 13, 157, 2, 186, 48, 36, 157 / 234]
        self.assertEqual([found[name] for name in FEATURES], wanted)
        self.assertEqual(found["time"], 11)
        self.assertEqual(self.samples("-a", "mean")[0]["time"], 17)
        self.assertEqual(self.notes, "")

    def test_launches_of_one_configuration_merge(self):
        launches = [("a", 0, "k", {"bra": 1}), ("a", 1, "k", {"bra": 1}), ("a", 2, "k", {"bra": 2})]
        self.convert(launches, [("a", 0, 10), ("a", 1, 20), ("a", 2, 70)])
        self.assertEqual([each["time"] for each in self.samples()], [15, 70])
        by_launch = self.samples("-g", "lseq")
        self.assertEqual([each["time"] for each in by_launch], [10, 20, 70])
        self.assertEqual(by_launch[0]["arithmetic_intensity"], 0)

    def test_what_does_not_join_is_counted(self):
        launches = [("a", 0, "k", OPCODES), ("b", 0, "k", OPCODES), ("a", 0, "k", {})]
        self.convert(
            launches, [("a", 0, 5), ("a", 0, None), ("a", 0, -1), ("c", 0, 1), ("a", 9, 1)]
        )
        self.assertEqual(len(self.samples()), 1)
        for words in (
            "2 of 5 measurements are left out: no launch",
            "1 of 5 measurements are left out: they lack",
            "1 of 5 measurements are not positive",
            "1 of 2 launches are left out: they have no measurement",
        ):
            self.assertIn(words, self.notes)
        again = self.model("convert", "-i", "flux.db", "-o", "again.db")
        self.assertIn("7 of 49 rows are duplicates", again["notes"][0])

    def test_an_empty_join_and_missing_columns_are_refused(self):
        self.convert([("a", 0, "k", OPCODES)], [("b", 0, 5), ("b", 1, 5)])
        self.refused(PROCESS, "join is empty", "2 measurements", "1 launches")
        write_table(self.folder / "odd.db", "fluxmetrics", "bench, app, name", [(1, 2, 3)])
        convert = ("model", "convert", "-o", "x.db", "-i")
        self.refused((*convert, "odd.db"), "4 of the 7", "dataset, lseq, metric, value")
        self.refused((*convert, "times.db"), "no table fluxmetrics")
        self.refused((*convert, "absent.db"), "cannot read absent.db")
        self.assertFalse((self.folder / "x.db").exists())

    def test_filter(self):
        rows = [sample("many", size, size) for size in range(1, 9)]
        rows += [sample("a", 1, 0), sample("a", 2, -3), sample("a", "", 1), sample("a", 1, 1)]
        write_csv(self.folder / "all.csv", rows)
        notes = "\n".join(
            self.model("filter", "-i", "all.csv", "-o", "few.pkl", "-t", "3")["notes"]
        )
        kept = read_table(self.folder / "few.pkl", "samples")
        self.assertEqual([each["app"] for each in kept], ["many"] * 3 + ["a"])
        self.assertRegex(
            notes, "1 of 12 .* lack.*\n.*2 of 12 .* not positive\n.*1 of 12 .*dupl.*\n.*5 of 12"
        )

    def test_usage_and_existing_files(self):
        self.convert([("a", 0, "k", OPCODES)], [("a", 0, 5)])
        self.refused(("model", "convert", "-i", "flux.db", "-o", "times.db"), "exists", "--force")
        self.refused(("model", "convert", "-i", "flux.db"), "needs -o")
        self.refused(("model", "loo", "-i", "a", "-m", "b", "-k", "2"), "takes no -k")
        self.refused(("model", "proces"), "did you mean 'process'")
        self.refused((*PROCESS, "-a", "mode"), "median or mean")


class Learning(ModelTest):
    def setUp(self):
        """Each application has its own sizes, and takes ten times as long as the last."""
        super().setUp()
        self.rows = [
            sample(f"app{n}", 100 * n + size, 10**n) for n in range(6) for size in range(4)
        ]
        write_csv(self.folder / "samples.csv", self.rows)
        (self.folder / "grid.yml").write_text(
            "regressor__bootstrap: [False]  # as Mangrove\nn_estimators:\n  - 8\n  - 16\n"
        )

    def cv(self, *options):
        return self.model("cv", "-i", "samples.csv", "-p", "grid.yml", "-k", "1", *options)

    def test_whole_applications_show_the_error_that_mangroves_protocol_hides(self):
        result = self.cv("-o", "model.pkl", "-r", "scores.pkl", "-t", "4")
        self.assertEqual(result["errors"][0]["held_out"], "applications")
        self.assertGreater(result["errors"][0]["median_error_percent"], 30)
        self.assertLess(result["mangrove_protocol"][0]["best_mape"], 20)
        self.assertAlmostEqual(
            sum(each["importance_percent"] for each in result["importance"]), 100
        )
        statistics = self.model("paramstats", "-i", "scores.pkl")
        self.assertEqual(sum(each["wins"] for each in statistics["winners"]), 4)
        self.assertLessEqual({each["n_estimators"] for each in statistics["trials"]}, {8, 16})

        using = ("-i", "samples.csv", "-m", "model.pkl")
        self.model("loo", *using, "-o", "loo.csv")
        largest = read_csv(self.folder / "loo.csv")[-1]
        self.assertAlmostEqual(float(largest["predicted"]) / 1e5, 1, 4)
        self.assertAlmostEqual(float(largest["predicted_without_app"]) / 1e4, 1, 4)
        ablation = self.model("ablation", *using)["ablation"]
        self.assertEqual([each["samples"] for each in ablation], [8, 12, 16, 20, 24, 24, 24, 24])
        for each in self.model("predict", *using)["predictions"]:
            self.assertAlmostEqual(each["ratio"], 1, 5)
            self.assertIsNone(each["outside"])
        (latency,) = self.model("timemodel", *using, "-n", "3")["latency"]
        self.assertEqual(latency["trees"], result["parameters"][0]["n_estimators"])
        self.assertGreaterEqual(latency["mean_nodes"], 11)

    def test_results_follow_the_seed_and_not_the_threads(self):
        self.cv("-o", "one", "--threads", "1")
        self.cv("-o", "many", "--threads", "5")
        self.cv("-o", "other", "--seed", "1")
        one, many, other = ((self.folder / name).read_bytes() for name in ("one", "many", "other"))
        self.assertEqual(one, many)
        self.assertNotEqual(one, other)

    def test_an_estimate_lets_a_model_extrapolate(self):
        def rows(sizes):
            return [
                {
                    "app": f"app{size}",
                    "share": 0.5,
                    "time_fixed": 1,
                    "time_work": size,
                    "time": 2 + 3 * size,
                }
                for size in sizes
            ]

        write_csv(self.folder / "small.csv", rows(range(1, 30)))
        write_csv(self.folder / "large.csv", [*rows([10**6]), {**rows([5])[0], "share": 0.9}])
        self.model("train", "small.csv", "-o", "model", "--trees", "8")
        result = self.model("predict", "-i", "large.csv", "-m", "model")
        far, strange = result["predictions"]
        self.assertAlmostEqual(far["ratio"], 1, delta=0.02)
        self.assertEqual((far["outside"], strange["outside"]), (None, "share"))
        self.assertIn("1 of 2 samples are outside", result["notes"][0])

    def test_tables_as_spreadsheets_save_them(self):
        rows = [{**row, "time": row["time"] + 0.25} for row in self.rows]
        write_csv(self.folder / "plain.csv", rows)
        plain = (self.folder / "plain.csv").read_text()
        saved = (
            "\ufeffMy samples\n\n" + plain.replace(",", ";").replace(".", ",") + ";;;\nTotal;;;;9\n"
        )
        (self.folder / "saved.csv").write_text(saved, newline="\r\n")
        results = [self.model("train", name, "--trees", "4") for name in ("plain.csv", "saved.csv")]
        self.assertEqual(results[0]["errors"], results[1]["errors"])
        self.assertIn("line 29 is a total", results[1]["notes"][0])
        write_csv(self.folder / "vague.csv", [sample("a", 1, "1.250")], delimiter=";")
        self.refused(("model", "train", "vague.csv"), "'1.250'")

    def test_bad_grids_and_too_few_samples(self):
        (self.folder / "grid.yml").write_text("bootstrap: [True]")
        self.refused(("model", "cv", "-i", "samples.csv", "-p", "grid.yml"), "'True'")
        self.refused(("model", "cv", "-i", "samples.csv", "-k", "23"), "24 usable samples")
        write_csv(self.folder / "two.csv", self.rows[:8])
        self.refused(("model", "train", "two.csv"), "only 2 of the 3")


class Files(ModelTest):
    """format-1.wgm was trained on times of 10 us for size 1, 100 for 2 and 1000 for 3."""

    def setUp(self):
        super().setUp()
        self.whole = (Path(__file__).parent / "format-1.wgm").read_bytes()
        write_csv(self.folder / "samples.csv", [sample("a", 2, 50)])

    def use(self, contents):
        (self.folder / "model").write_bytes(contents)
        return ("model", "predict", "-i", "samples.csv", "-m", "model")

    def sealed(self, body):
        return self.use(body + struct.pack("<I", zlib.crc32(body)))

    def test_format_1_opens(self):
        (found,) = self.model(*self.use(self.whole)[1:])["predictions"]
        self.assertAlmostEqual(found["predicted"], 100, 3)

    def test_damage_is_refused(self):
        body = self.whole[:-4]
        for at in range(8, len(self.whole), 97):
            flipped = self.whole[:at] + bytes([self.whole[at] ^ 4]) + self.whole[at + 1 :]
            self.refused(self.use(flipped), "damaged", "checksum")
        self.refused(self.use(self.whole[:-9]), "damaged")
        self.refused(self.use(b""), "not a model")
        self.refused(self.use(pickle.dumps([1])), "pickle", "never read")
        self.refused(self.sealed(body[:8] + b"\2" + body[9:]), "format 2", "upgrade")

    def test_a_right_checksum_earns_no_trust(self):
        body = self.whole[:-4]
        self.refused(self.sealed(body[:-5] + b"\0" + body[-4:]), "do not form a tree")
        self.refused(self.sealed(body[:-5] + b"\x0c" + body[-4:]), "node is out of range")
        self.refused(self.sealed(body[:-4] + struct.pack("<f", float("nan"))), "out of range")
        self.refused(self.sealed(body[:-5]), "damaged")
        self.refused(self.sealed(body + b"\0"), "more follows")
