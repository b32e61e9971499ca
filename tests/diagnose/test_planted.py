"""A few of bench/diagnosis's kernels, simulated. `make bench-diagnosis` has the rest."""

from diagnosing import DiagnosisTest
from harness import PROGRAMS

TAUGHT, LARGER = (8192, 12_000, 20_000, 32_768), 70_000


class Planted(DiagnosisTest):
    def simulate(self, version, case, size, options):
        name = f"{version}-{size}.wgp"
        program = (PROGRAMS / f"tuning_{version}", case, str(size), str(size))
        self.warpgauge("run", "--gpu", "t4", *options, "-o", name, "--", *program)
        return name

    def teach(self, version, case, options):
        taught = [self.simulate(version, case, size, options) for size in TAUGHT]
        self.warpgauge("learn", *taught, "-o", "model")

    def check(self, case, metric, *options):
        self.teach("good", case, options)
        good, slow = (self.simulate(each, case, LARGER, options) for each in ("good", "slow"))
        (finding,) = self.diagnosed(good, slow, status=1)["findings"]
        self.assertEqual((finding["profile"], finding["metrics"][0]), (slow, metric))
        self.assertTrue(finding["name"].startswith(case))
        return finding

    def test_timed(self):
        finding = self.check("transpose", "shared_bank_conflicts")
        self.assertTrue(finding["causes"][0]["source"]["file"].endswith("tuning.cu"))

    def test_sampled(self):
        self.check("reduce", "divergent_branches", "--sample")

    def test_counted(self):
        self.check("axpy", "global_load_sectors", "--mode", "count")
        self.check("product", "warp_instructions", "--mode", "count")

    def test_a_grid_that_does_not_show_the_input(self):
        self.check("decay", "fp64_operations", "--mode", "count")

    def test_fewer_threads_that_each_do_more_are_an_improvement(self):
        options = ("--mode", "count")
        self.teach("slow", "scale", options)
        result = self.diagnosed(self.simulate("good", "scale", LARGER, options), status=0)
        self.assertEqual([each["name"][:6] for each in result["improved"]], ["scale("])
