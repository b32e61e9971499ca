"""From nvcc to the verdict: the history of a small CUDA library, on the simulator."""

import json
import os
import shlex
from pathlib import Path

from harness import BUILD
from project import ProjectTest, changes

SUITE = f"""[suite]
build = {shlex.quote(os.environ["TEST_NVCC"])} -arch=sm_80 -lineinfo -ptx kernels.cu
[benchmark transpose]
run = {shlex.quote(str(BUILD / "tests/library_host"))} kernels.ptx transpose {{n}}
param.n = 512
[benchmark relax]
run = {shlex.quote(str(BUILD / "tests/library_host"))} kernels.ptx relax 32
"""
TRANSPOSE, RELAX = "transpose(n=512) on a100", "relax on a100"
HELPER = """__device__ float damped(float value, float source) {
    return value * 0.5f + source;
}

// Converges"""
EDITS = {
    "Explain the tile": [("constexpr int TILE", "\n// A warp is\n// one row.\nconstexpr int TILE")],
    "Relax for longer": [("12800", "13184")],  # 3% more steps
    "Name the step": [
        ("value * 0.5f + source", "damped(value, source)"),
        ("// Converges", HELPER),
        ("index", "place"),
    ],
    "Save shared memory": [("TILE + 1", "TILE")],
    "Say what it does": [("// Converges", "// Each value converges")],
    "Pad the tile again": [("[TILE][TILE]", "[TILE][TILE + 1]")],
}


class History(ProjectTest):
    def make_history(self):
        source = (Path(__file__).parent / "library/kernels.cu").read_text()
        self.commit("Begin", {"warpgauge.ini": SUITE, "kernels.cu": source})
        self.git("tag", "v1.0")
        sources, hashes = {}, {}
        for subject, edits in EDITS.items():
            for old, new in edits:
                self.assertIn(old, source)
                source = source.replace(old, new)
            sources[subject] = source.splitlines()
            hashes[subject] = self.commit(subject, {"kernels.cu": source})
        return sources, hashes

    def assert_blames(self, review, source, metric, code):
        (kernel,) = review["causes"][0]["comparison"]["kernels"]
        cause = kernel["causes"][0]
        self.assertIn(metric, cause["metric"])
        self.assertIn(code, source[cause["source"]["line"] - 1])
        return cause

    def test_exactly_the_right_commits_are_flagged_and_bisect_agrees(self):
        sources, hashes = self.make_history()
        small, large = "Relax for longer", "Save shared memory"

        # First, so that it has no stored results to lean on.
        bisection = self.asked("bisect", "v1.0", hashes["Say what it does"], status=1)
        found = {culprit["subject"]: changes(culprit) for culprit in bisection["culprits"]}
        self.assertEqual(found, {small: {RELAX: "regressed"}, large: {TRANSPOSE: "regressed"}})

        done = self.warpgauge("bench", "v1.0..main", "--format", "json")
        commits = json.loads(done.stdout)["commits"]
        self.assertRegex(done.stderr, hashes["Pad the tile again"][:8] + ": relax .* timing reused")
        reviews = {commit["subject"]: commit["review"] for commit in commits[1:]}
        self.assertEqual(list(reviews), list(EDITS))
        flagged = {subject: changes(review) for subject, review in reviews.items()}
        expected = {subject: found.get(subject, {}) for subject in EDITS}
        self.assertEqual(flagged, {**expected, "Pad the tile again": {TRANSPOSE: "improved"}})

        # The loop is all but the launch's few microseconds.
        slowdown = reviews[small]["cases"][0]["values"][0]
        self.assertEqual(slowdown["name"], "time_ns")
        self.assertTrue(2.5 < slowdown["change_percent"] <= 3, slowdown)
        self.assert_blames(reviews[small], sources[small], "instructions", "value * 0.5f")

        # Each warp's read of a column takes 31 more passes, and there are 512 * 512 / 32 of them.
        cause = self.assert_blames(
            reviews[large], sources[large], "shared_bank_conflicts", "tile[threadIdx.x][row]"
        )
        self.assertEqual((cause["old"], cause["new"]), (0, 31 * 512 * 512 // 32))

        ranges = self.asked("publish", "--list")["ranges"]
        states = {each["subject"]: {c["state"] for c in each["changes"]} for each in ranges}
        self.assertEqual(set(states), {small, large, "Pad the tile again"})
        self.assertEqual((states[small], states[large]), ({"regressed"}, {"recovered"}))

        # Since the release, only the small one is left.
        review = self.asked("bench", "check", "v1.0", "--pull", "7", status=1)
        self.assertEqual(changes(review), {RELAX: "regressed"})
        report = self.folder / ".warpgauge/report"
        self.assertIn("kernels.cu:", (report / "summary.md").read_text())
        self.assertIn("damped", (report / review["causes"][0]["page"]).read_text())
        self.assert_tidy()
