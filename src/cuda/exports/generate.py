"""Writes what libcuda or libcudart takes from NVIDIA's headers; exports.h describes the result."""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

BANNER = "// Made by generate.py from the CUDA toolkit's headers.\n"
EXPORTS_HEADER = '#include "cuda/exports/exports.h"\n'
# With this, the headers declare every version and variant of each function.
ALL_VERSIONS = "#define __CUDA_API_VERSION_INTERNAL\n"
# The graphics headers include these. We read only names from them, so empty files will do.
GRAPHICS_HEADERS = ["GL/gl.h", "EGL/egl.h", "EGL/eglext.h", "vdpau/vdpau.h"]
SUFFIXES = re.compile(r"(\w+?)(?:_v(\d+))?(_ptds|_ptsz)?")


@dataclass(frozen=True)
class Api:
    header: str
    other_headers: list[str]
    result: str
    prefix: str
    error_enum: str
    error_prefix: str
    undeclared: list[str]  # exported by NVIDIA's library, but in no header that C can read


# Exported beside the API, and left out of its tables.
TOOL_ENTRY_POINTS = {"driver": ["InitializeInjectionNvtx2"], "runtime": []}

APIS = {
    "driver": Api(
        header="cuda.h",
        other_headers=[
            f"cuda{part}{kind}.h"
            for part in ("", "Profiler", "GL", "EGL", "VDPAU")
            for kind in ("", "Typedefs")
        ],
        result="CUresult",
        prefix="cu",
        error_enum="cudaError_enum",
        error_prefix="CUDA_ERROR_",
        undeclared=["cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"],
    ),
    "runtime": Api(
        header="cuda_runtime_api.h",
        other_headers=[f"cuda_{part}_interop.h" for part in ("gl", "egl", "vdpau")],
        result="cudaError_t",
        prefix="cuda",
        error_enum="cudaError",
        error_prefix="cudaError",
        undeclared=[
            "cudaProfilerStart",
            "cudaProfilerStop",
            "__cudaGetKernel",
            "__cudaGetProcAddress",
            "__cudaInitModule",
            "__cudaLaunchKernel",
            "__cudaLaunchKernel_ptsz",
            "__cudaPopCallConfiguration",
            "__cudaPushCallConfiguration",
            "__cudaRegisterFatBinary",
            "__cudaRegisterFatBinaryEnd",
            "__cudaRegisterFunction",
            "__cudaRegisterHostVar",
            "__cudaRegisterManagedVar",
            "__cudaRegisterUnifiedTable",
            "__cudaRegisterVar",
            "__cudaUnregisterFatBinary",
        ],
    ),
}


def preprocess(
    compiler: str, includes: list[Path], headers: list[str], tail: str = "", language: str = "c"
) -> str:
    present = [name for name in headers if any((folder / name).exists() for folder in includes)]
    source = ALL_VERSIONS + "".join(f"#include <{name}>\n" for name in present) + tail
    with tempfile.TemporaryDirectory() as empty:
        for name in GRAPHICS_HEADERS:
            Path(empty, name).parent.mkdir(exist_ok=True)
            Path(empty, name).touch()
        folders = [f"-I{path}" for path in [empty, *includes]]
        command = [compiler, "-E", "-P", "-w", f"-x{language}", *folders, "-"]
        return subprocess.run(
            command, input=source, stdout=subprocess.PIPE, text=True, check=True
        ).stdout


def declarations(api: Api, text: str) -> dict[str, str]:
    """Each function's parameter list, by name."""
    pattern = rf"(?:\w|\*)\s+({api.prefix}[A-Z]\w*)\s*\(([^;{{}}()]*)\)\s*;"
    return {name: " ".join(parameters.split()) for name, parameters in re.findall(pattern, text)}


def split_name(name: str) -> tuple[str, int, str]:
    """cuMemcpy2D_v2_ptds is ("cuMemcpy2D", 2, "_ptds")."""
    match = SUFFIXES.fullmatch(name)
    assert match
    return match[1], int(match[2] or 1), match[3] or ""


def plain_name(name: str) -> str:
    return re.sub(r"_pt(ds|sz)$", "", name)


