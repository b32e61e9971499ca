"""What `diagnose` makes of made-up profiles, where the truth is known by construction."""

import csv
import json
import random

from diagnosing import SIZES, DiagnosisTest, conflicted, launch

# For each instruction.
RATES = {
    "PAPI_TOT_CYC": 0.8,
    "PAPI_L1_DCM": 0.01,
    "PAPI_L2_DCM": 0.002,
    "MEM_LOAD_UOPS_LLC_HIT_RETIRED:XSNP_HITM": 1e-5,
    "MEM_UOPS_RETIRED:LOCK_LOADS": 1e-5,
    "MEM_LOAD_UOPS_LLC_MISS_RETIRED:REMOTE_DRAM": 1e-5,
}


class Verdicts(DiagnosisTest):
    def test_a_larger_input_is_fine_and_more_work_is_not(self):
        self.learn()
        for blocks in (200, 3000, 50_000):
            fine = self.diagnosed(self.profile("a", launch(blocks)), status=0)
            self.assertEqual(
                (fine["verdict"], fine["findings"], fine["improved"]), ("fine", [], [])
            )
            more = launch(blocks, time_ns=1.07, issued_instructions=1.08)
            (finding,) = self.diagnosed(self.profile("b", more), status=1)["findings"]
            self.assertEqual(finding["metrics"][0], "issued_instructions")
            self.assertEqual(finding["beyond_training"], blocks != 3000)
            self.assertAlmostEqual(finding["time"]["change_percent"], 7, delta=0.1)

    def test_doubling_everything_is_more_work(self):
        self.learn()
        doubled = launch(3000, **dict.fromkeys(launch(1).keys() - {"kernel"}, 2))
        (finding,) = self.diagnosed(self.profile("a", doubled), status=1)["findings"]
        self.assertEqual(finding["causes"][0]["cause"], "more work")
        self.assertAlmostEqual(finding["change_percent"], 100, delta=0.1)

    def test_each_format_names_the_cause(self):
        self.learn()
        slow = self.profile("slow", conflicted(3000))
        self.assertEqual(
            self.warpgauge("diagnose", "model", slow, status=1).stdout,
            "Regressed\n"
            "  blur  +50% time   32.0 us -> 48.0 us\n"
            "    shared-memory bank conflicts: shared_bank_conflicts 24.0k -> 720k\n\n"
            "Regression: 1 of 1 kernel got worse.\n",
        )
        (finding,) = self.diagnosed(slow, status=1)["findings"]
        self.assertEqual(finding["name"], "blur(float*)")
        self.assertEqual(finding["metrics"], ["shared_bank_conflicts"])
        table = self.warpgauge("diagnose", "model", slow, "--format", "csv", status=1).stdout
        (row,) = csv.DictReader(table.splitlines())
        self.assertEqual((row["state"], row["metric"]), ("regressed", "shared_bank_conflicts"))
        self.diagnosed(slow, "--threshold", "200", status=0)

    def test_sectors_are_told_from_loads(self):
        self.learn()
        for loads, cause in ((1, "lost coalescing of global loads"), (3, "more global loads")):
            slow = launch(3000, time_ns=1.4, global_load_sectors=3, global_load_instructions=loads)
            (finding,) = self.diagnosed(self.profile("a", slow), status=1)["findings"]
            self.assertEqual(finding["causes"][0]["cause"], cause)

    def test_rows_that_are_not_aligned_are_no_regression(self):
        def tiled(blocks, **factors):
            return {**launch(blocks, **factors), "grid": f"{blocks // 10}x10"}

        self.learn(of=tiled)
        self.diagnosed(self.profile("a", tiled(3000, global_load_sectors=1.4)), status=0)
        self.diagnosed(
            self.profile("b", tiled(3000, global_load_sectors=2, time_ns=1.01)),
            "--threshold",
            "0.5",
            status=1,
        )

    def test_an_improvement_may_cost_instructions(self):
        self.learn(of=conflicted)
        result = self.diagnosed(self.profile("a", launch(3000, issued_instructions=1.3)), status=0)
        (improved,) = result["improved"]
        self.assertAlmostEqual(improved["change_percent"], -100 / 3, delta=0.1)
        self.assertEqual(improved["metrics"][0], "shared_bank_conflicts")

    def test_times_alone(self):
        def timed(blocks, factor=1):
            return {"kernel": "k", "grid": blocks, "block": 64, "time_ns": 50 * blocks * factor}

        self.learn(of=timed)
        self.diagnosed(self.profile("a", timed(3000)), self.profile("b", timed(40_000)), status=0)
        (finding,) = self.diagnosed(self.profile("c", timed(3000, 1.2)), status=1)["findings"]
        self.assertEqual(finding["metrics"], ["time_ns"])

    def test_one_run_with_many_launches_is_enough(self):
        kernels = [launch(blocks, kernel) for blocks in SIZES for kernel in ("a", "b")]
        self.warpgauge("learn", self.profile("all", *kernels), "-o", "model")
        run = self.profile(
            "run", launch(9000, "a"), *[launch(3000, "b")] * 5, conflicted(3000, kernel="b")
        )
        result = self.diagnosed(run, status=1)
        self.assertEqual([each["name"] for each in result["findings"]], ["b"])
        self.assertEqual([each["name"] for each in result["normal"]], ["a"])

    def test_new_kernels_and_new_parameters(self):
        self.learn()
        run = self.profile("a", launch(3000, "blur(float*, int)"), launch(9, "extra()"))
        result = self.diagnosed(run, status=0)
        self.assertEqual([each["name"] for each in result["new"]], ["extra()"])
        self.assertIn("extra  is new", self.warpgauge("diagnose", "model", run).stdout)

    def test_more_launches_are_mentioned(self):
        self.learn()
        run = self.profile("a", launch(3000), launch(3000))
        self.assertIn(
            "ran 2 times, and 1 in every", self.warpgauge("diagnose", "model", run).stdout
        )

    def test_no_verdict(self):
        self.learn()
        self.record("simulated.wgp", "kernel", "blur(float*)", "time_ns", "5", "launch", "1")
        for run, reason in (
            (self.profile("a", launch(9, "extra()")), "can judge no kernel"),
            (self.profile("b", launch(3000), gpu="t4"), "the GPUs differ (a100, then t4)"),
            ("simulated.wgp", "the sources differ"),
        ):
            result = self.diagnosed(run, "good/1000.wgp", status=4)
            self.assertIn(reason, result["runs"][0]["obstacles"][0])
        self.diagnosed("a.wgp", self.profile("c", conflicted(3000)), status=1)

    def test_evaluation(self):
        self.learn()
        self.profile("bad/1", conflicted(3000))
        self.profile("bad/2", conflicted(500))
        self.profile("bad/mislabelled", launch(2000))
        arguments = ("--good", "good", "--bad", "bad")
        counts = self.diagnosed(*arguments, status=0)["evaluation"]
        keys = ("true_positives", "false_negatives", "false_positives", "true_negatives")
        self.assertEqual([counts[key] for key in keys], [2, 1, 0, 5])
        self.assertEqual(
            (counts["roc"][-1]["recall"], counts["roc"][-1]["false_alarm_rate"]), (1, 1)
        )
        text = self.warpgauge("diagnose", "model", *arguments).stdout
        self.assertIn("Missed: bad/mislabelled.wgp\n", text)
        self.refused(["diagnose", "model", "--good", "good/1000.wgp", "good/1500.wgp"], "folder")


