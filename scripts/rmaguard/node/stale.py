"""Finds the segments and session directories of jobs that have ended. In doubt, a file is kept.

A file's content shows that an MPI made it, and a write lease shows that its job has ended. The kernel grants
a lease only while no process in any PID namespace has the file open or mapped, and an MPI holds each of its
segments from the call that creates it.
"""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import signal
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rmaguard.node.mpi_files import SEGMENT, belongs_in_session, is_segment, proves_session
from rmaguard.node.resources import DEV_SHM, TEMPORARY_VARIABLES
from rmaguard.system.processes import read_proc

# The top directory of Open MPI up to 5.0.0. It stays: removing it can stop a launcher that is starting.
TOP = re.compile(r"(?:ompi|prte)\.(?P<host>.+)\.\d+")
BELOW_TOP = re.compile(r"(?:pid|dvm)\.(?P<pid>\d+)|jf\.\d+")
WITHOUT_TOP = re.compile(r"ompi\.(?P<pid>\d+)|prterun\.(?P<host>.+)\.(?P<launcher>\d+)\.\d+")
# Files that a launcher keeps open until it exits, so a lease on one proves that the launcher is gone.
WITNESS = re.compile(r"dstore_sm\.lock|pmix-gds-shmem\d?\..*\.session\..*")

