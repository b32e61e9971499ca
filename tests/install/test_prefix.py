"""`cmake --install`. The other ways take longer, and are in routes.sh."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, PROGRAMS, VARIABLES, CommandTest

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
REGION = """#include <warpgauge.h>
int main(void) { warpgauge_begin("step"); warpgauge_end(); }
"""


class Prefix(CommandTest):
    def call(self, *command, **variables):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, "HOME": str(self.folder), **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def test_it_works_for_anyone_after_a_move(self):
        self.folder.chmod(0o755)
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved").resolve()
        files = [path for path in prefix.rglob("*") if path.is_file()]
        headers = {path.name for path in files if path.suffix == ".h"}
        self.assertEqual(headers, {"warpgauge.h", "perfpoint.h"})
        binaries = [path for path in files if ".so" in path.suffixes or path.name == "warpgauge"]
        binaries.remove(prefix / "share/bash-completion/completions/warpgauge")
        self.assertNotIn(str(BUILD), self.call("readelf", "--dynamic", *binaries))

        script = shutil.copy(Path(__file__).with_name("use.sh"), self.folder)
        program = shutil.copy(PROGRAMS / "transpose_padded", self.folder)
        self.call(*(NOBODY if os.getuid() == 0 else []), script, prefix, program, **VARIABLES)

        if shutil.which("pkg-config"):
            folder = str(prefix / "lib/pkgconfig")
            flags = self.call(
                "pkg-config", "--cflags", "--libs", "warpgauge", PKG_CONFIG_PATH=folder
            )
            (self.folder / "region.c").write_text(REGION)
            self.call("cc", "region.c", "-o", "region", *shlex.split(flags))
            recorded = self.call(
                prefix / "bin/warpgauge", "record", "-o", "cpu.wgp", "--", "./region"
            )
            self.assertIn("step", recorded)
