"""Composes LD_PRELOAD, which splits at spaces and colons and has no escape."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rmaguard.system.errors import Refusal

SHIM, CALLS, INJECTOR = "librmaguard.so", "librmaguard-calls.so", "librmaguard-injector.so"


def _entries(value: str) -> list[str]:
    return re.findall(r"[^\s:]+", value)


def foreign_entries(value: str) -> list[str]:
    """The entries of an LD_PRELOAD that are not rmaguard's."""
    return [entry for entry in _entries(value) if not os.path.basename(entry).startswith("librmaguard")]


def calls_libraries(value: str) -> list[Path]:
    """The entries of an LD_PRELOAD that wrap the calls of some MPI."""
    return [Path(entry) for entry in _entries(value) if os.path.basename(entry) == CALLS]


def preloading(environment: Mapping[str, str], libraries: Sequence[Path]) -> dict[str, str]:
    """The variables that put `libraries` after the user's own preloads."""
    entries = foreign_entries(environment.get("LD_PRELOAD", ""))
    search_path = environment.get("LD_LIBRARY_PATH", "")
    changes = {}
    for library in libraries:
        if re.search(r"[:;$\n]", str(library)):
            raise Refusal(
                f"the loader cannot preload {library}, whose path holds one of : ; $. "
                "Build somewhere else, as with RMAGUARD_CACHE"
            )
        if not re.search(r"\s", str(library)):
            entries.append(str(library))
            continue
        # LD_LIBRARY_PATH may hold spaces, and the loader searches it for a bare name.
        entries.append(library.name)
        if str(library.parent) not in search_path.split(":"):
            search_path = ":".join(filter(None, (search_path, str(library.parent))))
        changes["LD_LIBRARY_PATH"] = search_path
    # The fault injector stays last, unless it is being replaced.
    if not any(library.name == INJECTOR for library in libraries):
        entries += [
            entry for entry in _entries(environment.get("LD_PRELOAD", "")) if entry.endswith(INJECTOR)
        ]
    return {"LD_PRELOAD": ":".join(entries), **changes}
