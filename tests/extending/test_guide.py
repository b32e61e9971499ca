"""Follows docs/extending.md in a copy of the layers that a policy touches."""

import re
import shutil
import subprocess
from pathlib import Path

from harness import CommandTest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LAYERS = ("base", "gpu", "timing")
UNUSED_LAYERS = [path.name for path in (ROOT / "src").iterdir() if path.name not in LAYERS]
PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
project(guide VERSION 0 LANGUAGES C)
set(WARPGAUGE_WERROR ON)
include(cmake/Compiler.cmake)
include(cmake/Layers.cmake)
foreach(unused {" ".join(UNUSED_LAYERS)})
  add_library(wg_${{unused}} INTERFACE)
  target_link_libraries(wg_${{unused}} INTERFACE wg_gpu)
endforeach()
foreach(layer {" ".join(LAYERS)})
  add_subdirectory(src/${{layer}})
endforeach()
add_executable(try_policies "{HERE / "try_policies.c"}")
target_link_libraries(try_policies wg_timing)
"""


class Guide(CommandTest):
    def output_of(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_each_example_is_one_file_and_does_what_the_guide_says(self):
        for folder in ("cmake", "gpus", "src"):
            shutil.copytree(ROOT / folder, self.folder / folder)
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        guide = (ROOT / "docs/extending.md").read_text()
        examples = re.findall(r"Save it as\s`(.+?)`:\n\n```c\n(.+?)```", guide, re.DOTALL)
        self.assertEqual(len(examples), 2)
        for path, code in examples:
            (self.folder / path).write_text(code)
        self.output_of("cmake", "-G", "Ninja", "-B", "build")
        self.output_of("cmake", "--build", "build", "-j", "2")

        program = self.folder / "build/bin/try_policies"
        changes = re.findall(r"--set (\S+)", guide)
        self.assertEqual(self.output_of(program, *changes), "warp 4\nkept\n")
        usual = ["l2_replacement=lru", "warp_scheduler=greedy-then-oldest"]
        self.assertEqual(self.output_of(program, *usual), "warp 0\nlost\n")
