"""Writes the stubs and the version script of a stand-in for one of NVIDIA's libraries.

Every name in the library's headers gets a weak stub that refuses by name, so a program loads
whatever it imports, and a function is implemented just by defining it.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path

from generate import preprocess, version_script


@dataclass(frozen=True)
class Library:
    headers: list[str]
    names: str  # a pattern
    not_supported: int
    # Exported by NVIDIA's library, but missing from the headers of CUDA 12 or of CUDA 13.
    undeclared: list[str] = field(default_factory=list)


EMULATION_SETTINGS = [
    "EmulationSpecialValuesSupport",
    "EmulationStrategy",
    "FixedPointEmulationMantissaBitCountPointer",
    "FixedPointEmulationMantissaBitOffset",
    "FixedPointEmulationMantissaControl",
    "FixedPointEmulationMaxMantissaBitCount",
]

LIBRARIES = {
    "cublas": Library(
        headers=["cublas.h", "cublasXt.h"],
        names=r"cublas[A-Z]\w*",
        not_supported=15,
        undeclared=[
            f"cublas{verb}{setting}"
            for verb in ("Get", "Set")
            # NVIDIA's cuSOLVER imports the first, and would not load without it.
            for setting in ["EnvironmentMode", *EMULATION_SETTINGS]
        ],
    ),
    "cublasLt": Library(
        headers=["cublasLt.h"],
        names=r"cublasLt[A-Z]\w*",
        not_supported=15,
        undeclared=[
            f"cublasLtEmulationDesc{verb}"
            for verb in ("Create", "Destroy", "GetAttribute", "Init_internal", "SetAttribute")
        ],
    ),
    "cudnn": Library(headers=["cudnn.h"], names=r"cudnn[A-Z]\w*", not_supported=3000),
    "cufft": Library(
        headers=["cufftXt.h"],
        names=r"_*cufft[A-Z]\w*",
        not_supported=16,
        undeclared=[
            "__cufftXtSetJITCallback_12_7",
            "cufftXtMakePlanGuru64",
            "cufftXtSetJITCallback",
        ],
    ),
    # cuRAND has no "not supported". The nearest is "the GPU lacks the requested feature".
    "curand": Library(headers=["curand.h"], names=r"curand[A-Z]\w*", not_supported=204),
}


def result_types(library: Library, text: str) -> dict[str, str]:
    text = re.sub(r"__attribute__\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", " ", text)
    pattern = rf"\b(\w+[\s*]+)({library.names})\s*\([^;{{}}]*\)\s*;"
    found = re.findall(pattern, text)
    return {name: "".join(kind.split()) for kind, name in found if kind.split() != ["return"]}


def stub(name: str, result: str) -> str:
    """No header of NVIDIA's is included: a stub ignores its arguments, so it need not know them."""
    refuse = f'library_refuse("{name}")'
    if result == "char*":
        kind, value = "const char *", f'{refuse}, "not supported"'
    elif result in ("float", "double"):
        kind, value = result, f'{refuse}, __builtin_nanf("")'
    elif result in ("size_t", "cublasLogCallback") or result.endswith("*"):
        kind, value = "size_t", f"{refuse}, 0"
    else:
        kind, value = "int", refuse
    head = f"{kind} {name}(void)"
    return f"{head};\n__attribute__((weak)) {head} {{ return {value}; }}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=LIBRARIES)
    parser.add_argument("version", type=int)
    parser.add_argument("output", type=Path)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--include", type=Path, action="append", required=True)
    options = parser.parse_args()
    library = LIBRARIES[options.library]

    functions = dict.fromkeys(library.undeclared, "int")
    for header in library.headers:  # one at a time: the legacy cuBLAS excludes the current one
        # The functions on half precision are declared only for C++.
        text = preprocess(options.compiler, options.include, [header], language="c++")
        functions.update(result_types(library, text))
    names = sorted(functions)
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "stubs.c").write_text(
        "// Made by libraries.py from NVIDIA's headers.\n"
        '#include "libs/common/library.h"\n'
        f"const int library_not_supported = {library.not_supported};\n"
        f"const int library_soname_version = {options.version};\n"
        + "".join(stub(name, functions[name]) for name in names)
    )
    soname = f"lib{options.library}.so.{options.version}"
    (options.output / "version.map").write_text(version_script(soname, names))


if __name__ == "__main__":
    main()
