"""AutoPerf's folders of CSV files."""

import json
import random

from recording import RecordingTest, passes_by_region


class AutoPerf(RecordingTest):
    def write(self, run, index, event, *rows):
        folder = self.folder / run
        folder.mkdir(parents=True, exist_ok=True)
        head = ["INPUT: ./app 4", "TIME: 1.5", f"Mark_id, NTHREADS,PAPI_TOT_INS, {event}"]
        (folder / f"event_{index}_perf_data.csv").write_text("\n".join([*head, *rows, ""]))

    def test_files_are_joined_by_mark_and_scaled_to_the_first(self):
        self.write("run", 0, "PAPI_L1_DCM", "1, 4, 1000, 10", "2, 4, 50, 5", "1, 4, 3000, 30")
        self.write("run", 10, "A:B", "2, 4, 50, 7", "1, 4, 2000, 8", "1, 4, 3000, 9")
        self.write("run", 2, "C", "1, 4, 1000, 1500")
        self.write("run", 3, "PAPI_BR_CN")
        said = self.warpgauge("import", "run", "-o", "p.wgp").stderr
        self.assertRegex(said, r"event_2.* by 2 samples\n.*event_3.* has no samples")
        shown = self.shown("p.wgp")
        self.assertEqual((shown["run"]["command"], shown["run"]["wall_ns"]), ("./app 4", 1.5e9))
        self.assertEqual(
            [(each["region"], each["threads"], each["metrics"]) for each in shown["passes"]],
            [
                ("mark 1", 4, {"PAPI_TOT_INS": 1000, "PAPI_L1_DCM": 10, "C": 1500, "A:B": 4}),
                ("mark 2", 4, {"PAPI_TOT_INS": 50, "PAPI_L1_DCM": 5, "A:B": 7}),
                ("mark 1", 4, {"PAPI_TOT_INS": 3000, "PAPI_L1_DCM": 30, "A:B": 9}),
            ],
        )
        self.assertIn("mark 1", self.warpgauge("show", "p.wgp").stdout)
        self.refused(["report", "p.wgp", "--trace", "t.json"], "no times")

    def test_a_folder_of_runs_and_single_files(self):
        for run in ("all/run_0", "all/run_1"):
            self.write(run, 0, "PAPI_L1_DCM", "1, 2, 100, 1")
        self.warpgauge("import", "all", "-o", "p.wgp")
        self.assertEqual([each["process"] for each in self.shown("p.wgp")["passes"]], [0, 1])
        self.warpgauge("import", "all/run_0/event_0_perf_data.csv", "-o", "p.wgp")
        self.assertEqual(passes_by_region(self.shown("p.wgp")), {"mark 1": 1})

    def test_bad_files_are_refused_by_line(self):
        for row in ("1, 2, 100", "1, 2, many, 1", "1, 2, 100, -5", "1, 2, 1.5, 1", "1,2,3,4,5"):
            self.write("run", 0, "PAPI_L1_DCM", "1, 2, 100, 1", row)
            self.refused(["import", "run", "-o", "p.wgp"], "event_0_perf_data.csv: line 5")
        (self.folder / "run/event_0_perf_data.csv").write_text("")
        self.refused(["import", "run", "-o", "p.wgp"], "lacks AutoPerf's header")
        self.assertFalse((self.folder / "p.wgp").exists())

    def test_folders_are_learnt_and_diagnosed(self):
        draw = random.Random(1)
        hitm = "OFFCORE_RESPONSE_0:ANY_REQUEST:HITM"

        def measure(run, cycles, taken):
            sizes = [draw.randrange(10**5, 10**6) for _ in range(30)]
            rates = {"PAPI_TOT_CYC": cycles, "PAPI_L1_DCM": 0.02, hitm: taken}
            for index, (event, rate) in enumerate(rates.items()):
                rows = (f"3, 4, {n}, {round(n * rate * draw.gauss(1, 0.02))}" for n in sizes)
                self.write(run, index, event, *rows)

        for number in range(12):
            measure(f"train/run_{number}", 0.8, 0.0001)
        measure("nominal/run_0", 0.8, 0.0001)
        measure("anomalous/run_0", 1.6, 0.01)
        self.warpgauge("learn", "train", "-o", "model")
        self.warpgauge("diagnose", "model", "nominal")
        done = self.warpgauge("diagnose", "model", "anomalous/run_0", "--format=json", status=1)
        (finding,) = json.loads(done.stdout)["findings"]
        self.assertEqual((finding["name"], finding["metrics"][0]), ("mark 3", hitm))
