"""What `rmaguard run` applies to a job. A guarded case runs under exactly this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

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


def guard_for(release: Release | None, catalogue: Catalogue, shim: Path | None) -> Guard:
    """An unknown MPI gets the shim alone, which is safe with any."""
    settings: dict[str, str] = {}
    for defect in catalogue:
        if release and defect.affects(release):
            for cure in defect.cures:
                settings.update(cure.settings if cure.automatic else {})
    return Guard([shim.absolute()] if shim else [], settings)
