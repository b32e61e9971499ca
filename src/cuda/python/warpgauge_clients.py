"""What changes in GPU clients under the launcher. Each change says so when it first matters."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import os
import statistics
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from warpgauge_driver import compute_capability, remark, runtime_function, set_capsule, stopwatch

# A simulated card has no noise to average away, and a millisecond of it takes seconds.
REPETITIONS = 2
SHORTENED = f"one warm-up and {REPETITIONS} repetitions, since simulated times repeat"
FIRST_WITH_WGMMA = 90
STEERED = (
    "Triton compiles for sm_89 here, with mma.sync in place of wgmma and TMA, which are not "
    "simulated; on the real card its matrix kernels are faster"
)
TORCH_THAT_WORKS = (
    "conda-forge's CUDA build works: CONDA_OVERRIDE_CUDA=12.9 micromamba create -n torch "
    "-c conda-forge 'pytorch=2.10=cuda129*'"
)
SUMMARIES: dict[str, Callable[[list[float]], object]] = {
    "min": min,
    "max": max,
    "mean": statistics.mean,
    "median": statistics.median,
    "all": list,
}


def quantile(times: Sequence[float], share: float) -> float:
    if not 0 <= share <= 1:
        raise ValueError("Quantiles must be in the range [0, 1]")
    ordered = sorted(times)
    index, weight = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[int(index)], ordered[min(int(index) + 1, len(ordered) - 1)]
    return below + weight * (above - below)


def summarize(times: list[float], quantiles: Sequence[float] | None, mode: str) -> object:
    if quantiles is None:
        return SUMMARIES[mode](times)
    values = [quantile(times, share) for share in quantiles]
    return values[0] if len(values) == 1 else values


def shortened(original: Callable[..., object], *, cold: bool) -> Callable[..., object]:
    @functools.wraps(original)
    def benchmark(*arguments: object, **keywords: object) -> object:
        driver = importlib.import_module("triton.runtime").driver
        bound = inspect.signature(original).bind(*arguments, **keywords)
        bound.apply_defaults()
        given = bound.arguments
        if given["return_mode"] not in SUMMARIES:
            raise ValueError(f"return_mode must be one of {', '.join(SUMMARIES)}")
        remark(f"triton.testing.{original.__name__}, which autotuning calls, uses {SHORTENED}")
        given["fn"]()
        times = []
        stream = driver.active.get_current_stream(driver.active.get_current_device())
        with stopwatch(stream, cold=cold) as measure:
            for _ in range(REPETITIONS):
                for tensor in given["grad_to_none"] or ():
                    tensor.grad = None
                times.append(measure(given["fn"]))
        return summarize(times, given.get("quantiles"), given["return_mode"])

    return benchmark


def shorten_triton_benchmarks(testing: ModuleType) -> None:
    # A graph only hides the host's time, which the simulated clock never counts.
    for name, cold in (("do_bench", True), ("do_bench_cudagraph", False)):
        if hasattr(testing, name):
            setattr(testing, name, shortened(getattr(testing, name), cold=cold))


def shorten_cupy_benchmark(timing: Any) -> None:
    """Only its defaults, which ask for 10,000 repetitions."""
    original = timing.benchmark

    @functools.wraps(original)
    def benchmark(*arguments: object, **keywords: object) -> object:
        bound = inspect.signature(original).bind(*arguments, **keywords)
        if "n_repeat" not in bound.arguments:
            remark(f"without n_repeat, cupyx.profiler.benchmark uses {SHORTENED}")
            keywords = {"n_repeat": REPETITIONS, "n_warmup": 1, **keywords}
        return original(*arguments, **keywords)

    timing.benchmark = benchmark


def replace_cupy_pool(cupy: ModuleType) -> None:
    """Only under `run --suite`, whose runner has imported ours."""
    if pool := sys.modules.get("warpgauge_pool"):
        pool.install(cupy)


def keep_no_triton_tuning(autotuner: ModuleType) -> None:
    """Its key for stored timings tells neither modes nor cards of one architecture apart."""

    def tune_afresh(
        _self: object, _key: object, _configs: object, tune: Callable[[], None]
    ) -> bool:
        remark("triton.autotune tunes afresh, since stored timings may be of another card or mode")
        tune()
        return False

    autotuner.Autotuner.check_disk_cache = tune_afresh


def keep_no_inductor_tuning(config: Any) -> None:
    """A timed run would otherwise take the choices that a run in count mode made."""
    config.autotune_local_cache = False


def needs_steering(capability: int) -> bool:
    return capability >= FIRST_WITH_WGMMA and not os.environ.get("TRITON_OVERRIDE_ARCH")


def steer_triton(compiler: ModuleType) -> None:
    original = compiler.CUDABackend.parse_options

    @functools.wraps(original)
    def parse_options(backend: Any, options: dict[str, object]) -> object:
        if needs_steering(backend.target.arch):
            remark(STEERED)
            options = {**options, "arch": "sm89"}
        return original(backend, options)

    compiler.CUDABackend.parse_options = parse_options


def label_inductor_kernels(_: ModuleType) -> None:
    """With a warm cache, Inductor launches Triton's kernels and never calls its compiler."""
    if needs_steering(compute_capability()):
        remark(STEERED)


