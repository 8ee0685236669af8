"""Where the ranks of a check run, and what starts them."""

from __future__ import annotations

import math
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rmaguard.checking.plan import Case
from rmaguard.mpi.families.family import DEFAULT, LOOPBACK, NETWORK_DEVICES, Configuration
from rmaguard.mpi.installation import Installation
from rmaguard.mpi.launchers.srun import Srun, is_srun
from rmaguard.system.errors import Refusal
from rmaguard.system.io_folders import fresh_folder_in
from rmaguard.system.paths import cache_root
from rmaguard.system.simulated_hosts import (
    DEVICE,
    EACH_HOST,
    REMOTE_SHELL,
    SimulatedHosts,
    directories_of,
    host_names,
    mount_on_each,
    simulated_hosts,
)

IN_BLOCKS = "distribution=block"
MOST_SIMULATED = 8  # as many as the largest case has ranks


@dataclass(frozen=True)
class Placement:
    """--launcher, --hosts and --simulate-hosts. The defaults are the MPI's own launcher and this node."""

    launcher: Sequence[str] = ()
    hosts: Sequence[str] = ()
    is_simulated: bool = False

    @property
    def options(self) -> dict[str, str]:
        """The command-line options that say the same."""
        if self.is_simulated:
            return {"simulate-hosts": str(len(self.hosts))}
        return {"launcher": shlex.join(self.launcher), "hosts": ",".join(self.hosts)}

    @property
    def is_local(self) -> bool:
        return not self.launcher and not self.hosts

    @property
    def is_srun(self) -> bool:
        return bool(self.launcher) and is_srun(self.launcher[0])

    def spreads(self, case: Case) -> bool:
        """Whether the case's ranks may be on several hosts. A site's launcher may put them anywhere."""
        may_spread = bool(self.hosts) or (bool(self.launcher) and not self.is_srun)
        return may_spread and not case.needs_one_node

    def words_for(self, case: Case) -> list[str]:
        """The values of the fact `hosts`."""
        is_uneven = 2 < len(self.hosts) < case.ranks and case.ranks % len(self.hosts) != 0
        return ["several", *["uneven"] * is_uneven] if self.spreads(case) else []

    def configurations(
        self, installation: Installation, usual: Sequence[Configuration]
    ) -> list[Configuration]:
        """The configurations to check here, from those that the installation has on one node."""
        if not self.is_simulated:
            return list(usual)
        apart = [
            replace(c, is_network=True)
            for c in (DEFAULT, *installation.family.transports(installation.wrapper))
        ]
        together = [
            replace(c, name=f"{c.name} {IN_BLOCKS}".removeprefix(f"{DEFAULT.name} "), in_blocks=True)
            for c in apart
        ]
        names = {configuration.name for configuration in apart}
        others = [c for c in usual if c.name not in names and "shmem" not in c.components]
        return [*apart, *together, *(c for c in others if c.components.get("osc") != "sm")]

    def obstacle_to(self, case: Case) -> str:
        if self.launcher and case.stage:
            return "it starts jobs on this node by itself, which --launcher rules out"
        if self.launcher and not self.is_srun and not self.spreads(case):
            return "its ranks must share a node, which a site's own launcher does not promise"
        return ""

    def command(self, installation: Installation, case: Case, in_blocks: bool = False) -> list[str]:
        """The launcher and its options for this case, without the program to start."""
        hosts = self.hosts if self.spreads(case) else ()
        if self.is_srun:
            return Srun(installation.slurm_protocol).start(self.launcher, case.ranks, hosts)
        if self.launcher:
            words = [
                w.replace("{ranks}", str(case.ranks)).replace("{hosts}", ",".join(hosts))
                for w in self.launcher
            ]
            return (
                words if any("{ranks}" in word for word in self.launcher) else [*words, "-n", str(case.ranks)]
            )
        return installation.start(case.ranks, hosts, math.ceil(case.ranks / len(hosts)) if in_blocks else 1)


@contextmanager
def premises(
    placement: Placement, io_directory: Path | None, *shared: Path | None
) -> Iterator[tuple[Path | None, SimulatedHosts | None]]:
    """A fresh folder in --io-dir, and the placement's simulated hosts, which see that and these paths."""
    has_own_mounts = placement.is_simulated and EACH_HOST in str(io_directory)
    mounts = directories_of(io_directory, len(placement.hosts)) if io_directory and has_own_mounts else []
    first = mounts[0] if mounts else io_directory
    with fresh_folder_in(first and first.resolve()) as folder:
        if not placement.is_simulated:
            yield folder, None
            return
        for own in mounts:
            if folder and not (own / folder.name).is_dir():
                raise Refusal(f"--io-dir: {own} is not another mount of {folder.parent}")
        with simulated_hosts(len(placement.hosts), [cache_root(), *filter(None, (folder, *shared))]) as hosts:
            if io_directory and mounts:
                mount_on_each(hosts, io_directory)
            yield folder, hosts


def simulated_network(installation: Installation) -> dict[str, str]:
    """These outrank the caller's settings, which name the devices and the ssh of the real host."""
    family, release = installation.family, installation.release
    devices = [name for name, value in family.test_settings(release).items() if value == LOOPBACK]
    return {
        **dict.fromkeys((*NETWORK_DEVICES, *devices), DEVICE),
        **family.launcher(release).remote_shell(str(REMOTE_SHELL)),
    }


def parse_placement(launcher: str | None, hosts: str | None, simulated: int | None = None) -> Placement:
    if simulated is not None:
        if launcher is not None or hosts is not None:
            raise Refusal(
                "--simulate-hosts starts the ranks itself, so it goes with neither --hosts nor --launcher"
            )
        if not 2 <= simulated <= MOST_SIMULATED:
            raise Refusal(f"--simulate-hosts takes 2 to {MOST_SIMULATED} hosts, and not {simulated}")
        return Placement(hosts=host_names(simulated), is_simulated=True)
    try:
        words = shlex.split(launcher or "")
    except ValueError as problem:
        raise Refusal(f"--launcher cannot be split into words: {problem}") from None
    if launcher is not None and not (words and shutil.which(words[0])):
        raise Refusal(f"--launcher {launcher!r} names no program")
    names = list(dict.fromkeys(re.findall(r"[^\s,]+", hosts or "")))
    if hosts is not None and not (
        names and all(re.fullmatch(r"\w[\w.-]*", name, re.ASCII) for name in names)
    ):
        raise Refusal(f"--hosts {hosts!r} is no list of host names, as in node1,node2")
    # The launches run in another directory.
    program = [os.path.abspath(words[0]) if "/" in words[0] else words[0]] if words else []
    placement = Placement([*program, *words[1:]], names)
    if words and names and not placement.is_srun and not any("{hosts}" in word for word in words):
        raise Refusal("--hosts needs the word {hosts} in --launcher, to say where the list goes")
    return placement
