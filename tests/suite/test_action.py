"""scripts/action.sh, with the variables that a GitHub runner and action.yml would give it."""

import os
import re
import subprocess
from pathlib import Path

from harness import VARIABLES, WARPGAUGE
from project import GIT, ProjectTest

ROOT = Path(__file__).parents[2]
ACTION = (ROOT / "action.yml").read_text()
DEFAULTS = {
    "INPUT_" + name.upper().replace("-", "_"): default.strip('"')
    for name, default in re.findall(
        r"^  (\S+):\n    description: .*\n    default: (.*)", ACTION, re.M
    )
}


class ActionTest(ProjectTest):
    def act(self, step, event, status=0, **variables):
        """Gives its outputs, with its log and summary."""
        files = {name: self.outside / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for path in files.values():
            path.write_text("")
        runner = {
            **files,
            "PATH": f"{WARPGAUGE.parent}:{os.environ['PATH']}",
            "RUNNER_TEMP": self.outside,
            "TRACE": self.outside / "trace",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_REPOSITORY": "us/library",
            "INPUT_STORE": self.outside / "the store",
        }
        done = subprocess.run(
            [ROOT / "scripts/action.sh", step],
            cwd=self.folder,
            env={**VARIABLES, **GIT, **DEFAULTS, **runner, **variables},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        outputs = dict(
            line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()
        )
        return {**outputs, "log": done.stdout, "summary": files["GITHUB_STEP_SUMMARY"].read_text()}

    def open_pull(self, base="main", **files):
        self.git("update-ref", f"refs/remotes/origin/{base}", self.begin())
        self.git("checkout", "--quiet", "--detach")
        self.commit("Change", **files)
        return {"GITHUB_BASE_REF": base, "EVENT_PULL": "7", "EVENT_HEAD_REPOSITORY": "us/library"}

    def test_a_pull_request_from_a_fork_writes_nothing(self):
        pull = self.open_pull("a$(touch${IFS}ran)'b", time=1030)
        pull.update(EVENT_HEAD_REPOSITORY="them/library", INPUT_SITE="site")
        result = self.act("measure", "pull_request", status=1, **pull)
        self.assertEqual(result["verdict"], "regression")
        self.assertIn("+3", result["summary"])
        self.assertTrue(Path(result["report"], "index.html").is_file())
        self.assertEqual(list(self.outside.glob("the store/**/*")), [])
        self.assertEqual(self.git("status", "--porcelain"), "")

    def test_an_own_pull_request_is_stored(self):
        pull = self.open_pull(time=1030)
        result = self.act("measure", "pull_request", INPUT_OPTIONS="--threshold\n 5\n\n", **pull)
        self.assertEqual(result["verdict"], "fine")
        self.assertTrue(list(self.outside.glob("the store/pages/pulls/7/*/index.html")))

    def test_no_verdict_fails_unless_told_not_to(self):
        self.write({"unbuildable": ""})
        pull = self.open_pull(unbuildable=None)
        self.assertEqual(self.act("measure", "pull_request", status=4, **pull)["verdict"], "none")
        self.act("measure", "pull_request", INPUT_FAIL_WITHOUT_VERDICT="false", **pull)

    def test_a_push_measures_each_commit_and_publishes(self):
        before = self.begin()
        self.commit("::error::Slower", time=1200)
        self.commit("Less so", time=1100)
        site = self.outside / "the site"
        result = self.act("measure", "push", 1, EVENT_BEFORE=before, INPUT_SITE=site)
        self.assertEqual(result["verdict"], "regression")
        self.assertEqual(sorted(self.traced()), ["1000", "1100", "1200"])
        self.assertTrue((site / "index.html").is_file())
        quoted = re.compile(r"^::stop-commands::(\w{32})$.*?^::\1::$", re.M | re.S)
        self.assertRegex(quoted.sub("", result["log"]), r"\A\s*::error title=Warpgauge::.*\n\Z")

        self.git("tag", "v1", self.commit("Release", time=900))
        tag = {"GITHUB_REF_TYPE": "tag", "GITHUB_REF_NAME": "v1", "EVENT_BEFORE": "0" * 40}
        self.act("measure", "push", **tag)
        self.assertEqual(self.traced(), ["900"])

    def test_what_it_refuses(self):
        pull = self.open_pull(time=1000)
        for event in "pull_request_target", "workflow_run", "issue_comment":
            for step in "prepare", "measure":
                self.assertIn("token and secrets", self.act(step, event, status=2, **pull)["log"])
        self.assertIn("true or false", self.act("measure", "push", 2, INPUT_READ_ONLY="yes")["log"])
        self.assertEqual(self.act("measure", "push", 2, INPUT_SUITE="no.ini")["verdict"], "error")
        (self.folder / ".git/shallow").write_text(self.git("rev-parse", "HEAD") + "\n")
        self.assertIn("fetch-depth", self.act("measure", "pull_request", status=2, **pull)["log"])
        self.assertEqual(self.traced(), [])

    def test_the_definition(self):
        self.assertRegex(self.act("prepare", "push")["key"], r"^warpgauge-[0-9a-f]{64}$")
        commands = re.findall(r"run: (.*)", ACTION)
        self.assertEqual([command for command in commands if "${{" in command], [])
        needed = set(re.findall(r"\b(?:INPUT|EVENT)_\w+", (ROOT / "scripts/action.sh").read_text()))
        self.assertEqual(set(re.findall(r"^ +((?:INPUT|EVENT)_\w+):", ACTION, re.M)), needed)
