"""A few points of `make accuracy`, so that a change to the model cannot drift far unnoticed.

The figures were measured by RRZE-HPC/gpu-benches at 1038c5d. The descriptions were fitted to the
same curves, so this guards the fit and is no independent test.
"""

from harness import PROGRAMS, CommandTest

KIB = 1024
TOLERANCE = 0.07
# For each card and probe: a point, and what the real card gave.
MEASURED = {
    ("v100", "latency"): {f"{99 * KIB}": 28.4, f"{1171 * KIB}": 212.0, f"{9147 * KIB}": 425.4},
    ("a100", "latency"): {f"{146 * KIB}": 33.8, f"{260 * KIB}": 205.1, f"{31329 * KIB}": 412},
    ("l40", "latency"): {f"{74 * KIB}": 34.6, f"{158 * KIB}": 273.4},
    ("a40", "cache-float"): {f"{64 * KIB},512": 9352, f"{984 * KIB},512": 2503},
    ("a100", "strides-float"): {"3": 1.63, "16": 16.0, "33": 8.8},
    ("v100", "stream-read"): {"64,1": 70, "256,2": 491},
    ("a100", "stream-read"): {"512,2": 1119},
    ("h100-pcie", "stream-read"): {"288,2": 764},
    ("a40", "stream-scale"): {"64,1": 150, "416,2": 658},
}


class Guard(CommandTest):
    def test_probes_stay_near_real_cards(self):
        for (card, probe), points in MEASURED.items():
            done = self.warpgauge("run", "--gpu", card, "--", PROGRAMS / "probes", probe, *points)
            figures = done.stdout.split()
            self.assertEqual(len(figures), len(points))
            for (point, measured), figure in zip(points.items(), figures):
                with self.subTest(card=card, probe=probe, point=point):
                    self.assertAlmostEqual(float(figure) / measured, 1, delta=TOLERANCE)

    def test_a_replay_keeps_the_preferred_carve_out(self):
        program = [PROGRAMS / "probes", "l2-stream-read", "64,2,65536"]
        self.warpgauge("run", "--set=sms=2", "--checkpoint=a.wgc", "-o", "run.wgp", "--", *program)
        self.warpgauge("replay", "a.wgc", "-o", "replay.wgp")
        for profile in ("run.wgp", "replay.wgp"):
            metrics = self.shown(profile)["launches"][0]["metrics"]
            self.assertEqual(metrics["theoretical_occupancy"], 2 * 64 / 2048)
