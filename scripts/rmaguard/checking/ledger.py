"""Finds and removes what a launch left behind, and nothing that anyone else made."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from rmaguard.system.processes import open_files


@dataclass(frozen=True)
class SysvSegment:
    identifier: int
    creator: int
    attachments: int
    owner: int
    changed: int


def sysv_segments() -> list[SysvSegment]:
    try:
        header, *rows = Path("/proc/sysvipc/shm").read_text().splitlines()
    except OSError:
        return []
    tables = (dict(zip(header.split(), row.split())) for row in rows)
    keys = ("shmid", "cpid", "nattch", "uid", "ctime")
    return [SysvSegment(*(int(table[key]) for key in keys)) for table in tables]


def remove_sysv_segment(identifier: int) -> bool:
    ipc_rmid = 0
    return bool(ctypes.CDLL(None).shmctl(identifier, ipc_rmid, None) == 0)


class Ledger:
    """The segments that a launch created: as the injector recorded them, or as its processes held them."""

    def __init__(self, path: Path, started: float, roots: Sequence[str] = ("",)) -> None:
        """`roots` has what to put before a path to get to each host's file."""
        self._path, self._roots = path, roots
        self._started = started - 1  # The kernel stamps files and segments with a coarser clock.
        self._files: set[tuple[str, int]] = set()
        self._creators: set[int] = set()

    def add_held_by(self, frozen: Iterable[int]) -> None:
        """Adds the new segments that stopped processes hold open, and may not have recorded yet."""
        for pid in frozen:
            self._creators.add(pid)
            for path in open_files(pid):
                with suppress(OSError):
                    # Other storage may not answer while a process that uses it is stopped.
                    if not path.startswith("/dev/shm/"):
                        continue
                    status = os.lstat(f"/proc/{pid}/root{path}")
                    just_made = status.st_size == 0 and status.st_ctime >= self._started
                    if just_made and status.st_uid == os.geteuid():
                        self._files.add((path, status.st_ino))

    def remove_segments(self) -> list[str]:
        lines = self._path.read_text(errors="surrogateescape").splitlines() if self._path.exists() else []
        for kind, pid, identity, _mode, path in (line.split(" ", 4) for line in lines):
            if kind == "file":
                self._files.add((path, int(identity)))
            else:
                self._creators.add(int(pid))

        removed = []
        for (path, inode), root in product(sorted(self._files), self._roots):
            with suppress(OSError):
                if os.lstat(root + path).st_ino == inode:
                    os.unlink(root + path)
                    removed.append(path)
        for segment in sysv_segments():
            ours = segment.creator in self._creators and segment.changed >= self._started
            if ours and segment.attachments == 0 and remove_sysv_segment(segment.identifier):
                removed.append("sysv")
        return removed


def files_in(directory: Path) -> list[str]:
    """The files and empty directories under a launch's TMPDIR, each written as `$TMPDIR/...`."""
    paths = sorted(path for path in directory.rglob("*") if not path.is_dir() or not any(path.iterdir()))
    return [f"$TMPDIR/{path.relative_to(directory)}" for path in paths]
