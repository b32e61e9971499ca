"""What the runners of Python suites share: how one call is measured, and made to repeat."""

from __future__ import annotations

import contextlib
import gc
import os
import random
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

import warpgauge_pool
from warpgauge_driver import measured


class BadSuiteError(Exception):
    pass


class SkippedError(Exception):
    pass


def describe(error: BaseException) -> str:
    """One line, with the innermost place."""
    text = " ".join(f"{type(error).__name__}: {error}".split())[:300].rstrip(":")
    frames = traceback.extract_tb(error.__traceback__)
    return f"{text} ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else text


def listed(
    benchmark: str, request: str, parameters: Iterable[tuple[str, str]] = (), **more: str | None
) -> dict[str, object]:
    pairs = [{"name": name, "value": value} for name, value in parameters]
    return {"benchmark": benchmark, "request": request, "parameters": pairs, **more}


def seed_generators() -> None:
    """Work often depends on data, and a suite that was timed by the clock had no need to care."""
    os.environ.setdefault("CUPY_SEED", "0")
    random.seed(0)
    with contextlib.suppress(ImportError):
        __import__("numpy").random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


def release_pools() -> None:
    """So that peak memory leaves out what set-up has finished with."""
    gc.collect()
    for pool in warpgauge_pool.installed:
        pool.release_unused()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def measure(work: Callable[[], object], prepare_again: Callable[[], None]) -> None:
    """The first call compiles, and fills caches. The second counts."""
    release_pools()
    work()
    prepare_again()
    gc.collect()
    with measured():
        work()
