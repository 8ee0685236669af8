"""Reads this node's directories, free space and resource limits."""

from __future__ import annotations

import os
import resource
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rmaguard.system.processes import read_proc

UNLIMITED = 1 << 63
DEV_SHM = "/dev/shm"
# Where Open MPI looks for a temporary directory, in its order.
TEMPORARY_VARIABLES = ("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base", "TMPDIR", "TEMP", "TMP")


@dataclass(frozen=True)
class Directory:
    path: str
    exists: bool
    writable: bool
    free: int
    size: int


@dataclass(frozen=True)
class Limit:
    soft: int
    hard: int


@dataclass(frozen=True)
class Node:
    dev_shm: Directory
    temporary_variable: str
    temporary: Directory
    spare_directories: Sequence[Directory]
    descriptors: Limit
    file_size: Limit
    ptrace_scope: int
    posix_names: int
    memory: int
    forbids_single_copy: bool = False


def look_at(path: str) -> Directory:
    try:
        space = os.statvfs(path)
    except OSError:
        return Directory(path, False, False, 0, 0)
    writable = os.path.isdir(path) and os.access(path, os.W_OK | os.X_OK)
    if space.f_blocks == 0:  # a file system without a limit
        return Directory(path, True, writable, UNLIMITED, UNLIMITED)
    has_inodes = space.f_files == 0 or space.f_favail > 32
    return Directory(
        path, True, writable, space.f_bavail * space.f_frsize * has_inodes, space.f_blocks * space.f_frsize
    )


def _limit(kind: int) -> Limit:
    return Limit(
        *(UNLIMITED if value == resource.RLIM_INFINITY else value for value in resource.getrlimit(kind))
    )


def raise_soft_limit(kind: int, value: int) -> None:
    resource.setrlimit(
        kind, (resource.RLIM_INFINITY if value >= UNLIMITED else value, resource.getrlimit(kind)[1])
    )


def _forbids_single_copy() -> bool:
    """Whether a filter, as a container's, refuses process_vm_readv. It may kill, so a child tries."""
    if b"Seccomp:\t2" not in read_proc("self", "status"):
        return False
    import ctypes

    if (child := os.fork()) == 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os._exit(ctypes.CDLL(None).process_vm_readv(os.getpid(), None, 0, None, 0, 0))
    return os.waitpid(child, 0)[1] != 0


def read_node(environment: Mapping[str, str]) -> Node:
    variable = next((name for name in TEMPORARY_VARIABLES if environment.get(name)), "TMPDIR")
    ptrace_scope = posix_names = 0
    with suppress(OSError, ValueError), open("/proc/sys/kernel/yama/ptrace_scope") as file:
        ptrace_scope = int(file.read())
    with suppress(OSError):
        posix_names = sum(name.startswith("open_mpi.") for name in os.listdir(DEV_SHM))
    return Node(
        dev_shm=look_at(DEV_SHM),
        temporary_variable=variable,
        temporary=look_at(environment.get(variable) or "/tmp"),
        # The session directory is small and short-lived, and every node has the first of these.
        spare_directories=[look_at(path) for path in (DEV_SHM, "/tmp", "/var/tmp")],
        descriptors=_limit(resource.RLIMIT_NOFILE),
        file_size=_limit(resource.RLIMIT_FSIZE),
        ptrace_scope=ptrace_scope,
        posix_names=posix_names,
        memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        forbids_single_copy=_forbids_single_copy(),
    )
