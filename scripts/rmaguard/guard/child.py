"""Runs a job as a child, for the modes of `run` that have something to do after it."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)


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
