"""Reads what the ranks of a launch report, while they run."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from rmaguard.catalogue.signatures import Facts

LONGEST_LINE = 4000
MOST_OUTPUT_LINES = 5000


def read_facts(encoded: str) -> Facts:
    return frozenset(fact.partition("=")[::2] for fact in encoded.split("\x1f")[1:])


@dataclass(frozen=True)
class Event:
    """One entry in a rank's journal. `kind` is "output" for a line that the rank printed."""

    kind: str
    text: str


@dataclass
class Journal:
    key: str  # The pid, and maybe the host, then ".jobN" for a guest: a rank of a job that a stage started.
    events: list[Event] = field(default_factory=list)
    rank: int | None = None
    world_size: int = 0
    step: str = ""
    facts: Facts = frozenset()  # of its current step
    progress: int = 0
    abandoned: bool = False
    is_finalizing: bool = False
    cases_ended: int = 0
    patience: int = 0  # seconds without progress that the rank has asked the watchdog to allow
    _offset: int = 0
    _partial: bytes = b""
    _output_lines: int = 0

    @property
    def is_guest(self) -> bool:
        return "." in self.key

    @property
    def who(self) -> str:
        return "a starting rank" if self.rank is None else f"rank {self.rank}"

    @property
    def call(self) -> str:
        """The call of MPI, HDF5 or OpenSHMEM that the rank is in, if its step is one."""
        return self.step.partition("(")[0] if self.step.startswith(("MPI_", "H5", "shmem_")) else ""

    @property
    def whereabouts(self) -> Facts:
        return self.facts | {("in_call", self.call)} if self.call else self.facts

    def feed(self, content: bytes) -> None:
        self._offset += len(content)
        *lines, self._partial = (self._partial + content).split(b"\n")
        for line in lines:
            printed, is_event, reported = line.decode(errors="replace").partition("\x1e")
            if printed.strip() and self._output_lines < MOST_OUTPUT_LINES:
                self._output_lines += 1
                self.events.append(Event("output", printed.strip()[:LONGEST_LINE]))
            if is_event:
                kind, _, text = reported.partition("\t")
                self._take(Event(kind, text[:LONGEST_LINE]))

    def _take(self, event: Event) -> None:
        self.events.append(event)
        self.abandoned |= event.kind == "abandon"
        self.is_finalizing |= event.kind == "finalizing"
        self.cases_ended += event.kind == "end"
        if event.kind == "patience" and event.text.isdecimal():
            self.patience = int(event.text)
        rank, _, size = event.text.partition("\t")
        if event.kind == "started" and rank.isdecimal() and size.isdecimal():
            self.rank, self.world_size = int(rank), int(size)

    def catch_up(self, reports: Path) -> None:
        with (reports / f"journal.{self.key}").open("rb") as file:
            file.seek(self._offset)
            self.feed(file.read())
        page = (reports / f"step.{self.key}").read_bytes()
        self.progress = int.from_bytes(page[:8], "little")
        self.step, facts = (
            part.partition(b"\0")[0].decode(errors="replace") for part in (page[8:256], page[256:])
        )
        self.facts = read_facts(facts)


class Journals:
    def __init__(self, reports: Path) -> None:
        self._reports = reports
        self._by_key: dict[str, Journal] = {}

    def catch_up(self) -> list[Journal]:
        """Reads the new entries of every journal, and returns the journals in rank order."""
        for name in os.listdir(self._reports):
            if name.startswith("journal."):
                key = name.partition(".")[2]
                self._by_key.setdefault(key, Journal(key)).catch_up(self._reports)
        return sorted(self._by_key.values(), key=lambda journal: (journal.rank is None, journal.rank or 0))
