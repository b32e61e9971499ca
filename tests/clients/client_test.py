"""Runs programs of real clients under the launcher; scripts/test-clients.sh installs them."""

import json
import os
import re
from pathlib import Path

import harness

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).parents[2] / "examples"
PATIENCE = 1200


class ClientTest(harness.CommandTest):
    environment = "wheels"

    def setUp(self):
        super().setUp()
        self.python = os.environ.get(f"TEST_{self.environment.upper()}_PYTHON")
        if not self.python:
            self.skipTest(f"only `make test-clients` installs the {self.environment} environment")

    def simulate(self, program, *arguments, options=(), status=0, variables=None):
        """The finished process, with its profile as `profile`."""
        command = "run", *options, "-o", "run.wgp", "--", self.python, program, *arguments
        prefix = Path(self.python).parents[1]
        activated = {"CONDA_PREFIX": str(prefix)} if (prefix / "conda-meta").exists() else {}
        process = self.start(*command, variables={**activated, **(variables or {})})
        process.output, process.messages = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, process.output + process.messages)
        process.profile = json.loads(self.warpgauge("show", "run.wgp", "--format", "json").stdout)
        return process

    def microseconds(self, run):
        """What the program printed as `NAME: NUMBER us`."""
        found = re.findall(r"^(.+): ([\d.]+) us$", run.output, re.MULTILINE)
        return {name: float(number) for name, number in found}

    def launches(self, run, kernel):
        found = [each["metrics"] for each in run.profile["launches"] if kernel in each["kernel"]]
        self.assertTrue(found, kernel)
        return found

    def assert_simulated_time(self, microseconds, launch):
        """Events also see the gap before a launch, which is a few microseconds at most."""
        self.assertGreaterEqual(microseconds + 0.1, launch["time_ns"] / 1e3)
        self.assertLess(microseconds, launch["time_ns"] / 1e3 + 3)
