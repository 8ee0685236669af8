"""Reads the lines that shim/runtime/record.cpp writes, and joins those of each job into one record.

A first pass puts what the ranks have met into a temporary database. Memory keeps one byte for each such line.
"""

from __future__ import annotations

import json
import os
import re
import sqlite3
import stat
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from rmaguard.system.errors import Refusal

FORMAT = 1
OPENING, OWN_LINE = '{"format"', '"status":'
BLOCK = 1 << 18
SECONDS_APART = 600  # The ranks of a job start within this, and a launcher may use its key again later.
GUARDS = ("guarded", "observed", "stale", "off", "unknown")
OUTCOMES = ("cured", "told", "observed")
LISTS = ("met", "aside", "lost", "statuses")
KINDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(
        ("run", "time", "user", "job", "program", "host", "mpi", "guard", "built_for", "without"), str
    ),
    **dict.fromkeys(("uid", "ranks"), int),
    **dict.fromkeys(LISTS, list),
    "status": (int, type(None)),
}
TIME = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\dZ", re.ASCII)
NAME_OF_A_FILE = re.compile(r"(\d{4}-\d\d)\.\d+\.")

Record = dict[str, Any]
_decode = json.JSONDecoder().raw_decode  # A third quicker than json.loads on such short lines.


@dataclass
class LeftOut:
    damaged_lines: int = 0
    later_lines: int = 0  # of a format that this release does not know
    log_lines: int = 0  # of RMAGUARD_LOG
    unreadable_files: int = 0


@lru_cache(maxsize=64)
def _start_of(day: str) -> float:
    return datetime.fromisoformat(f"{day}T00:00+00:00").timestamp()


def _seconds(time: str) -> float:
    return _start_of(time[:10]) + int(time[11:13]) * 3600 + int(time[14:16]) * 60 + int(time[17:19])


@lru_cache(maxsize=256)
def _has_sound_fields(names: tuple[str, ...], kinds: tuple[type, ...]) -> bool:
    return (
        {"run", "time", "uid"} <= {*names}
        and ("status" not in names or "guard" in names)
        and all(issubclass(kind, KINDS.get(name, object)) for name, kind in zip(names, kinds))
    )


def _has_sound_lists(record: Record) -> bool:
    met, aside, lost, statuses = (record.get(name, ()) for name in LISTS)
    for one in met:
        if not (one["defect"] and one["outcome"] in OUTCOMES and one["certainty"] and "".join(one.values())):
            return False
    return {*map(type, aside), *map(type, lost)} <= {str} and {*map(type, statuses)} <= {int}


def _is_sound(record: Record) -> bool:
    """It raises an error for some kinds of damage."""
    kinds = (*map(type, record.values()),)
    return bool(
        _has_sound_fields((*record,), kinds)
        and TIME.fullmatch(record["time"])
        and _start_of(record["time"][:10])
        and record.get("guard", "off") in GUARDS
        and (list not in kinds or _has_sound_lists(record))
    )


def _blocks_of(file: TextIO) -> Iterator[list[str]]:
    """Lists of lines. One that is longer than any record comes in pieces."""
    while block := file.read(BLOCK):
        # A line that a full disk has cut short runs into the next.
        yield (block + file.readline(BLOCK)).replace(OPENING, f"\n{OPENING}").split("\n")


def _add(record: Record, event: Record) -> None:
    """Of the calls with one defect and outcome it keeps one, and if it can one that was seen to go wrong."""
    if event.get("statuses") and not record["status"]:
        record["status"] = event["statuses"][0]
    for name in ("aside", "lost"):
        if name in event:
            record[name] = list(dict.fromkeys([*record.get(name, ()), *event[name]]))
    for new in event.get("met", ()):
        met = record.setdefault("met", [])
        for place, old in enumerate(met):
            if old["defect"] == new["defect"] and old["outcome"] == new["outcome"]:
                met[place] = new if new["certainty"] == "seen" != old["certainty"] else old
                break
        else:
            met.append(new)


class Records:
    """The jobs in these files and folders whose time begins with `month`, which may be empty."""

    def __init__(self, paths: Sequence[Path], month: str) -> None:
        self._paths, self._month = paths, month
        self.left_out = LeftOut()
        for path in paths:
            if not (path.is_dir() or path.is_file()) or not os.access(path, os.R_OK):
                raise Refusal(f"cannot read {path}: it must be a folder or a file of records, and readable")

    def _files(self) -> Iterator[tuple[str, int]]:
        """Each with the flags to open it by. Any user can put a link into the folder."""
        for path in self._paths:
            if path.is_file():
                yield str(path), 0
                continue
            for entry in os.scandir(path):
                month = NAME_OF_A_FILE.match(entry.name)
                if entry.name.endswith(".jsonl") and (not month or month[1].startswith(self._month)):
                    yield entry.path, os.O_NOFOLLOW

    def _lines(self, own: bool) -> Iterator[tuple[Record, str]]:
        """The jobs' own lines, or all others. Only root and the reader may speak for another user."""
        for path, flags in self._files():
            try:
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | flags)
            except OSError:
                self.left_out.unreadable_files += own
                continue
            if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
                os.close(descriptor)
                continue
            owner = None if status.st_uid in (0, os.getuid()) else status.st_uid
            with open(descriptor, encoding="utf-8-sig", errors="replace") as file:
                for lines in _blocks_of(file):
                    for line in (line for line in lines if (OWN_LINE in line) == own and line):
                        if (record := self._parsed(line, owner)) and record["time"].startswith(self._month):
                            yield record, line

    def _parsed(self, line: str, owner: int | None) -> Record | None:
        try:
            record: Record = _decode(line)[0]
            if record["format"] > FORMAT:
                self.left_out.later_lines += 1
                return None
            if _is_sound(record) and owner in (None, record["uid"]):
                return record
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        if line.startswith("rmaguard: "):
            self.left_out.log_lines += 1
        elif not line.isspace():
            self.left_out.damaged_lines += 1
        return None

    def __iter__(self) -> Iterator[Record]:
        sieve = bytearray(1 << 23)  # It spares most jobs the database.

        def key_of(record: Record) -> int:
            return hash((record["uid"], record["run"]))

        def events() -> Iterator[tuple[int, float, str]]:
            for event, line in self._lines(own=False):
                sieve[(key := key_of(event)) % len(sieve)] = 1
                yield key, _seconds(event["time"]), line

        def with_its_events(record: Record) -> Record:
            values = (key_of(record), _seconds(record["time"]), SECONDS_APART)
            for row, line in database.execute(
                "SELECT rowid, line FROM events WHERE key = ? AND abs(time - ?) <= ?", values
            ):
                if not taken[row]:
                    _add(record, _decode(line)[0])
                    taken[row] = 1
            return record

        with closing(sqlite3.connect("")) as database:
            database.executescript(
                "PRAGMA cache_size = -24000; PRAGMA journal_mode = OFF; CREATE TABLE events (key, time, line)"
            )
            rows = database.executemany("INSERT INTO events VALUES (?, ?, ?)", events()).rowcount
            database.execute("CREATE INDEX by_key ON events (key)")
            taken, row = bytearray(max(rows, 0) + 1), 0
            for record, _ in self._lines(own=True):
                yield with_its_events(record) if sieve[key_of(record) % len(sieve)] else record
            # The first rank of these had no shim, or could not write.
            while (row := taken.find(0, row + 1)) > 0:
                (line,) = database.execute("SELECT line FROM events WHERE rowid = ?", [row]).fetchone()
                yield with_its_events({**_decode(line)[0], "guard": "unknown", "status": None})
