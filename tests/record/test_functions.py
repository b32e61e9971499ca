"""Regions that are chosen with no edits, and building against the library as a user would."""

import subprocess
from pathlib import Path

from recording import RecordingTest, passes_by_region

SOURCE = """
#include "sizes.h"
static volatile int sink;
static void edited(void) { sink = %d; }
static void commented(void) { sink = 2; /* %s */ }
static void sized(void) { sink = SIZE; }
int main(void) { edited(); commented(); sized(); edited(); }
"""

JUMPING = """
#include <setjmp.h>
static jmp_buf out;
static void try(int fails) { if (fails) longjmp(out, 1); }
int main(void) { for (volatile int i = 0; i < 5; i++) if (!setjmp(out)) try(i == 1); }
"""

ANNOTATED = """
#include <perfpoint.h>
#include <warpgauge.h>
static int early(void) { WARPGAUGE_REGION("early"); return 0; }
int main(void) { perfpoint_START(2); early(); perfpoint_END(); return 0; }
"""


class Functions(RecordingTest):
    def shell(self, command):
        subprocess.run(command, shell=True, cwd=self.folder, check=True, capture_output=True)

    def chosen(self, *options, status=0):
        return self.recorded("", *options, program="./app", status=status)

    def test_names_of_cpp_and_static_functions(self):
        self.shell(f"g++ -O2 -finstrument-functions {Path('functions.cpp').resolve()} -o app")
        shown = self.chosen("--function=Grid::*", "--function=hidden", "--function=fibonacci")
        expected = {
            "shapes::Grid<float>::step(float)": 3,
            "shapes::Grid<int>::step(int)": 1,
            "shapes::Grid<float>::fail()": 1,
            "hidden()": 4,
            "shapes::(anonymous namespace)::fibonacci(int)": 1,
        }
        self.assertEqual(passes_by_region(shown), expected)
        self.assertEqual(shown["passes"][1]["caller"], "shapes::Grid<float>::step(float)")
        shown = self.chosen("--function=main", "--function=absent", status=4)
        self.assertIn("matched nothing in the instrumented code: absent", shown["stderr"])
        self.shell("strip app")
        self.assertIn("stripped", self.chosen("--function=hidden", status=4)["stderr"])

    def test_a_function_that_was_jumped_out_of_is_recorded_again(self):
        (self.folder / "app.c").write_text(JUMPING)
        self.shell("gcc -O2 -finstrument-functions -no-pie app.c -o app")
        shown = self.chosen("--function=try")
        self.assertEqual(passes_by_region(shown), {"try": 4})
        self.assertIn("left out: 1 of try", shown["stderr"])

    def test_an_uninstrumented_program_is_explained(self):
        shown = self.recorded("touch 1", "--function=touch", status=4)
        self.assertIn("-finstrument-functions", shown["stderr"])

    def test_changed_since(self):
        self.refused(["record", "--changed-since", "HEAD", "--", "true"], "git")
        (self.folder / "app.c").write_text(SOURCE % (1, "old"))
        (self.folder / "sizes.h").write_text("#define SIZE 1\n")
        self.shell("git init . && git add . && git -c user.name=a -c user.email=a@b commit -m one")
        self.refused(["record", "--changed-since", "nowhere", "--", "true"], "nowhere")
        done = self.warpgauge("record", "--changed-since", "HEAD", "--", "true", status=4)
        self.assertIn("no C or C++ function has changed", done.stderr)
        (self.folder / "app.c").write_text(SOURCE % (5, "new"))
        self.shell("gcc -O2 -finstrument-functions app.c -o app")
        self.assertEqual(passes_by_region(self.chosen("--changed-since=HEAD")), {"edited": 2})
        self.shell("git checkout app.c && echo '#define SIZE 2' > sizes.h")
        self.assertEqual(passes_by_region(self.chosen("--changed-since=HEAD")), {"sized": 1})

    def test_the_flags_build_a_program(self):
        flags = self.warpgauge("record", "--flags").stdout.strip()
        (self.folder / "app.c").write_text(ANNOTATED)
        self.shell(f"gcc -std=c89 -Wall -Wextra -Werror {flags} app.c -o app && ./app")
        self.assertEqual(passes_by_region(self.chosen()), {"mark 2": 1, "early": 1})
        self.shell(f"gcc app.c {' '.join(flags.split()[:2])} -lperfpoint -o app")
        self.assertEqual(passes_by_region(self.chosen()), {"mark 2": 1, "early": 1})
