"""Turns one page of web/ into C. Usage: bundle.py PAGE OUTPUT.c

Browsers do not load modules from a file on disk, so each module becomes a function in one script.
Only named imports, and `export` before a declaration, are understood; anything else is refused.
A page's page.json may fill the shell's "head" and "script-sources".
"""

from __future__ import annotations

import base64
import hashlib
import json
import re
import sys
from pathlib import Path

WEB = Path(__file__).resolve().parent / "web"
IMPORT = re.compile(r"^import (\{[\w\s,]*\}) from \"([^\"]+)\";$", re.M)
EXPORT = re.compile(r"^export (?=(?:function|const|class) (\w+))", re.M)
BLOCK_COMMENT = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n", re.M | re.S)


def add_module(path: Path, modules: dict[Path, str], importers: tuple[Path, ...] = ()) -> str:
    """Adds the module after those that it needs, and gives the name of its exports."""
    name = re.sub(r"\W", "_", str(path.relative_to(WEB)))
    if path in importers:
        sys.exit(f"{path}: imports itself through {importers[-1]}")
    if path in modules:
        return name

    def take_import(match: re.Match[str]) -> str:
        imported = add_module((path.parent / match[2]).resolve(), modules, (*importers, path))
        return f"const {match[1]} = {imported};"

    code = IMPORT.sub(take_import, BLOCK_COMMENT.sub("", path.read_text("utf-8")))
    exports = ", ".join(EXPORT.findall(code))
    code = EXPORT.sub("", code)
    if refused := re.search(r"^(import|export)\b.*|</?script|<!--", code, re.M | re.I):
        sys.exit(f"{path}: cannot bundle {refused[0]!r}")
    modules[path] = f"const {name} = (() => {{\n{code}return {{ {exports} }};\n}})();\n"
    return name


def digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def page_of(page: str) -> str:
    modules: dict[Path, str] = {}
    add_module(WEB / page / "main.js", modules)
    script = "".join(modules.values())
    sheets = [sheet for folder in ("lib", page) for sheet in sorted((WEB / folder).glob("*.css"))]
    style = "".join(sheet.read_text("utf-8") for sheet in sheets)
    own = WEB / page / "page.json"
    parts = {
        "head": "",
        "script-sources": "",
        **(json.loads(own.read_text("utf-8")) if own.exists() else {}),
        "script": script,
        "style": style,
        "script-digest": digest(script),
        "style-digest": digest(style),
    }
    shell = (WEB / "shell.html").read_text("utf-8")
    return re.sub(r"\{\{([\w-]+)\}\}", lambda match: parts.get(match[1], match[0]), shell)


def c_string(text: str) -> str:
    return "\n".join(json.dumps(line, ensure_ascii=False) for line in text.splitlines(True))


def main() -> None:
    page, output = sys.argv[1:]
    before, after = (
        c_string(part).replace("??", "?\\?") for part in page_of(page).split("{{data}}")
    )
    code = (
        f'#include "report/page.h"\n\nconst PageBundle {page}_bundle = {{\n{before},\n{after}}};\n'
    )
    Path(output).write_text(code, "utf-8")


if __name__ == "__main__":
    main()
