"""NPBench, through its own classes: their data, their set-up, and their check against NumPy."""

from __future__ import annotations

import argparse
import importlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warpgauge_measuring import BadSuiteError, SkippedError, listed, measure

TOLERANCES = {"rtol": 1e-5, "atol": 1e-8, "norm_error": 1e-5}  # unless a benchmark has its own


class WrongResultError(Exception):
    pass


def parse(options: list[str]) -> argparse.Namespace:
    """As run_benchmark.py spells them."""
    parser = argparse.ArgumentParser(prog="python NPBENCH_FOLDER")
    parser.add_argument("-b", "--benchmark", action="append")
    parser.add_argument("-f", "--framework", default="cupy")
    parser.add_argument("-p", "--preset", default="S", choices=["S", "M", "L", "paper"])
    parser.add_argument(
        "-v", "--validate", default="true", type=str.lower, choices=["true", "false"]
    )
    return parser.parse_args(options)


class Call:
    """One implementation with its arguments, as NPBench's own statements make and use them."""

    def __init__(self, framework: Any, benchmark: Any, data: dict[str, Any]) -> None:
        function = framework.implementations(benchmark)[0][0]
        self.framework, self.benchmark = framework, benchmark
        self.names = {**data, **framework.imports()}
        self.names.update({"__npb_impl": function, "__npb_copy": framework.copy_func()})
        self.statements = [
            framework.setup_str(benchmark, function),
            framework.exec_str(benchmark, function),
        ]

    def set_up(self) -> None:
        for name in ["__npb_result", *self.framework.mutable_args(self.benchmark)]:
            self.names.pop(name, None)  # or both copies would count for peak memory
        exec(self.statements[0], self.names)

    def run(self) -> None:
        exec(self.statements[1], self.names)

    def outputs(self) -> list[object]:
        result = self.names["__npb_result"]
        results = (
            [] if result is None else result if isinstance(result, (tuple, list)) else [result]
        )
        has_more = "output_args" in self.benchmark.info
        more = self.framework.inout_args(self.benchmark) if has_more else []
        copy_back = self.framework.copy_back_func()
        return [copy_back(output) for output in [*results, *(self.names[name] for name in more)]]


class Suite:
    def __init__(self, folder: Path, options: list[str]) -> None:
        self.folder, self.options = folder, parse(options)
        if not (folder / "bench_info").is_dir():
            raise BadSuiteError(f"{folder} has no bench_info, so it is no checkout of NPBench")
        sys.path.insert(0, str(folder))
        try:
            self.npbench = importlib.import_module("npbench.infrastructure")
        except ModuleNotFoundError as error:
            raise BadSuiteError(
                f"NPBench needs {error.name}: pip install pygount scipy 'setuptools<81'"
            ) from error
        if not (folder / "framework_info" / f"{self.options.framework}.json").is_file():
            raise BadSuiteError(f"NPBench has no framework '{self.options.framework}'")
        self.framework = self.npbench.generate_framework(self.options.framework)
        self.files = {path.stem: path for path in sorted((folder / "bench_info").glob("*.json"))}
        for name in self.options.benchmark or []:
            if name not in self.files:
                raise BadSuiteError(f"NPBench has no benchmark '{name}'; see its bench_info")

    def cases(self) -> Iterator[dict[str, object]]:
        parameters = [("preset", self.options.preset), ("framework", self.options.framework)]
        for name in self.options.benchmark or self.files:
            yield listed(
                json.loads(self.files[name].read_text())["benchmark"]["short_name"],
                name,
                parameters,
            )

    def run(self, request: str) -> None:
        benchmark = self.npbench.Benchmark(request)
        if not any(Path(path).is_file() for path, _ in self.framework.impl_files(benchmark)):
            raise SkippedError(f"it has no version for {self.options.framework}")
        data = benchmark.get_data(self.options.preset)
        call = Call(self.framework, benchmark, data)
        call.set_up()
        measure(call.run, call.set_up)
        if self.options.validate == "false":
            return
        reference = Call(self.npbench.generate_framework("numpy"), benchmark, data)
        reference.set_up()
        reference.run()
        tolerances = {key: benchmark.info.get(key, value) for key, value in TOLERANCES.items()}
        if not self.npbench.utilities.validate(reference.outputs(), call.outputs(), **tolerances):
            raise WrongResultError("its results differ from NumPy's")
