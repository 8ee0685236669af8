"""Decides whether a node can carry a job, and what would cure it if not. `doctor` and `run` share this."""

from __future__ import annotations

import resource
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rmaguard.mpi.families import FAMILIES
from rmaguard.node.resources import UNLIMITED, Directory, Limit, Node
from rmaguard.system.sizes import MEBIBYTE, show_size

# docs/measurements.md has the figures behind these.
SESSION_ROOM = 16 * MEBIBYTE
LONGEST_TEMPORARY_PATH = 450
TRANSPORT_ROOM_PER_RANK = 4 * MEBIBYTE
LARGEST_STORE_FILE = 200 * MEBIBYTE
DESCRIPTORS_PER_RANK, DESCRIPTORS_BESIDES = 4, 64
SELECT_LIMIT = 1024
POSIX_NAMES = 128


@dataclass(frozen=True)
class Demand:
    ranks: int
    window_size: int = 0  # per rank
    own_segment: int = 0  # the size of the MPI's largest file, if that is known to be more than usual


@dataclass(frozen=True)
class Remedy:
    """A cure for a problem of the node that `run` can safely apply by itself."""

    defect: str
    action: str
    settings: Mapping[str, str] = field(default_factory=dict)
    soft_limits: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """One check of the node, which has failed if `cure` is set. `open_mpi_only`: no other MPI is hurt."""

    subject: str
    finding: str
    consequence: str = ""
    cure: str = ""
    remedy: Remedy | None = None
    open_mpi_only: bool = False
    risk: str = ""  # of the cure


def _amount(size: int) -> str:
    return "unlimited" if size >= UNLIMITED else show_size(size)


def _flaw_of(directory: Directory) -> tuple[str, str, str] | None:
    """Why the directory is unfit as TMPDIR, what that would cause and the defect's name, or None."""
    if "," in directory.path:
        consequence = "Open MPI 4 would delete the directory named by the part before it."
        return "has a comma in its path", consequence, "comma-in-tmpdir"
    if len(directory.path) > LONGEST_TEMPORARY_PATH:
        consequence = "Open MPI would warn, or fail to start."
        return f"is {len(directory.path)} characters long", consequence, "tmpdir-too-long"
    if not directory.writable:
        finding = "is not writable" if directory.exists else "does not exist"
        return finding, "Open MPI may fail to start.", "tmpdir-unusable"
    if directory.free < SESSION_ROOM:
        consequence = "The PMIx store would not fit; the launcher can hang."
        return f"has only {show_size(directory.free)} free", consequence, "tmpdir-full"
    return None


def _check_temporary(node: Node) -> Check:
    path = node.temporary.path
    shown = path if len(path) < 100 else path[:60] + "..."
    flaw = _flaw_of(node.temporary)
    if flaw is None:
        return Check(node.temporary_variable, f"{shown} has {_amount(node.temporary.free)} free")
    spare = next((directory.path for directory in node.spare_directories if not _flaw_of(directory)), None)
    if spare:
        cure = f"export {node.temporary_variable}={spare}"
        risk = "The application's own temporary files may go there too, and in /dev/shm they take memory."
        settings = FAMILIES["openmpi"].temporary_settings(Path(spare))
        remedy = Remedy(flaw[2], f"MPI's files go to {spare}", settings)
    elif not _flaw_of(replace(node.temporary, free=UNLIMITED)):
        cure = "export PMIX_MCA_gds=hash"
        risk = "Each rank keeps its own copy of the contact data, which costs memory in a very large job."
        remedy = Remedy(flaw[2], "the PMIx store stays in memory", {"PMIX_MCA_gds": "hash"})
    else:
        cure, remedy = f"set {node.temporary_variable} to a short, writable path with room and no comma", None
        risk = ""
    finding = f"{shown} {flaw[0]}"
    return Check(node.temporary_variable, finding, flaw[1], cure, remedy, open_mpi_only=True, risk=risk)


def _check_dev_shm(node: Node, demand: Demand) -> Check:
    place = node.dev_shm
    need = demand.ranks * (TRANSPORT_ROOM_PER_RANK + demand.window_size)
    if not place.writable:
        consequence = "Open MPI would keep its segments in TMPDIR, and other MPIs may not start."
        cure = "as root: mount -t tmpfs -o mode=1777 tmpfs /dev/shm"
        risk = "The mount hides the segments of jobs that are running."
        return Check(place.path, "is not writable", consequence, cure, risk=risk)
    finding = f"has {_amount(place.free)} free, and the job needs {show_size(need)}"
    if place.free >= need:
        return Check(place.path, finding)
    if need > node.memory:
        consequence = f"That is more than the node's {show_size(node.memory)} of memory."
        return Check(place.path, finding, consequence, "use more nodes, or smaller windows")
    size = -(
        -(place.size - place.free + need) * 11 // (10 * MEBIBYTE)
    )  # A tenth to spare: Open MPI wants 5%.
    cure = (
        f"as root: mount -o remount,size={size}M /dev/shm (for a container: --shm-size={size}m). "
        "Without root, for Open MPI: export OMPI_MCA_shmem=sysv"
    )
    consequence = "Making a window can hang, or touching it can raise SIGBUS."
    risk = (
        "The segments can then take that much of the node's memory. "
        "Under sysv, kernel.shmmax and kernel.shmmni limit the size and number of windows."
    )
    return Check(place.path, finding, consequence, cure, risk=risk)


