"""Finds the MPI that the user means, and makes sure that its parts belong together."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from rmaguard.mpi.families import FAMILIES, launcher_of
from rmaguard.mpi.families.family import Family, siblings
from rmaguard.mpi.release import Release
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import remembered
from rmaguard.system.tools import answer_of

LAUNCHERS = ("mpiexec", "mpirun")


@dataclass(frozen=True)
class Installation:
    release: Release
    wrapper: Path
    launcher: Path

    @property
    def family(self) -> Family:
        return FAMILIES[self.release.family]

    def start(self, ranks: int, hosts: Sequence[str] = (), per_host: int = 1) -> list[str]:
        """The launcher and options that start this many ranks, without the program to start."""
        return launcher_of(self.release).start([str(self.launcher)], ranks, hosts, per_host)


def is_launcher(program: str) -> bool:
    return re.fullmatch(r"(mpiexec|mpirun|orterun)([.-].*)?", os.path.basename(program)) is not None


def _remembered_release(program: Path, ask: Callable[[], Iterable[Release | None]]) -> Release | None:
    """The release that `ask` finds, cached by program and search paths, as it may be a wrapper script."""

    def fields() -> list[str] | None:
        return next((list(astuple(r)) for r in ask() if r), None)

    paths = [os.environ.get(name) for name in ("PATH", "LD_LIBRARY_PATH", "OPAL_PREFIX")]
    found = remembered(
        ("release and base", str(program), os.path.realpath(program), paths), [program], fields
    )
    return Release(*found) if found else None


def release_of_launcher(launcher: Path) -> Release | None:
    def ask() -> list[Release | None]:
        text = answer_of(launcher, "--version")
        return [family.release_of_launcher(text) for family in FAMILIES.values()]

    return _remembered_release(launcher, ask)


def launcher_on_path() -> Path | None:
    found = (shutil.which(name, path=directory) for directory in os.get_exec_path() for name in LAUNCHERS)
    return next((Path(path).absolute() for path in found if path), None)


def _wrapper_named_by(choice: str) -> Path:
    place = Path(os.path.expanduser(choice))
    if place.is_dir():
        for wrapper in (place / "bin" / "mpicc", place / "mpicc"):
            if os.access(wrapper, os.X_OK):
                return wrapper.absolute()
        raise Refusal(f"no MPI at {choice}: there is no {place / 'bin' / 'mpicc'}")
    found = shutil.which(place)
    if not found:
        raise Refusal(f"no MPI at {choice}: it is neither a directory nor a program")
    program = Path(found).absolute()
    # Any of an installation's programs will do to name it.
    if program.name.startswith("mpi") and not program.name.startswith("mpicc"):
        return next(siblings(program, "mpicc"), program)
    return program


def find_installation(choice: str | None) -> Installation:
    """Finds the MPI that `choice`, a prefix or a compiler wrapper, names. None means the MPI on PATH."""
    if choice is None:
        if not shutil.which("mpicc"):
            raise Refusal("no MPI found: mpicc is not on PATH. Load an MPI, or name one with --mpi")
        wrapper, launcher = _wrapper_named_by("mpicc"), launcher_on_path()
    elif not choice.strip():
        raise Refusal("--mpi is empty: give a prefix or a compiler wrapper")
    else:
        wrapper, launcher = _wrapper_named_by(choice if os.path.exists(choice) else choice.strip()), None

    release = _remembered_release(wrapper, lambda: (f.release_of_wrapper(wrapper) for f in FAMILIES.values()))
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
        return release_of_launcher(launcher) if launcher else None, launcher
    try:
        installation = find_installation(choice)
    except Refusal:
        launcher = _launcher_named_by(choice)
        if launcher is None or (release := release_of_launcher(launcher)) is None:
            raise
        return release, launcher
    return installation.release, installation.launcher
