"""Each planted defect is its kernel's first finding, and the cure removes it."""

from harness import PROGRAMS, CommandTest
from marks import by_name, comments

PLANTED = {
    comment.partition(": ")[0]: (comment.partition(": ")[2], line)
    for comment, line in comments("pairs.cu").items()
}
NEED_TIMING = {"low_occupancy", "long_tail", "launch_bound", "channel_camping"}


class Pairs(CommandTest):
    def check(self, options, left_out=()):
        self.warpgauge("run", *options, "-o", "a.wgp", PROGRAMS / "pairs")
        shown = self.shown("a.wgp")
        stakes = [finding["at_stake"] for finding in shown["findings"]]
        self.assertEqual(stakes, sorted(stakes, reverse=True))
        first = by_name(reversed(shown["findings"]))
        self.assertEqual(len(shown["kernels"]), 2 * len(PLANTED))
        for name, (kind, line) in PLANTED.items():
            with self.subTest(name):
                cured = [
                    finding["kind"]
                    for finding in shown["findings"]
                    if finding["kernel"].startswith(f"{name}_cured")
                ]
                self.assertNotIn(kind, cured)
                if kind not in left_out:
                    finding = first[f"{name}_planted"]
                    self.assertEqual((finding["kind"], finding["source"]["line"]), (kind, line))
        return by_name(shown["kernels"])

    def check_timed(self, gpu):
        kernels = self.check(["--gpu", gpu])
        for name in PLANTED:
            planted, cured = (kernels[f"{name}_{end}"]["metrics"] for end in ("planted", "cured"))
            self.assertLess(cured["time_ns"], 0.9 * planted["time_ns"], name)

    def test_on_a100(self):
        self.check_timed("a100")

    def test_on_rtx3090(self):
        self.check_timed("rtx3090")

    def test_without_timing(self):
        self.check(["--mode", "count"], left_out=NEED_TIMING)
