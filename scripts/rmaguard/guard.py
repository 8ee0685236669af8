"""What `rmaguard run` applies to a job. A guarded case runs under exactly this."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from .catalogue import Catalogue
from .families.family import Release
from .preload import foreign_entries, preloading


@dataclass(frozen=True)
class Guard:
    libraries: Sequence[Path]
    settings: Mapping[str, str]

    def changes(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The variables to set. A setting that the user made wins."""
        settings = {name: environment.get(name, value) for name, value in self.settings.items()}
        return {**preloading(environment, self.libraries), **settings}

    def conflicts(self, environment: Mapping[str, str]) -> list[str]:
        return [
            f"your {name}={environment[name]} stands, although the cure is {value}"
            for name, value in self.settings.items()
            if environment.get(name, value) != value
        ]

    def merge(self, name: str, value: str) -> str:
        """Keeps the guard when the job's command line sets a loader variable of its own."""
        if name == "LD_PRELOAD":
            return preloading({name: ":".join(foreign_entries(value))}, self.libraries)[name]
        if name == "LD_LIBRARY_PATH":
            return preloading({name: value}, self.libraries).get(name, value)
        return value


class Libraries(Protocol):
    """Asked only for what a job needs, since the answer may take a build."""

    @property
    def shim(self) -> Path: ...

    @property
    def calls(self) -> Path | None: ...


def mends_in(listing: str) -> set[str]:
    """As the shim reads RMAGUARD_ENABLE and RMAGUARD_DISABLE."""
    return set(re.findall(r"[^\s,]+", listing.lower().replace("_", "-")))


def guard_for(
    release: Release | None, catalogue: Catalogue, environment: Mapping[str, str], libraries: Libraries | None
) -> Guard:
    """An unknown MPI gets the shim alone, which is safe with any. No libraries means only settings."""
    enabled = mends_in(environment.get("RMAGUARD_ENABLE", ""))
    settings: dict[str, str] = {}
    wraps_calls = False
    for defect in catalogue:
        affected = release is not None and defect.affects(release)
        for cure in defect.cures:
            opted_in = bool(cure.mends) and not enabled.isdisjoint({"all", *cure.mends})
            wraps_calls |= cure.wraps_calls and (opted_in or (affected and cure.automatic))
            if affected and (cure.automatic or (libraries is None and cure.without_shim)):
                settings.update(cure.settings)
    if libraries is None:
        return Guard([], settings)
    calls = libraries.calls if wraps_calls else None
    if calls is None:
        return Guard([libraries.shim], settings)
    return Guard([calls, libraries.shim], {**settings, "RMAGUARD_WHOLE_JOB": "1"})
