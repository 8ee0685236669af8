"""The short report of a check, which fits one screen."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.progress import tally
from rmaguard.reports.own_fault import describe_harm, of_the_mpi
from rmaguard.results.findings import Finding, group_by_cause
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import paragraph, printable, text_width

CLASSES = ("Silent wrong data", "Hangs and crashes", "Errors, leaks and warnings", "Hazards", "Accepted")
HEIGHT_OF_A_LOG = 40
JOB_LINE = "rmaguard run -- mpirun ..."


def screen_height() -> int:
    """The number of lines that a report may take: the terminal's less one, or a fixed number in a log."""
    return max(shutil.get_terminal_size().lines - 1, 23) if sys.stdout.isatty() else HEIGHT_OF_A_LOG


def _class_of(finding: Finding) -> str:
    example = finding.example
    if all(result.accepted for result in finding.results):
        return CLASSES[4]
    if example.verdict == "hazard":
        return CLASSES[3]
    return CLASSES[{"wrong data": 0, "hang": 1, "crash": 1}.get(example.symptom or "", 2)]


def _cures(saved: ResultFile) -> dict[str | None, list[Mapping[str, Any]]]:
    return {
        finding.get("defect"): [cure for cure in finding["cures"] if cure["verified"]]
        for finding in saved.document.get("findings", [])
    }


def _is_guard(cure: Mapping[str, Any]) -> bool:
    return bool(cure.get("automatic", cure["instruction"] == JOB_LINE))


def nothing_found(saved: ResultFile) -> str:
    if not any(result.was_tested for result in saved.results):
        return "No case could be tested."
    return "No defect of the MPI found." if saved.harmed else "No defect found."


def closing_line(saved: ResultFile) -> list[str]:
    if saved.harmed:
        return ["The guard does harm here: see the top of this report."]
    cures = _cures(saved)
    cured = sum(any(map(_is_guard, verified)) for verified in cures.values())
    if not cured:
        return []
    total = len(saved.document["findings"])
    return [f"In a job script, this cures {cured} of {total} here:  {JOB_LINE}"]


def _entries(findings: Sequence[Finding], saved: ResultFile, own_lines: int, width: int) -> list[str]:
    """The first `own_lines` causes get a line each, and the others only their names."""
    cures, lines = _cures(saved), []
    for heading in CLASSES:
        members = [finding for finding in findings if _class_of(finding) == heading]
        members.sort(key=lambda finding: finding.example.defect is not None)
        names = []
        for place, finding in enumerate(members):
            verified = cures.get(finding.example.defect, []) if finding.example.defect else []
            mark = "" if any(map(_is_guard, verified)) else "+" if verified else "*"
            name = (finding.example.defect or f"NEW {finding.example.case}") + mark
            if own_lines > 0:
                own_lines -= 1
                title = finding.defect.title if finding.defect else finding.example.detail
                line = printable(f"  {name:<33} {title}")
                lines += [f"{heading}:"] * (place == 0) + [
                    line if len(line) <= width else f"{line[: width - 3]}..."
                ]
            else:
                names.append(name)
        lead = "  " if len(names) < len(members) else f"{heading}: "
        lines += paragraph(lead + ", ".join(names), "  ", "").splitlines() if names else []
    return lines


def as_brief(saved: ResultFile, catalogue: Catalogue) -> str:
    findings = of_the_mpi(group_by_cause(saved.results, catalogue))
    opening = describe_harm(saved, most=2)
    opening += paragraph(f"{saved.name}, {saved.coverage}", "  ", "").splitlines()
    sides = (tally([r for r in saved.results if r.guarded == side]) or "not run" for side in (False, True))
    notes = [*saved.remarks, "Unguarded: {}. Guarded: {}.".format(*sides)]
    if broken := [result for result in saved.results if result.verdict == "broken"]:
        notes.insert(0, f"BROKEN {len(broken)}, as {broken[0].case}: {broken[0].detail[:120]}")
    if findings:
        notes.append("+ another cure works, * none does. More: rmaguard explain NAME, or check --verbose")
    ending = [line for note in notes for line in paragraph(note, "  ", "").splitlines()] + closing_line(saved)

    room = screen_height() - len(opening) - len(ending)
    choices = (
        _entries(findings, saved, own, text_width()) for own in range(min(len(findings), room), -1, -1)
    )
    entries = next((lines for lines in choices if len(lines) <= room), None)
    if entries is None:
        entries = [*_entries(findings, saved, 0, text_width())[: max(room - 1, 1)], "  and more"]
    return "\n".join([*opening, *(entries or [nothing_found(saved)]), *ending])
