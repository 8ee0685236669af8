"""Finds the MPI that the user means, and makes sure that its parts belong together."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from rmaguard.mpi.families import FAMILIES, launcher_of
from rmaguard.mpi.families.family import Family, siblings
from rmaguard.mpi.library import (
    ask_library,
    is_library,
    library_beside,
    library_in,
    library_linked_by,
    prefixes_of,
)
from rmaguard.mpi.release import STANDARD, Release
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import remembered
from rmaguard.system.tools import answer_of

LAUNCHERS = ("mpiexec", "mpirun")
CRAY_PREFIX = "CRAY_MPICH_DIR"  # Cray's module sets it.


@dataclass(frozen=True)
class Installation:
    release: Release
    wrapper: Path  # what names it for --mpi: its compiler wrapper, or else its library
    launcher: Path
    has_own_launcher: bool = True

    @property
    def site_launcher(self) -> list[str]:
        """The default of --launcher, for an MPI that the site's launcher starts."""
        return (
            [] if self.has_own_launcher else [str(self.launcher), *["run"] * (self.launcher.name == "flux")]
        )

    @property
    def slurm_protocol(self) -> str:
        """The value of `srun --mpi`. For a site's own MPI it is empty, since the site's default fits that."""
        return self.family.slurm_protocol if self.has_own_launcher else ""

    @property
    def family(self) -> Family:
        return FAMILIES[self.release.family]

    def start(self, ranks: int, hosts: Sequence[str] = (), per_host: int = 1) -> list[str]:
        """The launcher and options that start this many ranks, without the program to start."""
        return launcher_of(self.release).start([str(self.launcher)], ranks, hosts, per_host)


def is_launcher(program: str) -> bool:
    return (
        re.fullmatch(r"(mpiexec|mpirun|orterun|oshrun|shmemrun)([.-].*)?", os.path.basename(program))
        is not None
    )


def _remembered_release(program: Path, ask: Callable[[], Iterable[Release | None]]) -> Release | None:
    """The release that `ask` finds, cached by program and search paths, as it may be a wrapper script."""

    def fields() -> list[str] | None:
        return next((list(astuple(r)) for r in ask() if r), None)

    paths = [os.environ.get(name) for name in ("PATH", "LD_LIBRARY_PATH", "OPAL_PREFIX")]
    # Another release of rmaguard may share the cache, and have other fields.
    question = ([*Release.__annotations__], str(program), os.path.realpath(program), paths)
    found = remembered(question, [program], fields)
    return Release(*found) if found else None


def release_of_launcher(launcher: Path) -> Release | None:
    def ask() -> list[Release | None]:
        text = answer_of(launcher, "--version")
        return [family.release_of_launcher(text) for family in FAMILIES.values()]

    return _remembered_release(launcher, ask)


def launcher_on_path() -> Path | None:
    found = (shutil.which(name, path=directory) for directory in os.get_exec_path() for name in LAUNCHERS)
    return next((Path(path).absolute() for path in found if path), None)


def _release_of_library(path: Path) -> Release | None:
    library = ask_library(path)
    if library is None:
        return None
    # A vendor's family comes after MPICH's, which would take it for just any derivative.
    release = next(filter(None, (f.release_of_library(library) for f in reversed(FAMILIES.values()))), None)
    return replace(release, abi=STANDARD) if release and library.has_standard_abi else release


def _vendors_library_beside(program: Path) -> Path | None:
    """The library in the program's prefix, if its wrapper or its launcher would pass it off as MPICH."""
    library = library_beside(program)
    release = library and _release_of_library(library)
    return library if release and (release.is_unmeasured or len(release.families) > 1) else None


def release_started_by(launcher: Path) -> Release | None:
    """The release that a launcher belongs to. A derivative's Hydra gives only its own version."""
    release = release_of_launcher(launcher)
    library = release and "mpich" in release.families and _vendors_library_beside(launcher)
    return _release_of_library(library) if library else release


def _site_launcher() -> Path:
    """The launcher of the allocation: Flux inside its instance, or else PALS, or else Slurm."""
    flux, mpiexec = shutil.which("flux"), shutil.which("mpiexec")
    if flux and "FLUX_URI" in os.environ:
        return Path(flux).absolute()
    if mpiexec and release_of_launcher(Path(mpiexec).absolute()) is None:
        return Path(mpiexec).absolute()
    found = shutil.which("srun") or flux
    return Path(found).absolute() if found else Path("srun")


def _installation_of(library: Path) -> Installation:
    release = _release_of_library(library)
    if release is None:
        problem = "is not that of MPICH or of a derivative" if ask_library(library) else "cannot be loaded"
        raise Refusal(f"the library {library} {problem}. Name its MPI by a compiler wrapper")
    for launcher in (
        p / "bin" / name for p in prefixes_of(library) for name in (*LAUNCHERS, "mpiexec.hydra")
    ):
        other = release_of_launcher(launcher) if os.access(launcher, os.X_OK) else None
        if other and other.family == release.family:
            return Installation(release, library, launcher)
    return Installation(release, library, _site_launcher(), has_own_launcher=False)


