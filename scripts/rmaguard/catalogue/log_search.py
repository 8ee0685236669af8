"""Searches the text of a job's output for the catalogue's messages, in constant memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rmaguard.catalogue.defects import Catalogue, Defect, Message

# A pattern sees this much before its needle, within the line, and this much after it, across lines.
BEHIND, AHEAD = 1000, 2000


@dataclass
class Sighting:
    """The first line that shows a defect, or that it may be the cause of, and the number of such lines."""

    defect: Defect
    message: Message
    line_number: int
    line: str
    count: int = 0

    @property
    def causes(self) -> dict[str, str]:
        """The names of the defects that print this, each with the condition under which it is the one."""
        return {self.defect.name: self.message.only_if, **self.message.otherwise}


def _without_digits(text: str) -> bytes:
    return text.encode().translate(None, b"0123456789")


def _matches(message: Message, text: str, start: int, stop: int) -> Iterator[tuple[int, str]]:
    """Yields (position, line) for each match of the message whose needle begins in text[start:stop]."""
    while 0 <= (place := text.find(message.needle, start)) < stop:
        start = place + len(message.needle)
        floor = max(place - BEHIND, 0)
        line_start = max(text.rfind("\n", floor, place) + 1, text.rfind("\r", floor, place) + 1, floor)
        excerpt = text[line_start : place + AHEAD].replace("\r\n", "\n").replace("\r", "\n")
        line = excerpt.partition("\n")[0]
        found = message.pattern.search(excerpt)
        if found and found.start() < len(line):
            yield line_start, line.strip()


class MessageSearch:
    """`feed` takes the text of one log, in pieces of any size, and `finish` then gives the sightings."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._sightings: dict[tuple[str, str], Sighting] = {}
        self._last_lines: dict[tuple[str, str], int] = {}  # where in the log each was last counted
        self._text, self._start = "", 0
        self._lines_before = self._characters_before = 0

    def _search_up_to(self, stop: int) -> None:
        # Most lines of a log differ only in their numbers, so this short text rules out most needles.
        shapes = b"\n".join(set(_without_digits(self._text).split(b"\n")))
        for defect in self._catalogue:
            # Several of a defect's messages may match one line. The first of them is reported.
            found: dict[int, tuple[str, Message]] = {}
            for message in defect.messages:
                if _without_digits(message.needle.partition("\n")[0]) in shapes:
                    for place, line in _matches(message, self._text, self._start, stop):
                        found.setdefault(place, (line, message))
            for place, (line, message) in sorted(found.items()):
                if (key := (defect.name, message.only_if)) not in self._sightings:
                    number = self._lines_before + self._text.count("\n", 0, place) + 1
                    self._sightings[key] = Sighting(defect, message, number, line)
                self._sightings[key].count += self._last_lines.get(key) != self._characters_before + place
                self._last_lines[key] = self._characters_before + place

    def feed(self, piece: str) -> None:
        self._text += piece
        if (stop := len(self._text) - AHEAD) > self._start:
            self._search_up_to(stop)
            dropped = max(stop - BEHIND, 0)
            self._lines_before += self._text.count("\n", 0, dropped)
            self._characters_before += dropped
            self._text, self._start = self._text[dropped:], stop - dropped

    def finish(self) -> list[Sighting]:
        """In the log's order. A message with several causes is left out if another has shown one of them."""
        self._search_up_to(len(self._text))
        sightings = sorted(self._sightings.values(), key=lambda found: found.line_number)
        shown = {found.defect.name for found in sightings if not found.message.only_if}
        return [found for found in sightings if not found.message.only_if or shown.isdisjoint(found.causes)]
