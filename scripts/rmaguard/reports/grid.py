"""The grid report: a row for each cause and a column for each installation, unguarded and guarded."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rmaguard.catalogue.defects import Catalogue, Defect
from rmaguard.reports.own_fault import describe_harm, headline
from rmaguard.reports.triage import triage
from rmaguard.results.findings import Finding, group_by_cause
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import paragraph, printable

MARKS = {"fail": "X", "hazard": "!", "accepted": "a", "broken": "?", "pass": ".", "untested": "-"}
LEGEND = (
    "unguarded, then guarded:  X fails   ! hazard   a accepted   . does not show   ? broken   - not tested"
)


@dataclass(frozen=True)
class Cell:
    state: str  # a key of MARKS
    red: Sequence[Result] = ()
    passed: int = 0


@dataclass(frozen=True)
class Row:
    finding: Finding  # over all installations
    cells: Sequence[tuple[Cell, Cell]]

    @property
    def name(self) -> str:
        return self.finding.example.defect or f"new: {self.finding.example.case}"


class _Index:
    """The unguarded or the guarded results of one installation, by cause and by case."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.red: dict[str, list[Result]] = {}
        self.verdicts: dict[str, Counter[str]] = {}
        for result in results:
            for cause in result.causes if result.defect else [result.cause] * result.is_red:
                self.red.setdefault(cause, []).append(result)
            self.verdicts.setdefault(result.case, Counter())[result.verdict] += 1

    def cell(self, cause: str, defect: Defect | None, cases: set[str]) -> Cell:
        verdicts: Counter[str] = Counter()
        for case in cases & self.verdicts.keys():
            verdicts.update(self.verdicts[case])
        red = self.red.get(cause, [])
        if not red:
            state = "pass" if verdicts["pass"] else "broken" if verdicts["broken"] else "untested"
        elif all(result.accepted for result in red):
            state = "accepted"
        else:
            is_mild = (defect and defect.verdict == "hazard") or all(r.verdict == "hazard" for r in red)
            state = "hazard" if is_mild else "fail"
        return Cell(state, red, verdicts["pass"])


def rows_of(columns: Sequence[ResultFile], catalogue: Catalogue) -> list[Row]:
    """One row for each cause, the worst first. A row covers the cases in which any MPI shows the cause."""
    sides = [
        [_Index([r for r in saved.results if r.guarded == side]) for side in (False, True)]
        for saved in columns
    ]
    rows = []
    for finding in group_by_cause([result for saved in columns for result in saved.results], catalogue):
        key = (finding.example.cause, finding.defect, {result.case for result in finding.results})
        rows.append(Row(finding, [(bare.cell(*key), guarded.cell(*key)) for bare, guarded in sides]))
    return rows


def _marks(cells: tuple[Cell, Cell]) -> str:
    return "".join(MARKS[cell.state] for cell in cells)


def as_table(columns: Sequence[ResultFile], catalogue: Catalogue, details_command: str) -> str:
    lines = [line for saved in columns for line in describe_harm(saved, most=2)]
    for number, saved in enumerate(columns, 1):
        broken = sum(result.verdict == "broken" for result in saved.results)
        remarks = [f"BROKEN: {saved.error}"] if saved.error else [saved.coverage, *saved.remarks]
        remarks += [f"{broken} results are broken"] if broken else []
        lines.append(paragraph(f"{number:>2}  {saved.name}: {'; '.join(remarks)}", " " * 8, ""))
    rows = rows_of(columns, catalogue)
    if not rows:
        return "\n".join(
            [
                *lines,
                "",
                "No defect found."
                if any(r.was_tested for saved in columns for r in saved.results)
                else "No case could be tested.",
            ]
        )
    width = max(35, *(len(row.name) for row in rows))
    lines += ["", " " * width + "".join(f"{number:>3}" for number in range(1, len(columns) + 1))]
    lines += [f"{printable(row.name):<{width}} {' '.join(map(_marks, row.cells))}" for row in rows]
    lines += ["", LEGEND, ""]
    lines += [
        paragraph(f"{number:>2}  {saved.name}: {triage(saved, catalogue).outcome}", " " * 8, "")
        for number, saved in enumerate(columns, 1)
        if any(result.was_tested for result in saved.results)
    ]
    return "\n".join(
        [*lines, printable(f"Every finding, with its cures and their risks:  {details_command}")]
    )


def as_markdown_table(columns: Sequence[ResultFile], catalogue: Catalogue) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def plain(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", printable(text))

    lines = [text for saved in columns if saved.harmed for text in (f"**{plain(headline(saved))}**", "")]
    lines += [line(["defect", *(plain(saved.name) for saved in columns)]), "|---" * (len(columns) + 1) + "|"]
    for row in rows_of(columns, catalogue):
        marks = (f"`{marks}`" if marks.strip(".-") else marks[0] for marks in map(_marks, row.cells))
        lines.append(line([plain(row.name), *marks]))
    return "\n".join(lines)
