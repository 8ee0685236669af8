"""rmaguard diff"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.results.comparison import (
    BROKE,
    CHANGED,
    FIXED,
    UNTESTED,
    Change,
    compare,
    describe_group,
    grouped,
)
from rmaguard.results.result_file import ResultFile, read_installations
from rmaguard.system.terminal import paragraph, show

HEADINGS = {
    BROKE: "Broke",
    FIXED: "Fixed",
    UNTESTED: "No longer tested",
    CHANGED: "Still red, with other causes",
}


def _pairs(
    olds: Sequence[ResultFile], news: Sequence[ResultFile]
) -> list[tuple[ResultFile | None, ResultFile | None]]:
    """Pairs old and new installations by name, or else by wrapper, since an upgrade can change a name."""
    if len(olds) == len(news) == 1:
        return [(olds[0], news[0])]
    left, pairs = list(news), []
    for old in olds:
        others = [new for new in left if new.name not in {saved.name for saved in olds}]
        twins = [new for new in left if new.name == old.name]
        twins += [new for new in others if old.mpi.get("wrapper", 0) == new.mpi.get("wrapper")]
        pairs.append((old, twins[0] if twins else None))
        left = [new for new in left if new is not pairs[-1][1]]
    return [*pairs, *((None, new) for new in left)]


def _is_regression(change: Change) -> bool:
    """Whether a result that is not accepted became worse or `broken`. `unsupported` does not count."""
    if change.new is None or change.new.accepted:
        return False
    return change.kind == BROKE or (change.kind == UNTESTED and change.new.verdict == "broken")


def _doubt(old: ResultFile, new: ResultFile, changes: Sequence[Change]) -> str:
    """Why these two checks cannot show that there is no regression, or "" if they can."""
    for age, saved in (("old", old), ("new", new)):
        if not saved.is_complete:
            return f"The {age} check was stopped after {len(saved.results)} results."
    has_pair = any(c.old and c.new and c.old.was_tested and c.new.was_tested for c in changes)
    return "" if has_pair or old.error else "No case was tested in both."


def _describe(changes: Sequence[Change]) -> list[str]:
    lines = []
    for kind, heading in HEADINGS.items():
        if groups := grouped(changes, kind):
            lines.append(f"  {heading}: {sum(map(len, groups))}")
        for group in groups:
            reason = group[0].subject.accepted if kind == BROKE else None
            lines.append(
                paragraph(describe_group(group) + (f" Accepted: {reason}" if reason else ""), " " * 8, "    ")
            )
    return lines or ["  Nothing changed."]


def main(options: Namespace) -> int:
    races = {defect.name for defect in load_catalogue() if defect.is_intermittent}
    lines, regressions, doubts, has_compared = [], 0, 0, False
    for old, new in _pairs(read_installations(options.old), read_installations(options.new)):
        lines.append(paragraph(" -> ".join(saved.name if saved else "none" for saved in (old, new))))
        if new and new.error:
            lines.append(paragraph(f"Could not be checked: {new.error}", "    ", "  "))
            regressions += bool(old and not old.error)
        elif old and new:
            changes, has_compared = compare(old.results, new.results, races), True
            lines += _describe(changes)
            regressions += sum(map(_is_regression, changes))
            if doubt := _doubt(old, new, changes):
                lines.append(paragraph(doubt, "    ", "  "))
                doubts += 1
        else:
            lines.append("  No longer tested." if old else "  New, with nothing to compare.")
    doubts += not has_compared
    verdict = f"{regressions or 'No'} regression{'s' * (regressions != 1)}."
    lines.append(
        "These files cannot show whether there are regressions." if doubts and not regressions else verdict
    )
    show("\n".join(lines), sys.stdout)
    return 1 if regressions else 2 if doubts else 0
