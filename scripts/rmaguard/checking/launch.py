"""Runs one batch as one MPI job, under the watchdog, and leaves nothing of it behind."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from rmaguard.checking.journals import Journal, Journals
from rmaguard.checking.ledger import Ledger, files_in
from rmaguard.checking.plan import Batch, Case
from rmaguard.checking.testbed import Testbed
from rmaguard.checking.watchdog import Watchdog
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import stop_if_interrupted
from rmaguard.system.io_folders import fresh_folder_in
from rmaguard.system.paths import cache_root, temporary_root
from rmaguard.system.processes import ProcessTree, read_proc

# Seconds without progress, as the watchdog counts them.
PATIENCE_IN_A_CASE = 2.0
PATIENCE_AT_START_AND_EXIT = 20.0
PATIENCE_OF_A_STAGE = 3.0  # A launcher that ends a job sleeps for 2 seconds between its signals.
# On other hosts the watchdog sees no process, and sees the reports only through a shared file system.
PATIENCE_ELSEWHERE = 20.0
PATIENCE_IN_A_QUEUE = 600.0
BETWEEN_LOOKS = 0.08
LAST_WORDS = 0.1  # for the other ranks to report, after one has abandoned the launch

LONGEST_OUTPUT = 1 << 20


class Ending(Enum):
    EXITED = "exited"
    ABANDONED = "abandoned"
    HUNG = "hung"


@dataclass(frozen=True)
class Launch:
    """The raw record of one MPI job: how it ended, its output, its journals and its leftovers."""

    batch: Batch
    ending: Ending
    status: int
    seconds: float
    output: str
    guest_output: str
    journals: Sequence[Journal]
    leftovers: Sequence[str]  # paths, or "sysv" for a System V segment
    lingering: Sequence[str]  # the names of processes


@contextmanager
def _private_directory(testbed: Testbed) -> Iterator[Path]:
    # Other hosts must see the directory, so for them it goes into the cache, beside the build.
    shared = {} if testbed.placement.is_local else {"TMPDIR": str(cache_root())}
    root = temporary_root({**os.environ, **shared, **testbed.user_settings})
    directory = Path(tempfile.mkdtemp(prefix="rmaguard-", dir=root))
    try:
        for name in ("tmp", "reports"):
            (directory / name).mkdir()
        (directory / "cases").symlink_to(testbed.build.cases)
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def _io_folder(testbed: Testbed, batch: Batch) -> Iterator[dict[str, str]]:
    """Makes a folder under --io-dir if the batch has I/O cases, and yields the variable that names it."""
    has_files = any(case.name.startswith(("io/", "explore/")) for case in batch.cases)
    with fresh_folder_in(testbed.io_directory if has_files else None) as folder:
        yield {"RMAGUARD_IO_DIR": str(folder)} if folder else {}


def _patience(journals: Sequence[Journal], case: Case, startup_seconds: float, is_elsewhere: bool) -> float:
    if any(journal.abandoned for journal in journals):
        return 0.0 if all(journal.abandoned for journal in journals) else LAST_WORDS
    if asked := max((journal.patience for journal in journals), default=0):
        return asked
    if case.stage:
        return PATIENCE_OF_A_STAGE + 2 * startup_seconds
    if is_elsewhere:
        return PATIENCE_ELSEWHERE if journals else PATIENCE_IN_A_QUEUE
    started = len(journals) >= case.ranks and all(journal.rank is not None for journal in journals)
    ending = all(journal.is_finalizing for journal in journals)
    return PATIENCE_IN_A_CASE if started and not ending else PATIENCE_AT_START_AND_EXIT


def _watch(
    tree: ProcessTree,
    reports: Journals,
    patience: Callable[[Sequence[Journal]], float],
    on_progress: Callable[[int], None],
) -> Ending:
    watchdog = Watchdog()
    while not tree.ends_within(BETWEEN_LOOKS):
        stop_if_interrupted()
        journals = reports.catch_up()
        on_progress(min((journal.cases_ended for journal in journals), default=0))
        progress = tuple((journal.progress, journal.abandoned) for journal in journals)
        if watchdog.stalled_seconds(progress, tree.members) >= patience(journals):
            return Ending.ABANDONED if any(journal.abandoned for journal in journals) else Ending.HUNG
    return Ending.EXITED


def _lingering_processes(tree: ProcessTree) -> list[str]:
    watchdog = Watchdog()
    while members := tree.members():
        if watchdog.stalled_seconds(len(members), tree.members) >= PATIENCE_IN_A_CASE:
            break
        stop_if_interrupted()
        time.sleep(0.02)
    return [read_proc(pid, "comm").decode(errors="replace").strip() for pid in members]


def _text_of(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(LONGEST_OUTPUT).decode(errors="replace")


def launch(
    testbed: Testbed,
    batch: Batch,
    unserved_flavors: Sequence[str],
    startup_seconds: float,
    on_progress: Callable[[int], None],
) -> Launch:
    """Runs the batch as one job. `unserved_flavors` and `startup_seconds` come from the probe."""
    stop_if_interrupted()
    with _private_directory(testbed) as directory, _io_folder(testbed, batch) as io_settings:
        reports, output = directory / "reports", directory / "output"
        case, spreads = batch.cases[0], testbed.placement.spreads(batch.cases[0])
        is_elsewhere = (spreads or bool(testbed.placement.launcher)) and not testbed.simulation
        orders = {**io_settings, "RMAGUARD_UNSERVED_FLAVORS": ",".join(unserved_flavors)}
        orders.update({"RMAGUARD_SPREAD": "1"} if spreads else {})
        if spreads and "osc" not in batch.setup.configuration.components:
            orders["RMAGUARD_NEEDS_ALL_FLAVORS"] = "1"
        command, environment = testbed.prepare(batch, directory / "tmp", reports, orders)

        start = time.monotonic()
        roots = testbed.simulation.roots if testbed.simulation else [""]
        journals, ledger = Journals(reports), Ledger(reports / "ledger", time.time(), roots)
        try:
            tree = ProcessTree(command, environment, directory, output)
        except OSError as problem:
            raise Refusal(f"cannot start {command[0]}: {problem}") from None
        try:
            ending = _watch(
                tree, journals, lambda now: _patience(now, case, startup_seconds, is_elsewhere), on_progress
            )
            lingering = _lingering_processes(tree) if ending is Ending.EXITED else []
        finally:
            if is_elsewhere:
                tree.ask_to_end(seconds=5)  # Only the launcher can reach its ranks.
            ledger.add_held_by(tree.freeze())
            status = tree.end()
            segments = ledger.remove_segments()
        return Launch(
            batch=batch,
            ending=ending,
            status=status,
            seconds=time.monotonic() - start,
            output=_text_of(output),
            guest_output="\n".join(map(_text_of, sorted(reports.glob("output.*")))),
            journals=journals.catch_up(),
            leftovers=segments + files_in(directory / "tmp"),
            lingering=lingering,
        )
