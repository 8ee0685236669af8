"""Text for a person's screen."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import textwrap
from collections.abc import Callable
from typing import TextIO

# Tells the user one line about work in progress.
Announce = Callable[[str], None]

COLOURS = {
    "FAIL": "1;31",
    "HAZARD": "1;33",
    "BROKEN": "1;35",
    "NOT IN THE CATALOGUE": "1;31",
    "NOT CURED": "1;31",
    "REJECTED": "1;31",
    "ACCEPTED": "1;32",
    "Cure, verified here:": "32",
}


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM", "dumb") != "dumb"


def printable(text: str) -> str:
    """Replaces control characters with spaces, so that a job's output cannot control the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def shell_word(text: str) -> str:
    """Shell-quotes text with no literal tab, which an unquoted `eval $(...)` would turn into a space."""
    return "\"$(printf '\\t')\"".join(map(shlex.quote, text.split("\t")))


def text_width() -> int:
    return max(min(shutil.get_terminal_size((110, 24)).columns, 110), 40)


def paragraph(text: str, indent: str = "", first: str | None = None) -> str:
    return textwrap.fill(
        printable(text),
        width=text_width(),
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def show(text: str, stream: TextIO) -> None:
    if is_terminal(stream) and not os.environ.get("NO_COLOR"):
        marks = rf"(?m)^( *)({'|'.join(COLOURS)})"
        text = re.sub(marks, lambda mark: f"{mark[1]}\x1b[{COLOURS[mark[2]]}m{mark[2]}\x1b[0m", text)
    print(text, file=stream, flush=True)
