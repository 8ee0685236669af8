"""Reads the lines that shim/runtime/record.cpp writes, and joins those of each job into one record.

A first pass puts what the ranks have met into a temporary database, so memory does not grow with the jobs.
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
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from rmaguard.system.errors import Refusal

FORMAT = 1
OPENING, OWN_LINE = '{"format"', '"status":'
LONGEST_LINE = 1 << 18
SECONDS_APART = 600  # The ranks of a job start within this, and a launcher may use its key again later.
GUARDS = ("guarded", "observed", "stale", "off", "unknown")
OUTCOMES = ("cured", "told", "observed")
LISTS = ("met", "aside", "lost", "statuses")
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


def _has_sound_lists(record: Record) -> bool:
    met, aside, lost, statuses = (record.get(name, []) for name in LISTS)
    return (
        type(met) is type(aside) is type(lost) is type(statuses) is list
        and all(type(status) is int for status in statuses)
        and all(type(text) is str for text in (*aside, *lost, *(v for one in met for v in one.values())))
        and all(one["defect"] and one["outcome"] in OUTCOMES and one["certainty"] for one in met)
    )


def _is_sound(record: Record) -> bool:
    """It raises an error for some kinds of damage."""
    get = record.get
    texts = record["run"] + get("user", "") + get("job", "") + get("program", "") + get("host", "")
    texts += get("mpi", "") + get("built_for", "") + get("without", "")
    return bool(
        type(texts) is str
        and type(record["uid"]) is type(get("ranks", 0)) is int
        and type(get("status")) in (int, type(None))
        and TIME.fullmatch(record["time"])
        and _start_of(record["time"][:10])
        and ("status" not in record or record["guard"] in GUARDS)
        and (record.keys().isdisjoint(LISTS) or _has_sound_lists(record))
    )


def _add(record: Record, event: Record) -> None:
    """Of the calls with one defect and outcome it keeps one, and if it can one that was seen to go wrong."""
    record["status"] = record["status"] or next(iter(event.get("statuses", ())), record["status"])
    for name in ("aside", "lost"):
        if name in event:
            record[name] = list(dict.fromkeys([*record.get(name, ()), *event[name]]))
    for new in event.get("met", ()):
        met = record.setdefault("met", [])
        old = next((m for m in met if (m["defect"], m["outcome"]) == (new["defect"], new["outcome"])), None)
        if old is None:
            met.append(new)
        elif new["certainty"] == "seen" != old["certainty"]:
            met[met.index(old)] = new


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
                for whole in iter(partial(file.readline, LONGEST_LINE), ""):
                    # A line that a full disk has cut short runs into the next.
                    line = whole[start:] if (start := whole.rfind(OPENING)) > 0 else whole
                    if (OWN_LINE in line) == own:
                        self.left_out.damaged_lines += start > 0 and not whole[:start].isspace()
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
            near = "FROM events WHERE key = ? AND abs(time - ?) <= ?"
            values = (key_of(record), _seconds(record["time"]), SECONDS_APART)
            for (line,) in database.execute(f"SELECT line {near}", values):
                _add(record, _decode(line)[0])
            database.execute(f"DELETE {near}", values)
            return record

        with closing(sqlite3.connect("")) as database:
            database.executescript("PRAGMA journal_mode = OFF; CREATE TABLE events (key, time, line)")
            database.executemany("INSERT INTO events VALUES (?, ?, ?)", events())
            database.execute("CREATE INDEX by_key ON events (key)")
            for record, _ in self._lines(own=True):
                yield with_its_events(record) if sieve[key_of(record) % len(sieve)] else record
            # The first rank of these had no shim, or could not write.
            while left := database.execute("SELECT line FROM events LIMIT 1").fetchone():
                yield with_its_events({**_decode(left[0])[0], "guard": "unknown", "status": None})
