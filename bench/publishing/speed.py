"""Times `import` and `publish` against `asv publish`, on a history of asv results.

Usage: speed.py BUILD RESULTS WORK [asv|warpgauge]...

Both need a git repository, so WORK gets one with an empty commit for each measured one, in the
order of their dates, and a copy of RESULTS that names those commits.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

COMMIT = re.compile(rb'"commit_hash": *"(\w+)"')
DATE = re.compile(rb'"date": *(\d+)')


def make_repository(folder: Path, seconds: dict[bytes, int]) -> dict[bytes, bytes]:
    """Gives the new hash of each commit."""
    ordered = sorted(seconds, key=lambda commit: (seconds[commit], commit))
    stream = b"".join(
        b"commit refs/heads/main\ncommitter Benchmark <> %d +0000\ndata %d\n%s\n"
        % (seconds[commit], len(commit), commit)
        for commit in ordered
    )
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=folder, check=True)
    hashes = subprocess.check_output(["git", "rev-list", "--reverse", "main"], cwd=folder)
    return {ordered[i]: new for i, new in enumerate(hashes.split())}


def prepare(results: Path, work: Path) -> None:
    shutil.copytree(results, work / "results")
    commit_of: dict[Path, bytes] = {}
    seconds: dict[bytes, int] = {}
    for path in (work / "results").glob("*/*.json"):
        text = path.read_bytes()
        if (commit := COMMIT.search(text)) and (date := DATE.search(text)):
            commit_of[path] = commit[1]
            seconds[commit[1]] = int(date[1]) // 1000
    renamed = make_repository(work, seconds)
    for path, old in commit_of.items():
        path.write_bytes(path.read_bytes().replace(old, renamed[old]))
    settings = {"version": 1, "project": "history", "repo": ".", "branches": ["main"]}
    (work / "asv.conf.json").write_text(json.dumps(settings))


def measure(label: str, command: list[str], work: Path) -> None:
    with (work / f"{label.replace(' ', '-')}.log").open("w") as log:
        process = subprocess.Popen(command, cwd=work, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed; see {log.name}")
    seconds = usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss * 1024 / 1e6
    print(f"{label:18} {seconds:7.2f} CPU s ({usage.ru_utime:.2f} user) {megabytes:5.0f} MB")


def main() -> None:
    build, results, work = (Path(path).resolve() for path in sys.argv[1:4])
    tools = sys.argv[4:] or ["warpgauge", "asv"]
    if not (work / "asv.conf.json").exists():
        prepare(results, work)
    if "warpgauge" in tools:
        for folder in ("store", "site"):
            shutil.rmtree(work / folder, ignore_errors=True)
        program, store = str(build / "bin/warpgauge"), ["--store", "store"]
        measure("warpgauge import", [program, "import", "results", *store], work)
        measure("warpgauge publish", [program, "publish", *store, "-o", "site"], work)
    if "asv" in tools:
        measure("asv publish", [sys.executable, "-m", "asv", "publish", "--no-pull"], work)


if __name__ == "__main__":
    main()
