"""A validation in words: for a terminal, and as Markdown for a pull request."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from rmaguard.checking.progress import tally
from rmaguard.checking.survey import Request
from rmaguard.mpi.installation import Installation
from rmaguard.patching.line_counts import LineCounts
from rmaguard.patching.sides import Sides
from rmaguard.patching.validation import Validation
from rmaguard.results.comparison import BROKE, CHANGED, FIXED, SAME, UNTESTED, describe_group, grouped
from rmaguard.system.terminal import paragraph, printable

HEADINGS = {
    FIXED: "Turned green",
    BROKE: "Turned red",
    UNTESTED: "No longer tested",
    CHANGED: "Still red, with other causes",
}
MOST_LINES = 20


def method_of(sides: Sides, request: Request) -> list[str]:
    scope = f"those that match {request.only[0]}, and the defect's own" if request.only else "the whole suite"
    hosts = f", on {len(request.placement.hosts)} simulated hosts" if request.placement.hosts else ""
    return [f"Source: {sides.method}", f"Cases: {scope}, unguarded{', with --full' * request.full}{hosts}"]


def _lines(counts: LineCounts | None) -> tuple[str, list[str]]:
    if counts is None:
        return "Changed lines: not counted, which takes a build from --source with GCC and its gcov", []
    missed = [f"not executed: {line}" for line in counts.missed]
    if len(missed) > MOST_LINES:
        missed[MOST_LINES:] = [f"and {len(missed) - MOST_LINES} more lines, in the JSON file"]
    share = f"{counts.executed} of {counts.executed + len(counts.missed)}"
    heading = f"Changed lines with code that the cases executed: {share}"
    return heading, [*missed, *(f"not part of this build: {path}" for path in counts.unbuilt)]


def _sections(validation: Validation) -> list[tuple[str, list[str]]]:
    sections = []
    for kind, heading in HEADINGS.items():
        groups = grouped(validation.changes, kind)
        lines = list(map(describe_group, groups))
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [f"and {len(lines) - MOST_LINES} more causes, in the JSON file"]
        if groups or kind in (FIXED, BROKE):
            sections.append((f"{heading}: {sum(map(len, groups)) or 'none'}", lines))
    same = [change.subject for change in validation.changes if change.kind == SAME]
    return [*sections, (f"Unchanged: {tally(same) or 'none'}", []), _lines(validation.lines)]


def _reasons(validation: Validation) -> list[str]:
    fixed = [str(target) for target in validation.targets if target.is_fixed]
    return [*validation.objections, *fixed] or ["nothing regressed; no defect was expected to be fixed"]


def _facts(validation: Validation, facts: Sequence[str]) -> list[str]:
    loaded = [f"Patched code that the job loaded: {', '.join(validation.loaded[:8])}"]
    return [*facts, *(loaded if validation.loaded else [])]


def as_text(validation: Validation, subjects: Sequence[str], facts: Sequence[str]) -> str:
    lines = [paragraph(line, "    ", "") for line in (*subjects, *_facts(validation, facts))] + [""]
    for heading, entries in _sections(validation):
        lines += [heading, *(paragraph(entry, "      ", "  ") for entry in entries)]
    lines += ["", "REJECTED" if validation.objections else "ACCEPTED"]
    return "\n".join(lines + [paragraph(reason, "      ", "  ") for reason in _reasons(validation)])


def _plain(text: str) -> str:
    """Escapes text so that none of it becomes Markdown markup, a link or an @-mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))
    return re.sub(r"[@#](?=\w)", r"\g<0>&#8203;", escaped)


def as_markdown(validation: Validation, subjects: Sequence[str], facts: Sequence[str]) -> str:
    def listed(entries: Sequence[str]) -> str:
        return "\n".join(f"- {_plain(entry)}" for entry in entries)

    blocks = [
        f"### rmaguard: {'rejected' if validation.objections else 'accepted'}",
        listed(_reasons(validation)),
    ]
    for heading, entries in (*_sections(validation), ("Method", [*subjects, *_facts(validation, facts)])):
        blocks += [f"**{heading}**", listed(entries)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def how_to_use(components: Sequence[Path], installation: Installation, is_sites: bool) -> str:
    fits = "this installation" if is_sites else f"an {installation.release} that was configured the same way"
    opening = f"{', '.join(path.name for path in components)} can replace the component of {fits}."
    site = installation.wrapper if is_sites else None
    advice, command = installation.family.source_build.way_to_use(
        components[0].parent, installation.release, site
    )
    return f"{paragraph(f'{opening} {advice}')}\n  {command}"
