"""Checks one of a site's installations in a process of its own."""

from __future__ import annotations

import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rmaguard.checking.matrix_file import Entry
from rmaguard.results.result_file import ResultFile, read_installations
from rmaguard.system.errors import Interrupted, Refusal
from rmaguard.system.interruption import stop_if_interrupted
from rmaguard.system.paths import SOURCE_ROOT


def _run(command: Sequence[str], environment: Mapping[str, str], log: Path) -> int:
    """If interrupted, it sends the child SIGTERM."""
    with (
        log.open("wb") as sink,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
        ) as check,
    ):
        try:
            while True:
                stop_if_interrupted()
                with suppress(subprocess.TimeoutExpired):
                    return check.wait(0.1)
        except Interrupted:
            check.send_signal(signal.SIGTERM)
            raise


def check_in_a_child(
    entry: Entry, options: Sequence[str], environment: Mapping[str, str], result_file: Path
) -> ResultFile | None:
    """The results, or None after a successful --build-only. The log lies beside the result file."""
    log = result_file.with_suffix(".log")
    command = [sys.executable, str(SOURCE_ROOT / "rmaguard"), "check", f"--json={result_file}"]
    command += [*options, *entry.options, *([f"--mpi={entry.mpi}"] if entry.mpi else [])]
    result_file.unlink(missing_ok=True)
    status = _run(command, environment, log)
    if "--build-only" in options and status == 0:
        return None
    if not result_file.exists():
        said = log.read_text(errors="replace").rpartition("rmaguard: ")[2].strip().splitlines()
        raise Refusal("\n".join(said[-8:]) or f"the check ended with status {status}")
    return read_installations(result_file)[0]
