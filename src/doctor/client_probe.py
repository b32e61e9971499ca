"""Lists the GPU clients of this interpreter for `doctor`, without importing any.

Its arguments are a script, or nothing, and then the clients' modules. For each that is installed or
that the script imports, it prints a line of fields: module, "imported" or "", its version, and its
folder, which is empty where it is not installed.
"""

import ast
import importlib.util
import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

DISTRIBUTIONS = {"cuda": "cuda-bindings", "numba_cuda": "numba-cuda"}


def imports_under(node: ast.AST) -> "Iterator[str]":
    """But for those in a `try`, which a script can usually do without."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.Try):
        for child in ast.iter_child_nodes(node):
            yield from imports_under(child)


def imported_by(script: str) -> "set[str]":
    try:
        names = set(imports_under(ast.parse(Path(script).read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return set()
    modules = {name.split(".")[0] for name in names} - {"numba"}
    if any(name.startswith("numba.cuda") for name in names):
        has_only_built_in = folder_of("numba") and not folder_of("numba_cuda")
        modules.add("numba" if has_only_built_in else "numba_cuda")
    return modules


def mark_of(module: str) -> str:
    """Many packages share the namespace `cuda`, and any folder of that name joins it."""
    return "bindings" if module == "cuda" else "__init__.py"


def folder_of(module: str) -> str:
    spec = importlib.util.find_spec(module)
    folders = (spec.submodule_search_locations if spec else None) or []
    return next((folder for folder in folders if Path(folder, mark_of(module)).exists()), "")


def version_of(module: str) -> str:
    """CuPy's distribution has the CUDA version in its name."""
    name = DISTRIBUTIONS.get(module, module)
    for candidate in (name, f"{name}-cuda13x", f"{name}-cuda12x", f"{name}-cuda11x"):
        for found in metadata.distributions(name=candidate):
            return found.version
    return ""


def main(script: str, *modules: str) -> None:
    imported = imported_by(script)
    print(platform.python_version())
    for module in modules:
        beside = Path(script).parent / module
        folder = str(beside) if (beside / mark_of(module)).exists() else folder_of(module)
        if module in imported or (folder and module != "numba"):
            use = "imported" if module in imported else ""
            print(module, use, version_of(module), folder, sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
