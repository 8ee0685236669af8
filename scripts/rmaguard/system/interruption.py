"""Turns Ctrl-C into a flag that every waiting loop polls, so that no signal can cut a cleanup short."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rmaguard.system.errors import Interrupted

_received: list[tuple[int, float]] = []
# Python runs a handler only in the main thread, and does not wake it for a signal that the kernel has given
# to another. But it writes the number to a pipe at once.
_pipes: list[int] = []


def stop_if_interrupted() -> None:
    for pipe in _pipes[-1:]:
        with suppress(BlockingIOError):
            _received.extend((number, time.monotonic()) for number in os.read(pipe, 1))
    if _received:
        raise Interrupted(*_received[0])


@contextmanager
def deferred_signals() -> Iterator[None]:
    previous = {
        number: signal.signal(number, lambda received, _: _received.append((received, time.monotonic())))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # nohup
    }
    reading, writing = os.pipe()
    for end in (reading, writing):
        os.set_blocking(end, False)
    _pipes.append(reading)
    earlier_pipe = signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier_pipe)
        os.close(_pipes.pop())
        os.close(writing)
        for number, handler in previous.items():
            signal.signal(number, handler)
    stop_if_interrupted()
