"""nvprof's measurements of Rodinia's backprop, learnt at some sizes and judged at others."""

import csv
import gzip
import os
import unittest
from pathlib import Path

from diagnosing import DiagnosisTest

BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared/data/profiles"
SAMPLES = Path(os.environ.get("WARPGAUGE_SAMPLES", BESIDE_THE_CHECKOUT))


@unittest.skipUnless(SAMPLES.is_dir(), "WARPGAUGE_SAMPLES names no folder of real exports")
class Rodinia(DiagnosisTest):
    def imported(self, name, row):
        with (self.folder / "row.csv").open("w") as file:
            csv.writer(file).writerows([row.keys(), row.values()])
        self.warpgauge("import", "row.csv", "--time-unit", "s", "-o", f"{name}.wgp")
        return f"{name}.wgp"

    def test_backprop(self):
        path = SAMPLES / "nvprof-rodinia/bpnn_layerforward_CUDA-Tesla-K40.csv.gz"
        with gzip.open(path, "rt") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: int(row["input.size.1"]))
        taught = [self.imported(i, rows[i]) for i in range(0, 32, 4)]
        self.warpgauge("learn", *taught, "-o", "model")
        self.diagnosed(*(self.imported(i, rows[i]) for i in range(2, 57, 6)), status=0)
        more = {key: float(rows[50][key]) * 1.1 for key in ("duration", "inst_executed")}
        result = self.diagnosed(self.imported("more", {**rows[50], **more}), status=1)
        self.assertEqual(result["findings"][0]["metrics"][0], "issued_instructions")
        more["shared_load_transactions"] = float(rows[50]["shared_load_transactions"]) * 3
        result = self.diagnosed(self.imported("conflicts", {**rows[50], **more}), status=1)
        self.assertIn("bank conflicts", result["findings"][0]["causes"][0]["cause"])
