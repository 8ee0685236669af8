"""The end of `rmaguard run` with --observe or a log: one report on what the ranks have counted."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.guard.choice import Guard
from rmaguard.guard.exposures import by_defect, counts_in
from rmaguard.guard.job_guard import has_unknown_insides, tell
from rmaguard.guard.roll_call import absentees, answers_in, standing_aside
from rmaguard.guard.variables import log_file
from rmaguard.mpi.release import Release
from rmaguard.reports.ending import JobEnding, how_it_ended, sightings_since
from rmaguard.reports.exposure import JobReport, worst_first
from rmaguard.results.result_file import write_document
from rmaguard.system.errors import Refusal


@dataclass(frozen=True)
class Run:
    """What is known of a job that has ended. `sizes` are those of its output before it began."""

    roll: Path
    status: int
    signals: Sequence[int]
    sizes: dict[int, int]


def _gap(roll: Path, release: Release | None, guard: Guard) -> str:
    if release is None or len(guard.libraries) < 2:
        return "the library that watches MPI calls was not loaded"
    if has_unknown_insides(release):
        return f"the shim cannot watch most calls of {release}"
    absent = absentees(answers_in(roll), "without the shim", "no rank started MPI under the shim")
    return absent or "; ".join(standing_aside(roll))


def _add_to_log(text: str) -> None:
    try:
        log = os.open(
            log_file(os.environ),
            os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK,
            0o600,
        )
        with open(log, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError:
        sys.stderr.write(text)


def report_on(run: Run, options: Namespace, release: Release | None, guard: Guard) -> None:
    """Whatever goes wrong here, the exit status stays the job's."""
    roll, status, how = run.roll, run.status, how_it_ended(run.status, run.signals)
    try:
        catalogue = load_catalogue()
        damaged_file = os.readlink(roll / "lost") if (roll / "lost").is_symlink() else ""
        report = JobReport(
            mpi=str(release or "its MPI"),
            options=["--mpi", options.mpi] if options.mpi else [],
            command=options.job,
            status=128 - status if status < 0 else status,
            met=worst_first(by_defect(counts_in(roll)), catalogue, bool(damaged_file)),
            gap=_gap(roll, release, guard),
            is_guarded=not options.observe,
            damaged_file=damaged_file,
            ending=JobEnding(how, sightings_since(run.sizes, catalogue) if how else ()),
        )
        if options.observe:
            print(report.as_text(), end="", file=sys.stderr, flush=True)
        elif report.met or damaged_file:
            _add_to_log(report.as_text())
        if options.json:
            write_document(options.json, report.as_document())
    except (Refusal, OSError) as problem:
        tell(f"cannot report on the job: {problem}")
