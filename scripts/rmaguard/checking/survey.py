"""One whole check of an installation: probe, run, run guarded, confirm, try the cures."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.cure_trials import Tried, trials_for, try_cures
from rmaguard.checking.harm import confirm_harm, mark_harm
from rmaguard.checking.judging import is_ruled_out
from rmaguard.checking.placement import Placement, parse_placement, premises
from rmaguard.checking.plan import (
    PROBE,
    Case,
    Setup,
    fewest,
    name_filter,
    parse_listing,
    select,
    worth_probing,
)
from rmaguard.checking.probe import Probe
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import Runner, Work, confirmed
from rmaguard.checking.testbed import Testbed
from rmaguard.guard.saved_check import save_check, save_cured
from rmaguard.mpi.builds import Build, build_cases, build_hdf5
from rmaguard.mpi.families.family import DEFAULT, Configuration
from rmaguard.mpi.installation import Installation
from rmaguard.results.acceptance import Acceptance, Scope, apply_acceptances, unmatched
from rmaguard.results.findings import Finding, group_by_cause
from rmaguard.results.result import Result
from rmaguard.system.errors import Interrupted, Refusal
from rmaguard.system.interruption import stop_if_interrupted
from rmaguard.system.memo import stamps_of
from rmaguard.system.tools import answer_of


@dataclass(frozen=True)
class Request:
    """What to check. Without `guarded` the cases run unguarded only, and no cure is tried."""

    only: Sequence[str] = ()
    configuration: str | None = None
    full: bool = False
    settings: Mapping[str, str] = field(default_factory=dict)
    jobs: int | None = None
    guarded: bool = True
    hdf5: Path | None = None
    io_directory: Path | None = None
    placement: Placement = field(default_factory=Placement)
    may_build: bool = True
    acceptances: Sequence[Acceptance] = ()
    quick: bool = False

    @property
    def options(self) -> list[str]:
        """The command-line options that reproduce a result of this check."""
        values: dict[str, object] = {
            "hdf5": self.hdf5,
            "io-dir": self.io_directory,
            **self.placement.options,
        }
        options = [f"--{name}={value}" for name, value in values.items() if value]
        return [
            *options,
            *(f"--env={n}={value}" for n, value in self.settings.items()),
            *["--full"] * self.full,
        ]

    def is_whole(self, installation: Installation) -> bool:
        """Whether this is an unrestricted local check. Only such a check is saved for `run` to use."""
        is_narrowed = self.only or self.configuration or self.settings or self.io_directory
        # An MPI that only the site's launcher starts has no local check.
        return (
            self.guarded
            and (self.placement.is_local or not installation.has_own_launcher)
            and not is_narrowed
        )


@dataclass(frozen=True)
class Survey:
    installation: Installation
    parts: Mapping[str, Sequence[str]]
    probes: Sequence[Probe]
    results: Sequence[Result]
    findings: Sequence[Finding]
    launches: int
    seconds: float
    request: Request
    hosts: Sequence[str]
    mends_aside: Sequence[str]  # what guarded jobs went without, and why
    now_passing: Sequence[str]  # accepted failures
    unmatched_acceptances: Mapping[str, str]
    is_complete: bool


class Unfinished(Interrupted):
    """Raised when a signal stops a check. `partial` holds the results so far."""

    def __init__(self, stop: Interrupted, partial: Survey) -> None:
        super().__init__(stop.signal_number, stop.moment)
        self.partial = partial


def cases_of(build: Build, full: bool = False) -> list[Case]:
    return parse_listing(answer_of(build.cases, "--list"), full)


def chosen_cases(
    cases: Sequence[Case], request: Request, catalogue: Catalogue, installation: Installation
) -> list[Case]:
    chosen = select(cases, request.only, request.full, catalogue)
    if request.placement.is_simulated and not (chosen := [*filter(request.placement.spreads, chosen)]):
        raise Refusal("--only matches only cases that test a single node, which --simulate-hosts leaves out")
    return fewest(chosen, catalogue, installation.release.families) if request.quick else chosen


def _cases_under(
    runner: Runner, probe: Probe, cases: Sequence[Case], wanted: Callable[[str], bool]
) -> list[Case]:
    chosen = [case for case in cases if case.runs_under(probe.configuration)]
    # What goes wrong in every job is reported only for the probe, so --only must keep the probe.
    if (probe.noise or probe.failed_flavors) and all(case.name != PROBE for case in chosen):
        chosen += runner.cases_named([PROBE])
    for sweep in [case for case in chosen if case.sweep]:
        variants = runner.variants_of(sweep, probe.configuration)
        if probe.configuration != DEFAULT and DEFAULT.name in runner.probes:
            # Skip the faults that the sweep already injects under the default configuration.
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


def _to_guard(runner: Runner, unguarded: Sequence[Result], everything: bool) -> Work:
    """All of `default` and of each network, to find harm, and elsewhere what may be cured."""
    unmended = {defect.name for defect in runner.catalogue if not defect.is_mended}
    curable = {(r.case, r.configuration) for r in unguarded if r.causes - unmended}
    work = []
    for name, probe in runner.probes.items():
        whole = everything or name == DEFAULT.name or probe.configuration.is_network
        chosen = (
            r.case for r in unguarded if r.configuration == name and (whole or (r.case, name) in curable)
        )
        if not probe.obstacle:
            work.append((Setup(probe.configuration, guarded=True), runner.cases_named(chosen)))
    return work


def _follow_up(runner: Runner, unguarded: Sequence[Result], everything: bool) -> tuple[list[Result], Tried]:
    """Adds the guarded results. The confirmations and trials mostly wait, so they run beside those."""
    trials = trials_for(runner, group_by_cause(unguarded, runner.catalogue), unguarded)
    works = _to_guard(runner, unguarded, everything), runner.confirmations(unguarded), trials
    parts, reruns, tried = runner.run_side_by_side("Running them guarded, and trying cures", *works)
    results = [*confirmed(unguarded, reruns), *(result for part in parts for result in part)]
    return confirm_harm(runner, runner.confirm_alone(results)), list(zip(trials, tried))


def probe_all(runner: Runner, configurations: Sequence[Configuration]) -> list[Probe]:
    runner.progress.say(f"Probing {len(configurations)} configuration{'s' * (len(configurations) > 1)}")
    probes = runner.probe(configurations)
    for probe in probes:
        if probe.configuration.name == DEFAULT.name and probe.problem and not probe.has_started:
            raise Refusal(f"this MPI cannot run a job of two ranks here: {probe.problem}")
    return probes


def _chosen(built: Sequence[Configuration], cases: Sequence[Case], request: Request) -> list[Configuration]:
    if request.configuration is None:
        return worth_probing(built, cases, request.full)
    named = [known for known in built if known.name.split() == request.configuration.split()]
    if not worth_probing(named, cases, full=True):
        usable = ", ".join(known.name for known in worth_probing(built, cases, full=True))
        raise Refusal(f"--configuration {request.configuration!r} is none of those for these cases: {usable}")
    return named


def build_for(installation: Installation, request: Request, progress: Progress) -> tuple[Build, Path | None]:
    """Builds the cases, and the module for the HDF5 of --hdf5 if that is given."""
    hdf5 = request.hdf5 and build_hdf5(installation, request.hdf5.resolve(), progress.say, request.may_build)
    return build_cases(installation, progress.say, may_build=request.may_build), hdf5


def survey(installation: Installation, request: Request, catalogue: Catalogue, progress: Progress) -> Survey:
    if installation.site_launcher and not request.placement.launcher:
        if request.placement.is_simulated or not installation.launcher.is_absolute():
            raise Refusal(
                f"{installation.release} has no launcher of its own: name the site's with --launcher"
            )
        launcher, hosts = shlex.join(installation.site_launcher), ",".join(request.placement.hosts)
        request = replace(request, placement=parse_placement(launcher, hosts or None))
    with premises(request.placement, request.io_directory, installation.launcher) as (
        io_directory,
        simulation,
    ):
        build, hdf5 = build_for(installation, request, progress)
        usual_jobs = 2 if request.placement.launcher else min(max(6, len(os.sched_getaffinity(0)) // 8), 8)
        testbed = Testbed(installation, build, catalogue, request.settings, request.jobs or usual_jobs)
        testbed = replace(testbed, hdf5=hdf5, io_directory=io_directory, placement=request.placement)
        return _survey_on(replace(testbed, simulation=simulation), request, progress)


def _survey_on(testbed: Testbed, request: Request, progress: Progress) -> Survey:
    installation, catalogue, family = testbed.installation, testbed.catalogue, testbed.installation.family
    every_case = cases_of(testbed.build, request.full)
    cases = chosen_cases(every_case, request, catalogue, installation)
    parts = family.describe(installation.wrapper)
    runner = Runner(testbed, every_case, progress)

    start = time.monotonic()
    configurations = request.placement.configurations(installation, family.configurations(parts))
    probes = probe_all(runner, _chosen(configurations, cases, request))
    distinct = [probe for probe in probes if request.full or probe.obstacle or not probe.repeats(probes[0])]
    library = Path(probes[0].library)
    others = family.files_that_matter(installation.launcher, library, os.environ)
    stamps = stamps_of([library, installation.launcher, *others])
    scope = Scope(
        mpi=str(installation.release),
        cases=[case.name for case in every_case],
        sweeps=[case.topic.partition("/")[2] for case in every_case if case.sweep],
        configurations=[
            configuration.name for configuration in (*family.configurations(parts), *configurations)
        ],
        is_narrowed=bool(request.only or request.configuration or request.placement.is_simulated),
    )

    def conclude(results: Sequence[Result], is_complete: bool, tried: Tried = ()) -> Survey:
        results, now_passing = apply_acceptances(request.acceptances, scope.mpi, results)
        results = mark_harm(results, catalogue)
        findings = group_by_cause(results, catalogue)
        if request.guarded and is_complete:
            findings = try_cures(runner, findings, results, tried)
        return Survey(
            installation=installation,
            parts=parts,
            probes=distinct,
            results=results,
            findings=findings,
            launches=runner.launches,
            seconds=time.monotonic() - start,
            request=request,
            hosts=sorted(runner.hosts),
            mends_aside=sorted(runner.mends_aside),
            now_passing=now_passing if is_complete else [],
            unmatched_acceptances=unmatched(request.acceptances, scope, results) if is_complete else {},
            is_complete=is_complete,
        )

    try:
        results = _run_unguarded(runner, distinct, cases, name_filter(request.only, catalogue))
        saved = None
        tried: Tried = ()
        if request.is_whole(installation):
            stop_if_interrupted()
            causes = {cause for result in results for cause in result.causes}
            shown = [defect.name for defect in catalogue if defect.name in causes]
            ruled_out = [defect.name for defect in catalogue if is_ruled_out(defect, results)]
            saved = save_check(installation.launcher, stamps, shown, ruled_out, installation.release.variant)
            runner.guard_by(saved)
        if request.guarded:
            results, tried = _follow_up(runner, results, request.full)
        done = conclude(results, is_complete=True, tried=tried)
        stop_if_interrupted()
        # No single cure can be blamed for harm, so then none counts as seen to work.
        if saved and not any(result.harmed for result in done.results):
            cured = (f.defect for f in done.findings if any(cure.automatic for cure in f.verified_cures))
            save_cured(saved, (defect.name for defect in cured if defect))
        return done
    except Interrupted as stop:
        raise Unfinished(stop, conclude(runner.results_so_far(stop.moment), is_complete=False)) from None
