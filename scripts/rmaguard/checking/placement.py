"""Where the ranks of a check run, and what starts them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass

from rmaguard.checking.plan import PROBE, Case
from rmaguard.mpi.installation import Installation
from rmaguard.mpi.launchers.srun import Srun, is_srun
from rmaguard.system.errors import Refusal


@dataclass(frozen=True)
class Placement:
    """The --launcher and --hosts of a check. The defaults are the MPI's own launcher and this node."""

    launcher: Sequence[str] = ()
    hosts: Sequence[str] = ()

    @property
    def is_local(self) -> bool:
        return not self.launcher and not self.hosts

    @property
    def is_srun(self) -> bool:
        return bool(self.launcher) and is_srun(self.launcher[0])

    def spreads(self, case: Case) -> bool:
        """Whether the case's ranks may be on several hosts. A site's launcher may put them anywhere."""
        may_spread = bool(self.hosts) or (bool(self.launcher) and not self.is_srun)
        return may_spread and (case.name == PROBE or not case.needs_one_node)

    def obstacle_to(self, case: Case) -> str:
        if self.launcher and case.stage:
            return "it starts jobs on this node by itself, which --launcher rules out"
        if self.launcher and not self.is_srun and not self.spreads(case):
            return "its ranks must share a node, which a site's own launcher does not promise"
        return ""

    def command(self, installation: Installation, case: Case) -> list[str]:
        """The launcher and its options for this case, without the program to start."""
        hosts = self.hosts if self.spreads(case) else ()
        if self.is_srun:
            return Srun(installation.family.slurm_protocol).start(self.launcher, case.ranks, hosts)
        if self.launcher:
            words = [
                w.replace("{ranks}", str(case.ranks)).replace("{hosts}", ",".join(hosts))
                for w in self.launcher
            ]
            return (
                words if any("{ranks}" in word for word in self.launcher) else [*words, "-n", str(case.ranks)]
            )
        return installation.start(case.ranks, hosts)


def parse_placement(launcher: str | None, hosts: str | None) -> Placement:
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
