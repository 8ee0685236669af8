"""Turns Ctrl-C into a flag that every waiting loop polls, so that no signal can cut a cleanup short."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rmaguard.system.errors import Interrupted

_received: list[tuple[int, float]] = []


def stop_if_interrupted() -> None:
    if _received:
        raise Interrupted(*_received[0])


@contextmanager
def deferred_signals() -> Iterator[None]:
    previous = {
        number: signal.signal(number, lambda received, _: _received.append((received, time.monotonic())))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # nohup
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    stop_if_interrupted()
