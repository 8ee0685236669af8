"""Reads the variables that `--env` gives the ranks."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from rmaguard.guard.preload import foreign_entries
from rmaguard.system.errors import Refusal


def parse_settings(assignments: Sequence[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments:
        found = re.fullmatch(r"\s*([A-Za-z_]\w*)\s*=(.*?)\r?\n?", assignment, re.ASCII | re.DOTALL)
        if not found:
            raise Refusal(f"--env {assignment!r} is not of the form NAME=VALUE")
        name, value = found.groups()
        if name == "LD_PRELOAD":
            value = ":".join(filter(None, [settings.get(name), *map(_preloadable, foreign_entries(value))]))
        settings[name] = value
    return settings


def _preloadable(library: str) -> str:
    """Makes a preload's path absolute, and refuses a missing file, of which the loader would only warn."""
    if "/" not in library:
        return library
    if not os.path.isfile(library):
        raise Refusal(f"--env LD_PRELOAD names {library}, which is no file (the list splits at spaces too)")
    return os.path.abspath(library)
