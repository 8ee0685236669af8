"""Which defects the project has patches for: one folder for each series, named FAMILY/RELEASE."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from rmaguard.mpi.release import version_numbers
from rmaguard.system.paths import SOURCE_ROOT

PATCHES = SOURCE_ROOT / "patches"


def all_series() -> list[Path]:
    return sorted({path.parent for path in PATCHES.glob("*/*/*.patch")})


def series_for(family: str, version: str) -> list[Path]:
    """A release's own series if it has one, and else all of its family, the nearest first."""
    major, minor = version_numbers(version)[:2]

    def distance(series: Path) -> tuple[int, int]:
        other = version_numbers(series.name)
        return abs(other[0] - major), abs(other[1] - minor) if other[0] == major else -other[1]

    found = sorted(
        (series for series in reversed(all_series()) if series.parent.name == family), key=distance
    )
    return [series for series in found if is_own(series, version)] or found


def is_own(series: Path, version: str) -> bool:
    return version_numbers(series.name)[:2] == version_numbers(version)[:2]


@cache
def patched_defects(family: str, version: str) -> set[str]:
    texts = (path.read_text("latin-1") for s in series_for(family, version) for path in s.glob("*.patch"))
    return {name for text in texts for name in re.findall(r"(?m)^Rmaguard-Defect: (\S+)", text)}
