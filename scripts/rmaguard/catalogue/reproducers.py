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


def _with_headers(path: Path, taken: set[Path]) -> bytes:
    """The headers that lie beside a file take the place of their first #include, so that it stands alone."""

    def text_of(include: re.Match[bytes]) -> bytes:
        header = path.parent / include[1].decode()
        if header in taken:
            return b""
        if not header.is_file():
            return include[0]
        taken.add(header)
        return _with_headers(header, taken).replace(b"#pragma once\n", b"") + b"\n"

    return re.sub(rb'(?m)^#include "([\w-]+\.h)"\s*\n', text_of, read_at_most(path, LARGEST_SOURCE))


def read_reproducer(path: Path) -> Reproducer:
    source = _with_headers(path, set())
    text = source.decode(errors="replace")
    launch = re.search(r"(?mi)^\s*\*\s*Launch:\s*(.*\bmpiexec +-n +([1-9]\d?) .*?)\s*(?:\*/\s*)?$", text)
    if launch is None:
        raise Refusal(f"{path} has no comment line like ` * Launch: mpiexec -n 2 ./reproducer`")
    hosts = re.search(r"(?mi)^\s*\*\s*(It needs (\d) hosts.*?)\s*$", text)
    return Reproducer(
        source, launch[1], int(launch[2]), int(hosts[2]) if hosts else None, hosts[1] if hosts else ""
    )
