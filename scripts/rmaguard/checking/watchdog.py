"""Tells a hung job from a slow one.

The clock restarts at every sign of progress. It counts only time in which every process ran or slept by
choice, so waiting for a core or a disk on a loaded machine is never a hang. A rank that keeps yielding its
core seems to wait all the time, so for such a rank TURNS_PER_SECOND time slices count as one second.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Hashable, Iterable

from rmaguard.system.processes import read_proc, status_fields

TURNS_PER_SECOND = 5000
SEARCH_INTERVAL = 0.4
LONGEST_TICK = 0.5  # A longer gap means that the watchdog itself was not running.


def _threads_of(pid: int) -> list[str]:
    try:
        return [f"{pid}/task/{thread}" for thread in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def _queueing_of(thread: str) -> tuple[float, int]:
    """The seconds that the thread has waited for a core, and the number of time slices that it has had."""
    fields = read_proc(thread, "schedstat").split()
    return (int(fields[1]) / 1e9, int(fields[2])) if len(fields) > 2 else (0.0, 0)


class Watchdog:
    def __init__(self) -> None:
        self._progress: Hashable = None
        self._last_look = time.monotonic()
        self._stalled = 0.0
        self._threads: list[str] = []
        self._next_search = SEARCH_INTERVAL
        self._queued_before: dict[str, tuple[float, int]] = {}
        self._kernel_counts_waits = read_proc("self", "schedstat").split()[:1] not in ([], [b"0"])

    def stalled_seconds(self, progress: Hashable, pids: Callable[[], Iterable[int]]) -> float:
        now = time.monotonic()
        tick, self._last_look = min(now - self._last_look, LONGEST_TICK), now
        if progress != self._progress:
            self._progress, self._stalled, self._queued_before = progress, 0.0, {}
            self._threads, self._next_search = [], SEARCH_INTERVAL
            return 0.0

        # Finding the processes means reading all of /proc, so it waits until the job looks stalled.
        if self._stalled >= self._next_search:
            self._threads = [thread for pid in pids() for thread in _threads_of(pid)]
            self._next_search = self._stalled + SEARCH_INTERVAL
        threads = self._threads
        if not any(status_fields(thread)[:1] == [b"D"] for thread in threads):
            self._stalled += tick
        else:
            self._stalled += tick / 20  # A file system that never answers must still end the launch.
        if not self._kernel_counts_waits:
            return self._stalled / max(4.0, os.getloadavg()[0] / (os.cpu_count() or 1))
        least = self._stalled
        for thread in threads:
            waited, turns = _queueing_of(thread)
            waited_before, turns_before = self._queued_before.setdefault(thread, (waited, turns))
            served = self._stalled - (waited - waited_before)
            least = min(least, max(served, (turns - turns_before) / TURNS_PER_SECOND))
        return least
