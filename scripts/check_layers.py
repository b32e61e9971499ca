"""Checks each #include under src/ against the table of layers in docs/architecture.md.

A folder may include from those that its row names, from what those may use in turn, and the single
headers that it names. A row names only folders above it, so there can be no cycle.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path


def read_table(page: str, problems: list[str]) -> dict[str, set[str]]:
    section = page.split("## Layers")[1].split("\n## ")[0]
    allowed: dict[str, set[str]] = {}
    for folder, uses in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", section, re.MULTILINE):
        reach = {folder}
        for name in re.findall(r"[\w/.]+", uses):
            if "/" in name:
                reach.add(name)
            elif name in allowed:
                reach |= {each for each in allowed[name] if "/" not in each}
            else:
                problems.append(f"the table has {folder} use {name}, which is not above it")
        allowed[folder] = reach
    return allowed


def check(root: Path) -> list[str]:
    problems: list[str] = []
    allowed = read_table((root / "docs/architecture.md").read_text(), problems)
    folders = {path.parent.name for path in root.glob("src/*/CMakeLists.txt")}
    problems += [f"the table has no row for src/{name}" for name in sorted(folders - set(allowed))]
    for folder in sorted(folders & set(allowed)):
        for path in sorted((root / "src" / folder).rglob("*")):
            if path.suffix not in (".c", ".h", ".cu", ".cuh", ".def"):
                continue
            for header in re.findall(r'^#\s*include "(.+)"', path.read_text(), re.MULTILINE):
                owner = header.split("/")[0]
                if owner in (*folders, "..") and not {owner, header} & allowed[folder]:
                    problems.append(f"{path.relative_to(root)}: {folder} may not use {header}")
    return problems


if __name__ == "__main__":
    found = check(Path(__file__).resolve().parent.parent)
    if found:
        sys.exit("\n".join([*found, "The table of layers is in docs/architecture.md."]))
