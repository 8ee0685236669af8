"""What this process was started with, so that a job gets that, and not what Python has made of it."""

from __future__ import annotations

import os
import signal
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from rmaguard.system.processes import read_proc

SNAPSHOT = "RMAGUARD_SNAPSHOT"  # a pipe and the pid of its writer: see the file `rmaguard`
# Python ignores the first two as it starts, and needs the third to learn how a child has ended.
CHANGED = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD)


@dataclass(frozen=True)
class Signals:
    ignored: Collection[int]
    blocked: Collection[int]

    def restore(self) -> None:
        """The last step before exec."""
        for number in CHANGED:
            signal.signal(number, signal.SIG_IGN if number in self.ignored else signal.SIG_DFL)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, self.blocked)


def _variables_in(block: bytes) -> dict[bytes, bytes]:
    entries = (entry.partition(b"=") for entry in block.split(b"\0"))
    return {name: value for name, equals, value in entries if name and equals}


def _read_snapshot(descriptor: int, writer: int) -> tuple[set[int], dict[bytes, bytes]]:
    with open(descriptor, "rb") as pipe:
        mask, _, block = pipe.read().partition(b"\0")
    with suppress(ChildProcessError):
        os.waitpid(writer, 0)  # Else it would be a child of the job.
    return {number for number in CHANGED if int(mask, 16) >> (number - 1) & 1}, _variables_in(block)


def recover_inheritance() -> Signals:
    """Puts `os.environ` back as it was given. Without a snapshot an ignored SIGPIPE or SIGXFSZ is lost."""
    if snapshot := os.environ.get(SNAPSHOT):
        ignored, variables = _read_snapshot(*map(int, snapshot.split()))
    else:
        # In the C locale Python sets LC_CTYPE, but the kernel still has the environment of the exec.
        ignored, variables = set(), _variables_in(read_proc("self", "environ")) or dict(os.environb)
    os.environb.clear()
    os.environb.update(variables)
    if signal.signal(signal.SIGCHLD, signal.SIG_DFL) == signal.SIG_IGN:
        ignored.add(signal.SIGCHLD)
    return Signals(ignored, signal.pthread_sigmask(signal.SIG_BLOCK, ()))
