"""The programs check their own results against the CPU's; these tests check what was measured."""

import os
from pathlib import Path

from client_test import EXAMPLES, PROGRAMS, ClientTest

COUNT = "--mode", "count"
STEERED = "mma.sync in place of wgmma"


def with_nvcc():
    nvcc = os.environ["TEST_NVCC"]
    return {"NVCC": nvcc, "PATH": f"{Path(nvcc).parent}:{os.environ['PATH']}"}


class CupyWheel(ClientTest):
    def test_every_route_to_the_gpu_gives_numpys_results(self):
        program = PROGRAMS / "cupy_basics.py"
        run = self.simulate(program, "nvcc", options=COUNT, variables=with_nvcc())
        self.assertIn("NVIDIA A100", run.output)
        self.launches(run, "twice")

    def test_benchmark_is_short_and_reports_simulated_time(self):
        run = self.simulate(EXAMPLES / "cupy_stencil.py")
        self.assertIn("cupyx.profiler.benchmark uses one warm-up and 2 repetitions", run.messages)
        times, launches = self.microseconds(run), self.launches(run, "diffuse")
        self.assertEqual(len(launches), 1 + 1 + 2)
        self.assert_simulated_time(times["as_one_kernel"], launches[-1])
        self.assertGreater(times["with_slices"], 2 * times["as_one_kernel"])


class CupyFromConda(CupyWheel):
    environment = "cupy"


class OtherWheels(ClientTest):
    def test_numba_events_report_simulated_time(self):
        run = self.simulate(EXAMPLES / "numba_histogram.py")
        times = self.microseconds(run)
        self.assertGreater(times["in_global_memory"], 2 * times["in_shared_memory"])
        for kernel, time in times.items():
            self.assert_simulated_time(time, *self.launches(run, kernel))

    def test_numba_synchronises_a_grid(self):
        self.launches(self.simulate(PROGRAMS / "numba_grid_sync.py"), "rotate")

    def test_kernel_tuner_finds_the_padded_tile(self):
        run = self.simulate(EXAMPLES / "kernel_tuner_search.py")
        times = self.microseconds(run)
        self.assertEqual(len(times), 3 * 2 * 2)
        self.assertRegex(min(times, key=times.get), r"(32|64) x 8, padding 1")

    def test_triton_times_a_few_cold_launches(self):
        # Inductor sets this, and Triton then tells ptxas to leave the PTX out.
        variables = {"TRITON_DISABLE_LINE_INFO": "1"}
        run = self.simulate(PROGRAMS / "triton_product.py", variables=variables)
        self.assertIn("do_bench, which autotuning calls, uses one warm-up", run.messages)
        self.assertNotIn(STEERED, run.messages)
        launches = self.launches(run, "square")
        self.assertEqual(len(launches), (2 + 1) * (1 + 2))
        self.assertGreaterEqual(launches[-1]["dram_read_bytes"], 64 * 64 * 2)
        self.assert_simulated_time(self.microseconds(run)["do_bench"], launches[-1])

    def test_triton_on_hopper_is_steered_and_labelled(self):
        run = self.simulate(PROGRAMS / "triton_product.py", options=("--gpu", "h100"))
        self.assertIn(STEERED, run.messages)
        self.assertIn(STEERED, str(run.profile))

    def test_nvml_agrees_with_the_driver(self):
        options = "--devices", "2", "--set", "dram_gbps=2039"
        run = self.simulate(PROGRAMS / "nvml_facts.py", options=options)
        self.assertIn("nvmlDeviceGetFanSpeed is not supported", run.messages)


class Pycuda(ClientTest):
    environment = "pycuda"

    def test_source_module(self):
        run = self.simulate(PROGRAMS / "pycuda_square.py", variables=with_nvcc())
        self.assertEqual(self.launches(run, "square")[0]["global_store_sectors"], 13)  # 400 bytes


class TritonWithTorch(ClientTest):
    environment = "torch"

    def test_tunes_eight_configurations_on_hopper(self):
        run = self.simulate(EXAMPLES / "triton_matmul.py", "256", options=("--gpu", "h100"))
        self.assertIn(STEERED, run.messages)
        self.assertEqual(len(self.launches(run, "matmul")), 8 * 3 + 1 + 3)