def prepare_torch(cuda: Any) -> None:
    core = importlib.import_module("torch._C")
    targets = getattr(core, "_cuda_getArchFlags", str)() or ""
    if not targets:
        remark(f"this PyTorch was built without CUDA; {TORCH_THAT_WORKS}")
        return
    if "compute_" not in targets:
        remark(
            "this PyTorch has no PTX, as is usual for PyPI's wheels, so its kernels cannot be "
            f"simulated; {TORCH_THAT_WORKS}"
        )
        return
    with contextlib.suppress(OSError, KeyError):  # PyTorch would make only the last folder
        Path(os.environ["PYTORCH_KERNEL_CACHE_PATH"]).mkdir(parents=True, exist_ok=True)

    def avoid_old_attention() -> None:
        if compute_capability() < 80 and "compute_7" not in targets:
            remark(
                "PyTorch has no PTX for this card's fused attention, so any attention is unfused"
            )
            core._set_sdp_use_mem_efficient(False)

    cuda._lazy_call(avoid_old_attention)


def redirect_runtime(bindings: ModuleType) -> None:
    """cuda.bindings holds NVIDIA's runtime stripped, so the redirect cannot patch it. But the rest
    of the package reaches each function through a capsule, named for it, that this module exports.
    """
    major = int(importlib.import_module("cuda.bindings._version").__version__.partition(".")[0])
    per_thread = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") not in ("", "0")
    # Where we have no such runtime, NVIDIA's stays, and its first call is refused by name.
    with contextlib.suppress(OSError):
        for name, capsule in bindings.__pyx_capi__.items():
            if address := runtime_function(name.lstrip("_"), major, per_thread=per_thread):
                set_capsule(capsule, address)


def skip_cusparse_version(report: Any) -> None:
    """CuPy's show_config, which Kernel Tuner calls, starts cuSPARSE only to print its version.
    That refusal would mark the run as incomplete."""
    original = report._RuntimeInfo.__init__

    @functools.wraps(original)
    def gather(*arguments: object, **keywords: object) -> None:
        from unittest import mock

        refusal = NotImplementedError("cuSPARSE is not supported")
        with mock.patch("cupy.cuda.device.get_cusparse_handle", side_effect=refusal):
            original(*arguments, **keywords)

    report._RuntimeInfo.__init__ = gather


def make_pycuda_cache(_: ModuleType) -> None:
    """PyCUDA makes only its default folder."""
    with contextlib.suppress(OSError, KeyError):
        Path(os.environ["PYCUDA_CACHE_DIR"]).mkdir(parents=True, exist_ok=True)
