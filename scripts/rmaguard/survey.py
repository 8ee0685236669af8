"""One whole check of an installation: probe, run, run guarded, confirm, try the cures."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .build import Build
from .errors import Refusal
from .families.family import DEFAULT, Configuration
from .findings import Finding, group_by_cause, try_cures
from .installation import Installation
from .memo import stamps_of
from .plan import Case, Setup, parse_listing
from .probe import Probe
from .runner import Runner
from .saved_check import save_check
from .tools import answer_of
from .verdict import Result, is_ruled_out


@dataclass(frozen=True)
class Survey:
    installation: Installation
    parts: Mapping[str, Sequence[str]]
    probes: Sequence[Probe]
    results: Sequence[Result]
    findings: Sequence[Finding]
    launches: int
    seconds: float


def cases_of(build: Build, full: bool = False) -> list[Case]:
    return parse_listing(answer_of(build.cases, "--list"), full)


def _cases_under(
    runner: Runner, probe: Probe, cases: Sequence[Case], wanted: Callable[[str], bool]
) -> list[Case]:
    chosen = [case for case in cases if case.runs_under(probe.configuration)]
    for sweep in [case for case in chosen if case.sweep]:
        variants = runner.variants_of(sweep, probe.configuration)
        if probe.configuration != DEFAULT:
            # The calls that the default makes too have been failed there.
            known = {variant.name for variant in runner.variants_of(sweep, DEFAULT)}
            variants = [variant for variant in variants if variant.name not in known]
        chosen += [variant for variant in variants if wanted(variant.name)]
    return chosen


def _run_unguarded(
    runner: Runner, probes: Sequence[Probe], cases: Sequence[Case], wanted: Callable[[str], bool]
) -> list[Result]:
    work = [
        (Setup(p.configuration), _cases_under(runner, p, cases, wanted)) for p in probes if not p.obstacle
    ]
    results = [result for results in runner.run("Running the cases", work) for result in results]
    return results + [
        Result(case.name, probe.configuration.name, False, "unsupported", detail=probe.obstacle)
        for probe in probes
        for case in cases
        if probe.obstacle and case.runs_under(probe.configuration)
    ]


def _run_guarded(runner: Runner, unguarded: Sequence[Result], everything: bool) -> list[Result]:
    """The whole default configuration, to show that the guard breaks nothing; elsewhere, what it may cure."""
    unmended = {defect.name for defect in runner.catalogue if not defect.is_mended}
    curable = {(r.case, r.configuration) for r in unguarded if r.causes - unmended}
    work = []
    for name, probe in runner.probes.items():
        whole = everything or name == DEFAULT.name
        chosen = (
            r.case for r in unguarded if r.configuration == name and (whole or (r.case, name) in curable)
        )
        if not probe.obstacle:
            work.append((Setup(probe.configuration, guarded=True), runner.cases_named(chosen)))
    return [result for results in runner.run("Running them guarded", work) for result in results]


def probe_all(runner: Runner, configurations: Sequence[Configuration]) -> list[Probe]:
    runner.progress.say(f"Probing {len(configurations)} configuration{'s' * (len(configurations) > 1)}")
    probes = runner.probe(configurations)
    for probe in probes:
        if probe.configuration == DEFAULT and not probe.served and probe.problem:
            raise Refusal(f"this MPI cannot run a job of two ranks here: {probe.problem}")
    return probes


def survey(
    runner: Runner,
    installation: Installation,
    parts: Mapping[str, Sequence[str]],
    configurations: Sequence[Configuration],
    cases: Sequence[Case],
    wanted: Callable[[str], bool],
    full: bool,
    is_whole: bool,
) -> Survey:
    """A check that `is_whole` is saved for `run`, and its guarded cases run under what `run` then applies."""
    start = time.monotonic()
    probes = probe_all(runner, configurations)
    distinct = [probe for probe in probes if full or probe.obstacle or not probe.repeats(probes[0])]
    library = Path(probes[0].library)
    others = installation.family.files_that_matter(installation.launcher, library, os.environ)
    stamps = stamps_of([library, installation.launcher, *others])
    results = _run_unguarded(runner, distinct, cases, wanted)
    if is_whole:
        causes = {cause for result in results for cause in result.causes}
        shown = [defect.name for defect in runner.catalogue if defect.name in causes]
        ruled_out = [defect.name for defect in runner.catalogue if is_ruled_out(defect, results)]
        runner.guard_by(save_check(installation.launcher, stamps, shown, ruled_out))
    results = runner.confirm_alone(results + _run_guarded(runner, results, full))
    findings = try_cures(runner, group_by_cause(results, runner.catalogue), results)
    return Survey(installation, parts, distinct, results, findings, runner.launches, time.monotonic() - start)