def _named_by(choice: str) -> Path:
    """The compiler wrapper that --mpi stands for, or the library where there is no wrapper."""
    place = Path(os.path.expanduser(choice))
    if place.is_dir():
        for wrapper in (place / "bin" / "mpicc", place / "mpicc"):
            if os.access(wrapper, os.X_OK):
                return wrapper.absolute()
        if library := library_in(place):
            return library
        raise Refusal(f"no MPI at {choice}: there is no {place / 'bin' / 'mpicc'}")
    if is_library(place) and place.is_file():
        return place.absolute()
    found = shutil.which(place)
    if not found:
        raise Refusal(f"no MPI at {choice}: it is neither a directory nor a program")
    program = Path(found).absolute()
    # OpenSHMEM's launcher is a link to mpirun, and on Debian only that name says which MPI it is.
    if program.name in ("oshrun", "shmemrun") and program.is_symlink():
        program = program.parent / os.readlink(program)
    # Any of an installation's programs will do to name it.
    if is_launcher(program.name) or (program.name.startswith("mpi") and not program.name.startswith("mpicc")):
        return next(siblings(program, "mpicc"), library_beside(program) or program)
    return program


def _named_by_the_environment() -> tuple[Path, Path | None]:
    """The wrapper or the library that is loaded, and the launcher on PATH."""
    launcher, cray = launcher_on_path(), os.environ.get(CRAY_PREFIX)
    release = launcher and release_of_launcher(launcher)
    if cray and not release and (library := library_in(Path(cray))):
        return library, None
    if launcher and release and "mpich" in release.families and not any(siblings(launcher, "mpicc")):
        library = library_beside(launcher)
        if library:
            return library, None
    if not shutil.which("mpicc"):
        raise Refusal("no MPI found: mpicc is not on PATH. Load an MPI, or name one with --mpi")
    return _named_by("mpicc"), launcher


def _library_in_place_of(wrapper: Path, release: Release | None) -> Path | None:
    """The library to build for, if the wrapper is not one of those that tell what their MPI is."""
    if release and release.family != "mpich":
        return None
    if wrapper.name.endswith("_abi") and (library := library_beside(wrapper, standard_abi=True)):
        return library
    return _vendors_library_beside(wrapper) or (None if release else library_linked_by(wrapper))


def find_installation(choice: str | None) -> Installation:
    """Finds the MPI that `choice`, a prefix, a wrapper or a library, names. None means the MPI on PATH."""
    if choice is None:
        wrapper, launcher = _named_by_the_environment()
    elif not choice.strip():
        raise Refusal("--mpi is empty: give a prefix or a compiler wrapper")
    else:
        wrapper, launcher = _named_by(choice if os.path.exists(choice) else choice.strip()), None
    if is_library(wrapper):
        return _installation_of(wrapper)

    release = _remembered_release(wrapper, lambda: (f.release_of_wrapper(wrapper) for f in FAMILIES.values()))
    if library := _library_in_place_of(wrapper, release):
        return _installation_of(library)
    if release is None:
        raise Refusal(f"{wrapper} is not the compiler wrapper of an Open MPI or an MPICH")
    launcher = launcher or next(siblings(wrapper, *LAUNCHERS), None)
    if launcher is None:
        raise Refusal(f"{release} has no launcher: there is no mpiexec or mpirun beside {wrapper}")

    other = release_of_launcher(launcher)
    # A derivative numbers its releases apart from the Hydra that it ships.
    if other is None or other.family != release.family or (other.name == release.name and other != release):
        raise Refusal(
            f"the wrapper and the launcher do not belong together: {wrapper} is {release}, "
            f"but {launcher} is {other or 'no launcher that rmaguard knows'}"
        )
    return Installation(release, wrapper, launcher)


def _launcher_named_by(choice: str) -> Path | None:
    """Finds the launcher for --mpi without using mpicc, which many compute nodes lack."""
    place = Path(os.path.expanduser(choice.strip()))
    if choice.strip() and place.is_dir():
        candidates = [folder / name for folder in (place / "bin", place) for name in LAUNCHERS]
    elif place.name.startswith("mpicc"):
        candidates = [place.with_name(place.name.replace("mpicc", name, 1)) for name in LAUNCHERS]
    else:
        candidates = [place] if is_launcher(place.name) else []
    return next((Path(found).absolute() for found in map(shutil.which, map(str, candidates)) if found), None)


def mpi_in_use(choice: str | None) -> tuple[Release | None, Path | None]:
    """The MPI's release and launcher, each None if unknown. It needs no compiler wrapper."""
    if choice is None:
        launcher = launcher_on_path()
        release = release_started_by(launcher) if launcher else None
        if release or not (choice := os.environ.get(CRAY_PREFIX)) or not library_in(Path(choice)):
            return release, launcher
    try:
        installation = find_installation(choice)
    except Refusal:
        launcher = _launcher_named_by(choice)
        if launcher is None or (release := release_of_launcher(launcher)) is None:
            raise
        return release, launcher
    return installation.release, installation.launcher
