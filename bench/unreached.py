"""For library_coverage.py: sorts the lines that were not reached, by the look of their source."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from rmaguard.patching.line_counts import executed_in

REACHED, UNENTERED, OTHER = "reached", "in functions never entered", "other"
# Each is sought in a run of such lines, and in the line with code before it.
PATTERNS = {
    "failed allocations": r"(?i)OUT.OF.(RESOURCE|MEM)|NO_?MEM|(alloc|OBJ_NEW).*\n.*(NULL|\(!)",
    "error exits": r"SUCCESS *!=|!= *\w*SUCCESS|_ERR|_Err_|goto \w*(exit|fail|err|clean)|bort|== -1|-1 ==",
    "logging": r"(?i)verbose|opal_output|printf|debug",
}
# Only ROMIO's drivers for GPFS, Lustre and PVFS call the code of these files.
ELSEWHERE, FILES_FOR_ELSEWHERE = "other file systems", r"_aggregation|_nolock|opencoll_|threaded_io"
EXCUSED = ["failed allocations", ELSEWHERE]
KINDS = [REACHED, ELSEWHERE, *PATTERNS, UNENTERED, OTHER]


def runs_in(source: Sequence[str], executed: Mapping[int, bool]) -> Iterator[tuple[str, list[int]]]:
    """The runs of lines with code, each with its kind. In these sources a function ends with a leading }."""
    ends = [number for number, text in enumerate(source, 1) if text.startswith("}")]
    for _, numbers in groupby(sorted(executed), lambda number: sum(end < number for end in ends)):
        before = 0
        for is_reached, run in groupby(numbers, executed.__getitem__):
            lines = list(run)
            text = "\n".join(source[max(before - 2, 0) : lines[-1]])
            # A long run is a branch of its own, whatever error exits it has.
            fitting = (kind for kind, sign in PATTERNS.items() if len(lines) <= 8 and re.search(sign, text))
            yield REACHED if is_reached else next(fitting, OTHER) if before else UNENTERED, lines
            before = lines[-1]


def print_row(name: object, kinds: Counter[str]) -> None:
    total = sum(kinds.values())
    reachable = total - sum(kinds[kind] for kind in EXCUSED)
    shares = (f"{kinds[kind] / total:.0%}" for kind in KINDS)
    print(name, total, *shares, f"{kinds[REACHED] / reachable:.0%}", sep="\t")


def report(tree: Path, folders: Sequence[Path], listing: Path) -> None:
    counted, missed = executed_in(tree), []
    parts: dict[str, Counter[str]] = defaultdict(Counter)
    print("folder", "lines", *KINDS, f"reached, leaving aside {' and '.join(EXCUSED)}", sep="\t")
    for folder in (folder.relative_to(tree) for folder in folders):
        kinds: Counter[str] = Counter()
        for path in sorted(path for path in counted if Path(path).parent == folder):
            source = (tree / path).read_text("latin-1").split("\n")
            for kind, lines in runs_in(source, counted[path]):
                kind = ELSEWHERE if kind != REACHED and re.search(FILES_FOR_ELSEWHERE, path) else kind
                kinds[kind] += len(lines)
                if kind != REACHED:
                    first = source[lines[0] - 1].strip()
                    missed.append(f"{path}:{lines[0]}-{lines[-1]}\t{len(lines)}\t{kind}\t{first}\n")
        if kinds:
            print_row(folder, kinds)
            parts["ROMIO" if "romio" in str(folder) else "osc" if "osc" in folder.parts else "ompio"] += kinds
    for name, kinds in parts.items():
        print_row(f"all of {name}", kinds)
    listing.write_text("".join(missed))
    print(f"The lines that were not reached are in {listing}")
