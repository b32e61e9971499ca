"""Benchmarks written for airspeed velocity, found and called by its documented rules."""

from __future__ import annotations

import hashlib
import importlib
import inspect
import itertools
import json
import os
import pkgutil
import re
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from warpgauge_measuring import (
    BadSuiteError,
    SkippedError,
    describe,
    listed,
    measure,
    seed_generators,
)

MEASURED = re.compile(r"time_|Time[A-Z_]|peakmem_|PeakMem[A-Z_]")
NOT_MEASURED = re.compile(r"(mem|track|timeraw)_|(Mem|Track|Timeraw)[A-Z_]")


class GoneModules:
    """The last finder. Old suites import these only to see that they are there."""

    @staticmethod
    def find_spec(name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, GoneModules()) if name == "cupy.cudnn" else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def refuse(name: str) -> None:
            raise AttributeError(f"this CuPy has no {module.__name__}, and so no {name}")

        module.__dict__["__getattr__"] = refuse


def restore_what_old_suites_need() -> None:
    sys.meta_path.append(GoneModules)
    vars(inspect).setdefault("getargspec", inspect.getfullargspec)  # gone since Python 3.11


def benchmark_folder(path: Path) -> Path:
    """From asv.conf.json, which may have comments, or its folder; else the path itself."""
    configurations = [path] if path.is_file() else sorted(path.glob("asv.conf.json*"))
    if not configurations:
        return path
    text = configurations[0].read_text(errors="replace")
    text = re.sub(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text, flags=re.DOTALL)
    named = re.search(r'"benchmark_dir"\s*:\s*("(?:\\.|[^"\\])*")', text)
    return (configurations[0].parent / (json.loads(named[1]) if named else "benchmarks")).resolve()


def source_of(functions: Sequence[Callable[..., object]]) -> str:
    sources = []
    for function in functions:
        try:
            lines = inspect.getsourcelines(function)[0]
        except (OSError, TypeError):
            continue
        sources.append(textwrap.dedent("\n".join(line.rstrip() for line in lines)).rstrip())
    return "\n\n".join(sources).rstrip()


def spellings(values: Sequence[object]) -> list[str]:
    """Without addresses, which change; equal ones are numbered."""
    texts = [re.sub(r"^(<.*) at 0x[0-9a-fA-F]+>$", r"\1>", repr(value)) for value in values]
    return [
        f"{text} ({texts[:i].count(text)})" if texts.count(text) > 1 else text
        for i, text in enumerate(texts)
    ]


@dataclass
class Benchmark:
    name: str
    path: list[str]  # the module, any class, and the function
    owners: list[Any]  # where attributes are looked for: the function, its instance, its module

    def every(self, attribute: str) -> list[Any]:
        found = (getattr(owner, attribute, None) for owner in self.owners)
        return [value for value in found if value is not None]

    def first(self, attribute: str, default: Any = None) -> Any:
        return next(iter(self.every(attribute)), default)

    def steps(self, name: str) -> list[Callable[..., object]]:
        """Innermost first. Their case is ignored, so unittest's setUp is one."""
        return [
            getattr(owner, attribute)
            for owner in self.owners
            for attribute in dir(owner)
            if attribute.lower() == name and callable(getattr(owner, attribute))
        ]

    def axes(self) -> list[list[object]]:
        axes = list(self.first("params", []))
        if axes and not isinstance(axes[0], (list, tuple)):
            return [axes]
        return [list(axis) for axis in axes]

    def version(self) -> str:
        code = source_of(
            [self.owners[0], *self.steps("setup")[::-1], *self.every("setup_cache")[:1]]
        )
        return str(self.first("version") or hashlib.sha256(code.encode()).hexdigest())

    def cases(self) -> Iterator[dict[str, object]]:
        axes = self.axes()
        names = [*map(str, self.first("param_names", []))][: len(axes)]
        names += [f"param{number + 1}" for number in range(len(names), len(axes))]
        more: dict[str, str | None] = {"version": self.version()}
        if not MEASURED.match(self.path[-1]) and not MEASURED.match(self.name.split(".")[-1]):
            more.update(status="skipped", reason="only time_ and peakmem_ benchmarks are measured")
        for index, values in enumerate(itertools.product(*map(spellings, axes))):
            yield listed(self.name, json.dumps([self.path, index]), zip(names, values), **more)


