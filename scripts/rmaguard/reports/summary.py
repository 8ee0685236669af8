"""A check's findings in detail."""

from __future__ import annotations

import json
import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.probe import components_text
from rmaguard.checking.progress import tally
from rmaguard.checking.survey import Survey
from rmaguard.reports.brief import cure_line, export_line, nothing_found, observe_line
from rmaguard.reports.own_fault import describe_harm, of_the_mpi
from rmaguard.reports.triage import NO_CURE, count, triage
from rmaguard.results.findings import Finding, stored_findings
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import paragraph, printable

INDENT = " " * 6


def _sentence(text: str) -> str:
    # Open MPI's warning about a segment opens with three lines that say nothing.
    text = re.sub(
        r"A system call failed during shared memory .*? System call: (.*?) Error:", r"MPI warned of \1:", text
    )
    text = textwrap.shorten(text, 400, placeholder=" ...")
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def describe_finding(finding: Finding, components: str) -> str:
    """`components` are those that the default configuration selects."""
    example, defect = finding.example, finding.defect
    places = dict.fromkeys(result.configuration for result in (example, *finding.results))
    where = ", ".join(
        f"{name} ({components})" if name == "default" and components else name for name in places
    )
    cases = {result.case for result in finding.results}
    name = example.defect or "not in the catalogue"
    lines = [
        paragraph(f"{example.verdict.upper():<5} {name}   {example.symptom}   {where}", INDENT, ""),
        paragraph(_sentence(example.detail), INDENT),
        paragraph(
            f"Case: {example.case}"
            + (f" and {len(cases) - 1} more" if len(cases) > 1 else "")
            + ("; only when guarded" if example.guarded else "")
            + (", which is rmaguard's own fault" if example.harmed else ""),
            INDENT,
        ),
    ]
    if example.accepted:
        lines.append(paragraph(f"Accepted: {example.accepted}", INDENT))
    for cure in finding.verified_cures:
        risk = f"   Risk: {cure.risk}" if cure.risk else ""
        lines.append(paragraph(f"Cure, verified here:  {cure.instruction}{risk}", INDENT * 2, INDENT))
    if defect is None:
        facts = (
            f"{key} = {json.dumps(values[0] if len(values) == 1 else values)}"
            for key, values in example.facts.items()
        )
        lines += [paragraph(f"Facts: {', '.join(facts)}", INDENT * 2, INDENT)] if example.facts else []
        lines.append(
            printable(f"{INDENT}Run it again:  rmaguard check --only {shlex.quote(example.case + '$')}")
        )
        return "\n".join(lines)

    remarks = [
        f"`rmaguard run` should cure this, but {trial.objection}."
        for trial in finding.trials or ()
        if trial.objection and trial.cure.automatic
    ]
    if finding.trials is not None and not finding.verified_cures and not remarks:
        remarks.append(NO_CURE)
    remarks += [f"The fault is of {defect.layer}, not of the MPI."] if defect.layer else []
    remarks += [f"Fixed by {defect.fixed_by}."] if defect.fixed_by else []
    return "\n".join([*lines, paragraph(" ".join([*remarks, f"More: rmaguard explain {name}"]), INDENT)])


def describe_reasons(results: Sequence[Result], verdict: str) -> list[str]:
    matching = [result for result in results if result.verdict == verdict]
    reasons = Counter(result.detail for result in matching)
    lines = []
    for reason, number in reasons.most_common():
        if verdict == "broken":
            first = next(result for result in matching if result.detail == reason)
            text = f"BROKEN {count(number, 'result')}, as {first.case} [{first.configuration}]: "
            lines.append(paragraph(text + _sentence(reason), INDENT, ""))
        else:
            lines.append(paragraph(f"{number:>5} {verdict}: {_sentence(reason)}", INDENT, ""))
    return lines


def summarize(saved: ResultFile, catalogue: Catalogue, survey: Survey | None = None) -> str:
    """`survey` is the check that has just made `saved`. It adds what a result file does not hold."""
    every_finding = survey.findings if survey else stored_findings(saved, catalogue)
    configurations = saved.document.get("configurations", [])
    components = "".join(
        components_text(one["windows"], one["shmem"]) for one in configurations if one["name"] == "default"
    )
    blocks = ["\n".join(describe_harm(saved))] if saved.harmed else []
    heading = ", ".join(filter(None, (saved.name, saved.mpi.get("library"), saved.coverage)))
    blocks.append(paragraph(heading, "  ", ""))
    findings = of_the_mpi(every_finding)
    blocks += [describe_finding(finding, components) for finding in findings] or [nothing_found(saved)]
    blocks += describe_reasons(saved.results, "broken") + [paragraph(remark) for remark in saved.remarks]
    totals = describe_reasons(saved.results, "unsupported")
    for label, guarded in (("Unguarded:", False), ("Guarded:  ", True)):
        totals.append(f"{label} {tally([r for r in saved.results if r.guarded == guarded]) or 'not run'}")
    effort = f"; {survey.launches} launches, {survey.seconds:.0f} s" if survey else ""
    totals.append(
        f"{count(len(every_finding), 'finding')} in {count(len(configurations), 'configuration')}{effort}"
    )
    found = triage(saved, catalogue)
    return "\n\n".join(
        [
            *blocks,
            "\n".join(totals + cure_line(saved, found) + export_line(found) + observe_line(saved, found)),
        ]
    )
