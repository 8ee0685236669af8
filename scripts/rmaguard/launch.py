"""Runs one batch as one MPI job, under the watchdog, and leaves nothing of it behind."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from .build import Build
from .errors import Refusal
from .guard import Guard
from .installation import Installation
from .interruption import stop_if_interrupted
from .journals import Journal, Journals
from .leftovers import Ledger, files_in
from .places import temporary_root
from .plan import Batch, Setup
from .preload import foreign_entries, preloading
from .processes import ProcessTree, read_proc
from .watchdog import Watchdog

# Seconds without progress, as the watchdog counts them.
PATIENCE_IN_A_CASE = 2.0
PATIENCE_AT_START_AND_EXIT = 20.0
LAST_WORDS = 0.1  # for the other ranks to report, after one has abandoned the launch

LONGEST_OUTPUT = 1 << 20


class Ending(Enum):
    EXITED = "exited"
    ABANDONED = "abandoned"
    HUNG = "hung"


@dataclass(frozen=True)
class Launch:
    """All that one job showed."""

    batch: Batch
    ending: Ending
    status: int
    output: str
    journals: Sequence[Journal]
    leftovers: Sequence[str]


@dataclass(frozen=True)
class Testbed:
    """What all the launches of one check have in common."""

    installation: Installation
    build: Build
    guard: Guard
    user_settings: Mapping[str, str] = field(default_factory=dict)
    jobs: int = 1

    def environment(self, setup: Setup, temporary: Path) -> dict[str, str]:
        """The launcher's. The user's --env outranks all but the configuration and a cure on trial."""
        family = self.installation.family
        environment = {
            **family.test_settings(self.installation.release),
            **{name: value for name, value in os.environ.items() if not name.startswith("GTEST_")},
            **{name: value for name, value in self.user_settings.items() if name != "LD_PRELOAD"},
            **setup.configuration.settings,
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary)),
            **family.temporary_settings(temporary),
            **setup.cure,
        }
        guard = self.guard if setup.guarded else Guard([], {})
        environment.update(guard.changes(environment))
        environment.update(preloading(environment, [*guard.libraries, self.build.injector]))
        return environment

    def command(self, ranks: int, environment: Mapping[str, str]) -> list[str]:
        launcher = self.installation.family.local_launch(self.installation.launcher, ranks)
        # The user's preload may need libmpi, so the launcher does not get it.
        preloads = foreign_entries(self.user_settings.get("LD_PRELOAD", ""))
        ranks_only = ["env", f"LD_PRELOAD={':'.join([*preloads, environment['LD_PRELOAD']])}"]
        # env would take a path that holds = for one more variable.
        return [*launcher, *(ranks_only if preloads else []), "./cases"]


@contextmanager
def _private_directory(testbed: Testbed) -> Iterator[Path]:
    root = temporary_root({**os.environ, **testbed.user_settings})
    directory = Path(tempfile.mkdtemp(prefix="rmaguard-", dir=root))
    try:
        for name in ("tmp", "reports"):
            (directory / name).mkdir()
        (directory / "cases").symlink_to(testbed.build.cases)
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def _patience(journals: Sequence[Journal], ranks: int) -> float:
    if any(journal.abandoned for journal in journals):
        return 0.0 if all(journal.abandoned for journal in journals) else LAST_WORDS
    started = len(journals) >= ranks and all(journal.rank is not None for journal in journals)
    ending = all("MPI_Finalize" in journal.step for journal in journals)
    return PATIENCE_IN_A_CASE if started and not ending else PATIENCE_AT_START_AND_EXIT


def _watch(tree: ProcessTree, reports: Journals, ranks: int, on_progress: Callable[[int], None]) -> Ending:
    watchdog = Watchdog()
    next_look = 0.0
    while not tree.has_ended():
        stop_if_interrupted()
        time.sleep(0.01)
        if time.monotonic() < next_look:
            continue
        next_look = time.monotonic() + 0.05
        journals = reports.catch_up()
        on_progress(min((journal.cases_ended for journal in journals), default=0))
        progress = tuple((journal.progress, journal.abandoned) for journal in journals)
        pids = [tree.pid, *(journal.pid for journal in journals)]
        if watchdog.stalled_seconds(progress, pids) >= _patience(journals, ranks):
            return Ending.ABANDONED if any(journal.abandoned for journal in journals) else Ending.HUNG
    return Ending.EXITED


def _lingering_processes(tree: ProcessTree) -> list[str]:
    watchdog = Watchdog()
    while (members := tree.members()) and watchdog.stalled_seconds(
        len(members), members
    ) < PATIENCE_IN_A_CASE:
        stop_if_interrupted()
        time.sleep(0.02)
    return [f"the process {read_proc(pid, 'comm').decode(errors='replace').strip()}" for pid in members]


def launch(
    testbed: Testbed, batch: Batch, unserved_flavors: Sequence[str], on_progress: Callable[[int], None]
) -> Launch:
    stop_if_interrupted()
    ranks = batch.cases[0].ranks
    with _private_directory(testbed) as directory:
        reports, output = directory / "reports", directory / "output"
        (reports / "cases").write_text("".join(case.gtest_name + "\n" for case in batch.cases))
        environment = testbed.environment(batch.setup, directory / "tmp")
        environment["RMAGUARD_REPORTS"] = str(reports)
        environment["RMAGUARD_UNSERVED_FLAVORS"] = ",".join(unserved_flavors)
        if ranks * testbed.jobs > len(os.sched_getaffinity(0)):
            environment["RMAGUARD_YIELD"] = "1"

        journals, ledger = Journals(reports), Ledger(reports / "ledger", time.time())
        try:
            tree = ProcessTree(testbed.command(ranks, environment), environment, directory, output)
        except OSError as problem:
            raise Refusal(f"cannot start {testbed.installation.launcher}: {problem}") from None
        try:
            ending = _watch(tree, journals, ranks, on_progress)
            leftovers = _lingering_processes(tree) if ending is Ending.EXITED else []
        finally:
            ledger.add_held_by(tree.freeze())
            status = tree.end()
            segments = ledger.remove_leftovers()
        with output.open("rb") as file:
            text = file.read(LONGEST_OUTPUT).decode(errors="replace")
        leftovers += segments + files_in(directory / "tmp")
        return Launch(batch, ending, status, text, journals.catch_up(), leftovers)