class Processors(DiagnosisTest):
    """AutoPerf's folders, with the events that a machine with hardware counters would give."""

    def run_of(self, name, size, draw, **added):
        (self.folder / name).mkdir(parents=True)
        instructions = [round(size * draw.uniform(0.8, 1.2)) for _ in range(20)]
        for number, (event, rate) in enumerate(RATES.items()):
            rate += sum(more for part, more in added.items() if part in event)
            rows = [
                f"1,4,{each},{round(each * rate * draw.gauss(1, 0.05))}\n" for each in instructions
            ]
            head = f"INPUT: {size}\nTIME: 1\nMark_id, NTHREADS,PAPI_TOT_INS, {event}\n"
            (self.folder / name / f"event_{number}_perf_data.csv").write_text(head + "".join(rows))
        return name

    def setUp(self):
        super().setUp()
        self.draw = random.Random(1)
        for number in range(6):
            self.run_of(f"good/run_{number}", 1e6 * (1 + number), self.draw)

    def test_causes_in_words(self):
        learnt = json.loads(self.warpgauge("learn", "good", "-o", "model", "--format=json").stdout)
        self.assertRegex(learnt["networks"][0], r"^(\d)-\d-\1$")
        self.diagnosed(self.run_of("larger", 3e7, self.draw), status=0)
        slower = {"CYC": 0.5, "L1": 0.005, "L2": 0.005}
        for words, added in (
            ("false sharing", {"HITM": 0.005}),
            ("true sharing", {"HITM": 0.005, "LOCK": 0.005}),
            ("remote memory", {"REMOTE": 0.002}),
        ):
            run = self.run_of(words, 2.5e6, self.draw, **slower, **added)
            (finding,) = self.diagnosed(run, status=1)["findings"]
            self.assertIn(words, finding["causes"][0]["cause"])

    def test_the_papers_scaling_hides_a_uniform_rise(self):
        doubled = self.run_of("doubled", 2.5e6, self.draw, **RATES)
        for method, status in (("paper", 0), ("zscore", 1), ("laws", 1), ("autoencoder", 1)):
            self.warpgauge("learn", "good", "-o", "model", "--method", method)
            self.diagnosed(doubled, status=status)

    def test_learning_repeats(self):
        models = []
        for seed in ("1", "1", "2"):
            self.warpgauge("learn", "good", "-o", "model", "--seed", seed)
            models.append((self.folder / "model").read_bytes())
        self.assertEqual(models[0], models[1])
        self.assertNotEqual(models[0], models[2])
