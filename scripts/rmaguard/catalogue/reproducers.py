"""A standalone C file, and what its first comment says about starting it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from rmaguard.system.errors import Refusal
from rmaguard.system.paths import read_at_most

LARGEST_SOURCE = 16 << 20


@dataclass(frozen=True)
class Reproducer:
    source: bytes
    launch: str  # a shell command, with `mpiexec -n N` and `./reproducer` in it
    ranks: int
    hosts: int | None
    placing: str  # its sentence about the hosts, or nothing

    @property
    def in_blocks(self) -> bool:
        """Whether neighbouring ranks share a host."""
        return "together" in self.placing


def read_reproducer(path: Path) -> Reproducer:
    source = read_at_most(path, LARGEST_SOURCE)
    text = source.decode(errors="replace")
    launch = re.search(r"(?mi)^\s*\*\s*Launch:\s*(.*\bmpiexec +-n +([1-9]\d?) .*?)\s*(?:\*/\s*)?$", text)
    if launch is None:
        raise Refusal(f"{path} has no comment line like ` * Launch: mpiexec -n 2 ./reproducer`")
    hosts = re.search(r"(?mi)^\s*\*\s*(It needs (\d) hosts.*?)\s*$", text)
    return Reproducer(
        source, launch[1], int(launch[2]), int(hosts[2]) if hosts else None, hosts[1] if hosts else ""
    )