def stubs(names: list[str]) -> str:
    # No CUDA header is included here: a stub ignores its arguments, so it need not know them.
    return EXPORTS_HEADER + "".join(
        f"int {name}(void);\n"
        f'__attribute__((weak)) int {name}(void) {{ return export_unsupported("{name}"); }}\n'
        for name in names
    )


def variant(api: Api, name: str, parameters: str) -> str:
    arguments = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", parameters))
    return f"""
{api.result} {plain_name(name)}({parameters});
__attribute__((weak)) {api.result} {name}({parameters}) {{
    bool outer = export_per_thread_stream;
    export_per_thread_stream = true;
    {api.result} returned = {plain_name(name)}({arguments});
    export_per_thread_stream = outer;
    return returned;
}}
"""


def variants(api: Api, functions: dict[str, str]) -> str:
    head = f"{ALL_VERSIONS}#include <{api.header}>\n{EXPORTS_HEADER}"
    head += "".join(f"#undef {plain_name(name)}\n" for name in functions)
    head += "_Thread_local bool export_per_thread_stream;\n"
    return head + "".join(variant(api, *function) for function in functions.items())


def error_table(api: Api, text: str) -> str:
    body = re.search(rf"enum\s+{api.error_enum}\s*{{(.*?)}}", text, re.DOTALL)
    assert body
    rows = ""
    for name, code in re.findall(r"(\w+)\s*=\s*(\w+)", body[1]):
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z]+|\d+", name.replace(api.error_prefix, ""))
        rows += f'    {{{code}, "{name}", "{" ".join(words).lower()}"}},\n'
    return (
        f"const ExportedError exported_errors[] = {{\n{rows}}};\n"
        "const size_t exported_error_count = sizeof exported_errors / sizeof *exported_errors;\n"
    )


def function_table(names: list[str], text: str) -> str:
    """The typedefs give the CUDA versions in which a function changed, and its names give the
    suffixes _v2, _v3 and so on. Neither mentions the other, but they come in the same order."""
    versions = defaultdict(set)
    for typedef in re.findall(r"\*\s*PFN_(cu\w+)\s*\)", text):
        base, version, stream = split_name(typedef)
        versions[base, stream].add(version)
    symbols = defaultdict(list)
    for name in sorted(names, key=split_name, reverse=True):
        base, _, stream = split_name(name)
        symbols[base, stream].append(name)
    entries = sorted(
        (base, version, int(bool(stream)), name)
        for (base, stream), newest_first in symbols.items()
        for name, version in zip(newest_first, sorted(versions[base, stream], reverse=True) or [0])
    )
    rows = "".join('    {{"{}", {}, {}, {}}},\n'.format(*entry) for entry in entries)
    return "".join(f"void {name}(void);\n" for name in names) + (
        f"const ExportedFunction exported_functions[] = {{\n{rows}}};\n"
        f"const size_t exported_function_count = {len(entries)};\n"
    )


def version_script(node: str, names: list[str]) -> str:
    listed = "".join(f"    {name};\n" for name in names)
    return f"{node} {{\n  global:\n{listed}  local: *;\n}};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("api", choices=APIS)
    parser.add_argument("output", type=Path)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--include", type=Path, action="append", required=True)
    options = parser.parse_args()
    api = APIS[options.api]

    core = preprocess(options.compiler, options.include, [api.header], "CUDART_VERSION\n")
    whole = preprocess(options.compiler, options.include, [api.header, *api.other_headers])
    per_thread = {
        name: parameters
        for name, parameters in declarations(api, core).items()
        if name != plain_name(name)
    }
    declared = {*declarations(api, whole), *api.undeclared}
    names = sorted(declared | {plain_name(name) for name in declared})

    tables = EXPORTS_HEADER + error_table(api, core)
    if options.api == "driver":
        tables += function_table(names, whole)
        node = ""
    else:
        node = f"libcudart.so.{int(core.split()[-1]) // 1000}"

    options.output.mkdir(parents=True, exist_ok=True)
    for file, text in {
        "stubs.c": BANNER + stubs([name for name in names if name not in per_thread]),
        "variants.c": BANNER + variants(api, per_thread),
        "tables.c": BANNER + tables,
        "names.inc": BANNER + "".join(f'"{name}",\n' for name in names),
        "version.map": version_script(node, [*names, *TOOL_ENTRY_POINTS[options.api]]),
    }.items():
        (options.output / file).write_text(text)


if __name__ == "__main__":
    main()
