"""The shim's mends, as their C++ source files describe them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rmaguard.mpi.families import FAMILIES
from rmaguard.system.paths import SOURCE_ROOT


@dataclass(frozen=True)
class Mend:
    name: str
    family: str  # empty if it is for any MPI
    wraps_calls: bool  # whether it is in librmaguard-calls.so, and not in librmaguard.so
    is_opt_in: bool
    reach: str  # local, partly collective or collective
    summary: str
    relies_on: Sequence[str]


def mend_files() -> list[Path]:
    return sorted(SOURCE_ROOT.glob("shim/**/mends/*.?pp"))


def name_of_mend(path: Path) -> str:
    return path.stem.replace("_", "-")


def _read_mend(path: Path) -> Mend:
    source, folder = path.read_text("utf-8"), path.parents[1].name
    first_paragraph = re.split(r"(?m)^(?!// )", source, maxsplit=1)[0]
    return Mend(
        name=name_of_mend(path),
        family=folder if folder in FAMILIES else "",
        wraps_calls=folder != "base",
        is_opt_in=bool(re.search(r"is_opt_in = true|is_opted_into\(", source)),
        reach=reach[1].replace("_", " ")
        if (reach := re.search(r"reach = Reach::(\w+)", source))
        else "local",
        summary=" ".join(first_paragraph.replace("// ", "").split()),
        relies_on="".join(re.findall(r'relies_on = "(.*)"', source)).split(),
    )


@cache
def load_mends() -> Sequence[Mend]:
    """All mends. Names are not unique: Open MPI and MPICH may each have a mend of the same name."""
    return [*map(_read_mend, mend_files())]


def relied_on_by(names: Collection[str]) -> set[str]:
    return {other for mend in load_mends() if mend.name in names for other in mend.relies_on}
