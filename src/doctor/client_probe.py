"""Lists the GPU clients of this interpreter for `doctor`, without importing any.

Its arguments are a script, or nothing, and then the clients' modules. For each that is installed or
that the script imports, it prints a line of fields: module, "imported" or "", its version, and its
folder, which is empty where it is not installed.
"""

import ast
import importlib.util
import platform
import sys
from importlib import metadata
from pathlib import Path

DISTRIBUTIONS = {"cuda": "cuda-bindings", "numba_cuda": "numba-cuda"}


def imported_by(script: str) -> "set[str]":
    try:
        tree = ast.parse(Path(script).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return set()
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {"numba_cuda" if name.startswith("numba.cuda") else name.split(".")[0] for name in names}


def version_of(module: str) -> str:
    """CuPy's distribution has the CUDA version in its name."""
    name = DISTRIBUTIONS.get(module, module)
    for candidate in (name, f"{name}-cuda13x", f"{name}-cuda12x", f"{name}-cuda11x"):
        for found in metadata.distributions(name=candidate):
            return found.version
    return ""


def main(script: str, *modules: str) -> None:
    imported = imported_by(script)
    if sys.path[0] == "":
        sys.path[0] = str(Path(script).parent)
    print(platform.python_version())
    for module in modules:
        spec = importlib.util.find_spec(module)
        folder = next(iter(spec.submodule_search_locations or []), "") if spec else ""
        if folder or module in imported:
            use = "imported" if module in imported else ""
            print(module, use, version_of(module), folder, sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
