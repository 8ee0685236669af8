"""Reads what the shim has counted of the calls that meet defects: its files, and its lines in a log."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

# As `Exposure` in shim/runtime/exposure.hpp: the count, a word of the shim's own, and the line.
RECORD_SIZE, TEXT_OFFSET = 4096, 16

LINE = re.compile(
    r"rmaguard: rank (?P<rank>\S+) pid (?P<pid>\d+): (?P<word>observed|guarded) (?P<defect>[\w-]+)"
    r" job=(?P<job>\S*) uid=(?P<uid>\d+)"
    r'(?: host=(?P<host>\S*) ranks=(?P<ranks>\S*) call="(?P<call>.*?)" site=(?P<site>.*?)'
    r"(?: callers=(?P<callers>\S*) through=(?P<through>.*?) certainty=(?P<certainty>\w+)"
    r" subject=(?P<subject>.*?) script=(?P<script>.*?))?"
    r"| file=(?P<file>.*?))"
    r" executable=(?P<executable>.*?)(?: calls=(?P<calls>[0-9]{1,20}))?\s*$"
)


@dataclass(frozen=True)
class Count:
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
    is_seen: bool  # to go wrong. Otherwise it could
    subject: str  # the file or the window
    callers: str  # the next addresses in the site's file
    through: str  # the libraries between the site and MPI, the innermost first
    script: str


@dataclass(frozen=True)
class Exposure:
    """The counts of one defect in one job, by rank. Those that were seen to go wrong come first."""

    counts: tuple[Count, ...]

    @property
    def first(self) -> Count:
        return self.counts[0]

    @property
    def calls(self) -> int:
        return sum(count.calls or 0 for count in self.counts)

    @property
    def ranks(self) -> list[int]:
        return sorted({count.rank for count in self.counts if count.rank is not None})


def _number(text: str | None) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,20}", text or "") and text else None


def count_in(line: str) -> Count | None:
    if not (found := LINE.search(line)):
        return None
    return Count(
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
        is_seen=found["certainty"] == "seen" or bool(found["file"]),
        **{name: found[name] or "" for name in ("subject", "callers", "through", "script")},
    )


def _records_in(path: Path) -> Iterator[tuple[str, int]]:
    """Each line with its count. A process that could not write a file has left its line in a link."""
    content = b"" if path.is_symlink() else path.read_bytes()
    yield from [(os.readlink(path), 1)] if path.is_symlink() else []
    for start in range(0, len(content), RECORD_SIZE):
        line = content[start + TEXT_OFFSET : start + RECORD_SIZE].partition(b"\0")[0]
        yield os.fsdecode(line), int.from_bytes(content[start : start + 8], sys.byteorder)


def counts_in(directory: Path) -> Iterator[Count]:
    for path in sorted(directory.glob("exposures.*")):
        for line, calls in _records_in(path):
            if count := count_in(line.replace("\n", " ")):
                yield replace(count, calls=max(calls, 1))


class LoggedCounts:
    """The last count of each process that a log has, since it has several lines for one."""

    def __init__(self) -> None:
        self._latest: dict[tuple[object, ...], Count] = {}

    def feed(self, lines: str) -> None:
        for line in re.findall(r"rmaguard: rank .{1,5000}", lines):
            if (count := count_in(line)) and not count.is_cured:
                key = (count.job, count.executable, count.process, count.defect, count.is_seen)
                before = (self._latest[key].calls or 0) if key in self._latest else 0
                self._latest[key] = replace(count, calls=max(before, count.calls or before + 1))

    def jobs(self) -> dict[tuple[str, str, int], list[Exposure]]:
        """The exposures of each executable, job and user."""
        jobs: dict[tuple[str, str, int], list[Count]] = {}
        for count in self._latest.values():
            jobs.setdefault((count.script or count.executable, count.job, count.uid), []).append(count)
        return {job: by_defect(counts) for job, counts in jobs.items()}


def by_defect(counts: Iterable[Count]) -> list[Exposure]:
    groups: dict[tuple[str, bool], list[Count]] = {}
    for count in sorted(counts, key=lambda count: (not count.is_seen, count.rank or 0)):
        groups.setdefault((count.defect, count.is_cured), []).append(count)
    return [Exposure(tuple(group)) for group in groups.values()]
