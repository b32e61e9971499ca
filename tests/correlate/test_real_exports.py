"""Exports from real GPUs, which are not ours to distribute."""

import csv
import io
import os
import re
import unittest
from pathlib import Path

from correlating import CorrelateTest

BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared/data/profiles"
SAMPLES = Path(os.environ.get("WARPGAUGE_SAMPLES", BESIDE_THE_CHECKOUT))


def as_gcc_spells(name):
    name = name.replace("(bool)1", "true").replace("(bool)0", "false")
    name = re.sub(r"\(int\)(?=-?\d)", "", name).replace("<unnamed>", "(anonymous namespace)")
    name = re.sub(r"\[lambda(\([^)]*\)) \(instance (\d+)\)\]", r"{lambda\1#\2}", name)
    return name.replace(" *", "*").replace(" &", "&").replace(">>", "> >")


@unittest.skipUnless(SAMPLES.is_dir(), "WARPGAUGE_SAMPLES names no folder of real exports")
class RealExports(CorrelateTest):
    def test_every_launch_of_pytorch_finds_its_partner(self):
        for export in ("resnet18_raw_A100.csv.gz", "pka_tiny_test_raw_RTX2070S.csv.gz"):
            self.warpgauge("import", SAMPLES / "ncu-csv" / export, "-o", "card.wgp")
            launches = self.shown("card.wgp")["launches"]
            table = io.StringIO()
            writer = csv.writer(table)
            writer.writerow(["kernel", "grid", "block", "time_ns"])
            # Sorted, so that order alone cannot pair them.
            for each in sorted(launches, key=lambda launch: launch["kernel"]):
                shape = ["x".join(map(str, each[key])) for key in ("grid", "block")]
                time = each["metrics"]["time_ns"] * 1.25
                writer.writerow([as_gcc_spells(each["kernel"]), *shape, time])
            self.simulated(table.getvalue())
            result = self.result()
            self.assertEqual(result["launches"]["paired"], len(launches))
            self.assertAlmostEqual(result["launch_times"]["mean_error_percent"], 25)
            self.assertNotIn("order alone", " ".join(result["warnings"]))
