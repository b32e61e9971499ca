"""Each planted defect is its kernel's first finding, and the cure removes it."""

import os

from harness import PROGRAMS, CommandTest
from marks import by_name, comments

PLANTED = {
    comment.partition(": ")[0]: (comment.partition(": ")[2], line)
    for comment, line in comments("pairs.cu").items()
}
CARDS = os.environ.get("TEST_CARDS", "a100 rtx3090").split()
NEED_TIMING = {"low_occupancy", "long_tail", "launch_bound"}


class Pairs(CommandTest):
    def check(self, names, *command, timed=True):
        self.warpgauge("run", "-o", "a.wgp", *command)
        shown = self.shown("a.wgp")
        kernels, findings = by_name(shown["kernels"]), shown["findings"]
        self.assertEqual(len(kernels), 2 * len(names))
        stakes = [finding["at_stake"] for finding in findings]
        self.assertEqual(stakes, sorted(stakes, reverse=True))
        first = by_name(reversed(findings))
        for name in names:
            kind, line = PLANTED[name]
            planted, cured = kernels[f"{name}_planted"], kernels[f"{name}_cured"]
            with self.subTest(name, options=command[:2]):
                self.assertNotIn(
                    kind, [f["kind"] for f in findings if f["kernel"] == cured["kernel"]]
                )
                if timed:
                    self.assertLess(cured["metrics"]["time_ns"], planted["metrics"]["time_ns"])
                if timed or kind not in NEED_TIMING:
                    finding = first[f"{name}_planted"]
                    self.assertEqual((finding["kind"], finding["source"]["line"]), (kind, line))

    def test_with_timing(self):
        for card in CARDS:
            self.check(PLANTED.keys() - {"strip"}, "--gpu", card, PROGRAMS / "pairs")

    def test_without_timing(self):
        self.check(PLANTED.keys() - {"strip"}, "--mode", "count", PROGRAMS / "pairs", timed=False)

    def test_where_addresses_are_not_hashed(self):
        for card in CARDS:
            options = ["--gpu", card, "--set", "address_mapping=linear"]
            self.check(["strip"], *options, PROGRAMS / "pairs", "strip")