def make_benchmark(module: ModuleType, owner: str | None, function: str) -> Benchmark:
    instance = getattr(module, owner)() if owner else None
    called = getattr(instance if owner else module, function)
    path = [module.__name__, *([owner] if owner else []), function]
    default = ".".join([*module.__name__.split(".")[1:], *path[1:]])
    owners = [called, instance, module] if owner else [called, module]
    return Benchmark(getattr(called, "benchmark_name", default), path, owners)


def is_benchmark(name: str, member: object) -> bool:
    name = getattr(member, "benchmark_name", name).split(".")[-1]
    is_function = inspect.isfunction(member) or inspect.ismethod(member)
    return is_function and bool(MEASURED.match(name) or NOT_MEASURED.match(name))


def members_of(module: ModuleType) -> Iterator[tuple[str | None, str]]:
    for name, member in list(vars(module).items()):
        if name.startswith("_"):
            continue
        if inspect.isclass(member) and not inspect.isabstract(member):
            for method in dir(member):
                function = getattr(member, method, None)
                if inspect.isroutine(function) and is_benchmark(method, function):
                    yield name, method
        elif inspect.isfunction(member) and is_benchmark(name, member):
            yield None, name


class Suite:
    def __init__(self, path: Path, options: list[str]) -> None:
        self.folder = benchmark_folder(path)
        if options:
            raise BadSuiteError(f"nothing may follow the folder; for {options[0]}, see --filter")
        if not (self.folder / "__init__.py").is_file():
            raise BadSuiteError(
                f"{self.folder} has no __init__.py; name the benchmarks' package, or asv.conf.json"
            )
        sys.path.insert(0, str(self.folder.parent))
        restore_what_old_suites_need()

    def cases(self) -> Iterator[dict[str, object]]:
        return self.cases_in(importlib.import_module(self.folder.name))

    def cases_in(self, module: ModuleType) -> Iterator[dict[str, object]]:
        """What cannot be loaded is a failed case, and hides no other."""
        for owner, function in members_of(module):
            try:
                yield from make_benchmark(module, owner, function).cases()
            except Exception as error:
                name = ".".join([*module.__name__.split(".")[1:], *filter(None, [owner, function])])
                yield listed(name, "", status="failed", reason=describe(error))
        for child in pkgutil.iter_modules(getattr(module, "__path__", []), module.__name__ + "."):
            try:
                imported = importlib.import_module(child.name)
            except Exception as error:
                name = child.name.partition(".")[2]
                yield listed(name, "", status="failed", reason=describe(error))
            else:
                yield from self.cases_in(imported)

    def run(self, request: str) -> None:
        (module, *owner, function), index = json.loads(request)
        benchmark = make_benchmark(
            importlib.import_module(module), owner[0] if owner else None, function
        )
        values = next(itertools.islice(itertools.product(*benchmark.axes()), index, None))
        skipped = benchmark.first("skip_params", [])
        if benchmark.first("skip_benchmark") or values in skipped:
            raise SkippedError("the suite marks it to be skipped")
        seed_generators()
        os.chdir(tempfile.mkdtemp())  # as in asv, where set-up may leave files
        try:
            call(benchmark, values)
        except NotImplementedError as error:
            if type(error).__name__ != "SkipNotImplemented":
                raise
            raise SkippedError(describe(error)) from error


def call(benchmark: Benchmark, values: Sequence[object]) -> None:
    def set_up(steps: Sequence[Callable[..., object]], *arguments: object) -> list[object]:
        try:
            return [step(*arguments) for step in steps]
        except NotImplementedError as error:
            raise SkippedError(f"its set-up raised {describe(error)}") from error

    def tear_down() -> None:
        for step in benchmark.steps("teardown"):
            step(*arguments)

    def prepare_again() -> None:
        """asv calls a benchmark many times after one set-up, unless it says that it cannot be."""
        if benchmark.first("number") == 1:
            tear_down()
            set_up(setups, *arguments)

    setups = benchmark.steps("setup")[::-1]
    cached = [each for each in set_up(benchmark.every("setup_cache")[:1]) if each is not None]
    arguments = [*cached, *values]
    set_up(setups, *arguments)
    measure(lambda: benchmark.owners[0](*arguments), prepare_again)
    tear_down()
