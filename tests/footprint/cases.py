"""Compares the footprint of each case that is right unguarded, and of the explorer's programs on windows."""

import io
import tempfile
from collections import Counter
from dataclasses import dataclass, replace

from declarations import lasting, undeclared
from metering import GUARDED, OBSERVED, UNGUARDED, metered, under

from rmaguard.checking.plan import PROBE, Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import Runner
from rmaguard.checking.survey import cases_of
from rmaguard.checking.testbed import Testbed
from rmaguard.exploring.explorer import Explorer
from rmaguard.guard.choice import Guard


@dataclass(frozen=True)
class Metered(Testbed):
    meter: str = ""
    observer: Guard = None

    def _executable(self):
        return under(self.meter, "./cases")

    def prepare(self, *arguments):
        command, environment = super().prepare(*arguments)
        return command, {**environment, **(self.observer.changes(environment) if self.observer else {})}


def measured(testbed, mode, run):
    """What `run(testbed, setup)` gives in this mode, and the counts of each stretch."""
    build, family = testbed.build, testbed.installation.family
    default = family.configurations(family.describe(testbed.installation.wrapper))[0]
    with (
        metered((build.calls, build.shim)) as (settings, counts),
        tempfile.TemporaryDirectory("", "roll-") as roll,
    ):
        facts = {"RMAGUARD_OBSERVE": "1", "RMAGUARD_ROLL": roll}
        observer = Guard([build.calls, build.shim], {}, facts) if mode == OBSERVED else None
        log = {"RMAGUARD_LOG": f"{roll}/footprint-log"} if mode == GUARDED else {}
        testbed = replace(testbed, user_settings={**settings, **log}, observer=observer)
        return run(testbed, Setup(default, guarded=mode == GUARDED)), counts()


def compare_cases(testbed, is_chosen, repeats=3):
    """The number of cases that were compared, and a sentence for each difference that lasts."""
    every_case, probes = cases_of(testbed.build), {}

    def measure(mode, cases):
        """The counts of those that pass."""

        def run(testbed, setup):
            runner = Runner(testbed, every_case, Progress(io.StringIO()))
            if mode not in probes:
                runner.probe([setup.configuration])
            runner.probes = probes.setdefault(mode, runner.probes)
            return runner.run("", [(setup, cases)])[0]

        results, counts = measured(testbed, mode, run)
        passed = [case for case, result in zip(cases, results) if result.verdict == "pass"]
        return {case: counts[case.name] for case in passed if case.name in counts}

    def differences(case, mode, bare_runs, runs):
        if not all(case in run for run in bare_runs):
            return []
        if not (counts := [run[case] for run in runs if case in run]):
            return [f"it passes only unguarded, and not {mode}"]
        return [*undeclared([run[case] for run in bare_runs], counts, mode).values()]

    # A stage's ranks are those of other jobs. The guard follows a short write before any mend fires.
    chosen = (case for case in every_case if is_chosen(case) and "short_write" not in case.name)
    bare = measure(UNGUARDED, [case for case in chosen if not case.stage and case.name != PROBE])
    found = []
    for mode in (OBSERVED, GUARDED):
        # early-unlink leaves no segment for those of that topic to remove.
        cases = [case for case in bare if mode == OBSERVED or "FinalizeOrder" not in case.topic]
        bare_runs, runs = [bare], []
        while cases and len(runs) <= repeats:
            bare_runs += [measure(UNGUARDED, cases)] if runs else []
            runs.append(measure(mode, cases))
            cases = [case for case in cases if differences(case, mode, bare_runs, runs)]
        found += [f"{case.name}: {one}" for case in cases for one in differences(case, mode, bare_runs, runs)]
    return len(bare), found


def compare_explorers_programs(testbed, ranks, seed, rules, count):
    """For as many of the first programs as are right unguarded. Gives their number too."""

    def measure(mode):
        outcome, counts = measured(
            testbed,
            mode,
            lambda testbed, setup: Explorer(testbed, setup).search(ranks, seed, 0, 600, rules, count),
        )
        return outcome.failed_program, sum(counts.values(), Counter())

    while (first := measure(UNGUARDED))[0] is not None:
        count = first[0]
    found = []
    for mode in (OBSERVED, GUARDED):
        failed, counts = measure(mode)
        found += [f"program {failed} fails {mode}"] if failed is not None else []
        found += (
            lasting(lambda mode: measure(mode)[1], mode, first[1], counts).values() if failed is None else []
        )
    return count, found
