"""Lists the cases of a Python suite, or runs one, for `warpgauge run --suite`.

Usage: warpgauge_cases.py asv|npbench ANSWER_FILE list|REQUEST FOLDER [OPTION]...
"""

from __future__ import annotations

import gc
import importlib
import json
import sys
import tempfile
import traceback
from pathlib import Path

# Found beside this file, before the suite may change the path.
sys.path.insert(0, str(Path(__file__).parent))
from warpgauge_measuring import BadSuiteError, SkippedError, describe, seed_generators


def main() -> None:
    kind, answer, request, folder, *options = sys.argv[1:]
    module = importlib.import_module(f"warpgauge_{kind}")
    sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).parent)]
    del sys.argv[1:]
    tempfile.tempdir = str(Path(answer).parent)  # which the launcher removes, however we end
    try:
        suite = module.Suite(Path(folder).resolve(), options)
    except BadSuiteError as error:
        sys.exit(str(error))
    seed_generators()
    if request == "list":
        Path(answer).write_text(json.dumps({"cases": list(suite.cases())}))
        return
    # When it runs decides when arrays are freed, and depends on whether kernels had to be compiled.
    gc.disable()
    outcome = {"status": "ok"}
    try:
        suite.run(request)
    except SkippedError as skip:
        outcome = {"status": "skipped", "reason": str(skip)}
    except Exception as error:
        traceback.print_exc()
        outcome = {"status": "failed", "reason": describe(error)}
    Path(answer).write_text(json.dumps({"outcome": outcome}))


if __name__ == "__main__":
    main()
