"""Mangrove's own databases, against the figures that scikit-learn gave for them."""

import json
import unittest
from pathlib import Path
from statistics import mean, stdev

from harness import CommandTest

TUTORIAL = Path(__file__).resolve().parents[3] / "shared/data/silicon/mangrove-tutorial"

ROUNDING = 0.05
# Percent, with an application left out and then with a sample: the mean, then the median.
REFERENCE = {
    "time_T4": (1739, 80.4, 47.2, 9.1),
    "time_K80": (2932, 82.2, 39.4, 10.0),
    "power_T4": (17.3, 5.5, 3.4, 2.0),
    "power_K80": (12.0, 2.4, 2.3, 1.1),
}


@unittest.skipUnless(TUTORIAL.is_dir(), "needs Mangrove's tutorial data")
class Tutorial(CommandTest):
    def model(self, *arguments):
        done = self.warpgauge("model", *arguments, "--force", "--format", "json")
        return json.loads(done.stdout)

    def errors(self, seed):
        rows = self.model("loo", "-i", "samples", "-m", "model", "--seed", str(seed))["errors"]
        return [row[f"{kind}_error_percent"] for row in rows for kind in ("mean", "median")]

    def test_reference_figures(self):
        """The reference is one seed, so it must lie within the spread of ours."""
        (self.folder / "grid").write_text("{n_estimators: 128, criterion: mse, max_features: null}")
        self.model("convert", "-i", TUTORIAL / "cuda_flux_metrics.db", "-o", "features")
        for name, reference in REFERENCE.items():
            measured = TUTORIAL / f"kernel_{name}.db"
            written = self.model("process", "--fdb", "features", "--mdb", measured, "-o", "samples")
            self.assertEqual(written["written"][0]["rows"], 43)
            self.model("cv", "-i", "samples", "-p", "grid", "-t", "1", "-o", "model")
            trials = [self.errors(seed) for seed in range(8)]
            for ours, theirs in zip(zip(*trials), reference):
                noise = 3 * stdev(ours) + ROUNDING
                self.assertAlmostEqual(mean(ours), theirs, delta=noise, msg=(name, ours))
