"""Which lines of a patch the cases executed, by gcov's counters in the patched build."""

from __future__ import annotations

import difflib
import json
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.system.paths import text_or_nothing

# libtool does not hand the short form, --coverage, to the linker.
COUNTERS = ["-fprofile-arcs", "-ftest-coverage"]
# A rank that a case has left without descriptors or room would complain that it cannot write its counts.
QUIET = {"GCOV_ERROR_FILE": os.devnull}


@dataclass(frozen=True)
class LineCounts:
    """Of the added or changed lines that have code. `unbuilt` has the C files that this build leaves out."""

    executed: int
    missed: Sequence[str]  # as in `path:12: text`
    unbuilt: Sequence[str]


def executed_in(tree: Path) -> dict[str, dict[int, bool]]:
    """For each file that was compiled with counters, whether each line with code was executed."""
    found: dict[str, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    notes = list(map(str, tree.rglob("*.gcno")))
    if not notes or not shutil.which("gcov"):
        return found
    command, top = ["gcov", "--json-format", "--stdout", *notes], os.path.realpath(tree)
    for unit in map(
        json.loads, subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
    ):
        for file in unit["files"]:
            path = os.path.realpath(os.path.join(unit["current_working_directory"], file["file"]))
            lines = found[os.path.relpath(path, top)]
            for line in file["lines"]:
                lines[line["line_number"]] |= line["count"] > 0
    return found


def count_lines(original: Path, patched: Path, touched: Sequence[str]) -> LineCounts | None:
    """None if there are no counts: gcov is missing, or is not that of the compiler."""
    counted = executed_in(patched)
    executed, missed = 0, []
    for path in (path for path in touched if path in counted):
        old, new = (text_or_nothing(tree / path).split("\n") for tree in (original, patched))
        blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        changed = (n + 1 for kind, _, _, first, end in blocks if kind != "equal" for n in range(first, end))
        for number in (number for number in changed if number in counted[path]):
            executed += counted[path][number]
            missed += [] if counted[path][number] else [f"{path}:{number}: {new[number - 1].strip()}"]
    unbuilt = [p for p in touched if p.endswith(".c") and p not in counted and (patched / p).exists()]
    return LineCounts(executed, missed, unbuilt) if counted else None
