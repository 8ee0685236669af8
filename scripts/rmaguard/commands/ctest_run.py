"""One CTest test: one topic under one configuration."""

from __future__ import annotations

import io
import os
from argparse import Namespace

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.cure_trials import try_cures
from rmaguard.checking.harm import mark_harm
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress, tally
from rmaguard.checking.runner import Runner
from rmaguard.checking.survey import cases_of, probe_all
from rmaguard.checking.testbed import Testbed
from rmaguard.commands.ctest_plan import SKIPPED
from rmaguard.mpi.builds import Build
from rmaguard.mpi.installation import find_installation
from rmaguard.reports.summary import describe_finding, describe_reasons
from rmaguard.results.exit_status import FAIL_ON, exit_status
from rmaguard.results.findings import group_by_cause
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals


def main(options: Namespace) -> int:
    fail_on = os.environ.get("RMAGUARD_FAIL_ON", "").strip().lower() or "any"
    if fail_on not in FAIL_ON:
        raise Refusal(f"RMAGUARD_FAIL_ON is {fail_on!r}, but must be one of: {', '.join(FAIL_ON)}")
    build, catalogue = Build(options.build), load_catalogue()
    installation = find_installation(build.built_for()[0])
    configuration = installation.family.configuration_named(options.configuration)
    every_case = cases_of(build)
    cases = [c for c in every_case if c.topic == options.topic and c.runs_under(configuration) and not c.full]
    runner = Runner(Testbed(installation, build, catalogue), every_case, Progress(io.StringIO()))

    with deferred_signals():
        (probe,) = probe_all(runner, [configuration])
        if probe.obstacle:
            print(f"unsupported: {probe.obstacle}")
            return SKIPPED
        (results,) = runner.run("", [(Setup(configuration, options.guarded), cases)])
        results = runner.confirm_alone(results)
        failed = runner.cases_named(r.case for r in results if r.guarded and r.is_red)
        (bare,) = runner.run("", [(Setup(configuration), failed)])
        results = mark_harm(results + bare, catalogue)[: len(results)]
        findings = group_by_cause(results, catalogue)
        if findings and not options.guarded:
            (guarded,) = runner.run("", [(Setup(configuration, guarded=True), cases)])
            findings = try_cures(runner, findings, results + guarded)

    blocks = [describe_finding(finding, probe.components) for finding in findings]
    blocks += describe_reasons(results, "broken") + describe_reasons(results, "unsupported")
    print(*blocks, f"{installation.release}: {tally(results)}", sep="\n")
    if all(result.verdict == "unsupported" for result in results):
        return SKIPPED
    return exit_status(results, fail_on, catalogue)
