"""Searches a job's output for the catalogue's messages, in constant memory."""

from __future__ import annotations

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from rmaguard.catalogue.defects import EFFECTS, Catalogue, Defect, Message

CHUNK = 1 << 20
# A pattern sees this much before its needle, within the line, and this much after it, across lines.
BEHIND, AHEAD = 1000, 2000
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass
class Sighting:
    defect: Defect
    line_number: int
    line: str
    remark: str
    count: int = 0


def _texts(stream: io.BufferedReader, chunk: int) -> Iterator[str]:
    source: IO[bytes] | gzip.GzipFile = stream
    if stream.peek(2)[:2] == b"\x1f\x8b":
        source = gzip.GzipFile(fileobj=stream)
    start = source.read(2)
    encoding = "utf-16" if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    yield decoder.decode(start)
    while content := source.read(chunk):
        yield decoder.decode(content)


def _matches(message: Message, text: str, start: int, stop: int) -> Iterator[tuple[int, str]]:
    """Yields (position, line) for each match of the message whose needle begins in text[start:stop]."""
    while 0 <= (place := text.find(message.needle, start)) < stop:
        start = place + len(message.needle)
        floor = max(place - BEHIND, 0)
        line_start = max(text.rfind("\n", floor, place) + 1, text.rfind("\r", floor, place) + 1, floor)
        excerpt = re.sub(r"\r\n?", "\n", text[line_start : place + AHEAD])
        line = excerpt.partition("\n")[0]
        found = message.pattern.search(excerpt)
        if found and found.start() < len(line):
            yield place, line.strip()


def scan(stream: io.BufferedReader, catalogue: Catalogue, chunk: int = CHUNK) -> list[Sighting]:
    """The defects whose messages appear in the log, the worst first."""
    sightings: dict[str, Sighting] = {}
    text, start, lines_before = "", 0, 0

    def search_up_to(stop: int) -> None:
        for defect in catalogue:
            # Several of a defect's messages may match one line. The first of them is reported.
            found: dict[int, tuple[str, Message]] = {}
            for message in defect.messages:
                for place, line in _matches(message, text, start, stop):
                    found.setdefault(place, (line, message))
            if found and defect.name not in sightings:
                line, message = found[min(found)]
                number = lines_before + text.count("\n", 0, min(found)) + 1
                sightings[defect.name] = Sighting(defect, number, line, message.remark)
            if found:
                sightings[defect.name].count += len(found)

    for piece in _texts(stream, chunk):
        text += piece
        if "\x1b" in text:
            text = ESCAPES.sub("", text)
        if (stop := len(text) - AHEAD) > start:
            search_up_to(stop)
            dropped = max(stop - BEHIND, 0)
            lines_before += text.count("\n", 0, dropped)
            text, start = text[dropped:], stop - dropped
    search_up_to(len(text))
    return sorted(
        sightings.values(), key=lambda found: (EFFECTS.index(found.defect.effect), found.line_number)
    )
