"""Finds the program that a command starts, behind prefixes such as `time` and `nice`."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence

PREFIX = re.compile(
    "chrt|env|ionice|ltrace|nice|nohup|numactl|perf|prlimit|salloc|setarch|setsid|stdbuf|strace|taskset|time"
    "|timeout|unshare"
)


def place_of_program(command: Sequence[str]) -> int:
    """The index of the program that the command starts, after any prefixes and their arguments."""
    place = 0
    while place < len(command) and PREFIX.fullmatch(prefix := os.path.basename(command[place])):
        place += 2 if prefix == "perf" else 1  # `perf stat` does not start stat.
        while place < len(command) and not _is_program(command[place], command[place - 1]):
            place += 1
    return place


def _is_program(word: str, before: str) -> bool:
    """Whether a word names a program. A relative path need not exist, as a prefix may change directory."""
    return bool(shutil.which(word)) or (word.startswith(("./", "../")) and not before.startswith("-"))
