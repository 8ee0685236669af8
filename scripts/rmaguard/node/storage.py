"""What the mount under a directory gives MPI-IO, as far as one host can tell."""

from __future__ import annotations

import ctypes
import fcntl
import os
import re
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from rmaguard.node.diagnosis import Check
from rmaguard.system.errors import Refusal
from rmaguard.system.processes import read_proc

LOCAL_LOCKS = {"localflock", "nolock", "local_lock=all", "local_lock=posix"}
FRESH_SIZES = {"noac", "actimeo=0", "acregmax=0"}
ACROSS_HOSTS = "`rmaguard check --io-dir DIR --hosts A,B` tests that"


@dataclass(frozen=True)
class Mount:
    kind: str
    options: Collection[str]
    lock_refusal: str
    can_allocate: bool


def kind_and_options(mountinfo: str, device: int) -> tuple[str, set[str]]:
    """Those of the mount with this id, in the text of /proc/self/mountinfo."""
    found = re.search(rf"(?m)^{device} \S+ \S+ \S+ \S+ (\S+) .*?- (\S+) \S* (\S*)$", mountinfo)
    return (found[2], {*found[1].split(","), *found[3].split(",")}) if found else ("unknown", set())


def look_at_mount(directory: Path) -> Mount:
    """Tries a lock and fallocate on a temporary file there."""
    try:
        with tempfile.NamedTemporaryFile(prefix="rmaguard-io-", dir=directory) as file:
            number = re.search(rb"mnt_id:\s*(\d+)", read_proc("self", f"fdinfo/{file.fileno()}"))
            # os.posix_fallocate would hide the lack of it by writing.
            sizes = ctypes.c_int64(0), ctypes.c_int64(4096)
            can_allocate = ctypes.CDLL(None).fallocate64(file.fileno(), 0, *sizes) == 0
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                refusal = ""
            except OSError as problem:
                refusal = os.strerror(problem.errno or 0)
    except OSError as problem:
        raise Refusal(f"cannot make a file in --io-dir {directory}: {problem.strerror}") from None
    mountinfo = os.fsdecode(read_proc("self", "mountinfo"))
    return Mount(*kind_and_options(mountinfo, int(number[1]) if number else -1), refusal, can_allocate)


def _check_locks(mount: Mount) -> Check:
    cure = (
        "as root: mount it with locks, which for Lustre is flock, and for NFS neither nolock nor local_lock"
    )
    if mount.lock_refusal:
        consequence = "ROMIO ends a job that sieves, and ompio can lose writes."
        return Check("locks", f"are refused ({mount.lock_refusal})", consequence, cure)
    if local := sorted(LOCAL_LOCKS.intersection(mount.options)):
        consequence = "Ranks on different hosts can undo each other's writes."
        return Check("locks", f"hold only on this host, by the option {local[0]}", consequence, cure)
    if mount.kind.startswith("fuse"):
        return Check("locks", f"are granted, but may hold only on this host. {ACROSS_HOSTS}")
    return Check("locks", "are granted")


def _check_sizes(mount: Mount) -> Check:
    if mount.kind.startswith("nfs") and not FRESH_SIZES.intersection(mount.options):
        consequence = "A rank can miss what another host has written."
        cure, risk = "as root: mount it with noac", "Every look at a file then asks the server."
        return Check("file sizes", "are cached by this host", consequence, cure, risk=risk)
    if mount.kind.startswith("fuse"):
        return Check("file sizes", f"may be cached by this host. {ACROSS_HOSTS}")
    return Check("file sizes", "are not cached, as far as the mount's options say")


def diagnose_mount(mount: Mount) -> list[Check]:
    allocation = "works" if mount.can_allocate else "is missing, so MPI_File_preallocate writes every byte"
    return [
        Check("file system", mount.kind),
        _check_locks(mount),
        _check_sizes(mount),
        Check("fallocate", allocation),
    ]
