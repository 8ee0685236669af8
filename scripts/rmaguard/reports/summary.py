"""A check's findings in detail."""

from __future__ import annotations

import json
import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

from rmaguard.checking.probe import Probe
from rmaguard.checking.progress import tally
from rmaguard.checking.survey import Survey
from rmaguard.reports.brief import closing_line, nothing_found
from rmaguard.reports.own_fault import describe_harm, of_the_mpi
from rmaguard.results.findings import Finding
from rmaguard.results.result import Result
from rmaguard.results.result_file import ResultFile
from rmaguard.system.terminal import paragraph

INDENT = " " * 6


def _sentence(text: str) -> str:
    # Open MPI's warning about a segment opens with three lines that say nothing.
    text = re.sub(
        r"A system call failed during shared memory .*? System call: (.*?) Error:", r"MPI warned of \1:", text
    )
    text = textwrap.shorten(text, 400, placeholder=" ...")
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def describe_finding(finding: Finding, probes: Mapping[str, Probe]) -> str:
    example, defect = finding.example, finding.defect
    places = dict.fromkeys(result.configuration for result in (example, *finding.results))
    components = probes[example.configuration].components
    where = ", ".join(
        f"{name} ({components})" if name == "default" and components else name for name in places
    )
    cases = {result.case for result in finding.results}
    name = defect.name if defect else "not in the catalogue"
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
        lines.append(f"{INDENT}Run it again:  rmaguard check --only {shlex.quote(example.case + '$')}")
        return "\n".join(lines)

    remarks = [
        f"`rmaguard run` should cure this, but {trial.objection}."
        for trial in finding.trials or ()
        if trial.objection and trial.cure.automatic
    ]
    if finding.trials is not None and not finding.verified_cures and not remarks:
        remarks.append("No setting or mend cures it here.")
    remarks += [f"The fault is of {defect.layer}, not of the MPI."] if defect.layer else []
    remarks += [f"Fixed in {defect.fixed_in}."] if defect.fixed_in else []
    return "\n".join([*lines, paragraph(" ".join([*remarks, f"More: rmaguard explain {name}"]), INDENT)])


def describe_reasons(results: Sequence[Result], verdict: str) -> list[str]:
    matching = [result for result in results if result.verdict == verdict]
    reasons = Counter(result.detail for result in matching)
    lines = []
    for reason, number in reasons.most_common():
        if verdict == "broken":
            first = next(result for result in matching if result.detail == reason)
            text = f"BROKEN {_count(number, 'result')}, as {first.case} [{first.configuration}]: "
            lines.append(paragraph(text + _sentence(reason), INDENT, ""))
        else:
            lines.append(paragraph(f"{number:>5} {verdict}: {_sentence(reason)}", INDENT, ""))
    return lines


def summarize(survey: Survey, saved: ResultFile) -> str:
    probes = {probe.configuration.name: probe for probe in survey.probes}
    blocks = ["\n".join(describe_harm(saved))] if saved.harmed else []
    blocks.append(
        paragraph(f"{survey.installation.release}, {survey.probes[0].library}, {saved.coverage}", "  ", "")
    )
    findings = of_the_mpi(survey.findings)
    blocks += [describe_finding(finding, probes) for finding in findings] or [nothing_found(saved)]
    blocks += describe_reasons(survey.results, "broken") + [paragraph(remark) for remark in saved.remarks]
    totals = describe_reasons(survey.results, "unsupported")
    for label, guarded in (("Unguarded:", False), ("Guarded:  ", True)):
        totals.append(f"{label} {tally([r for r in survey.results if r.guarded == guarded]) or 'not run'}")
    totals.append(
        f"{_count(len(survey.findings), 'finding')} in {_count(len(probes), 'configuration')}; "
        f"{survey.launches} launches, {survey.seconds:.0f} s"
    )
    return "\n\n".join([*blocks, "\n".join(totals + closing_line(saved))])
