"""A release of an MPI, and a range of releases."""

from __future__ import annotations

import re
from dataclasses import dataclass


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

    @property
    def numbers(self) -> tuple[int, ...]:
        """The version to compare with others of the family."""
        return version_numbers(self.based_on or self.version)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class Span:
    """The releases of a family from `first` up to, but not including, `fixed`. An empty field is no limit."""

    family: str = ""
    first: str = ""
    fixed: str = ""

    def holds(self, release: Release) -> bool:
        is_fixed = bool(self.fixed) and release.numbers >= version_numbers(self.fixed)
        return (
            self.family in ("", release.family)
            and release.numbers >= version_numbers(self.first)
            and not is_fixed
        )
