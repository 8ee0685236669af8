"""The folder into which every user's jobs write their records."""

from __future__ import annotations

import grp
import os
import shutil
import stat
from pathlib import Path

from rmaguard.records.reading import NAME_OF_A_FILE
from rmaguard.system.errors import Refusal

# Anyone may add a file, and only its owner may remove it.
OPEN_TO_ALL = 0o1777
LEAST_ROOM = 1 << 20


def group_named(name: str) -> int:
    try:
        return int(name) if name.isdecimal() else grp.getgrnam(name).gr_gid
    except (KeyError, ValueError):
        raise Refusal(f"--readers: this machine has no group {name!r}") from None


def prepare_records(folder: Path, readers: str) -> None:
    """With the set-group-ID bit, the shim lets the folder's group read each new file."""
    folder.mkdir(parents=True, exist_ok=True)
    mode, group = (OPEN_TO_ALL | stat.S_ISGID, group_named(readers)) if readers else (OPEN_TO_ALL, -1)
    status = folder.stat()
    if stat.S_IMODE(status.st_mode) == mode and group in (-1, status.st_gid):
        return
    if not status.st_mode & stat.S_ISVTX and not all(map(NAME_OF_A_FILE.match, os.listdir(folder))):
        raise Refusal(f"{folder} has other files than records, so it is not opened to all users")
    try:
        os.chown(folder, -1, group)
        folder.chmod(mode)
    except OSError as problem:
        raise Refusal(
            f"cannot give {folder} to the group {readers!r} with mode {mode:o}: {problem.strerror}"
        ) from None


def fault_of_records(folder: Path) -> str:
    """Why jobs cannot keep their records there, or ""."""
    if (
        not folder.is_dir()
        or folder.stat().st_mode & OPEN_TO_ALL != OPEN_TO_ALL
        or not os.access(folder, os.W_OK)
    ):
        return f"{folder} is not a writable folder with mode {OPEN_TO_ALL:o}"
    return f"the file system of {folder} is full" if shutil.disk_usage(folder).free < LEAST_ROOM else ""


def remove_records(folder: Path) -> None:
    for path in folder.glob("*.jsonl"):
        if NAME_OF_A_FILE.match(path.name) and not path.is_dir():
            path.unlink()
