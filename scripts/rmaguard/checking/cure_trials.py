"""Tries the cures of each finding on the installation that is being checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmaguard.catalogue.cures import Cure
from rmaguard.checking.plan import Setup
from rmaguard.checking.runner import Runner
from rmaguard.results.findings import Finding, Trial
from rmaguard.results.result import Result


def _objection(cause: str, before: Sequence[Result], after: Sequence[Result]) -> str:
    """Why the cure failed, or "". Its cases must pass, unless they also failed for another cause."""
    earlier = {result.case: result for result in before}
    for result in after:
        was = earlier[result.case]
        if result.verdict == "pass" or (result.is_red and result.causes <= was.causes - {cause}):
            continue
        if was.cause == cause:
            return f"{result.case} is still {result.verdict}"
        # A mend may take away the very step that another case holds or fails.
        if was.verdict == "pass" and not (result.guarded and result.verdict == "unsupported"):
            return f"it makes {result.case} {result.verdict}"
    ran = {result.case for result in after}
    return "" if all(result.case in ran for result in before if result.cause == cause) else "it was not run"


def try_cures(runner: Runner, findings: Sequence[Finding], results: Sequence[Result]) -> list[Finding]:
    """Adds cure trials to the findings. Automatic cures reuse the guarded results; the others are run."""
    work: dict[str, tuple[Setup, set[str]]] = {}

    def results_beside(finding: Finding, guarded: bool) -> list[Result]:
        return [
            r for r in results if (r.configuration, r.guarded) == (finding.example.configuration, guarded)
        ]

    def cures_of(finding: Finding) -> list[tuple[Cure, Setup]]:
        configuration = runner.setup_of(finding.example).configuration
        cures = finding.defect.cures if finding.defect and not finding.example.guarded else ()
        runnable = [cure for cure in cures if cure.kind in ("setting", "mend") and not cure.is_partial]
        return [(cure, Setup(configuration, cure.kind == "mend", cure.settings)) for cure in runnable]

    for finding in findings:
        before = results_beside(finding, guarded=False)
        names = {result.case for result in before if result.cause == finding.example.cause}
        # A cure must also break none of the canaries, the few basic cases that are cheap to run again.
        passing = runner.cases_named(result.case for result in before if result.verdict == "pass")
        names.update(case.name for case in passing if case.canary)
        for cure, setup in cures_of(finding):
            if not cure.automatic:
                work.setdefault(str(setup), (setup, set()))[1].update(names)

    planned = [(setup, runner.cases_named(names)) for setup, names in work.values()]
    tried = dict(zip(work, runner.run("Trying cures", planned)))

    def trial(finding: Finding, cure: Cure, setup: Setup) -> Trial:
        after = results_beside(finding, guarded=True) if cure.automatic else tried[str(setup)]
        before = results_beside(finding, guarded=False)
        # An uncured race says nothing about this cure, whichever run it shows in.
        races = {d.name for d in runner.catalogue if d.is_intermittent and d is not finding.defect}
        known = {r.case for r in before} - {r.case for r in after if r.defect in races}
        return Trial(cure, _objection(finding.example.cause, before, [r for r in after if r.case in known]))

    return [replace(f, trials=[trial(f, cure, setup) for cure, setup in cures_of(f)]) for f in findings]
