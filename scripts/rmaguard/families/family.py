"""What every adapter provides."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Gives the value that a variable must have, from the one that the user's command line gives it.
Merge = Callable[[str, str], str]


def without_users_entries(name: str, environment: Mapping[str, str], merge: Merge) -> str:
    """For ranks from which the command keeps this variable: of the loader's lists they get only the guard."""
    return (merge(name, "") if name.startswith("LD_") else "") or environment[name]


def version_numbers(version: str) -> tuple[int, ...]:
    numbers = re.match(r"[\d.]*", version)
    parts = [int(part) for part in numbers[0].split(".") if part] if numbers else []
    return tuple(parts + [0] * (3 - len(parts)))


@dataclass(frozen=True)
class Release:
    family: str
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class Configuration:
    """A named set of MPI settings. `components` says which it forces, by framework."""

    name: str
    settings: Mapping[str, str] = field(default_factory=dict)
    components: Mapping[str, str] = field(default_factory=dict)


DEFAULT = Configuration("default")
LOOPBACK = "lo"


def siblings(program: Path, *names: str) -> Iterator[Path]:
    """Programs installed beside this one, or beside what it links to: mpiexec.mpich for mpicc.mpich."""
    for _ in range(16):
        suffix = re.sub(r"^(mpi[a-zA-Z+0-9]*|orterun)", "", program.name)
        for name in (name + ending for ending in dict.fromkeys((suffix, "")) for name in names):
            if os.access(program.with_name(name), os.X_OK):
                yield program.with_name(name)
        if not program.is_symlink():
            return
        program = program.parent / os.readlink(program)


def text_or_nothing(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def loopback_settings() -> dict[str, str]:
    """Keeps UCX and libfabric off the network. A real fabric stays, since it decides what is selected."""
    fabric = Path("/sys/class/infiniband")
    if fabric.is_dir() and any(fabric.iterdir()):
        return {}
    return dict.fromkeys(("UCX_NET_DEVICES", "FI_TCP_IFACE", "FI_SOCKETS_IFACE"), LOOPBACK)


class Family(ABC):
    key: str  # also the name of Debian's source package
    source_paths: str  # matches the path of a file in this family's source, and of none in another's
    autogen_command: Sequence[str]
    slurm_protocol: str  # for srun --mpi

    @abstractmethod
    def release_of_source(self, tree: Path) -> Release | None: ...

    @abstractmethod
    def configure_arguments(self, release: Release, parts: Mapping[str, Sequence[str]]) -> list[str]:
        """For a quick build that has all that the cases need. `parts` describes an installed one, if any."""

    def component_folder(self, path: str) -> str:
        """The folder of the loadable component whose code this source file is, if there is one."""
        return ""

    def component_file(self, folder: str) -> str:
        return ""

    def component_path(self, wrapper: Path) -> list[Path]:
        """Where an installation looks for its components."""
        return []

    def component_settings(self, search_path: Sequence[Path]) -> dict[str, str]:
        return {}

    @abstractmethod
    def release_of_wrapper(self, wrapper: Path) -> Release | None: ...

    @abstractmethod
    def release_of_launcher(self, version_text: str) -> Release | None: ...

    @abstractmethod
    def describe(self, wrapper: Path) -> dict[str, list[str]]:
        """How the installation was built: its components by framework, or its device."""

    @abstractmethod
    def configurations(self, parts: Mapping[str, Sequence[str]]) -> list[Configuration]:
        """Every configuration worth a probe. The site's default is the first."""

    def configuration_named(self, name: str) -> Configuration:
        """For a name that `configurations` gave."""
        return DEFAULT

    @abstractmethod
    def test_settings(self, release: Release) -> dict[str, str]:
        """What the suite needs to run on one busy node. These never reach a user's job."""

    def quick_abort_settings(self) -> dict[str, str]:
        """Spares a sweep of failing jobs the launcher's pauses."""
        return {}

    @abstractmethod
    def temporary_settings(self, directory: Path) -> dict[str, str]:
        """Beyond TMPDIR, what sends the launcher's files to this directory."""

    @abstractmethod
    def local_launch(self, launcher: Path, ranks: int) -> list[str]:
        """The command, less its program, that starts ranks on this node."""

    @abstractmethod
    def spread_launch(self, launcher: Path, ranks: int, hosts: Sequence[str]) -> list[str]:
        """The same over these hosts, with neighbouring ranks on different ones."""

    @abstractmethod
    def configured_with(self, wrapper: Path) -> str: ...

    @abstractmethod
    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        """Beside the library and the launcher, those whose change can change a defect. Some may not exist."""

    @abstractmethod
    def ranks_started_by(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        """0 if the launcher's command does not say."""

    @abstractmethod
    def settings_outside_environment(
        self, names: Sequence[str], command: Sequence[str], environment: Mapping[str, str]
    ) -> dict[str, str]:
        """The values that these variables' settings get from a launcher's command, or from files."""

    def forward_unseen(self, release: Release, variables: Mapping[str, str]) -> dict[str, str]:
        """Settings that bring these to other hosts when the launcher's command is out of reach."""
        return {}

    def obstacle_unseen(self, environment: Mapping[str, str]) -> str:
        """A setting of the user's that no other setting gets past."""
        return ""

    @abstractmethod
    def forward(
        self,
        release: Release,
        command: Sequence[str],
        environment: dict[str, str],
        names: Sequence[str],
        merge: Merge,
    ) -> list[str]:
        """Rewrites a launcher's command, or `environment`, so that these variables reach every rank."""
