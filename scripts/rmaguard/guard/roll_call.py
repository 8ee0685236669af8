"""Runs a job as a child, and then looks whether each of its ranks has reported that it had the shim."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rmaguard.system.paths import cache_root

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)


@contextmanager
def roll_directory() -> Iterator[Path]:
    """A temporary directory in which guarded ranks report. It is in the cache, which every host sees."""
    directory = tempfile.mkdtemp(prefix="roll-", dir=cache_root())
    try:
        yield Path(directory)
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def absentees(
    answers: Mapping[str, int], how: str = "unguarded", if_none: str = "no rank started MPI under the guard"
) -> str:
    """Says which ranks ran unguarded, or "". `answers` counts reports by SIZE.RANK, over all worlds."""
    worlds: dict[int, dict[int, int]] = {}
    for name, count in answers.items():
        if found := re.fullmatch(r"([0-9]+)\.([0-9]+)", name):
            worlds.setdefault(int(found[1]), {})[int(found[2])] = count
    for size, counts in worlds.items():
        starts = max(counts.values())
        if missing := [str(rank) for rank in range(size) if counts.get(rank, 0) < starts]:
            listed = ", ".join(missing[:10]) + (f" and {len(missing) - 10} more" if len(missing) > 10 else "")
            return f"rank{'s' * (len(missing) > 1)} {listed} of {size} ran {how}"
    return "" if worlds else if_none


def answers_in(directory: Path) -> dict[str, int]:
    return {path.name: path.lstat().st_size for path in directory.iterdir()}


def _is_at_the_terminal() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def run_as_child(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs the job and forwards signals, except the terminal's. Returns its status, or minus its signal."""
    job = subprocess.Popen(command, env=environment, close_fds=False)

    def pass_on(number: int, _: object) -> None:
        if number not in (signal.SIGINT, signal.SIGQUIT) or not _is_at_the_terminal():
            job.send_signal(number)

    for number in PASSED_ON:
        signal.signal(number, pass_on)
    return job.wait()