def _hard_limit_cure(name: str, value: int) -> str:
    return f'the hard limit is low too; as root, add "* hard {name} {value}" to /etc/security/limits.conf'


def _check_descriptors(limit: Limit, demand: Demand) -> Check:
    need = DESCRIPTORS_PER_RANK * demand.ranks + DESCRIPTORS_BESIDES
    finding = f"the soft limit is {limit.soft}, and the launcher needs {need}"
    if limit.soft >= need:
        return Check("open files", finding)
    # A launcher closes every possible descriptor for each rank, so a huge limit would slow it down.
    raised = min(limit.hard, max(2 * need, SELECT_LIMIT))
    remedy = Remedy(
        "launcher-out-of-descriptors",
        f"the launcher's limit is now {raised}",
        {"RMAGUARD_RANK_DESCRIPTORS": str(max(limit.soft, SELECT_LIMIT))},
        {resource.RLIMIT_NOFILE: raised},
    )
    cure = f"ulimit -Sn {raised}" if limit.hard >= need else _hard_limit_cure("nofile", 2 * need)
    consequence = '"Too many open files", and the launcher can hang.'
    risk = f"The ranks inherit the limit, and select() fails on a descriptor from {SELECT_LIMIT} on."
    risk = risk if 2 * need > SELECT_LIMIT else ""
    return Check("open files", finding, consequence, cure, remedy if raised > limit.soft else None, risk=risk)


def _check_file_size(limit: Limit, demand: Demand) -> Check:
    need = max(LARGEST_STORE_FILE, demand.own_segment, demand.ranks * demand.window_size + MEBIBYTE)
    finding = f"the soft limit is {_amount(limit.soft)}, and MPI's files may need {show_size(need)}"
    if limit.soft >= need:
        return Check("file size", finding)
    raised = min(limit.hard, need)
    remedy = Remedy(
        "file-size-limit", f"the limit is now {show_size(raised)}", {}, {resource.RLIMIT_FSIZE: raised}
    )
    kibibytes = -(-need // 1024)
    cure = f"in bash: ulimit -Sf {kibibytes}" if limit.hard >= need else _hard_limit_cure("fsize", kibibytes)
    return Check(
        "file size",
        finding,
        "The job can die of SIGXFSZ, or hang.",
        cure,
        remedy if raised > limit.soft else None,
        risk="The application's own files may then grow as large.",
    )


def _check_ptrace(node: Node) -> Check:
    finding = f"kernel.yama.ptrace_scope is {node.ptrace_scope}"
    if node.forbids_single_copy:
        finding = "a filter on system calls forbids process_vm_readv"
    elif node.ptrace_scope <= 1:  # At 1 the libraries let their peers in themselves.
        return Check("ptrace", finding)
    # UCX looks at the scope by itself, and would warn of a setting that names what it has left out.
    open_mpi = "OMPI_MCA_btl_vader_single_copy_mechanism=emulated OMPI_MCA_smsc=^cma"
    cure = f"export {open_mpi} MPIR_CVAR_CH4_CMA_ENABLE=0"
    risk = (
        "Large messages are copied twice, and a transfer on a created window waits until its target calls "
        "MPI. That brings out rdma-flush-all-skips-locks, which is wrong data unless `rmaguard run` mends "
        "it. Open MPI 3 lacks `emulated`, and needs `none` in its place."
    )
    consequence = "Ranks cannot copy from each other directly; large messages can fail."
    if node.forbids_single_copy:
        consequence += " `rmaguard run` cures that for Open MPI 3 and 4."
    return Check("ptrace", finding, consequence, cure, risk=risk)


def _check_posix_names(node: Node) -> Check:
    finding = f"{node.posix_names} of {POSIX_NAMES} are taken"
    if node.posix_names < POSIX_NAMES * 3 // 4:
        return Check("posix names", finding)
    consequence = "A job with shmem=posix may not start."
    return Check("posix names", finding, consequence, "rmaguard clean --yes", open_mpi_only=True)


def diagnose(node: Node, demand: Demand, launched_ranks: int | None = None) -> list[Check]:
    """Runs all checks of the node. `launched_ranks` replaces `demand.ranks` for the descriptor limit."""
    return [
        _check_dev_shm(node, demand),
        _check_temporary(node),
        _check_descriptors(node.descriptors, Demand(launched_ranks or demand.ranks)),
        _check_file_size(node.file_size, demand),
        _check_ptrace(node),
        _check_posix_names(node),
    ]
