"""How a job that `run` has waited for came to its end."""

from __future__ import annotations

import os
import signal
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from rmaguard.catalogue.defects import Catalogue
from rmaguard.catalogue.log_reading import Log, NotText
from rmaguard.catalogue.log_search import MessageSearch, Sighting

MOST_OUTPUT = 16 << 20
TIMED_OUT = 124
STOPPING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU)


@dataclass(frozen=True)
class JobEnding:
    """`how` is empty for a job that ended well. `sightings` is None if its output could not be read."""

    how: str = ""
    sightings: Sequence[Sighting] | None = None

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(name for found in self.sightings or () for name in found.causes))

    def explanation(self) -> list[str]:
        if self.sightings is None:
            return ["`rmaguard explain --log FILE` on its output may name the cause."]
        lines = [
            f"Its output points to one of: {', '.join(found.causes)}. See `rmaguard explain --log` on it."
            if found.message.only_if
            else f"Its output shows {found.defect.name}: {found.defect.title}."
            for found in self.sightings
        ]
        return lines or ["Nothing in its output matches a known defect."]


def _name_of(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def how_it_ended(status: int, signals: Sequence[int]) -> str:
    """`status` is minus the signal for a command that died of one. `run` itself was sent `signals`."""
    if stops := [number for number in signals if number in STOPPING]:
        return f"was sent {_name_of(stops[0])}, as a job is that hangs or runs out of time"
    if status < 0:
        return f"was killed by {_name_of(-status)}"
    if status == TIMED_OUT:
        return f"ended with status {status}, as when `timeout` stops one that hangs"
    if 128 < status < 128 + signal.SIGRTMIN:
        return f"ended with status {status}, as when a rank dies of {_name_of(status - 128)}"
    return f"ended with status {status}" if status else ""


def sizes_of_output() -> dict[int, int]:
    """Of standard output and error, if they are files. A pipe or a terminal cannot be read back."""
    files = {}
    for descriptor in (1, 2):
        with suppress(OSError):
            if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
                files[status.st_dev, status.st_ino] = descriptor, status.st_size
    return dict(files.values())


def sightings_since(sizes: dict[int, int], catalogue: Catalogue) -> list[Sighting] | None:
    search, has_read_errors = MessageSearch(catalogue), False
    for descriptor, size in sizes.items():
        with suppress(OSError, NotText), open(f"/proc/self/fd/{descriptor}", "rb") as output:
            output.seek(max(size, os.fstat(descriptor).st_size - MOST_OUTPUT))
            for block in Log(output):
                search.feed(block)
            has_read_errors |= descriptor == 2
    found = search.finish()
    return found if found or has_read_errors else None
