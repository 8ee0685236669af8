"""Tells a hung job from a slow one.

The clock restarts at every sign of progress. It counts only the time that every process has had to itself,
running or asleep by choice, so waiting for a core or a disk on a loaded machine is never a hang.
"""

from __future__ import annotations

import os
import time
from collections.abc import Hashable, Iterable

from .processes import read_proc, status_fields

LONGEST_TICK = 0.5  # A longer gap means that the watchdog itself was not running.


def _threads_of(pid: int) -> list[str]:
    try:
        return [f"{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def _seconds_in_run_queue(thread: str) -> float:
    fields = read_proc(thread, "schedstat").split()
    return int(fields[1]) / 1e9 if len(fields) > 1 else 0.0


class Watchdog:
    def __init__(self) -> None:
        self._progress: Hashable = None
        self._last_look = time.monotonic()
        self._stalled = 0.0
        self._queued_before: dict[str, float] = {}
        self._kernel_counts_waits = read_proc("self", "schedstat").split()[:1] not in ([], [b"0"])

    def stalled_seconds(self, progress: Hashable, pids: Iterable[int]) -> float:
        now = time.monotonic()
        tick, self._last_look = min(now - self._last_look, LONGEST_TICK), now
        if progress != self._progress:
            self._progress, self._stalled, self._queued_before = progress, 0.0, {}
            return 0.0

        threads = [thread for pid in pids for thread in _threads_of(pid)]
        if not any(status_fields(thread)[:1] == [b"D"] for thread in threads):
            self._stalled += tick
        else:
            self._stalled += tick / 20  # A file system that never answers must still end the launch.
        if not self._kernel_counts_waits:
            return self._stalled / max(4.0, os.getloadavg()[0] / (os.cpu_count() or 1))
        queued = {thread: _seconds_in_run_queue(thread) for thread in threads}
        waits = (seconds - self._queued_before.setdefault(name, seconds) for name, seconds in queued.items())
        return self._stalled - max(waits, default=0.0)
