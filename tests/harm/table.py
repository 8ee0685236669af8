"""The rows of the harm suite. test_harm.py runs them, and each rows_*.py has a list ROWS."""

import importlib
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from builds import BUILDS, OPENMPI_6
from rmaguard.mpi.families.openmpi import forcing

Promise = Enum("Promise", "OUTCOME WAIT LIMIT WHOLE")

EVERY_MEND = "every"


def builds(*pieces):
    """Those whose name has one of these in it, as in `openmpi-5` or `debian`."""
    found = tuple(build for build in BUILDS if any(piece in build.name for piece in pieces))
    assert all(any(piece in build.name for build in found) for piece in pieces), pieces
    return found


ALL = tuple(BUILDS)
DEBIANS = builds("debian")
OPEN_MPI = builds("openmpi")
MPICH = builds("mpich")
WITH_UCX = builds("openmpi-4.1", "openmpi-5", "openmpi-6")
WITH_ROMIO = builds("openmpi-3", "openmpi-4", "openmpi-5")
WITH_PT2PT = builds("openmpi-3", "openmpi-4")

UCX = forcing(osc="ucx").settings
PT2PT = forcing(osc="pt2pt").settings
# Each transfer then needs its target, as over TCP.
EMULATED = {"OMPI_MCA_btl_vader_single_copy_mechanism": "emulated"}


@dataclass(frozen=True)
class Row:
    """`job` names a file in programs/ or a reproducer, and its arguments. It starts in a new folder."""

    mends: str  # separated by spaces
    job: str
    builds: tuple
    settings: dict = field(default_factory=dict)
    ranks: int = 2
    preload: str = ""  # a file in programs/ or ../programs, which the ranks get behind the guard
    libraries: tuple = ()  # for the linker
    has_large_counts: bool = False  # whether its calls become their large-count forms
    full: bool = False
    hosts: int = 1  # simulated, and each gets the next rank in turn


@dataclass(frozen=True)
class Spared(Row):
    """A job that is right unguarded. Guarded it must end with the same status and print the same lines."""

    promise: Promise = Promise.OUTCOME
    status: int = 0
    without_guard: tuple = ()  # the ranks that lose their preload
    fires: bool = False  # whether the mends must act in it


@dataclass(frozen=True)
class Cured(Row):
    """A job that exits with 0 where its mends fire, and does not when they are switched off."""

    is_red_without: bool = (
        True  # False where that is a race or up to the processor, or a case shows it sooner
    )
    hangs_without: bool = False
    is_exposed: bool = True  # False where the defect hurts only another job, or the MPI reports it itself


def rows():
    paths = sorted(Path(__file__).parent.glob("rows_*.py"))
    return [row for path in paths for row in importlib.import_module(path.stem).ROWS]


def runs_by_default(row, build):
    """On Debian's builds, or else on one other, which only for want of any is one that takes --full.

    Only --full unpacks Open MPI 6.
    """
    debians = [other for other in row.builds if other in DEBIANS]
    chosen = debians or [min(row.builds, key=lambda other: other.full)]
    return not row.full and build in chosen and build != OPENMPI_6
