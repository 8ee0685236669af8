"""Runs a job as a child, for the modes of `run` that have something to do after it.

The job must get each signal once. One that was sent to this process alone is passed on. One that was sent
to the whole process group, as by a terminal, or to every process, as by a scheduler, has reached it already.
A bystander in the same group tells the two apart.
"""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from rmaguard.system.inheritance import Signals
from rmaguard.system.processes import status_fields

PR_SET_PDEATHSIG = 1
# This process stops along with the job, or a shell would not see that it has.
AWAITED = signal.valid_signals() - {
    signal.SIGKILL,
    signal.SIGSTOP,
    signal.SIGTSTP,
    signal.SIGTTIN,
    signal.SIGTTOU,
}
# For each number that it reads, it says whether it has that signal too. A scheduler may be slow.
# It is no fork of this process, so that a signal to everything named rmaguard does not reach it.
BYSTANDER = """
import os, signal
while number := os.read(0, 1):
    os.write(1, b"y" if signal.sigtimedwait(number, 0.2) else b"n")
"""


def _has_too(bystander: subprocess.Popen[bytes], number: int) -> bool:
    assert bystander.stdin and bystander.stdout
    with suppress(OSError):
        bystander.stdin.write(bytes([number]))
        return bystander.stdout.read(1) == b"y"
    signal.sigtimedwait([signal.SIGPIPE], 0)  # That of the write is not for the job.
    return False


def _has_reached(job: int, bystander: subprocess.Popen[bytes], number: int) -> bool:
    if number == signal.SIGCONT and status_fields(str(bystander.pid))[:1] == [b"T"]:
        bystander.send_signal(number)  # It was stopped with the group, and could never answer.
        _has_too(bystander, number)
        return False
    if not _has_too(bystander, number):
        return False
    # A repeat may have merged with the first in the bystander, and would then seem to be ours alone.
    while signal.sigtimedwait([number], 0) and _has_too(bystander, number):
        pass
    return os.getpgid(job) == os.getpgrp()


def run_as_child(
    command: Sequence[str], environment: Mapping[str, str], signals: Signals
) -> tuple[int, list[int]]:
    """The job's status, or minus its signal, and the signals that came here. They stay blocked afterwards."""
    received: dict[int, None] = {}
    parent, prctl = os.getpid(), ctypes.CDLL(None).prctl

    def block() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED)

    def prepare_job() -> None:
        # SIGKILL cannot be passed on.
        prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        signals.restore()

    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", BYSTANDER],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=block,
    ) as bystander:
        try:
            block()
            job = subprocess.Popen(command, env=environment, close_fds=False, preexec_fn=prepare_job)
            while job.poll() is None:
                number = signal.sigwait(AWAITED)
                received[number] = None
                if number != signal.SIGCHLD and not _has_reached(job.pid, bystander, number):
                    job.send_signal(number)
            return job.returncode, [*received, *signal.sigpending()]
        finally:
            bystander.kill()


def end_as(status: int) -> int:
    """Ends as the job did. Python's own exit has a status of its own if a stream cannot be flushed."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Ours could replace the job's.
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        os.kill(os.getpid(), -status)
    os._exit(status if status >= 0 else 128 - status)
