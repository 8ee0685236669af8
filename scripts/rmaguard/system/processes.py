"""Starts a process tree, and later finds and ends exactly that tree.

Run as a script, it ends the tree that a killed rmaguard left. So it imports nothing from the package.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

MARK = "RMAGUARD_TREE"
START_TIME = 19  # among the status fields


def read_proc(pid: int | str, name: str) -> bytes:
    """The content of /proc/PID/NAME, or nothing if the process is gone."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def status_fields(pid: int | str, name: str = "stat") -> list[bytes]:
    """The fields after the command's name: state, parent, group, session, ..."""
    return read_proc(pid, name).rpartition(b") ")[2].split()


def open_files(pid: int | str) -> list[str]:
    paths = []
    with suppress(OSError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                paths.append(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return paths


def _members(session: int, started: int, mark: bytes) -> set[int]:
    """The pids in the root's session, and those with its mark in their environment, which left it."""
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = status_fields(name)
        if not fields or fields[0] == b"Z" or int(fields[START_TIME]) < started:
            continue
        if int(fields[3]) == session or mark in read_proc(name, "environ"):
            found.add(int(name))
    return found


def _kill_all(members: Callable[[], set[int]]) -> None:
    deadline = time.monotonic() + 10
    while (found := members()) and time.monotonic() < deadline:
        _send(found, signal.SIGKILL)
        time.sleep(0.005)


def _start_warden(token: str) -> subprocess.Popen[bytes]:
    """Starts a shell that waits on a pipe, and runs this file to end the tree if this process dies.

    It starts before the tree does. The first line tells it the root, and the second dismisses it.
    """
    script = 'read -r root; read -r _ || exec "$@" "${root:--1}"'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "rmaguard-warden", sys.executable, "-I", __file__, token],
        bufsize=0,
        env={name: value for name, value in os.environ.items() if name != MARK},
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _end_orphans(token: str, root: int) -> None:
    """Ends a tree whose rmaguard has died. The root gets SIGTERM first, so that it can remove its files."""
    started = int(status_fields("self")[START_TIME])

    def members() -> set[int]:
        return _members(root, started, f"{MARK}={token}".encode())

    _send(members() & {root}, signal.SIGTERM)
    deadline = time.monotonic() + 3
    while root in members() and time.monotonic() < deadline:
        time.sleep(0.02)
    _kill_all(members)


class ProcessTree:
    """A command and all its descendants. They are ended even if this process is killed."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], directory: Path, output: Path
    ) -> None:
        token = os.urandom(12).hex()
        self._mark = f"{MARK}={token}".encode()
        self._warden = _start_warden(token)
        try:
            with output.open("ab") as sink:
                self._root = subprocess.Popen(
                    command,
                    env={**environment, MARK: token},
                    cwd=directory,
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=sink,
                    start_new_session=True,
                )
        except OSError:
            self._warden.communicate(b"\n\n")
            raise
        self.pid = self._root.pid
        assert self._warden.stdin is not None
        self._warden.stdin.write(b"%d\n" % self.pid)
        self._started = int(status_fields(self.pid)[START_TIME])
        self._ended = threading.Event()
        self._is_extinct = False
        threading.Thread(target=self._await_root, daemon=True).start()

    def _await_root(self) -> None:
        """Waits for the root without reaping it, so that its pid cannot be reused before `end`."""
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        self._ended.set()

    def ends_within(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def members(self) -> set[int]:
        if self._is_extinct:
            return set()
        root_had_ended = self._ended.is_set()
        found = _members(self.pid, self._started, self._mark)
        self._is_extinct = root_had_ended and not found
        return found

    def freeze(self) -> set[int]:
        """Stops every member, so that none can fork or create a file any more."""
        frozen: set[int] = set()
        while fresh := self.members() - frozen:
            _send(fresh, signal.SIGSTOP)
            frozen |= fresh
        return frozen

    def ask_to_end(self, seconds: float) -> None:
        if not self._ended.is_set():
            _send({self.pid}, signal.SIGTERM)
            self._ended.wait(seconds)

    def end(self) -> int:
        """Kills what is left, and gives the root's exit status."""
        _kill_all(self.members)
        if self._warden.returncode is None:
            self._warden.communicate(b"\n")
        return self._root.wait()


def _send(pids: set[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


if __name__ == "__main__":
    _end_orphans(sys.argv[1], int(sys.argv[2]))
