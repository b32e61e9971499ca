import csv
import json

from correlating import CorrelateTest
from harness import launches

SHAPED = "kernel,grid,block,time_ns\n"


def readings(result, metric="time_ns"):
    found = {each["kernel"]: each["metrics"].get(metric) for each in result["kernels"]}
    return {name: (x["simulated"], x["measured"], x["launches"]) for name, x in found.items() if x}


def unmatched(result):
    return [(x["profile"], x["kernel"], x["reason"], x["launches"]) for x in result["unmatched"]]


class Figures(CorrelateTest):
    def check(self, actual, **expected):
        for key, value in expected.items():
            self.assertAlmostEqual(actual[key], value, msg=key)

    def test_errors_and_ranks(self):
        head = "kernel,grid,block,time_ns,dram_read_bytes\n"
        self.simulated(head + "a,1,32,110,64\nb,1,32,320,0\nc,1,32,240,32\nd,1,32,400,32\n")
        self.measured(head + "a,1,32,100,0\nb,1,32,200,0\nc,1,32,300,64\nd,1,32,400,128\n")
        result = self.result()
        # +10%, +60%, -20%, 0; two neighbours change places: 1 - 6 * 2 / (4 * 15).
        time = result["metrics"]["time_ns"]
        self.check(time, mean_error_percent=22.5, median_error_percent=15, bias_percent=12.5)
        self.check(time, total_error_percent=7, rank_correlation=0.8, count=4, unscored=0)
        self.assertEqual(time["worst_kernel"], "b")
        self.assertEqual([each["kernel"] for each in result["kernels"]], list("bcad"))
        self.assertEqual([each["id"] for each in result["worst"]], [1, 2, 0])
        # None, 0, -50%, -75%; centred ranks 1.5 -1.5 0 0 against -1 -1 0.5 1.5.
        read = result["metrics"]["dram_read_bytes"]
        self.check(read, mean_error_percent=125 / 3, unscored=1, rank_correlation=0)
        self.assertEqual(list(result["metrics"]), ["time_ns", "dram_read_bytes"])
        self.assertEqual(result["warnings"] + result["obstacles"] + result["unmatched"], [])
        text = self.correlate().stdout
        self.assertRegex(text, r"\nb +1 +320 ns +200 ns +\+60%\n")
        self.assertIn("Time over 4 kernels: mean error 22.5%, rank correlation 0.80.", text)

    def test_errors_of_launches_do_not_cancel(self):
        self.simulated(SHAPED + "a,1,32,150\na,2,32,250\na,2,32,200\n")
        self.measured(SHAPED + "a,1,32,100\na,2,32,250\na,2,32,250\n")
        result = self.result()
        self.check(result["metrics"]["time_ns"], mean_error_percent=0)
        self.assertIsNone(result["metrics"]["time_ns"]["rank_correlation"])
        # Centred ranks -1 1 0 against -1 0.5 0.5.
        self.check(result["launch_times"], mean_error_percent=70 / 3, rank_correlation=1.5 / 3**0.5)

    def test_a_counter_is_compared_only_where_both_have_it(self):
        head = "kernel,grid,block,time_ns,cycles\n"
        self.simulated(head + "a,1,32,10,10\na,1,32,30,30\n")
        self.measured(head + "a,1,32,10,10\na,1,32,20,\n")
        result = self.result()
        self.assertEqual(readings(result), {"a": (20, 15, 2)})
        self.assertEqual(readings(result, "cycles"), {"a": (10, 10, 1)})

    def test_csv(self):
        self.simulated(SHAPED + "=cmd(),1,32,150\nextra,1,32,5\n")
        self.measured(SHAPED + "=cmd(),1,32,100\n")
        done = self.correlate("--format", "csv")
        rows = list(csv.reader(done.stdout.splitlines()))
        self.assertEqual(rows[1:], [["'=cmd()", "time_ns", "1", "150", "100", "50"]])
        self.assertIn("1 of the simulated launches and 0 of the measured", done.stderr)


