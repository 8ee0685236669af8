"""Composes LD_PRELOAD, which splits at spaces and colons and has no escape."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import Refusal


def foreign_entries(value: str) -> list[str]:
    """The entries of an LD_PRELOAD that are not rmaguard's."""
    entries = re.split(r"[\s:]+", value)
    return [entry for entry in entries if entry and not os.path.basename(entry).startswith("librmaguard")]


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
    return {"LD_PRELOAD": ":".join(entries), **changes}
