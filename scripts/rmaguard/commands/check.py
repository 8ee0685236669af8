"""rmaguard check"""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence

from ..build import build_cases
from ..catalogue import load_catalogue
from ..errors import Refusal
from ..families.family import Configuration
from ..installation import find_installation
from ..interruption import deferred_signals
from ..places import require_writable
from ..plan import Case, name_filter, select, worth_probing
from ..preload import foreign_entries
from ..progress import progress_display
from ..result_file import write_json
from ..runner import Runner
from ..summary import summarize
from ..survey import cases_of, survey
from ..terminal import is_terminal, show
from ..testbed import Testbed
from ..verdict import exit_status


def parse_settings(assignments: Sequence[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments:
        found = re.fullmatch(r"\s*([A-Za-z_]\w*)\s*=(.*?)\r?\n?", assignment, re.ASCII | re.DOTALL)
        if not found:
            raise Refusal(f"--env {assignment!r} is not of the form NAME=VALUE")
        name, value = found.groups()
        if name == "LD_PRELOAD":
            value = ":".join(filter(None, [settings.get(name), *map(_preloadable, foreign_entries(value))]))
        settings[name] = value
    return settings


def _preloadable(library: str) -> str:
    """The ranks run in another directory, and the loader would only warn about a missing library."""
    if "/" not in library:
        return library
    if not os.path.isfile(library):
        raise Refusal(f"--env LD_PRELOAD names {library}, which is no file (the list splits at spaces too)")
    return os.path.abspath(library)


def _chosen(built: Sequence[Configuration], cases: Sequence[Case], options: Namespace) -> list[Configuration]:
    if options.configuration is None:
        return worth_probing(built, cases, options.full)
    named = [known for known in built if known.name.split() == options.configuration.split()]
    if not worth_probing(named, cases, full=True):
        usable = ", ".join(known.name for known in worth_probing(built, cases, full=True))
        raise Refusal(f"--configuration {options.configuration!r} is none of those for these cases: {usable}")
    return named


def main(options: Namespace) -> int:
    settings = parse_settings(options.env)
    if options.json:
        require_writable(options.json)
    catalogue = load_catalogue()
    installation = find_installation(options.mpi)
    jobs = options.jobs or min(max(6, len(os.sched_getaffinity(0)) // 8), 8)

    with deferred_signals(), progress_display(sys.stderr, is_terminal(sys.stderr)) as progress:
        build = build_cases(installation, progress.say)
        every_case = cases_of(build, options.full)
        cases = select(every_case, options.only, options.full, catalogue)
        if not options.list:
            parts = installation.family.describe(installation.wrapper)
            configurations = _chosen(installation.family.configurations(parts), cases, options)
            runner = Runner(Testbed(installation, build, catalogue, settings, jobs), every_case, progress)
            wanted = name_filter(options.only, catalogue)
            is_whole = not (options.only or options.configuration or settings)
            done = survey(runner, installation, parts, configurations, cases, wanted, options.full, is_whole)

    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return 0
    try:
        if options.json:
            write_json(options.json, done)
    finally:
        show("\n" + summarize(done), sys.stdout)
    return exit_status(done.results, options.fail_on, catalogue)
