"""The short report of a check, which fits one screen. What does not fit is counted, and never cut."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Collection, Sequence

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.progress import tally
from rmaguard.reports.own_fault import describe_harm
from rmaguard.reports.triage import (
    EXPORT_LINE,
    JOB_LINE,
    KINDS,
    NO_CURE,
    OBSERVE_LINE,
    WRONG_DATA,
    Triage,
    count,
    kind_of,
    manual_cures,
    triage,
)
from rmaguard.results.findings import Finding
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import paragraph, printable, text_width

HEIGHT_OF_A_LOG = 40
NARROWEST_TITLE = 40
MOST_PASSING = 2
# The parts of the report that list findings. A finding may be in all three.
UNEXPECTED, SUFFERED, LEFT = range(3)
Listed = Collection[tuple[int, str]]  # a part, and a finding's cause


def screen_height() -> int:
    """The number of lines that a report may take: the terminal's less one, or a fixed number in a log."""
    return max(shutil.get_terminal_size().lines - 1, 23) if sys.stdout.isatty() else HEIGHT_OF_A_LOG


def nothing_found(saved: ResultFile) -> str:
    if not any(result.was_tested for result in saved.results):
        return "No case could be tested."
    return "No defect of the MPI found." if saved.harmed else "No defect found."


def _prose(text: str) -> str:
    return paragraph(text, "  ", "")


def _command(purpose: str, command: str) -> str:
    """The command stays on one line, so that it can be copied."""
    fits = len(purpose) + len(command) + 2 <= text_width()
    return _prose(purpose) + ("  " if fits else "\n  ") + printable(command)


def cure_line(saved: ResultFile, found: Triage) -> list[str]:
    if saved.harmed:
        return [_prose("The guard does harm here: see the top of this report.")]
    if not found.suffered:
        return []
    if not found.cures_were_tried:
        return [_prose("No cure was tried. A whole `rmaguard check` tries them.")]
    if not found.cured:
        return [_prose(f"`rmaguard run` cures nothing that shows {found.configuration}.")]
    share = f"{len(found.cured)} of {len(found.suffered)} {found.configuration}"
    return [_command(f"In a job script, this cures {share}:", JOB_LINE)]


def observe_line(saved: ResultFile, found: Triage) -> list[str]:
    is_useful = (found.suffered or found.elsewhere) and not saved.harmed
    return [_command("To learn whether a job of yours is affected:", OBSERVE_LINE)] if is_useful else []


def export_line(found: Triage) -> list[str]:
    share = f"{len(found.patched)} of {len(found.suffered)}"
    return (
        [_command(f"For a new build, there are patches for {share}:", EXPORT_LINE)] if found.patched else []
    )


def _by_urgency(found: Triage) -> list[tuple[int, str]]:
    """Every entry that the report could list, in the order in which they get room."""
    left = [f for f in found.left if f.example.defect and found.cures_were_tried]
    left.sort(key=lambda f: (f.example.verdict != "fail", not manual_cures(f)))
    known = [f for f in found.suffered if f.example.defect]
    groups = (
        (UNEXPECTED, found.unexpected),
        (LEFT, [f for f in left if kind_of(f) == WRONG_DATA]),
        (SUFFERED, [f for f in known if kind_of(f) == WRONG_DATA]),
        (LEFT, left),
        (SUFFERED, known),
    )
    return list(dict.fromkeys((part, f.example.cause) for part, findings in groups for f in findings))


def _among(findings: Sequence[Finding], part: int, listed: Listed) -> list[Finding]:
    return [finding for finding in findings if (part, finding.example.cause) in listed]


def _heading(words: str, shown: int, total: int) -> str:
    return _prose(f"{words}:" if shown == total else f"{words} ({shown} of {total} shown):")


def _entry(finding: Finding, text: str, column: int) -> str:
    """The defect's name with the text in a column beside it, or below it on a narrow screen."""
    name = printable(f"  {finding.example.defect}")
    if text_width() - column < NARROWEST_TITLE:
        return f"{name}\n{paragraph(text, ' ' * 6)}"
    return paragraph(text, " " * column, name.ljust(column))


