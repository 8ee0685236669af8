"""The files that hold more of a launcher's command. What must change is changed in a copy."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rmaguard.mpi.launchers.command_line import Part
from rmaguard.system.paths import temporary_root

LARGEST = 1 << 26
copies: dict[str, str] = {}  # their texts, by the paths that the launcher gets


@cache
def text_of(path: str) -> str | None:
    """The file's text, cached since it may be a pipe. None if unreadable: the launcher will say why."""
    try:
        with Path(path).open("rb") as file:
            return os.fsdecode(file.read(LARGEST))
    except OSError:
        return None


def copy_with(lines: Iterable[Part]) -> str:
    """Writes the lines to an unlinked file that the launcher inherits, and returns its /dev/fd path."""
    import tempfile  # Imported late, so that `run` starts quickly.

    text = "".join(" ".join(line.words) + "\n" for line in lines)
    with tempfile.TemporaryFile(dir=temporary_root(os.environ)) as file:
        file.write(os.fsencode(text))
        descriptor = os.dup(file.fileno())
    os.set_inheritable(descriptor, True)
    path = f"/dev/fd/{descriptor}"
    copies[path] = text
    return path
