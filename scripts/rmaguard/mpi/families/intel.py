"""Intel MPI. It has the ABI of MPICH, and inherits the defects of the MPICH that it is based on."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from rmaguard.mpi.families.family import Configuration
from rmaguard.mpi.families.mpich import Mpich
from rmaguard.mpi.launchers.hydra import IntelHydra
from rmaguard.mpi.launchers.launcher import Launcher
from rmaguard.mpi.library import Library
from rmaguard.mpi.release import Release

NAME = "Intel MPI"
VERSION = r"(\d{4}(?:\.\d+)*)(?: Update (\d+))?"
USUAL_BASE = "3.4a2"  # for a launcher, which does not say


class Intel(Mpich):
    name = "Intel MPI"
    key = "intel"
    variables = ("I_MPI_",)

    def launcher(self, release: Release) -> Launcher:
        return IntelHydra()

    def _release(self, found: re.Match[str] | None, base: str = "") -> Release | None:
        version = ".".join(filter(None, found.groups())) if found else ""
        return Release(self.key, NAME, version, base or USUAL_BASE) if version else None

    def release_of_wrapper(self, wrapper: Path) -> Release | None:
        return None  # Its runtime package has no wrapper, so it always goes by its library.

    def release_of_launcher(self, version_text: str) -> Release | None:
        return self._release(re.search(rf"Intel\(R\) MPI Library.*, Version {VERSION}", version_text))

    def release_of_library(self, library: Library) -> Release | None:
        return self._release(re.match(rf"Intel\(R\) MPI Library {VERSION}", library.text), library.base)

    def transports(self, wrapper: Path) -> list[Configuration]:
        return []

    def test_settings(self, release: Release) -> dict[str, str]:
        # It would pin the ranks of all the jobs that run side by side to the same cores.
        return {**super().test_settings(release), "I_MPI_PIN": "0"}

    def own_segment(self, ranks: int) -> int:
        # It is sparse, and has 2.09 GiB for two ranks and 2.17 GiB for four.
        return (4 << 30) + ranks * (256 << 20)

    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        providers = [*library.parent.glob("libfabric.so*"), *library.parent.glob("lib*-fi.so")]
        return [*providers, Path(environment.get("HOME", "/"), ".mpiexec.conf")]
