"""One adapter for each family of MPI. What differs between them lives here and nowhere else."""

from __future__ import annotations

from .family import Family
from .mpich import Mpich
from .openmpi import OpenMpi

FAMILIES: dict[str, Family] = {family.key: family for family in (OpenMpi(), Mpich())}