FIRST_PID_NAMESPACE = "pid:[4026531836]"  # Every process is visible from this namespace.
LOCAL_FILE_SYSTEMS = {"tmpfs", "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "overlay"}
IN_USE = "a running job uses it"
UNPROVEN = "nothing in it shows that an MPI made it"


@dataclass(frozen=True)
class Leftover:
    """A segment or session directory. `objection` says why it must stay, and is empty if it is stale."""

    path: Path
    size: int
    objection: str


def _objection_to_file(path: Path) -> str:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as problem:
        return f"it cannot be opened: {problem.strerror}"
    try:
        # Whoever opens the file in this instant breaks the lease, and the usual signal for that is fatal.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except BlockingIOError:
        return IN_USE
    except OSError:
        return "this file system cannot tell whether it is in use"
    finally:
        os.close(descriptor)
    return ""


def _is_this_host(host: str) -> bool:
    return host.partition(".")[0] == os.uname().nodename.partition(".")[0]


def _is_local(path: Path) -> bool:
    device = path.lstat().st_dev
    mounts = read_proc("self", "mountinfo").decode(errors="replace")
    kinds = re.findall(rf"^\d+ \d+ {os.major(device)}:{os.minor(device)} .* - (\S+) ", mounts, re.MULTILINE)
    return bool(kinds) and LOCAL_FILE_SYSTEMS.issuperset(kinds)


def _pid_may_live(pid: str) -> bool:
    """Whether a process of this user has this pid in its own PID namespace, among those visible here."""
    for name in filter(str.isdigit, os.listdir("/proc")):
        status = read_proc(name, "status").decode(errors="replace")
        fields = dict(line.partition(":")[::2] for line in status.splitlines())
        alive = "VmSize" in fields and str(os.geteuid()) in fields["Uid"].split()
        if alive and fields.get("NSpid", name).split()[-1] == pid:
            return True
    return False


def _judge_segment(path: Path, status: os.stat_result, host: str | None) -> Leftover:
    if host and not _is_this_host(host):
        objection = f"it is from another host, {host}"
    else:
        objection = _objection_to_file(path) or ("" if is_segment(path, status) else UNPROVEN)
    return Leftover(path, status.st_blocks * 512, objection)


def _objection_to_session(
    path: Path, entries: Mapping[Path, os.stat_result], pid: str | None, host: str | None
) -> str:
    names = [entry.name for entry in entries]
    # Since 5.0 only the files inside name the host.
    host = host or next((found[1] for name in names if (found := re.match(r"pmix\.(.+)\.tool", name))), None)
    if host and not _is_this_host(host):
        return f"it is from another host, {host}"
    if not _is_local(path):
        return "it is on a file system that other hosts may share"
    if any(
        status.st_uid != os.geteuid() or status.st_dev != entries[path].st_dev for status in entries.values()
    ):
        return "it holds another user's files, or a mount"
    files = [entry for entry, status in entries.items() if stat.S_ISREG(status.st_mode)]
    if any(file.name.startswith("output-") and entries[file].st_size for file in files):
        return "it holds a rank's output"
    if objection := next(filter(None, map(_objection_to_file, files)), ""):
        return objection
    witnessed = any(WITNESS.fullmatch(file.name) and entries[file].st_size for file in files)
    if pid and _pid_may_live(pid):
        return IN_USE
    if not any(proves_session(path, *entry) for entry in entries.items()):
        return UNPROVEN
    for entry, status in entries.items():
        if not belongs_in_session(path, entry, status):
            return f"it holds {entry.relative_to(path)}, which is not known as an MPI's"
    if witnessed or (pid and os.readlink("/proc/self/ns/pid") == FIRST_PID_NAMESPACE):
        return ""
    return "its launcher may live in another PID namespace"


def _walk(directory: Path) -> Iterator[Path]:
    """Yields the directory and all below it. Unlike os.walk, it raises on an unreadable folder."""
    yield directory
    for entry in sorted(directory.iterdir()):
        yield from _walk(entry) if entry.is_dir() and not entry.is_symlink() else [entry]


def _judge_session(path: Path, pid: str | None, host: str | None) -> Leftover:
    entries = {entry: entry.lstat() for entry in _walk(path)}
    size = sum(status.st_blocks * 512 for status in entries.values())
    return Leftover(path, size, _objection_to_session(path, entries, pid, host))


def examine(path: Path) -> Leftover | None:
    """Judges whether a path is stale. None for a link, or anything but this user's segment or session."""
    with suppress(OSError, RecursionError):  # A live job changes its files as we look.
        status, parent = path.lstat(), path.parent.lstat()
        if status.st_uid != os.geteuid() or not stat.S_ISDIR(parent.st_mode):
            return None
        if stat.S_ISREG(status.st_mode) and (found := SEGMENT.fullmatch(path.name)):
            return _judge_segment(path, status, found["host"])
        if stat.S_ISDIR(status.st_mode) and (found := WITHOUT_TOP.fullmatch(path.name)):
            return _judge_session(path, found["pid"] or found["launcher"], found["host"])
        top, found = TOP.fullmatch(path.parent.name), BELOW_TOP.fullmatch(path.name)
        if stat.S_ISDIR(status.st_mode) and top and found and parent.st_uid == os.geteuid():
            return _judge_session(path, found["pid"], top["host"])
    return None


def _entries_of(directory: Path) -> list[Path]:
    try:
        return sorted(directory.iterdir())
    except OSError:
        return []


def usual_places(environment: Mapping[str, str]) -> list[str]:
    return [DEV_SHM, *(environment[name] for name in TEMPORARY_VARIABLES if environment.get(name)), "/tmp"]


def find_leftovers(places: Iterable[str]) -> list[Leftover]:
    candidates = []
    for place in dict.fromkeys(Path(place).resolve() for place in places):
        for entry in _entries_of(place):
            if TOP.fullmatch(entry.name):
                candidates += [] if entry.is_symlink() else _entries_of(entry)
            elif SEGMENT.fullmatch(entry.name) or WITHOUT_TOP.fullmatch(entry.name):
                candidates.append(entry)
    return list(filter(None, map(examine, candidates)))


def remove(path: Path) -> str:
    """Removes the path if it is still stale. Returns why it was kept, or "" if it was removed."""
    again = examine(path)
    if again is None or again.objection:
        return again.objection if again else "it has changed"
    if path.is_dir():
        shutil.rmtree(path)  # It follows no link, not even one that appears while it works.
    else:
        path.unlink()
    return ""
