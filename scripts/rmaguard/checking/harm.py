"""Finds the cases that pass unguarded and fail guarded. They are rmaguard's own fault, and not the MPI's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.plan import Setup
from rmaguard.checking.runner import Runner
from rmaguard.results.result import Result

# For each unguarded verdict, the guarded verdicts that are worse. `unsupported` is never better or worse.
WORSE = {"pass": ("hazard", "fail", "broken"), "hazard": ("fail", "broken")}


def mark_harm(results: Sequence[Result], catalogue: Catalogue) -> list[Result]:
    """Marks results that are worse guarded and revokes their acceptance. Unmended races are exempt."""
    races = {defect.name for defect in catalogue if defect.is_intermittent and not defect.is_mended}
    unguarded = {(r.case, r.configuration): r for r in results if not r.guarded}

    def is_harmed(result: Result) -> bool:
        bare = unguarded.get((result.case, result.configuration))
        if not result.guarded or bare is None or result.verdict not in WORSE.get(bare.verdict, ()):
            return False
        return not result.is_red or bool(result.causes - bare.causes - races)

    return [replace(r, harmed=True, accepted=None) if is_harmed(r) else r for r in results]


def confirm_harm(runner: Runner, results: Sequence[Result]) -> list[Result]:
    """Reruns each harmed case, so that the guard is not blamed for an MPI's race or a lost launch.

    The rerun's result counts if it fails unguarded, or if the first guarded result was `broken`.
    """
    suspects = [result for result in mark_harm(results, runner.catalogue) if result.harmed]
    work = [
        (Setup(probe.configuration, guarded), runner.cases_named(names))
        for name, probe in runner.probes.items()
        for guarded in (False, True)
        if (
            names := [
                r.case for r in suspects if r.configuration == name and (not guarded or r.verdict == "broken")
            ]
        )
    ]
    if not work:
        return list(results)
    again = (result for part in runner.run("Confirming what the guard made worse", work) for result in part)
    newer = {(r.case, r.configuration, r.guarded): r for r in again if r.guarded or r.is_red}
    return [newer.get((r.case, r.configuration, r.guarded), r) for r in results]
