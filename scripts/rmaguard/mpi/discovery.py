"""Finds the MPI installations of a site."""

from __future__ import annotations

import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from rmaguard.system.paths import text_or_nothing
from rmaguard.system.tools import answer_of

MPI_NAME = re.compile(r"(?i)(^|/)(open-?mpi|(cray-)?mpich|mvapich|impi|intel-?(oneapi-)?mpi)[^/]*(/|$)")


def _on_path(environment: Mapping[str, str]) -> Iterator[Path]:
    for directory in os.get_exec_path(environment):
        yield from sorted(Path(directory).glob("mpicc.*"))
        yield Path(directory, "mpicc")


def _alternatives() -> Iterator[Path]:
    listing = answer_of(Path("update-alternatives"), "--list", "mpi")
    yield from (Path(line) for line in listing.splitlines() if line.startswith("/"))


def _spack_prefixes(environment: Mapping[str, str]) -> Iterator[str]:
    root = environment.get("SPACK_ROOT")
    spack = shutil.which("spack") or (root and shutil.which("spack", path=f"{root}/bin"))
    for line in answer_of(Path(spack), "find", "--format", "{name} {prefix}").splitlines() if spack else ():
        name, _, prefix = line.partition(" ")
        if MPI_NAME.match(name):
            yield prefix


def _conda_prefixes(environment: Mapping[str, str]) -> Iterator[str]:
    yield environment.get("CONDA_PREFIX", "")
    yield from text_or_nothing(Path(environment.get("HOME", "/"), ".conda/environments.txt")).splitlines()
    if root := environment.get("MAMBA_ROOT_PREFIX"):
        yield from sorted(glob.glob(f"{glob.escape(root)}/envs/*"))


def find_wrappers(environment: Mapping[str, str]) -> list[Path]:
    """The site's compiler wrappers. Links to one program count once, under the first name found."""
    prefixes = filter(None, (*_spack_prefixes(environment), *_conda_prefixes(environment)))
    found: dict[str, Path] = {}
    for wrapper in (
        *_on_path(environment),
        *_alternatives(),
        *(Path(p.strip(), "bin/mpicc") for p in prefixes),
    ):
        if os.access(wrapper, os.X_OK):
            found.setdefault(os.path.realpath(wrapper), wrapper.absolute())
    return list(found.values())


def find_modules(environment: Mapping[str, str]) -> list[str]:
    """The modules in MODULEPATH that are named after an MPI. In a hierarchy, load a compiler first."""
    names = []
    for top in filter(None, environment.get("MODULEPATH", "").split(":")):
        for folder, _, files in os.walk(top):
            paths = (os.path.relpath(os.path.join(folder, file), top) for file in sorted(files))
            names += [path.removesuffix(".lua") for path in paths if MPI_NAME.search(path)]
    hidden = re.compile(r"(^|/)(\.|default$|rmaguard/)")
    return [name for name in dict.fromkeys(names) if not hidden.search(name)]
