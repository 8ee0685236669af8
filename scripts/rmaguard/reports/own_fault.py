"""What every report says first if the guard has made a case worse."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from rmaguard.results.findings import Finding
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import paragraph

ADVICE = (
    "Do not use `rmaguard run` or `env` with this MPI as they are, and please report it. "
    "RMAGUARD_LOG=1 shows which mends act, and RMAGUARD_DISABLE=NAME switches one off."
)
INDENT = " " * 6


def headline(saved: ResultFile) -> str:
    number = len(saved.harmed)
    cases = "1 case is" if number == 1 else f"{number} cases are"
    return f"RMAGUARD'S OWN FAULT: {cases} worse guarded than unguarded on {saved.name}."


def describe_harm(saved: ResultFile, most: int | None = None) -> list[str]:
    """The lines that report harm done by the guard: one example for each of the first `most` causes."""
    if not saved.harmed:
        return []
    examples = {result.cause or result.detail: result for result in reversed(saved.harmed)}
    lines = [paragraph(headline(saved), INDENT, "")]
    for result in list(reversed(examples.values()))[:most]:
        detail = textwrap.shorten(result.detail, 120 if most else 400, placeholder=" ...")
        what = f"{result.case} [{result.configuration}], {result.symptom or result.verdict}: {detail}"
        lines.append(paragraph(what, INDENT + "  ", INDENT))
    return "\n".join([*lines, paragraph(ADVICE, INDENT)]).splitlines()


def of_the_mpi(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if not all(result.harmed for result in finding.results)]
