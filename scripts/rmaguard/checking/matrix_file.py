"""The installations of a matrix, each with an environment of its own."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rmaguard.guard.preload import foreign_entries
from rmaguard.mpi.discovery import find_modules, find_wrappers
from rmaguard.mpi.families import MPI_VARIABLES
from rmaguard.system.errors import Refusal
from rmaguard.system.toml_table import Table

FORMAT = 1
# What a loaded MPI, its module or a guard has left in the caller's environment.
LEFT_BY_AN_MPI = re.compile(
    rf"{'|'.join(MPI_VARIABLES)}|OMPI_|PMIX_|PMI_|I_MPI_|MVP_|HYDRA_|MPI_(HOME|ROOT|DIR)$|MPI(CC|CXX|RUN)$"
    r"|RMAGUARD_(NEEDED|WHOLE_JOB|SITE)$|LOADEDMODULES|_LMFILES_|_ModuleTable|__LMOD_|__MODULES_|LMOD_FAMILY_"
)
SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")


@dataclass(frozen=True)
class Entry:
    """One installation: `mpi`, or else what `modules` put on PATH. `options` are passed to `check`."""

    name: str
    mpi: str = ""
    modules: Sequence[str] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    options: Sequence[str] = ()

    def is_of(self, other: Entry) -> bool:
        """Whether both mean one installation."""
        return (self.mpi, [*self.modules]) == (other.mpi, [*other.modules])

    @property
    def details(self) -> object:
        return dict(self.settings), [*self.options]


def _entry(table: Table, folder: Path) -> Entry:
    def place(key: str) -> str:
        typed = os.path.expanduser(table.get(key, str, "").strip())
        return str(folder / typed) if "/" in typed else typed

    mpi, modules = place("mpi"), table.texts("modules")
    if not mpi and not modules:
        raise table.refusal("it needs `mpi` or `modules`")
    values = {"hdf5": place("hdf5"), **{key: table.get(key, str, "") for key in ("launcher", "hosts")}}
    options = [f"--{key}={value}" for key, value in values.items() if value]
    return Entry(
        table.prose("name", "") or " ".join(modules) or mpi, mpi, modules, table.mapping("env"), options
    )


def read_entries(path: Path) -> list[Entry]:
    table = Table.load(path, FORMAT)
    entries = [_entry(entry, path.absolute().parent) for entry in table.tables("installation")]
    table.refuse_unread_keys()
    if not entries:
        raise table.refusal("it has no [[installation]]")
    return entries


def named_entries(typed: Sequence[str], file: Path | None) -> list[Entry]:
    # The clean environment may no longer have it on PATH.
    places = (
        os.path.abspath(os.path.expanduser(c)) if "/" in c else shutil.which(c.strip()) or c for c in typed
    )
    return [*(Entry("", place) for place in places), *(read_entries(file) if file else ())]


def found_entries(environment: Mapping[str, str]) -> list[Entry]:
    wrappers = (Entry("", str(wrapper)) for wrapper in find_wrappers(environment))
    return [*wrappers, *(Entry(name, modules=[name]) for name in find_modules(environment))]


def _holds_an_mpi(directory: str) -> bool:
    """Whether a search path's entry belongs to an MPI. System folders such as /usr/bin never count."""
    is_systems = re.fullmatch(r"(/usr)?/(s?bin|lib(64)?(/[\w-]+-linux-\w+)?|include)/?", directory)
    return not is_systems and any(
        os.path.exists(f"{directory}/{name}") for name in ("mpicc", "libmpi.so", "mpi.h")
    )


def _with_modules(modules: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
    known = (environment.get("LMOD_CMD"), environment.get("MODULES_CMD"), shutil.which("modulecmd"))
    if not (command := next(filter(None, known), None)):
        raise Refusal("there is no module command: neither LMOD_CMD nor MODULES_CMD is set")
    script = 'eval "$("$0" sh load "$@")" >&2 && exec env -0'
    done = subprocess.run(
        ["sh", "-c", script, command, *modules],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    loaded = dict(os.fsdecode(entry).partition("=")[::2] for entry in done.stdout.split(b"\0") if entry)
    if done.returncode != 0 or not loaded.get("LOADEDMODULES"):
        raise Refusal(
            f"cannot load {' '.join(modules)}: {' '.join(done.stderr.decode(errors='replace').split())}"
        )
    return loaded


def environment_for(entry: Entry, callers: Mapping[str, str]) -> dict[str, str]:
    environment = {name: value for name, value in callers.items() if not LEFT_BY_AN_MPI.match(name)}
    for name in (name for name in SEARCH_PATHS if name in environment):
        environment[name] = ":".join(part for part in environment[name].split(":") if not _holds_an_mpi(part))
    if preloads := foreign_entries(environment.pop("LD_PRELOAD", "")):
        environment["LD_PRELOAD"] = ":".join(preloads)
    if entry.modules:
        path_before, environment = environment.get("PATH"), _with_modules(entry.modules, environment)
        # The system's MPI would be checked under the module's name.
        if not entry.mpi and environment.get("PATH") == path_before:
            raise Refusal(f"{' '.join(entry.modules)} adds nothing to PATH")
    return {**environment, **entry.settings}
