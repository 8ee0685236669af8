"""Builds the cases for an installation, or the shim alone, in the user's cache."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.mpi.installation import Installation, release_of_launcher
from rmaguard.mpi.library import ask_library, is_library
from rmaguard.mpi.release import Release
from rmaguard.system.build_cache import Recipe, built, built_for_launcher
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import digest
from rmaguard.system.paths import SOURCE_ROOT, text_or_nothing
from rmaguard.system.terminal import Announce

CALLS_FOLDERS = ("shim",)
CASE_FOLDERS = (*CALLS_FOLDERS, "harness", "osc", "shmem", "vader", "io")


@dataclass(frozen=True)
class Build:
    directory: Path

    @property
    def cases(self) -> Path:
        return self.directory / "cases"

    @property
    def shim(self) -> Path:
        return self.directory / "lib" / "librmaguard.so"

    @property
    def calls(self) -> Path:
        return self.directory / "lib" / "librmaguard-calls.so"

    @property
    def injector(self) -> Path:
        return self.directory / "lib" / "librmaguard-injector.so"

    @property
    def hdf5(self) -> Path:
        """The module for the HDF5 cases. It is built only where there is a parallel HDF5."""
        return self.directory / "lib" / "librmaguard-hdf5.so"

    def built_for(self) -> tuple[str, list[str]]:
        """The compiler wrapper, and the libraries that it links."""
        wrapper, *libraries = (self.directory / "built-for.txt").read_text().splitlines()
        return wrapper, libraries


def _checksum(path: str | Path) -> int | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return zlib.crc32(file.read())
    except OSError:
        return None


def state_of(folders: Sequence[str], *more: Path) -> str:
    """A digest of these source files' names and content. Dates and permissions do not affect it."""
    walks = (os.walk(SOURCE_ROOT / folder) for folder in folders)
    files = sorted(f"{folder}/{name}" for walk in walks for folder, _, names in walk for name in names)
    return digest(files, [*map(_checksum, files), *map(_checksum, more)])


def _own_path(wrapper: Path) -> Path:
    """The wrapper's canonical path. Links are resolved only as far as an mpicc*, since its name matters."""
    own = path = wrapper.parent.resolve() / wrapper.name
    while path.is_symlink():
        target = path.parent / os.readlink(path)
        path = target.parent.resolve() / target.name
        own = path if path.name.startswith("mpicc") else own
    return own


def _launcher_identity(launcher: Path, release: Release | None) -> str:
    started = (release and release.variant) or release_of_launcher(launcher)
    return f"{SOURCE_ROOT} {os.uname().machine} {os.path.realpath(launcher)} {started}"


def _options_for_library(path: Path, release: Release) -> list[str]:
    """What shim/find_mpi.cmake would otherwise learn from a wrapper and from the MPI's own header."""
    from rmaguard.mpi.headers import header_for  # Late, so that `run` starts quickly.

    library = ask_library(path)
    if library is None:
        raise Refusal(f"the library {path} cannot be loaded")
    facts = {
        "LIBRARY": path,
        "HEADER": header_for(library).resolve(),
        "STANDARD": library.standard,
        "FAMILY": release.family,
        "NAME": release.name,
        "VERSION": release.version,
        "BASED_ON": release.based_on or release.version,
        "HEADLINE": library.headline.encode().hex(),
    }
    return [f"-DRMAGUARD_{name}={value}" for name, value in facts.items()]


def _recipe(
    name: str, folder: str, installation: Installation, wrapper: Path, sources: str, *options: str
) -> Recipe:
    # An MPI that is installed again in its place may have the same wrapper, but not of the same date.
    status, release = wrapper.stat(), installation.release
    mpi = digest(status.st_size if is_library(wrapper) else _checksum(wrapper), int(status.st_mtime))
    every = [f"-DMPI_C_COMPILER={wrapper}", f"-DRMAGUARD_BASED_ON={release.based_on}", *options]
    launcher = _launcher_identity(installation.launcher, release)

    def late_options() -> list[str]:
        return _options_for_library(wrapper, release) if is_library(wrapper) else []

    return Recipe(name, SOURCE_ROOT / folder, every, sources, mpi, launcher, late_options)


