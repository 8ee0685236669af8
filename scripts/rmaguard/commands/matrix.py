"""rmaguard matrix"""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.child_check import check_in_a_child
from rmaguard.checking.matrix_file import Entry, environment_for, found_entries, named_entries
from rmaguard.checking.plan import name_filter
from rmaguard.checking.user_settings import parse_settings
from rmaguard.reports.grid import as_table
from rmaguard.reports.writing import verbose_command, warn_of_unmatched, write_reports
from rmaguard.results.acceptance import read_acceptances
from rmaguard.results.exit_status import exit_status
from rmaguard.results.result_file import ResultFile, matrix_document, read_installations, unchecked
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals, stop_if_interrupted
from rmaguard.system.memo import digest
from rmaguard.system.paths import cache_root, require_writable
from rmaguard.system.steps import locked
from rmaguard.system.terminal import paragraph, show


def _say(line: str) -> None:
    print(paragraph(line, "    ", ""), file=sys.stderr, flush=True)


def _entries(options: Namespace) -> list[Entry]:
    entries = named_entries([*filter(None, [options.mpi]), *options.mpis], options.file) or found_entries(
        os.environ
    )
    if not entries:
        raise Refusal("no MPI found on PATH, or among the modules, Spack's or conda's: name some with --mpi")
    return entries


def _check_options(options: Namespace) -> list[str]:
    values = ("only", "configuration", "jobs", "accept", "launcher", "hosts", "simulate_hosts")
    return [
        *(
            f"--{name.replace('_', '-')}={getattr(options, name)}"
            for name in values
            if getattr(options, name) is not None
        ),
        *(f"--env={setting}" for setting in options.env),
        *(
            f"--{flag.replace('_', '-')}"
            for flag in ("full", "build_only", "no_build")
            if getattr(options, flag)
        ),
    ]


def _check(entry: Entry, options: Namespace, result_file: Path) -> ResultFile | None:
    try:
        return check_in_a_child(
            entry, _check_options(options), environment_for(entry, os.environ), result_file
        )
    except Refusal as refusal:
        return unchecked(entry.name or entry.mpi, str(refusal))


def _finished_earlier(result_file: Path) -> ResultFile | None:
    with suppress(Refusal):
        saved = read_installations(result_file)[0]
        return saved if saved.is_complete else None
    return None


def _told_apart(columns: Sequence[ResultFile]) -> list[ResultFile]:
    counts = Counter(column.name for column in columns)
    return [
        c if counts[c.name] == 1 else c.named(f"{c.name} ({c.mpi.get('wrapper', n)})")
        for n, c in enumerate(columns)
    ]


def _check_all(entries: Sequence[Entry], options: Namespace, directory: Path) -> list[ResultFile]:
    mark, plan = directory / "unfinished", digest(entries, _check_options(options))
    resumes = mark.exists() and mark.read_text() == plan and not options.restart
    files = [
        directory
        / f"{number:02}-{re.sub(r'[^A-Za-z0-9.]+', '-', entry.name or entry.mpi).strip('-')[-60:]}.json"
        for number, entry in enumerate(entries, 1)
    ]
    for stale in () if resumes else files:
        stale.unlink(missing_ok=True)
    mark.write_text(plan)
    columns = []
    for number, (entry, file) in enumerate(zip(entries, files), 1):
        saved = _finished_earlier(file)
        what = "was checked before the interruption" if saved else f"its log is {file.with_suffix('.log')}"
        _say(f"[{number}/{len(entries)}] {entry.name or entry.mpi}: {what}")
        saved = saved or _check(entry, options, file)
        if saved:
            columns.append(saved.named(entry.name) if entry.name else saved)
    stop_if_interrupted()
    mark.unlink()
    return _told_apart(columns)


def main(options: Namespace) -> int:
    require_writable(options.json, options.junit, options.html)
    catalogue, entries = load_catalogue(), _entries(options)
    if options.list:
        print(*(entry.mpi or f"module {entry.name}" for entry in entries), sep="\n")
        return 0
    # Validate the shared options here, so that a mistake is reported once and not for each installation.
    parse_settings(options.env)
    name_filter([options.only or ""], catalogue)
    read_acceptances(options.accept, catalogue)

    directory = (options.out or cache_root() / "matrix" / digest(entries, _check_options(options))).absolute()
    directory.mkdir(parents=True, exist_ok=True)
    with deferred_signals(), locked(directory / "matrix", _say):
        columns = _check_all(entries, options, directory)
    try:
        write_reports(options, matrix_document(columns), columns, catalogue)
    finally:
        command = verbose_command([options.json or directory], options.defects)
        show(as_table(columns, catalogue, command) if columns else "All are built.", sys.stdout)
        warn_of_unmatched(columns)
    statuses = {2 if c.error else exit_status(c.results, options.fail_on, catalogue) for c in columns}
    return 1 if 1 in statuses else max(statuses, default=0)
