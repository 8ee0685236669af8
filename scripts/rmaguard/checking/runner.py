"""Runs batches of cases, resumes after a crash or hang, and traces warnings and leaks to their case."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from rmaguard.catalogue.signatures import Circumstances, Sign
from rmaguard.checking.judging import defect_behind, is_explained_by, judge
from rmaguard.checking.launch import Ending, Launch, launch
from rmaguard.checking.observation import Observation, mends_aside, observe
from rmaguard.checking.plan import PROBE, Batch, Case, Setup, batches
from rmaguard.checking.probe import Probe, flavors_blamed_by, read_probe, verify_identity
from rmaguard.checking.progress import Progress
from rmaguard.checking.testbed import Testbed
from rmaguard.mpi.families.family import Configuration
from rmaguard.results.result import Result
from rmaguard.system.scheduling import run_mixed

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
SECONDS_OF_DOUBT = 3.0
ONLY_SHARED = " (only in a launch shared with other cases)"
Work = Sequence[tuple[Setup, Sequence[Case]]]


def confirmed(results: Sequence[Result], reruns: Sequence[Sequence[Result]]) -> list[Result]:
    """Marks the failures that have passed in a launch of their own."""
    passed = {(r.case, r.configuration, r.guarded) for (r,) in reruns if r.verdict == "pass"}
    return [
        replace(r, detail=r.detail + ONLY_SHARED, needs_neighbours=True)
        if (r.case, r.configuration, r.guarded) in passed
        else r
        for r in results
    ]


class Runner:
    def __init__(self, testbed: Testbed, cases: Sequence[Case], progress: Progress) -> None:
        self.catalogue = testbed.catalogue
        self.progress = progress
        self.probes: dict[str, Probe] = {}
        self.launches = 0
        self.hosts: set[str] = set()
        self.mends_aside: set[str] = set()
        self._finished: list[tuple[float, Result]] = []
        self._testbed = testbed
        self._cases = {case.name: case for case in cases}
        self._linked = testbed.build.built_for()[1]
        self._ran_alone: set[tuple[str, str]] = set()
        self._variants: dict[tuple[str, str], list[Case]] = {}
        self._probed: dict[str, tuple[Probe, Observation]] = {}
        self._probing: dict[str, threading.Lock] = {}

    def cases_named(self, names: Iterable[str]) -> list[Case]:
        wanted = set(names)
        return [case for case in self._cases.values() if case.name in wanted]

    def probe(self, configurations: Sequence[Configuration]) -> list[Probe]:
        found = self._in_parallel(self._probe_in, list(map(Setup, configurations)))
        self.probes.update((probe.configuration.name, probe) for probe, _ in found)
        return [probe for probe, _ in found]

    def _probe_in(self, setup: Setup) -> tuple[Probe, Observation]:
        """Probes a setup once. If a flavor of window ends the job, a new launch goes on without it."""
        with self._probing.setdefault(str(setup), threading.Lock()):
            signs: list[Sign] = []
            skipped: set[str] = set()
            while str(setup) not in self._probed:
                launched = self._start(Batch(setup, (self._cases[PROBE],)), sorted(skipped), 0.0)
                found = observe(launched)
                observation = found.observations[0]
                signs = observation.signs = [*signs, *observation.signs, *found.loose]
                was_cut_short = launched.ending is not Ending.EXITED or launched.status != 0
                if not was_cut_short or flavors_blamed_by(observation) <= skipped:
                    self._probed[str(setup)] = read_probe(launched, observation), observation
                skipped = flavors_blamed_by(observation)
            return self._probed[str(setup)]

    def _probe_for(self, setup: Setup) -> Probe:
        """That of the plain configuration, unless a flavor failed there, which this setup may cure."""
        plain = self.probes[setup.configuration.name]
        return self._probe_in(setup)[0] if plain.failed_flavors else plain

    def variants_of(self, sweep: Case, configuration: Configuration) -> list[Case]:
        key = (sweep.name, configuration.name)
        if key not in self._variants:
            found = observe(self._launch(Batch(Setup(configuration), (sweep,))))
            self._variants[key] = [sweep.with_variant(*variant) for variant in found.observations[0].variants]
            self._cases.update((variant.name, variant) for variant in self._variants[key])
        return self._variants[key]

    def guard_by(self, saved_check: Path) -> None:
        """From now on, guarded launches get what `run` would apply with this saved check."""
        self._testbed = replace(self._testbed, saved_check=saved_check)

    def run(self, title: str, work: Work) -> list[list[Result]]:
        """Runs each setup's cases. Returns one list of results for each setup, in the given order."""
        planned = [
            (index, batch)
            for index, pair in enumerate(work)
            for batch in batches(*pair, self._testbed.placement.spreads)
        ]
        planned.sort(key=lambda pair: -pair[1].effort)
        self.progress.begin(title, sum(len(batch.cases) for _, batch in planned))
        finished = self._run_batches([batch for _, batch in planned])
        by_key = {(index, r.case): r for (index, _), results in zip(planned, finished) for r in results}
        return [[by_key[index, case.name] for case in cases] for index, (_, cases) in enumerate(work)]

    def run_side_by_side(self, title: str, *works: Work) -> list[list[list[Result]]]:
        """As `run` for each, but no core idles while one of them waits for its last launches."""
        results = iter(self.run(title, [pair for work in works for pair in work]))
        return [[next(results) for _ in work] for work in works]

    def confirmations(self, results: Sequence[Result]) -> Work:
        """A launch for the first failure of each cause, unless it has had one of its own."""
        firsts: dict[str, Result] = {}
        for result in results:
            if result.is_red and not result.needs_neighbours:
                firsts.setdefault(result.cause, result)
        shared = [
            result
            for result in firsts.values()
            if not self._cases[result.case].own_job
            and (result.case, str(self.setup_of(result))) not in self._ran_alone
        ]
        shared.sort(key=lambda result: result.symptom != "hang")  # Hangs take longest, so start first.
        return [(self.setup_of(result), [self._cases[result.case]]) for result in shared]

    def confirm_alone(self, results: Sequence[Result]) -> list[Result]:
        return confirmed(results, self.run("Confirming each failure alone", self.confirmations(results)))

    def results_so_far(self, stopped_at: float) -> list[Result]:
        """The results up to an interruption, less the last failures, which the signal may have caused."""
        results: dict[tuple[str, str, bool], Result] = {}
        for moment, result in self._finished:
            if result.verdict in ("pass", "unsupported") or moment < stopped_at - SECONDS_OF_DOUBT:
                results.setdefault((result.case, result.configuration, result.guarded), result)
        return list(results.values())

    def setup_of(self, result: Result) -> Setup:
        return Setup(self.probes[result.configuration].configuration, result.guarded)

    def _in_parallel(self, job: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        with ThreadPoolExecutor(self._testbed.jobs) as pool:
            return list(pool.map(job, items))

    def _run_batches(self, planned: Sequence[Batch]) -> list[list[Result]]:
        """Runs long batches, which keep cores busy, side by side with short ones, which mostly sleep."""
        return run_mixed(self._run_batch, planned, lambda batch: batch.is_long, self._testbed.jobs)

    def _launch(self, batch: Batch, done_before: int = 0, whole: Batch | None = None) -> Launch:
        probe = self._probe_for(batch.setup)
        return self._start(
            batch,
            probe.unserved_flavors,
            probe.seconds,
            lambda done: self.progress.update(whole, done_before + done) if whole else None,
        )

    def _start(
        self,
        batch: Batch,
        unserved_flavors: Sequence[str],
        startup_seconds: float,
        on_progress: Callable[[int], None] = lambda _: None,
    ) -> Launch:
        launched = launch(self._testbed, batch, unserved_flavors, startup_seconds, on_progress)
        self.launches += 1
        self.hosts.update(e.text for journal in launched.journals for e in journal.events if e.kind == "host")
        self.mends_aside.update(mends_aside(launched))
        verify_identity(launched, self._testbed.installation, self._linked)
        return launched

    def _around(self, case: Case, setup: Setup) -> Circumstances:
        probe, release = self._probe_for(setup), self._testbed.installation.release
        facts = {("probe_osc", osc) for osc in probe.served.values() if osc}
        facts |= {("forced", "=".join(pair)) for pair in setup.configuration.components.items()}
        facts |= {("hosts", word) for word in self._testbed.placement.words_for(case)}
        return Circumstances(release, frozenset(facts), f"{release} configuration: {probe.components}")

    def _judge(self, observation: Observation, setup: Setup) -> Result:
        probe = self._probe_for(setup)
        if observation.case.name != PROBE:
            signs = [sign for sign in observation.signs if sign.shape not in probe.noise]
            observation = replace(observation, signs=signs)
        return judge(observation, setup, self._around(observation.case, setup), self.catalogue)

    def _run_batch(self, batch: Batch) -> list[Result]:
        setup = batch.setup
        results: list[Result] = []
        for case in batch.cases:
            if obstacle := self._testbed.placement.obstacle_to(case):
                results.append(
                    Result(case.name, setup.configuration.name, setup.guarded, "unsupported", None, obstacle)
                )
        is_probed = (
            setup == Setup(setup.configuration) or self.probes[setup.configuration.name].failed_flavors
        )
        if batch.cases[0].name == PROBE and is_probed:
            results.append(self._judge(self._probe_in(setup)[1], setup))
        while len(results) < len(batch.cases):
            more = self._run_until_stopped(Batch(setup, batch.cases[len(results) :]), len(results), batch)
            self._finished += [] if setup.cure else [(time.monotonic(), result) for result in more]
            results += more
        self.progress.finish(batch, results)
        return results

    def _run_until_stopped(self, rest: Batch, done_before: int, whole: Batch) -> list[Result]:
        """Launches `rest` once. Returns the results that can be trusted, at least the first case's."""
        setup = rest.setup
        found = observe(self._launch(rest, done_before, whole))
        observations = list(found.observations)
        if len(observations) == 1:
            self._ran_alone.add((rest.cases[0].name, str(setup)))
        if len(rest.cases) == 1:
            observations[0].signs += found.loose
            return [self._judge(observations[0], setup)]

        results = [self._judge(observation, setup) for observation in observations]
        loose = self._unexplained(setup, results, found.loose)
        taints = [place + 1 for place, observation in enumerate(observations) if observation.tainted]
        if taints:
            # What is new after a failure that corrupts memory may be its after-effect, so it runs again.
            doubtful = [place for place in range(taints[0], len(results)) if results[place].is_unexplained]
            if doubtful or loose:
                return results[: doubtful[0] if doubtful else taints[-1]]
        if not loose:
            return results
        # A hang at the job's end is slow to show, so one whose cause is known is not traced to a case.
        around = self._around(rest.cases[0], setup)
        homeless = [s for s in loose if s.symptom == "hang" and defect_behind(s, "", around, self.catalogue)]
        homeless += self._place_loose_signs(rest, observations, [s for s in loose if s not in homeless])
        observations[-1].signs += [replace(sign, text=sign.text + ONLY_SHARED) for sign in homeless]
        results = [self._judge(observation, setup) for observation in observations]
        return [*results[:-1], replace(results[-1], needs_neighbours=bool(homeless))]

    def _unexplained(self, setup: Setup, results: Sequence[Result], loose: Sequence[Sign]) -> list[Sign]:
        named = {result.defect for result in results}
        defects = [defect for defect in self.catalogue if defect.name in named]
        noise = self._probe_for(setup).noise
        return [sign for sign in loose if sign.shape not in noise and not is_explained_by(sign, defects)]

    def _place_loose_signs(
        self, batch: Batch, observations: Sequence[Observation], loose: list[Sign]
    ) -> list[Sign]:
        """Halves the batch until one case shows each sign. Returns the signs that no single case shows."""
        if len(observations) == 1 or not loose:
            observations[0].signs += loose
            return []
        middle, homeless = len(observations) // 2, []
        for part in (slice(middle), slice(middle, None)):
            half = Batch(batch.setup, batch.cases[part])
            shown = {sign.shape for sign in observe(self._launch(half)).loose} if loose else set()
            homeless += self._place_loose_signs(
                half, observations[part], [s for s in loose if s.shape in shown]
            )
            loose = [sign for sign in loose if sign.shape not in shown]
        return homeless + loose