def _signs_of_hdf5(prefix: Path, installation: Installation) -> list[Path]:
    return [
        prefix / "include" / folder / "H5pubconf.h"
        for folder in (f"hdf5/{installation.release.families[-1]}", "")
    ]


def build_hdf5(installation: Installation, prefix: Path, announce: Announce, may_build: bool) -> Path:
    signs, wrapper = _signs_of_hdf5(prefix, installation), _own_path(installation.wrapper)
    if not any(re.search(r"(?m)^#define H5_HAVE_PARALLEL", text_or_nothing(sign)) for sign in signs):
        raise Refusal(f"--hdf5 {prefix} holds no parallel HDF5: see H5_HAVE_PARALLEL in {signs[-1]}")
    name, sources = f"hdf5-{digest(SOURCE_ROOT, wrapper, prefix)}", state_of(["io/hdf5"], *signs)
    recipe = _recipe(name, "io/hdf5", installation, wrapper, sources, f"-DHDF5_ROOT={prefix}")
    return Build(built(recipe, announce, may_build)).hdf5


def build_cases(
    installation: Installation, announce: Announce, case_files: Sequence[Path] = (), may_build: bool = True
) -> Build:
    release, wrapper = installation.release, _own_path(installation.wrapper)
    hdf5 = _signs_of_hdf5(installation.wrapper.parent.resolve().parent, installation)
    if any(sign.exists() for sign in hdf5) and hdf5 != _signs_of_hdf5(wrapper.parent.parent, installation):
        wrapper = installation.wrapper  # A view of links has an HDF5 that the MPI's own prefix lacks.
    hdf5 = _signs_of_hdf5(wrapper.parent.parent, installation)
    name = f"{release.family}-{release.version}-{digest(SOURCE_ROOT, wrapper, *case_files)}"
    sources = state_of(CASE_FOLDERS, SOURCE_ROOT / "CMakeLists.txt", *hdf5, *case_files)
    option = f"-DRMAGUARD_CASES={';'.join(map(str, case_files))}"
    return Build(built(_recipe(name, "", installation, wrapper, sources, option), announce, may_build))


def build_shim(announce: Announce) -> Path:
    """Builds librmaguard.so, which needs no MPI and no GoogleTest."""
    name = f"shim-{digest(SOURCE_ROOT, os.uname().machine)}"
    return Build(built(Recipe(name, SOURCE_ROOT / "shim", [], state_of(["shim"])), announce)).shim


def build_calls(installation: Installation, announce: Announce) -> Path:
    release, wrapper = installation.release, _own_path(installation.wrapper)
    name = f"calls-{release.family}-{release.version}-{digest(SOURCE_ROOT, wrapper)}"
    return Build(built(_recipe(name, "shim", installation, wrapper, state_of(CALLS_FOLDERS)), announce)).calls


def calls_built_for(launcher: Path, release: Release | None) -> Path | None:
    """Finds a cached librmaguard-calls.so by its MPI's launcher, for a node that has no mpicc."""
    directory = built_for_launcher("calls-*", state_of(CALLS_FOLDERS), _launcher_identity(launcher, release))
    return Build(directory).calls if directory else None


def build_explorer(installation: Installation, announce: Announce) -> Build:
    release, wrapper = installation.release, _own_path(installation.wrapper)
    name = f"explorer-{release.family}-{release.version}-{digest(SOURCE_ROOT, wrapper)}"
    sources = state_of(["explore", "harness", *CALLS_FOLDERS])
    return Build(built(_recipe(name, "explore", installation, wrapper, sources), announce))
