"""What the tests of folders and of buckets share. The results in files/ are made up."""

import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, WARPGAUGE, CommandTest

FILES = Path(__file__).parent / "files"
WRITERS = 8
CASES = 300


def outline(shown):
    """Each case's first value, or else its status."""
    return {
        each["case"]: each["values"][0]["value"] if each["values"] else each["status"]
        for each in shown["cases"]
    }


def commit_of(number):
    return f"{number:040x}"


class StoreTest(CommandTest):
    def timings(self, name, times):
        results = [{"command": command, "times": [time]} for command, time in times.items()]
        (self.folder / name).write_text(json.dumps({"results": results}))
        return name

    def keep(self, store, commit, *arguments, **options):
        done = self.warpgauge(
            *("import", *arguments, "--store", store, "--commit", commit, "--format", "json"),
            **options,
        )
        return json.loads(done.stdout)["added"]

    def pages(self, *arguments, variables=None):
        return subprocess.run(
            [BUILD / "tests/store_pages", *arguments],
            cwd=self.folder,
            env={**os.environ, **(variables or {})},
            check=True,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ).stdout

    def start_writer(self, store, writer, turn, variables):
        """A shard of the turn's commit. Its rclone is in its process group."""
        times = {f"w{writer}-{case}": turn + case for case in range(CASES)}
        name = self.timings(f"{writer}-{turn}.json", times)
        return subprocess.Popen(
            [WARPGAUGE, "import", name, "--store", store, "--commit", commit_of(turn)],
            cwd=self.folder,
            env={**os.environ, **variables, "XDG_CACHE_HOME": f"{self.folder}/cache{writer % 4}"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def write_shards(self, store, writer, turns, variables):
        """Odd writers are killed at a moment within the time that their first turn took."""
        chance, acknowledged, lasts = random.Random(writer), set(), None
        for turn in range(turns):
            with self.start_writer(store, writer, turn, variables) as process:
                start = time.monotonic()
                if writer % 2 and lasts:
                    time.sleep(lasts * chance.random() * turn / (turns - 1))
                    os.killpg(process.pid, signal.SIGKILL)
                messages = process.communicate()[1]
            lasts = lasts or time.monotonic() - start
            self.assertIn(process.returncode, (0, -signal.SIGKILL), messages)
            if process.returncode == 0:
                acknowledged.add(turn)
        return acknowledged

    def check_writers(self, store, turns, variables):
        with ThreadPoolExecutor(WRITERS) as pool:
            jobs = [
                pool.submit(self.write_shards, store, writer, turns, variables)
                for writer in range(WRITERS)
            ]
        acknowledged = [job.result() for job in jobs]
        self.assertLess(sum(map(len, acknowledged)), WRITERS * turns, "nobody was killed in time")
        reader = {**variables, "XDG_CACHE_HOME": f"{self.folder}/fresh"}
        for turn in range(turns):
            show = ("show", commit_of(turn), "--store", store, "--format", "json")
            done = self.warpgauge(*show, variables=reader)
            self.assertEqual(done.stderr, "")
            found = outline(json.loads(done.stdout))
            for writer in range(WRITERS):
                whole = {f"w{writer}-{case}": (turn + case) * 1e9 for case in range(CASES)}
                shard = {case: found[case] for case in whole if case in found}
                self.assertIn(shard, [whole] if turn in acknowledged[writer] else [whole, {}])
