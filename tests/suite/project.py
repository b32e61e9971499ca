"""A git repository with a suite, in each test's folder."""

import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from harness import GUEST, CommandTest

# Whatever the user's own configuration says.
GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    "GIT_CONFIG_PARAMETERS": "'maintenance.auto=false' 'core.fsync=none'",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}

# The guest reports a launch that takes as long as the file `time` says, so every expected figure
# is known. Each build and each run leaves a line in the file $TRACE.
SUITE = f"""[suite]
build = echo "build $(cat time)" >> "$TRACE"; test ! -e unbuildable
[benchmark one]
run = echo run >> "$TRACE"; exec {shlex.quote(str(GUEST))} kernel k time_ns $(cat time) launch 1
"""


class ProjectTest(CommandTest):
    def setUp(self):
        super().setUp()
        outside = tempfile.TemporaryDirectory()
        self.addCleanup(outside.cleanup)
        self.outside = Path(outside.name)
        self.temporary = self.outside / "tmp"
        self.temporary.mkdir()
        self.git("init", "--quiet", "--template=", "--initial-branch=main")

    def start(self, *arguments, variables=None, **options):
        ours = {"TMPDIR": str(self.temporary), "TRACE": str(self.outside / "trace"), **GIT}
        return super().start(*arguments, variables={**ours, **(variables or {})}, **options)

    def git(self, *arguments):
        command = ["git", "-C", self.folder, *arguments]
        return subprocess.check_output(command, env={**os.environ, **GIT}, text=True).strip()

    def write(self, files):
        """A file whose text is None is removed."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_text(str(text))

    def commit(self, subject, files=None, **more):
        self.write({**(files or {}), **more})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def begin(self, suite=SUITE, time=1000):
        return self.commit("Begin", {"warpgauge.ini": suite}, time=time)

    def asked(self, *arguments, **options):
        return json.loads(self.warpgauge(*arguments, "--format", "json", **options).stdout)

    def traced(self, kind="build"):
        """What was built or run since this was last asked."""
        trace = self.outside / "trace"
        lines = trace.read_text().splitlines() if trace.exists() else []
        trace.unlink(missing_ok=True)
        return [line.removeprefix(kind).strip() for line in lines if line.startswith(kind)]

    def assert_tidy(self):
        self.assertEqual(len(self.git("worktree", "list").splitlines()), 1)
        self.assertEqual(list(self.temporary.iterdir()), [])
        self.assertEqual(list((self.folder / ".git/warpgauge/runs").iterdir()), [])


def values(case):
    return {value["name"]: value["value"] for value in case["values"]}


def changes(review):
    """The cases that are not unchanged."""
    return {c["label"]: c["change"] for c in review["cases"] if c["change"] != "unchanged"}
