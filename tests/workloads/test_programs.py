"""Real programs, built with default nvcc flags, through the whole product."""

import json
from pathlib import Path

from harness import PROGRAMS, CommandTest

# Sizes that leave a block partly empty, and the launches that they take.
WORKLOADS = {
    "saxpy": (50001, 1),
    "sgemm": (70, 1),
    "reduce": (65537, 3),
    "stencil": (101, 2),
    "spmv": (4099, 1),
    "histogram": (70001, 1),
}
COUNTS = (
    "warp_instructions",
    "thread_instructions",
    "global_load_sectors",
    "global_store_sectors",
    "shared_bank_conflicts",
)


class Workloads(CommandTest):
    def simulate(self, name, size, *options, **how):
        words = ["run", *options, "-o", "a.wgp", "--", PROGRAMS / name, str(size)]
        self.assertIn(f"PASS {name}", self.warpgauge(*words, **how).stdout)
        shown = self.shown("a.wgp")
        self.assertTrue(shown["complete"])
        return shown

    def test_all_pass_in_both_modes_with_the_same_counts(self):
        for name, (size, launch_count) in WORKLOADS.items():
            with self.subTest(name):
                timed = self.simulate(name, size)
                counted = self.simulate(name, size, "--mode", "count")
                self.assertEqual(len(timed["launches"]), launch_count)
                self.assertGreater(timed["total"]["time_ns"], 0)
                self.assertNotIn("time_ns", counted["total"])
                for metric in COUNTS:
                    self.assertEqual(timed["total"][metric], counted["total"][metric], metric)

    def test_two_runs_are_identical_whatever_the_host_offers(self):
        portable = {"WARPGAUGE_SIMD": "portable"}
        for name, (size, _) in WORKLOADS.items():
            with self.subTest(name):
                first = self.simulate(name, size, "--threads", "1")
                second = self.simulate(name, size, "--threads", "4", variables=portable)
                self.assertEqual(first, second)

    def test_saxpy_moves_what_it_must(self):
        shown = self.simulate("saxpy", 4096)
        launch = shown["launches"][0]
        self.assertEqual(launch["kernel"], "saxpy(int, float, float const*, float*)")
        self.assertEqual((launch["grid"], launch["block"]), ([16, 1, 1], [256, 1, 1]))
        self.assertEqual(launch["metrics"]["global_load_sectors"], 2 * 4096 * 4 // 32)
        self.assertEqual(launch["metrics"]["global_store_sectors"], 4096 * 4 // 32)
        self.assertEqual(shown["copies"]["metrics"]["copy_bytes"], 3 * 4096 * 4)
        self.assertRegex(shown["run"]["toolchain"], r"^nvcc 1[23]\.")

    def test_cards_rank_by_bandwidth_on_a_stream(self):
        def time_on(*options):
            shown = self.simulate("saxpy", 1 << 20, "--set", "l2_kib=1024", *options)
            return shown["total"]["time_ns"]

        a100 = time_on("--gpu", "a100")
        self.assertLess(a100, time_on("--gpu", "rtx3090"))
        self.assertLess(a100, time_on("--gpu", "v100"))
        self.assertLess(2 * a100, time_on("--set", "dram_gbps=333"))

    def test_a_cold_cache_forgets_the_launch_before(self):
        def second_launch_reads(shown):
            return shown["launches"][1]["metrics"]["dram_read_bytes"]

        # The second launch sums the 256 partial sums that the first one wrote.
        self.assertEqual(second_launch_reads(self.simulate("reduce", 65536)), 0)
        (self.folder / "a.wgp").rename(self.folder / "warm.wgp")
        cold = self.simulate("reduce", 65536, "--cache", "cold", "--checkpoint", "a.wgc")
        self.assertEqual((second_launch_reads(cold), cold["run"]["cache"]), (256 * 4, "cold"))
        verdict = self.warpgauge("compare", "warm.wgp", "a.wgp", status=4).stdout
        self.assertIn("the caches differ (--cache warm, then --cache cold)", verdict)
        self.warpgauge("replay", "a.wgc", "--cache", "cold", "-o", "again.wgp")
        self.assertEqual(second_launch_reads(self.shown("again.wgp")), 256 * 4)

    def test_the_demo_finds_the_missing_padding(self):
        self.warpgauge("run", "-o", "old.wgp", PROGRAMS / "transpose_padded")
        table = self.warpgauge("run", "-o", "new.wgp", PROGRAMS / "transpose_unpadded").stderr
        self.assertRegex(table, r"\ntranspose +1 .* shared-memory bank conflicts\n")
        text = self.warpgauge("compare", "old.wgp", "new.wgp", "--format", "json", status=1).stdout
        cause = json.loads(text)["kernels"][0]["causes"][0]
        # Each warp-wide read of a column takes 31 extra passes.
        self.assertEqual(cause["metric"], "shared_bank_conflicts")
        self.assertEqual((cause["old"], cause["new"]), (0, 1024 * 1024 // 32 * 31))
        self.assertIn("= tile[threadIdx.x][row]", source_line(cause["source"]))

    def test_each_common_mistake_gets_the_blame(self):
        self.warpgauge("run", "-o", "old.wgp", PROGRAMS / "regressions")
        self.warpgauge("run", "-o", "new.wgp", PROGRAMS / "regressions", "worse")
        text = self.warpgauge("compare", "old.wgp", "new.wgp", "--format", "json", status=1).stdout
        kernels = json.loads(text)["kernels"]
        self.assertEqual([kernel["change"] for kernel in kernels], ["regressed"] * 7)
        for kernel in kernels:
            self.assertEqual(kernel["causes"][0]["metric"], kernel["kernel"].partition("(")[0])


def source_line(source):
    return Path(source["file"]).read_text().splitlines()[source["line"] - 1]
