"""Reads what the shim has counted of the calls that meet defects: its files, and its lines in a log."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

# As `Exposure` in shim/runtime/exposure.hpp: the count, a word of the shim's own, and the line.
RECORD_SIZE, TEXT_OFFSET = 2048, 16

LINE = re.compile(
    r"rmaguard: rank (?P<rank>\S+) pid (?P<pid>\d+): (?P<word>observed|guarded) (?P<defect>[\w-]+)"
    r" job=(?P<job>\S*) uid=(?P<uid>\d+)"
    r'(?: host=(?P<host>\S*) ranks=(?P<ranks>\S*) call="(?P<call>.*?)" site=(?P<site>.*?)'
    r"| file=(?P<file>.*?))"
    r" executable=(?P<executable>.*?)(?: calls=(?P<calls>[0-9]{1,20}))?\s*$"
)


@dataclass(frozen=True)
class Sighting:
    """One process's count for one defect. `site` is FILE+0xADDRESS, without FILE for the executable."""

    defect: str
    is_cured: bool
    job: str
    uid: int
    process: tuple[str, str]  # host and pid
    rank: int | None
    ranks: int | None
    call: str
    site: str
    executable: str
    calls: int | None  # None for a line that stands for one more call


@dataclass(frozen=True)
class Exposure:
    """The sightings of one defect in one job, by rank."""

    sightings: tuple[Sighting, ...]

    @property
    def first(self) -> Sighting:
        return self.sightings[0]

    @property
    def calls(self) -> int:
        return sum(sighting.calls or 0 for sighting in self.sightings)

    @property
    def ranks(self) -> list[int]:
        return sorted({sighting.rank for sighting in self.sightings if sighting.rank is not None})


def _number(text: str | None) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,20}", text or "") and text else None


def sighting_in(line: str) -> Sighting | None:
    if not (found := LINE.search(line)):
        return None
    return Sighting(
        defect=found["defect"],
        is_cured=found["word"] == "guarded",
        job=found["job"],
        uid=_number(found["uid"]) or 0,
        process=(found["host"] or "", found["pid"]),
        rank=_number(found["rank"]),
        ranks=_number(found["ranks"]),
        call=found["call"] or f"two creators of {found['file']}",
        site=found["site"] or "",
        executable=found["executable"],
        calls=_number(found["calls"]),
    )


def _records_in(path: Path) -> Iterator[tuple[str, int]]:
    """Each line with its count. A process that could not write a file has left its line in a link."""
    content = b"" if path.is_symlink() else path.read_bytes()
    yield from [(os.readlink(path), 1)] if path.is_symlink() else []
    for start in range(0, len(content), RECORD_SIZE):
        line = content[start + TEXT_OFFSET : start + RECORD_SIZE].partition(b"\0")[0]
        yield os.fsdecode(line), int.from_bytes(content[start : start + 8], sys.byteorder)


def sightings_in(directory: Path) -> Iterator[Sighting]:
    for path in sorted(directory.glob("exposures.*")):
        for line, calls in _records_in(path):
            if sighting := sighting_in(line.replace("\n", " ")):
                yield replace(sighting, calls=max(calls, 1))


class Tally:
    """Keeps the last count of each process, since a log has several lines for one."""

    def __init__(self, sightings: Iterable[Sighting] = ()) -> None:
        self.latest: dict[tuple[object, ...], Sighting] = {}
        for sighting in sightings:
            self.add(sighting)

    def add(self, sighting: Sighting) -> None:
        key = (sighting.job, sighting.executable, sighting.process, sighting.defect)
        before = (self.latest[key].calls or 0) if key in self.latest else 0
        self.latest[key] = replace(sighting, calls=max(before, sighting.calls or before + 1))

    def jobs(self) -> dict[tuple[str, str, int], list[Exposure]]:
        """The exposures of each executable, job and user."""
        jobs: dict[tuple[str, str, int], list[Sighting]] = {}
        for sighting in self.latest.values():
            jobs.setdefault((sighting.executable, sighting.job, sighting.uid), []).append(sighting)
        return {job: by_defect(sightings) for job, sightings in jobs.items()}


def by_defect(sightings: Iterable[Sighting]) -> list[Exposure]:
    groups: dict[tuple[str, bool], list[Sighting]] = {}
    for sighting in sorted(sightings, key=lambda sighting: sighting.rank or 0):
        groups.setdefault((sighting.defect, sighting.is_cured), []).append(sighting)
    return [Exposure(tuple(group)) for group in groups.values()]
