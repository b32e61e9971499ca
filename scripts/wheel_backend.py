"""The build backend that pip calls (PEP 517).

The wheel holds what `cmake --install` writes, for the environment's own prefix. So `warpgauge` on
PATH is the launcher itself, and no Python stands between it and the user's program. The setting
built=FOLDER takes a finished build, in place of a new one.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Mapping

SOURCE = Path(__file__).resolve().parent.parent
VERSION = re.findall(r"project\(warpgauge VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[
    0
]
NAME = f"warpgauge-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: warpgauge
Version: {VERSION}
Summary: Measure CUDA performance without a GPU
License: MIT
Requires-Python: >=3.8
Description-Content-Type: text/markdown

{(SOURCE / "README.md").read_text(encoding="utf-8")}"""


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}\nWarpgauge could not be built: {Path(command[0]).name} failed.")
    return done.stdout.strip()


def check_host() -> None:
    if (sys.platform, platform.machine(), platform.libc_ver()[0]) != ("linux", "x86_64", "glibc"):
        sys.exit(
            "Warpgauge runs on x86-64 Linux with glibc. On Windows use WSL 2, and on macOS a "
            "linux/amd64 container or a remote machine; see docs/installing.md."
        )
    missing = [tool for tool in ("gcc", "g++") if not shutil.which(tool)]
    if missing:
        sys.exit(
            f"Building Warpgauge needs {' and '.join(missing)} (apt-get install gcc g++). "
            "A wheel that was built elsewhere needs no compiler."
        )


def build() -> Path:
    folder = SOURCE / "build-wheel"
    os.environ["WARPGAUGE_PYTHON_WITH_PIP"] = sys.executable
    os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"
    libraries = run(SOURCE / "scripts/unpack-libraries.sh")
    for variable, path in {
        "CPATH": f"{libraries}/include",
        "LIBRARY_PATH": f"{libraries}/lib/{sysconfig.get_config_var('MULTIARCH')}",
    }.items():
        os.environ[variable] = os.pathsep.join(filter(None, [os.environ.get(variable), path]))
    # CMake remembers tools from pip's last environment, which is gone.
    for stale in ("CMakeCache.txt", "configured-with.txt"):
        (folder / stale).unlink(missing_ok=True)
    run(
        SOURCE / "scripts/configure.sh",
        folder,
        "-DWARPGAUGE_TESTS=OFF",
        "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DNDEBUG",
        f"-DCMAKE_PREFIX_PATH={libraries}",
        f"-DPython3_EXECUTABLE={sys.executable}",
    )
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0))
    run("cmake", "--build", folder, "--target", "product", f"--parallel={jobs}")
    return folder


def replace_links(prefix: Path) -> None:
    """A wheel cannot hold any."""
    for link in [path for path in prefix.rglob("*") if path.is_symlink()]:
        target = link.resolve()
        link.unlink()
        if target.suffix == ".so":
            shutil.copy(target, link)
        elif link.suffix == ".so":  # only the linker looks for such a name
            link.write_text(f"INPUT({target.name})\n")
        else:
            target.rename(link)


def platform_tag(prefix: Path) -> str:
    """From the newest glibc that any file asks for."""
    contents = (path.read_bytes() for path in prefix.rglob("*") if path.is_file())
    minor = max(
        int(number)
        for content in contents
        if content.startswith(b"\x7fELF")
        for number in re.findall(rb"\0GLIBC_2\.(\d+)", content)
    )
    return f"manylinux_2_{minor}_{platform.machine()}"


def get_requires_for_build_wheel(config_settings: Mapping[str, str] | None = None) -> list[str]:
    check_host()
    cmake = re.findall(r"\d+", run("cmake", "--version")) if shutil.which("cmake") else []
    wanted = {
        "cmake>=3.22,<5": [int(number) for number in cmake[:2]] < [3, 22],
        "ninja": not shutil.which("ninja"),
    }
    return [requirement for requirement, is_missing in wanted.items() if is_missing]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Mapping[str, str] | None = None
) -> str:
    folder = Path(metadata_directory, f"{NAME}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text(METADATA, encoding="utf-8")
    shutil.copy(SOURCE / "LICENSE", folder)
    return folder.name


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    built = (config_settings or {}).get("built") or build()
    with tempfile.TemporaryDirectory() as root:
        prefix = Path(root, f"{NAME}.data/data")
        run("cmake", "--install", built, "--prefix", prefix, "--strip")
        run("cmake", "--install", built, "--prefix", prefix, "--component", "bundled")
        replace_links(prefix)
        tag = f"py3-none-{platform_tag(prefix)}"
        (prefix / "bin").rename(prefix.parent / "scripts")
        Path(root, prepare_metadata_for_build_wheel(root), "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: warpgauge\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        run(sys.executable, "-m", "wheel", "pack", root, "--dest-dir", wheel_directory)
    return f"{NAME}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: Mapping[str, str] | None = None) -> str:
    """Of the last commit."""
    archive = Path(sdist_directory, f"{NAME}.tar.gz").resolve()
    contents = (f"--prefix={NAME}/", f"--add-virtual-file={NAME}/PKG-INFO:{METADATA}", "HEAD")
    run("git", "-C", SOURCE, "archive", f"--output={archive}", *contents)
    return archive.name
