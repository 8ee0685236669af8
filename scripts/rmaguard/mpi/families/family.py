"""What the adapter of a family of MPI provides."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rmaguard.mpi.launchers.launcher import Launcher
from rmaguard.mpi.library import Library
from rmaguard.mpi.release import Release


@dataclass(frozen=True)
class Configuration:
    """A named set of MPI settings. `components` says which it forces, by framework."""

    name: str
    settings: Mapping[str, str] = field(default_factory=dict)
    components: Mapping[str, str] = field(default_factory=dict)
    is_network: bool = False  # one of the ways in which a site's jobs cross hosts
    in_blocks: bool = False  # whether neighbouring ranks share a host


class Component(NamedTuple):
    folder: str  # in the source
    file: str  # once it is installed


DEFAULT = Configuration("default")
LOOPBACK = "lo"
NETWORK_DEVICES = ("UCX_NET_DEVICES", "FI_TCP_IFACE", "FI_SOCKETS_IFACE")
# In a virtual machine, reading the PCI devices takes two fifths of a job's start. Only a fabric needs them.
WITHOUT_DEVICES = {"HWLOC_COMPONENTS": "-linuxio,-linuxpci,-pci,-opencl,-gl"}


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


class SourceBuild(ABC):
    """How a family's source is recognised and built, for `patch validate`."""

    paths: str  # matches the path of a file in this family's source, and of none in another's
    autogen: Sequence[str]

    @abstractmethod
    def release_in(self, tree: Path) -> Release | None: ...

    @abstractmethod
    def configure_arguments(self, release: Release, parts: Mapping[str, Sequence[str]]) -> list[str]:
        """Arguments for a quick build that can run the cases. `parts` describes an installed MPI."""

    def component_of(self, path: str) -> Component | None:
        """The loadable component that this source file is a part of, if there is one."""
        return None

    def folders_to_remake(self, touched: Sequence[str]) -> list[Path]:
        """Those whose libraries can hold these files' code, in order. Empty if any folder's may."""
        # No other part includes a header of ROMIO's, or of a component's.
        if not all(path.endswith(".c") or "/romio" in path or self.component_of(path) for path in touched):
            return []
        above = {folder for path in touched for folder in Path(path).parents}
        return sorted(above, key=lambda folder: (-len(folder.parts), folder))

    def component_path(self, wrapper: Path) -> tuple[str, list[Path]]:
        """The variable that says where an installation looks for components, and where it looks now."""
        return "", []

    def way_to_use(self, folder: Path, release: Release, wrapper: Path | None) -> tuple[str, str]:
        """Advice and a command that put rebuilt components to use, in this installation if it is known."""
        return "", ""


class Family(ABC):
    name: str
    key: str  # also the name of Debian's source package
    variables: tuple[str, ...]  # how the names of its settings start
    slurm_protocol: str
    source_build: SourceBuild

    @abstractmethod
    def launcher(self, release: Release) -> Launcher: ...

    @abstractmethod
    def release_of_wrapper(self, wrapper: Path) -> Release | None: ...

    @abstractmethod
    def release_of_launcher(self, version_text: str) -> Release | None: ...

    def release_of_library(self, library: Library) -> Release | None:
        """The release, if the family can be built for by its library alone, and this is one of its own."""
        return None

    @abstractmethod
    def describe(self, wrapper: Path) -> dict[str, list[str]]:
        """How the installation was built: its components by framework, or its device."""

    @abstractmethod
    def configured_with(self, wrapper: Path) -> str: ...

    @abstractmethod
    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        """Files besides libmpi whose change makes a saved check out of date. Some may not exist."""

    def configurations(self, parts: Mapping[str, Sequence[str]] | None = None) -> list[Configuration]:
        """The configurations possible with these components, or all if None. `default` is the first."""
        return [DEFAULT]

    def transports(self, wrapper: Path) -> list[Configuration]:
        """The installation's other ways across hosts than its default, each set up to work over TCP."""
        return []

    def configuration_named(self, name: str) -> Configuration:
        return {known.name: known for known in self.configurations()}[name]

    def test_settings(self, release: Release) -> dict[str, str]:
        """The settings that the cases need on one busy node. They never reach a user's job."""
        # A real fabric stays, since it decides which components are selected.
        has_fabric = any(Path("/sys/class/infiniband").glob("*"))
        return {} if has_fabric else {**dict.fromkeys(NETWORK_DEVICES, LOOPBACK), **WITHOUT_DEVICES}

    def own_segment(self, ranks: int) -> int:
        """An upper bound on the transport's segment for the ranks of a node, if that is a large file."""
        return 0

    def quick_abort_settings(self) -> dict[str, str]:
        """The settings that keep the launcher from pausing while it ends a failed job."""
        return {}

    def temporary_settings(self, directory: Path) -> dict[str, str]:
        """The variables besides TMPDIR that send the launcher's files to this directory."""
        return {}