def _unexpected(found: Triage, listed: Listed) -> list[str]:
    lines = []
    for is_known, words in ((False, "NOT IN THE CATALOGUE"), (True, "NOT CURED as `rmaguard run` promises")):
        members = [f for f in found.unexpected if bool(f.example.defect) == is_known]
        shown = _among(members, UNEXPECTED, listed)
        if members:
            lines.append(_heading(words, len(shown), len(members)) if shown else f"{words}: {len(members)}")
        for finding in shown:
            example = finding.example
            what = finding.title if is_known else textwrap.shorten(example.detail, 160, placeholder=" ...")
            where = f"{example.defect or example.case} [{example.configuration}]"
            lines.append(paragraph(f"{where}, {example.symptom}: {what}", " " * 6, "  "))
    return lines


def _suffered(found: Triage, listed: Listed, column: int) -> list[str]:
    lines, counted = [], []
    for kind in KINDS:
        members = [f for f in found.suffered if f.example.defect and kind_of(f) == kind]
        if shown := _among(members, SUFFERED, listed):
            lines.append(_heading(kind.capitalize(), len(shown), len(members)))
            lines += [_entry(finding, finding.title, column) for finding in shown]
        elif members:
            counted.append(f"{kind.capitalize()}: {len(members)}.")
    counted += [f"Besides, accepted by the site: {len(found.accepted)}."] if found.accepted else []
    return [*lines, _prose(" ".join(counted))] if counted else lines


def _left(found: Triage, listed: Listed, column: int) -> list[str]:
    shown, lines = _among(found.left, LEFT, listed), []
    for finding in shown:
        cures = [printable(f"      Cure: {cure.instruction}") for cure in manual_cures(finding)[:1]]
        has_title_above = any((part, finding.example.cause) in listed for part in (UNEXPECTED, SUFFERED))
        if not has_title_above:
            lines.append(_entry(finding, finding.title, column))
        else:
            lines.append(
                printable(f"  {finding.example.defect}") if cures else _entry(finding, NO_CURE, column)
            )
        lines += cures
    if shown:
        return [_heading("What is left", len(shown), len(found.left)), *lines]
    return [f"What is left: {count(len(found.left), 'finding')}."] if found.left and found.cured else []


def _elsewhere(found: Triage) -> list[str]:
    places = Counter(finding.example.configuration for finding in found.elsewhere)
    counts = ", ".join(f"{number} with {name}" for name, number in places.most_common())
    return [_prose(f"Only in components not selected here: {counts}.")] if places else []


def _notes(saved: ResultFile) -> list[str]:
    if len(passing := saved.document.get("now_passing", [])) > MOST_PASSING:
        saved = ResultFile({**saved.document, "now_passing": [f"{len(passing)} entries"]}, saved.results)
    notes = saved.remarks
    if broken := [result for result in saved.results if result.verdict == "broken"]:
        detail = textwrap.shorten(broken[0].detail, 120, placeholder=" ...")
        notes.insert(0, f"BROKEN {count(len(broken), 'result')}, as {broken[0].case}: {detail}")
    return list(map(_prose, notes))


def as_brief(
    saved: ResultFile, catalogue: Catalogue, details_command: str = "rmaguard report --verbose"
) -> str:
    found = triage(saved, catalogue)
    opening = describe_harm(saved, most=2)
    if found.suffered or found.accepted or found.elsewhere:
        opening += [_prose(f"{saved.name}, {saved.coverage}: {found.total}"), *_notes(saved)]
        ending = [*export_line(found), *observe_line(saved, found), *_elsewhere(found)]
        ending += [_command("Every finding, with its cures and their risks:", details_command)]
    else:
        opening += [_prose(f"{saved.name}, {saved.coverage}"), *_notes(saved), nothing_found(saved)]
        sides = (
            tally([r for r in saved.results if r.guarded == side]) or "not run" for side in (False, True)
        )
        ending = [_prose("Unguarded: {}. Guarded: {}.".format(*sides))]
        ending += [_command("In detail:", details_command)] if saved.results else []

    def report(listed: Listed) -> str:
        names = [f.example.cause for part in (SUFFERED, LEFT) for f in _among(found.suffered, part, listed)]
        column = max(map(len, names), default=0) + 4
        blocks = (
            [*opening, *_unexpected(found, listed), *_suffered(found, listed, column)],
            [*cure_line(saved, found), *_left(found, listed, column)],
            ending,
        )
        return "\n\n".join("\n".join(block) for block in blocks if block)

    entries = _by_urgency(found)[: screen_height()]
    reports = (report(set(entries[:number])) for number in range(len(entries), 0, -1))
    return next((text for text in reports if text.count("\n") < screen_height()), report(()))
