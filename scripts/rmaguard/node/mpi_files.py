"""Tells the files that an MPI makes from a user's own with the same names, by what they hold."""

from __future__ import annotations

import errno
import os
import re
import stat
import struct
from collections.abc import Callable
from pathlib import Path

POSIX_SEGMENT = re.compile(r"open_mpi\.0(?:0\d\d|1[01]\d|12[0-7])")  # Open MPI has 128 such names.
# The guard adds the first suffix to a name, and a patched Open MPI the second.
SEGMENT = re.compile(
    r"(?:vader_segment|sm_segment|osc_rdma|osc_sm)\.(?P<host>.+?)(?:\.[0-9a-f]+){1,2}(?:\.\d+){1,2}"
    rf"(?:\.rmaguard-[-\d]+)?(?:\.new-\w{{6}})?|{POSIX_SEGMENT.pattern}"
    r"|mpich_shar_tmp\w{6}|mpich_(?:shm|vci)_[0-9a-f]+_\d+|ucx_shm_posix_[0-9a-f]+"
)
PAGE = 4096
LARGEST_PID = 1 << 22
SMALLEST_BTL_SEGMENT = 2 << 20
EMPTY_QUEUE = -2
MPICH_READY = 0x12345678


def _open(path: Path) -> int:
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)


def _first_pages(path: Path) -> bytes:
    with open(_open(path), "rb") as file:
        return file.read(4 * PAGE)


def _is_blank(path: Path) -> bool:
    """Whether the file holds only zeros, as an unused segment does. Holes are skipped, for speed."""
    with open(_open(path), "rb", buffering=0) as file:
        try:
            while True:
                file.seek(file.tell(), os.SEEK_DATA)
                if (data := file.read(1 << 20)).count(0) < len(data) or not data:
                    return not data
        except OSError as problem:
            return problem.errno == errno.ENXIO  # No data follows.


def _has_creators_header(start: bytes) -> bool:
    """Whether it starts as Open MPI's segments do up to 4: an open lock and the creator's pid."""
    lock, creator = struct.unpack_from("=ii", start.ljust(8, b"\0"))
    return lock == 0 and 0 < int(creator) <= LARGEST_PID


def _is_transports(start: bytes, size: int) -> bool:
    """Whether it is laid out as Open MPI's BTL does: a queue alone on its cache line, and then fragments."""
    if size % PAGE == 8 and _has_creators_header(start):
        start, size = start[8:], size - 8
    if size % PAGE or size < SMALLEST_BTL_SEGMENT:
        return False
    head, tail, free_boxes, *words = struct.unpack_from(f"={3 * PAGE // 8}q", start)
    # An end that is in use holds a rank above an offset into that rank's segment.
    ends = (
        end == EMPTY_QUEUE or (0 <= end >> 32 < 1 << 16 and 128 <= end % (1 << 32) < size and end % 8 == 0)
        for end in (head, tail)
    )
    # Each fragment has the address of its descriptor in the creator's heap.
    addresses = {word for word in words if 1 << 22 <= word < 1 << 57 and word % 8 == 0}
    return all(ends) and 0 <= free_boxes < 1 << 32 and not any(start[24:128]) and len(addresses) >= 4


def _is_mpichs(start: bytes) -> bool:
    """Whether it starts as MPICH 5's does: a count of ranks, a mark for the whole, and one for each rank."""
    ranks, ready, other_ranks, *marks = struct.unpack_from("=3Q26I", start)
    is_counted = 0 < ranks < 1 << 16 and other_ranks < 1 << 16
    return is_counted and ready == MPICH_READY and {MPICH_READY} <= {*marks} <= {0, MPICH_READY}


def _is_private(status: os.stat_result) -> bool:
    return stat.S_IMODE(status.st_mode) == 0o600 and status.st_nlink == 1


