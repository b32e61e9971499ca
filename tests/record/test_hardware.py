"""What only a machine with hardware counters can show."""

from recording import RecordingTest

TURNS = 5_000_000


class Hardware(RecordingTest):
    def recorded(self, steps, *options, **more):
        shown = super().recorded(steps, *options, **more)
        if shown["run"]["cpu_counters"] != "hardware":
            self.skipTest("no hardware counters")
        return shown

    def test_a_loop_of_two_instructions(self):
        shown = self.recorded(f"threads 2 begin r loop {TURNS} end join")
        self.assertEqual(shown["run"]["executions"], 1)
        for each in shown["passes"]:
            self.assertNear(each["metrics"]["instructions"], 2 * TURNS, 2.02 * TURNS)
            self.assertGreater(each["metrics"]["cycles"], TURNS / 4)

    def test_presets_over_several_executions(self):
        events = ["-e", "PAPI_TOT_CYC,PAPI_BR_INS,PAPI_BR_MSP", "--events-per-run", "2"]
        shown = self.recorded(f"begin r loop {TURNS} end", *events)
        metrics = shown["passes"][0]["metrics"]
        self.assertEqual(shown["run"]["executions"], 3)
        self.assertNear(metrics["PAPI_BR_INS"], 0.99 * TURNS, 1.01 * TURNS)
        self.assertLess(metrics["PAPI_BR_MSP"], TURNS / 100)
