"""Made-up histories in a store, and what `publish` makes of them."""

import hashlib
import json
import os
import subprocess

from harness import BUILD, CommandTest, launches

START = 1_700_000_000
DAY = 86_400
MARKUP = "=</script><!--<img src=x onerror=alert(1)>&amp;]]>\"'/../%2e\\\x1b[0m"


def named(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def value(amount, unit="ns", origin="simulated", **more):
    return {"value": amount, "unit": unit, "origin": origin, **more}


def case(benchmark, time=None, parameters=None, values=None, origin="simulated", **more):
    own = {} if time is None else {"time_ns": value(time, origin=origin)}
    values = {**own, **(values or {})}
    return {"benchmark": benchmark, "parameters": parameters or {}, "values": values, **more}


def run(number, *cases, place=None, **facts):
    usual = {
        "commit": named(number),
        "commit_date": START + number * DAY,
        "commit_subject": f"Commit {number}",
        "commit_parents": named(number - 1),
        "gpu": "a100",
    }
    return {"facts": {**usual, **facts}, "cases": cases, **(place or {})}


def series(times, benchmark="saxpy", **more):
    return [run(i, case(benchmark, time, **more)) for i, time in enumerate(times)]


class SiteTest(CommandTest):
    def fill(self, runs, store="store"):
        (self.folder / "runs.json").write_text(json.dumps(runs))
        subprocess.run(
            [BUILD / "tests/fill_store", store, "runs.json"], cwd=self.folder, check=True
        )

    def publish(self, *options, store="store"):
        done = self.warpgauge("publish", "--store", store, "--format", "json", *options)
        return json.loads(done.stdout)

    def changes(self, *options, store="store"):
        """The earliest first."""
        ranges = self.publish("--list", *options, store=store)["ranges"]
        return [change for each in reversed(ranges) for change in each["changes"]]

    def conflicts(self):
        """Two profiles, of which the second is twice as slow through bank conflicts."""
        for name, time, conflicts in (("fast.wgp", 5000, 0), ("slow.wgp", 10000, 992)):
            metrics = {"time_ns": time, "cycles": time, "shared_bank_conflicts": conflicts}
            metrics["shared_requests"] = 64
            self.record(name, *launches("transpose", warp_instructions=1000, **metrics))
        return "fast.wgp", "slow.wgp"

    def git(self, *arguments, date=START):
        who = {"NAME": "Test", "EMAIL": "test@example.org", "DATE": f"{date} +0000"}
        variables = {f"GIT_{r}_{k}": v for k, v in who.items() for r in ("AUTHOR", "COMMITTER")}
        variables |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(
            ["git", *arguments], cwd=self.folder, env=variables, text=True
        ).strip()

    def commit(self, subject, date=START):
        self.git("commit", "-q", "--allow-empty", "-m", subject, date=date)
        return self.git("rev-parse", "HEAD")