def is_segment(path: Path, status: os.stat_result) -> bool:
    """Whether a file named like a segment is one: private, and with a layout that ordinary data lacks."""
    start = _first_pages(path)
    if not _is_private(status) or len(start) < 4 * PAGE:
        return False
    return _is_mpichs(start) if path.name.startswith("mpich_") else _is_transports(start, status.st_size)


def _may_be_window(path: Path, status: os.stat_result) -> bool:
    """No proof, and so only for a directory that is proven to be a launcher's."""
    return _is_private(status) and (_has_creators_header(_first_pages(path)) or _is_blank(path))


def _may_be_transports(path: Path, status: os.stat_result) -> bool:
    return is_segment(path, status) or (_is_private(status) and _is_blank(path))


def _is_contact(path: Path, status: os.stat_result) -> bool:
    """Whether it is a launcher's contact file: name and address, perhaps PMIx's version, and pid."""
    return re.match(rb"\S+\.\d+;(tcp[46]?|usock):\S+\n(v?\d\S*\n)?\d+\n", _first_pages(path)) is not None


def _is_topology(path: Path, status: os.stat_result) -> bool:
    """Whether the file has hwloc's header: a version, its own length, an address and the file's size."""
    version, length, _, size = struct.unpack_from("=IIQQ", _first_pages(path).ljust(24, b"\0"))
    return bool(version == 1 and length == 24 and size == status.st_size)


def _is_mapped_store(path: Path, status: os.stat_result) -> bool:
    return status.st_size % PAGE == 0 and (status.st_size == 0 or bytes(4) in _first_pages(path))


def _is_file_pointer(path: Path, status: os.stat_result) -> bool:
    """Whether the file looks like ompio's shared file pointer, which is a semaphore and an offset."""
    return status.st_size <= 64 and (status.st_size == 0 or bytes(4) in _first_pages(path))


def _is_empty(path: Path, status: os.stat_result) -> bool:
    return status.st_size == 0


Test = Callable[[Path, os.stat_result], bool]
# Content tests, by path in a session directory. Only a launcher or its daemon writes the SIGNATURES files.
SIGNATURES: dict[str, Test] = {r"contact\.txt|pmix\.[^/]+": _is_contact, r"hwloc\.sm": _is_topology}
OTHER_FILES: dict[str, Test] = {
    r"pmix_dstor_\w+/(dstore_sm\.lock|(initial-pmix_shared-segment|sm\w*seg)-.+)": _is_mapped_store,
    r"(\d+/)*pmix-gds-shmem\d?\..+": _is_mapped_store,
    rf"(\d+/)*({SEGMENT.pattern})": _may_be_transports,
    r"(\d+/)*(osc_rdma\.|osc_sm\.|shared_window_|shared_mem_|coll-sm-cid-)[^/]+": _may_be_window,
    r"\d+/[^/]+_cid-[-\d]+\.sm": _is_file_pointer,
    rf"(\d+/)*(output-[^/]+|aborted)|{'|'.join(SIGNATURES)}": _is_empty,
}
FOLDERS = r"\d+(/\d+)?|pmix_dstor_\w+"
CHANNELS = r"(\d+/)?debugger_attach_fifo|pmix[-.][^/]+"


def _is_among(kinds: dict[str, Test], session: Path, path: Path, status: os.stat_result) -> bool:
    name = str(path.relative_to(session))
    return stat.S_ISREG(status.st_mode) and any(
        re.fullmatch(pattern, name) and holds(path, status) for pattern, holds in kinds.items()
    )


def proves_session(session: Path, path: Path, status: os.stat_result) -> bool:
    """Whether this entry shows that an MPI made the directory."""
    return _is_among(SIGNATURES, session, path, status)


def belongs_in_session(session: Path, path: Path, status: os.stat_result) -> bool:
    name = str(path.relative_to(session))
    if stat.S_ISDIR(status.st_mode):
        return path == session or re.fullmatch(FOLDERS, name) is not None
    if stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode):
        return re.fullmatch(CHANNELS, name) is not None
    return _is_among({**SIGNATURES, **OTHER_FILES}, session, path, status)
