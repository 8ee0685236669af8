"""rmaguard check"""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from rmaguard.catalogue.defects import Catalogue, defect_named, load_catalogue
from rmaguard.checking.placement import parse_placement
from rmaguard.checking.progress import Progress, progress_display
from rmaguard.checking.result_writing import as_result_file
from rmaguard.checking.survey import Request, Survey, Unfinished, build_for, cases_of, chosen_cases, survey
from rmaguard.checking.user_settings import parse_settings
from rmaguard.mpi.installation import find_installation
from rmaguard.reports.brief import as_brief, screen_height
from rmaguard.reports.page import jinja
from rmaguard.reports.summary import summarize
from rmaguard.reports.writing import verbose_command, warn_of_unmatched, write_reports
from rmaguard.results.acceptance import read_acceptances
from rmaguard.results.exit_status import BISECT_SKIP, bisect_status, exit_status
from rmaguard.results.result_file import last_result_file, write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.paths import require_writable
from rmaguard.system.terminal import is_terminal, show


def _build_or_list(options: Namespace, request: Request, catalogue: Catalogue) -> int:
    installation = find_installation(options.mpi)
    with deferred_signals():
        build, _ = build_for(installation, request, Progress(sys.stderr))
    if options.list:
        cases = chosen_cases(cases_of(build, request.full), request, catalogue, installation)
        print(*(case.name for case in cases), sep="\n")
    else:
        print(
            f"Built in {build.directory}. The nodes that run `rmaguard check --no-build` must see it there."
        )
    return 0


def _report(done: Survey, options: Namespace, catalogue: Catalogue) -> None:
    saved, details_command = as_result_file(done), "rmaguard check --verbose"
    try:
        write_reports(options, saved.document, [saved], catalogue)
        with suppress(Refusal):
            write_document(last_result_file(), saved.document)
            details_command = verbose_command([], options.defects)
        if options.json and options.json.is_file():
            details_command = verbose_command([options.json], options.defects)
    finally:
        details = summarize(saved, catalogue, done)
        fits = options.verbose or details.count("\n") < screen_height()
        show("\n" + details if fits else as_brief(saved, catalogue, details_command), sys.stdout)
        warn_of_unmatched([saved])


def _check(options: Namespace, request: Request, catalogue: Catalogue) -> Survey:
    installation = find_installation(options.mpi)
    with deferred_signals():
        try:
            with progress_display(sys.stderr, is_terminal(sys.stderr)) as progress:
                done = survey(installation, request, catalogue, progress)
        except Unfinished as stop:
            _report(stop.partial, options, catalogue)
            raise
        _report(done, options, catalogue)
    return done


def _bisect(options: Namespace, request: Request, catalogue: Catalogue) -> int:
    """The exit status for `git bisect run`. Errors give 125 (skip), since git takes 2 for a bad commit."""
    try:
        name = defect_named(catalogue, options.bisect).name
        done = _check(options, replace(request, only=request.only or [name], guarded=False), catalogue)
    except (Refusal, OSError) as refusal:
        print(f"rmaguard: {refusal}", file=sys.stderr)
        return BISECT_SKIP
    status = bisect_status(name, done.results)
    print(
        {0: f"good: {name} does not show", 1: f"bad: {name} shows"}.get(
            status, f"skip: {name} cannot be tested"
        )
    )
    return status


def main(options: Namespace) -> int:
    catalogue = load_catalogue()
    request = Request(
        only=[options.only] if options.only else ["^io/"] if options.io_dir else [],
        configuration=options.configuration,
        full=options.full,
        settings=parse_settings(options.env),
        jobs=options.jobs,
        hdf5=options.hdf5,
        io_directory=options.io_dir,
        placement=parse_placement(options.launcher, options.hosts, options.simulate_hosts),
        may_build=not options.no_build,
        acceptances=read_acceptances(options.accept, catalogue),
    )
    if options.quick:
        if options.full or request.only:
            raise Refusal(
                "--quick chooses the cases itself, so it goes with none of --full, --only and --io-dir"
            )
        request = replace(
            request, quick=True, guarded=False, configuration=options.configuration or "default"
        )
    require_writable(options.json, options.junit, options.html)
    if options.html:
        jinja()
    if options.list or options.build_only:
        return _build_or_list(options, request, catalogue)
    if options.bisect is not None:
        return _bisect(options, request, catalogue)
    return exit_status(_check(options, request, catalogue).results, options.fail_on, catalogue)
