"""PyTorch. The programs compare its results with the CPU's; these tests check what was measured."""

import re

from client_test import EXAMPLES, PROGRAMS, ClientTest

COUNT = "--mode", "count"
NEED_CUSOLVER = {"inverse", "solve", "determinant", "cholesky", "singular values", "qr"}


class Torch(ClientTest):
    environment = "torch"

    def regions(self, run):
        return {region["name"]: region for region in run.profile["regions"]}

    def test_models_train_as_on_the_cpu(self):
        run = self.simulate(PROGRAMS / "torch_models.py", options=COUNT)
        for kernel in "flash_fwd", "flash_bwd", "fmha_cutlassB", "implicit_gemm_tf32", "triton_":
            self.launches(run, kernel)

    def test_other_cards_train_alike(self):
        for gpu, remark in ("h100", "vectors of 4"), ("v100", "attention is unfused"):
            options = *COUNT, "--gpu", gpu
            run = self.simulate(PROGRAMS / "torch_models.py", "f32|bf16", options=options)
            self.assertIn(remark, run.messages)

    def test_layers_that_use_cudnn(self):
        run = self.simulate(PROGRAMS / "torch_cudnn.py", options=COUNT)
        for kernel in "direct", "batch_norm", "rnn_cell", "sampler", "ctc_loss":
            self.launches(run, f"standin_cudnn_{kernel}")

    def test_operators_match_unless_their_library_is_refused(self):
        run = self.simulate(PROGRAMS / "torch_operators.py", options=COUNT, status=1)
        failed = set(re.findall(r"^(.+) \(.+\): FAILED", run.output, re.MULTILINE))
        self.assertEqual(failed, {*NEED_CUSOLVER, "sparse product"}, run.output)
        self.assertRegex(run.messages, "libcusolver.* cannot run(.|\n)*libcusparse.* cannot run")

    def test_time_by_layer_and_by_step(self):
        run = self.simulate(EXAMPLES / "lenet.py", "2")
        regions = self.regions(run)
        step = regions.pop("step")
        self.assertEqual((step["passes"], step["launches"]), (2, len(run.profile["launches"])))
        self.assertGreater(regions["backward"]["share"], regions["conv1"]["share"])
        self.assertGreater(regions["conv1"]["share"], 0)
        # Events also see the gaps between launches, and a copy of the loss.
        events_ns = 1e6 * sum(map(float, re.findall(r"([\d.]+) ms", run.output)))
        gaps_ns = events_ns - step["metrics"]["time_ns"]
        self.assertTrue(0 < gaps_ns < 3000 * step["launches"], gaps_ns)
        largest_activation = 64 * 6 * 28 * 28 * 4
        self.assertGreater(step["metrics"]["peak_memory_bytes"], largest_activation)

    def test_time_by_operator_when_sampling(self):
        run = self.simulate(EXAMPLES / "transformer.py", "3", options=["--sample"])
        layers_and_steps = 2 * 3
        attention = self.regions(run)["aten::scaled_dot_product_attention"]
        self.assertEqual(attention["passes"], layers_and_steps)
        first, *_, last = map(float, re.findall(r"loss ([\d.]+)", run.output))
        self.assertLess(last, first)


class TorchThatCannotWork(ClientTest):
    """Mock packages, with the one thing by which such builds are known."""

    def advice(self, core):
        (self.folder / "torch").mkdir()
        for name, text in {"__init__": "", "cuda": "", "_C": core}.items():
            (self.folder / f"torch/{name}.py").write_text(text)
        command = "run", "-o", "run.wgp", "--", self.python, "-c", "import torch.cuda"
        messages = self.start(*command).communicate()[1]
        self.assertIn("conda-forge's CUDA build works", messages)
        return messages

    def test_a_wheel_without_ptx(self):
        self.assertIn("has no PTX", self.advice("_cuda_getArchFlags = lambda: 'sm_80 sm_90'"))

    def test_a_build_for_the_cpu(self):
        self.assertIn("built without CUDA", self.advice(""))