class Pairs(CorrelateTest):
    def test_what_has_no_partner_is_counted(self):
        self.simulated(SHAPED + "a,1,32,1\nb,4,32x8,2\na,1,32,3\nours,1,32,4\na,1,32,5\n")
        self.measured(SHAPED + "theirs,1,32,6\nb,4,8x32,7\na,1,32,8\n")
        result = self.result()
        self.assertEqual(result["launches"], {"simulated": 5, "measured": 3, "paired": 1})
        self.assertEqual(readings(result), {"a": (1, 8, 1)})
        self.assertEqual(
            unmatched(result),
            [
                ("simulated", "a", "surplus", 2),
                ("simulated", "b", "shape", 1),
                ("simulated", "ours", "kernel", 1),
                ("measured", "theirs", "kernel", 1),
                ("measured", "b", "shape", 1),
            ],
        )
        self.assertIn("Only in the simulated profile: 4 launches", self.correlate().stdout)

    def test_a_capture_that_starts_late_is_found(self):
        whole = SHAPED + "a,1,32,1\nb,1,32,2\na,1,32,3\nc,1,32,4\na,1,32,5\n"
        part = SHAPED + "a,1,32,30\nc,1,32,40\n"
        self.simulated(whole)
        self.measured(part)
        self.assertEqual(readings(self.result()), {"a": (3, 30, 1), "c": (4, 40, 1)})
        self.simulated(part)
        self.measured(whole)
        self.assertEqual(readings(self.result()), {"a": (30, 3, 1), "c": (40, 4, 1)})

    def test_shapes_given_by_size_or_not_at_all(self):
        self.simulated(SHAPED + "a,8x2,32x4,1\na,4x2,32x4,2\n")
        self.measured(SHAPED + "a,8,128,20\n")
        self.assertEqual(readings(self.result()), {"a": (2, 20, 1)})
        self.measured("kernel,time_ns\na,10\n")
        self.assertEqual(readings(self.result()), {"a": (1, 10, 1)})
        self.assertIn("was not checked", self.result()["warnings"][0])

    def test_templates_by_their_arguments_or_else_by_order(self):
        self.simulated(SHAPED + "_Z1kIfEvv,1,32,1\n_Z1kIdEvv,1,32,2\n")
        expected = {"void k<float>()": (1, 10, 1), "void k<double>()": (2, 20, 1)}
        self.measured(SHAPED + "k<double>,1,32,20\nk<float>,1,32,10\n")
        self.assertEqual((readings(self.result()), self.result()["warnings"]), (expected, []))
        self.measured(SHAPED + "k,1,32,10\nk,1,32,20\n")
        self.assertEqual(readings(self.result()), expected)
        self.assertIn("order alone decided 2", self.result()["warnings"][0])


class Conditions(CorrelateTest):
    ONE = SHAPED + "a,1,32,100\n"

    def warnings(self):
        return "\n".join(self.result()["warnings"])

    def test_no_verdict(self):
        self.simulated(self.ONE)
        for table, facts, words in [
            (SHAPED + "b,1,32,100\n", {}, "no launch is in both"),
            ("kernel,grid,block,cycles\na,1,32,5\n", {}, "no metric in common"),
            (self.ONE, {"status": "incomplete"}, "the measured profile is incomplete"),
        ]:
            self.measured(table, **facts)
            self.assertIn(words, self.result(status=4)["obstacles"][0])
            self.assertIn(words, self.correlate(status=4).stdout)
        self.record("model.wgp")
        self.result(status=4)

    def test_bad_usage(self):
        self.refused(["correlate", "a.wgp"], "takes two profiles")
        self.refused(["correlate", "a.wgp", "b.wgp"], "cannot read a.wgp")

    def test_swapped_arguments(self):
        self.simulated(SHAPED + "a,1,32,150\n")
        self.measured(self.ONE)
        done = self.warpgauge("correlate", "card.wgp", "model.wgp", "--format", "json")
        self.assertEqual(readings(json.loads(done.stdout)), {"a": (150, 100, 1)})
        self.assertIn("seem swapped", done.stdout)
        done = self.warpgauge("correlate", "model.wgp", "model.wgp")
        self.assertIn("both profiles are simulated", done.stdout)

    def test_cards(self):
        self.record("model.wgp", *launches("a", time_ns=100), options=["--gpu", "v100"])
        table = SHAPED + "a,4,128,100\n"
        self.measured(table, gpu="Tesla V100-PCIE-32GB")
        self.assertEqual(self.warnings(), "")
        self.measured(table, gpu="Tesla V100-SXM2-16GB")
        self.assertIn("the cards differ", self.warnings())
        self.measured(table, gpu=None)
        self.assertIn("does not name its card", self.warnings())

    def test_clocks(self):
        head = "kernel,grid,block,time_ns,cycles\n"
        self.simulated(head + "a,1,32,1000,1410\n")
        self.measured(head + "a,1,32,2000,2190\n")
        self.assertIn("1410 MHz simulated, 1095 MHz measured", self.warnings())
        self.assertIn("--set clock_mhz=1095", self.warnings())
        self.measured(head + "a,1,32,2000,2800\n")
        self.assertEqual(self.warnings(), "")

    def test_a_clock_that_the_cap_lowered(self):
        head = "kernel,grid,block,time_ns,cycles,clock_mhz\n"
        self.measured(head + "a,1,32,1000,1410,1410\n")
        self.simulated(head + "a,1,32,1000,1200,1200\n")
        self.assertIn("--set clock_mhz=1410 --set power_cap_w=0", self.warnings())

    def test_without_times_kernels_are_ranked_by_instructions(self):
        head = "kernel,grid,block,registers_per_thread,issued_instructions\n"
        self.simulated(head + "a,1,32,64,100\nb,1,32,32,300\n")
        self.measured(head + "a,1,32,32,100\nb,1,32,32,200\n")
        self.assertEqual([kernel["kernel"] for kernel in self.result()["kernels"]], ["b", "a"])

    def test_caches(self):
        for cache, source, advice in [
            (None, "ncu-raw", "--cache cold"),
            ("cold", "ncu-raw", None),
            ("cold", "nsys-sqlite", "--cache warm"),
            ("warm", "nsys-sqlite", None),
        ]:
            self.simulated(self.ONE, cache=cache)
            self.measured(self.ONE, imported_formats=source)
            self.assertEqual("caches" in self.warnings(), bool(advice))
            self.assertIn(advice or "", self.warnings())
