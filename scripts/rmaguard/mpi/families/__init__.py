"""One adapter for each family of MPI. What differs between them lives here and nowhere else."""

from __future__ import annotations

from rmaguard.mpi.families.family import Family
from rmaguard.mpi.families.intel import Intel
from rmaguard.mpi.families.mpich import Mpich
from rmaguard.mpi.families.openmpi import OpenMpi
from rmaguard.mpi.launchers.launcher import Launcher
from rmaguard.mpi.release import Release

FAMILIES: dict[str, Family] = {family.key: family for family in (OpenMpi(), Mpich(), Intel())}


# How the names of the variables start that steer an MPI, or the transports below it.
MPI_VARIABLES = ("UCX_", "FI_", *(start for family in FAMILIES.values() for start in family.variables))


def launcher_of(release: Release) -> Launcher:
    return FAMILIES[release.family].launcher(release)
