"""Adapts a few modules of GPU clients as they are imported; docs/python.md says how.

Every Python under `warpgauge run` starts with this, so it imports next to nothing until then.
"""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

FOLDER = __file__.rpartition("/")[0]
# The function of warpgauge_clients that adapts each module.
ADAPTERS = {
    "cuda.bindings._bindings.cyruntime": "redirect_runtime",
    "cuda.bindings._internal.runtime": "redirect_runtime",
    "cupy": "replace_cupy_pool",
    "cupyx._runtime": "skip_cusparse_version",
    "cupyx.profiler._time": "shorten_cupy_benchmark",
    "pycuda.compiler": "make_pycuda_cache",
    "torch._inductor.config": "keep_no_inductor_tuning",
    "torch._inductor.runtime.triton_heuristics": "label_inductor_kernels",
    "torch.cuda": "prepare_torch",
    "triton.backends.nvidia.compiler": "steer_triton",
    "triton.runtime.autotuner": "keep_no_triton_tuning",
    "triton.testing": "shorten_triton_benchmarks",
}


def load(name: str, spec: ModuleSpec | None) -> ModuleType:
    from importlib.util import module_from_spec

    if not spec or not spec.loader:
        raise ImportError(f"{name} is missing from {FOLDER}")
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def adapt(module: ModuleType) -> None:
    # Not through sys.path, which belongs to the program.
    for name in ("warpgauge_driver", "warpgauge_clients"):
        if name not in sys.modules:
            load(name, PathFinder.find_spec(name, [FOLDER]))
    getattr(sys.modules["warpgauge_clients"], ADAPTERS[module.__name__])(module)


class Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in ADAPTERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                adapt(module)

            spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, Finder)
sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
if hidden := PathFinder.find_spec(__name__):
    load(__name__, hidden)
