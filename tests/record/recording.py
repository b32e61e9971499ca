"""What the tests of `warpgauge record` share."""

from harness import BUILD, CommandTest

SUBJECT = BUILD / "tests/subject"


class RecordingTest(CommandTest):
    def recorded(self, steps, *options, status=0, program=SUBJECT, **more):
        """Records the subject's steps, and gives `show`'s JSON with `record`'s stderr added."""
        command = ["record", "-o", "p.wgp", *options, "--", program, *steps.split()]
        done = self.warpgauge(*command, status=status, **more)
        return {**self.shown("p.wgp"), "stderr": done.stderr}

    def assertNear(self, value, least, most):
        self.assertTrue(least <= value <= most, f"{value} is not from {least} to {most}")


def regions_of(shown):
    return {region["name"]: region for region in shown["regions"]}


def passes_by_region(shown):
    return {name: region["passes"] for name, region in regions_of(shown).items()}
