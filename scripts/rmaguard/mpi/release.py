"""A release of an MPI, and a range of releases."""

from __future__ import annotations

import re
from dataclasses import dataclass

# A vendor's family, and the family whose defects and mends it inherits.
PARENTS = {"intel": "mpich"}
STANDARD = "standard"


def version_numbers(version: str) -> tuple[int, ...]:
    numbers = re.match(r"[\d.]*", version)
    parts = [int(part) for part in numbers[0].split(".") if part] if numbers else []
    return tuple(parts + [0] * (3 - len(parts)))


@dataclass(frozen=True)
class Release:
    """An MPI release. For a derivative such as MVAPICH, `based_on` is the MPICH version it contains."""

    family: str
    name: str
    version: str
    based_on: str = ""
    abi: str = ""  # STANDARD for that of MPI 5, or empty for the family's own

    @property
    def families(self) -> tuple[str, ...]:
        """Its own family, and then any that it inherits from."""
        return (self.family, PARENTS[self.family]) if self.family in PARENTS else (self.family,)

    @property
    def is_unmeasured(self) -> bool:
        """Whether it is a derivative on which the catalogue has never been measured."""
        if self.family in PARENTS:
            # Intel's library for the standard ABI does not agree with the standard's header.
            return bool(self.abi)
        return bool(self.based_on) and not self.name.startswith("MVAPICH")

    @property
    def variant(self) -> str:
        """What tells it from the other MPIs that the same launcher starts, if there can be any."""
        return str(self) if self.abi or self.is_unmeasured else ""

    @property
    def numbers(self) -> tuple[int, ...]:
        """The version to compare with others of the family that it is based on."""
        return version_numbers(self.based_on or self.version)

    def __str__(self) -> str:
        return f"{self.name} {self.version}{' (standard ABI)' * bool(self.abi)}"


@dataclass(frozen=True)
class Span:
    """The releases of a family from `first` up to, but not including, `fixed`. An empty field is no limit."""

    family: str = ""
    first: str = ""
    fixed: str = ""
    exception: str = ""  # a vendor's family that does not inherit it

    def holds(self, release: Release) -> bool:
        if self.exception == release.family:
            return False
        numbers = version_numbers(release.version) if self.family in PARENTS else release.numbers
        is_fixed = bool(self.fixed) and numbers >= version_numbers(self.fixed)
        return (
            self.family in ("", *release.families) and numbers >= version_numbers(self.first) and not is_fixed
        )
