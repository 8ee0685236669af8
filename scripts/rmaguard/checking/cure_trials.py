"""Tries the cures of each finding on the installation that is being checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmaguard.catalogue.cures import Cure
from rmaguard.checking.plan import Case, Setup
from rmaguard.checking.runner import Runner, Work
from rmaguard.results.findings import Finding, Trial
from rmaguard.results.result import Result

Tried = Sequence[tuple[tuple[Setup, Sequence[Case]], Sequence[Result]]]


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


def _beside(finding: Finding, results: Sequence[Result], guarded: bool) -> list[Result]:
    return [r for r in results if (r.configuration, r.guarded) == (finding.example.configuration, guarded)]


def _cures_of(runner: Runner, finding: Finding) -> list[tuple[Cure, Setup]]:
    configuration = runner.setup_of(finding.example).configuration
    cures = finding.defect.cures if finding.defect and not finding.example.guarded else ()
    runnable = [cure for cure in cures if cure.kind in ("setting", "mend") and not cure.is_partial]
    return [(cure, Setup(configuration, cure.kind == "mend", cure.settings)) for cure in runnable]


def trials_for(runner: Runner, findings: Sequence[Finding], results: Sequence[Result]) -> Work:
    """The runs that try the cures which the guard does not apply by itself."""
    work: dict[str, tuple[Setup, set[str]]] = {}
    for finding in findings:
        before = _beside(finding, results, guarded=False)
        names = {result.case for result in before if result.cause == finding.example.cause}
        # A cure must also break none of the canaries, the few basic cases that are cheap to run again.
        passing = runner.cases_named(result.case for result in before if result.verdict == "pass")
        names.update(case.name for case in passing if case.canary)
        for cure, setup in _cures_of(runner, finding):
            if not cure.automatic:
                work.setdefault(str(setup), (setup, set()))[1].update(names)
    return [(setup, runner.cases_named(names)) for setup, names in work.values()]


def try_cures(
    runner: Runner, findings: Sequence[Finding], results: Sequence[Result], earlier: Tried = ()
) -> list[Finding]:
    """Adds cure trials to the findings. It runs what neither the guarded results nor `earlier` ones show."""
    done = [pair for pair, _ in earlier]
    work = [pair for pair in trials_for(runner, findings, results) if pair not in done]
    tried = {
        str(setup): after for (setup, _), after in [*earlier, *zip(work, runner.run("Trying cures", work))]
    }

    def trial(finding: Finding, cure: Cure, setup: Setup) -> Trial:
        after = _beside(finding, results, guarded=True) if cure.automatic else tried[str(setup)]
        before = _beside(finding, results, guarded=False)
        # An uncured race says nothing about this cure, whichever run it shows in.
        races = {d.name for d in runner.catalogue if d.is_intermittent and d is not finding.defect}
        known = {r.case for r in before} - {r.case for r in after if r.defect in races}
        return Trial(cure, _objection(finding.example.cause, before, [r for r in after if r.case in known]))

    return [
        replace(f, trials=[trial(f, cure, setup) for cure, setup in _cures_of(runner, f)]) for f in findings
    ]
