"""Runs one step of a build, with its output in a log."""

from __future__ import annotations

import fcntl
import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import stop_if_interrupted
from rmaguard.system.processes import ProcessTree
from rmaguard.system.terminal import Announce

SECONDS_BETWEEN_NEWS = 20
# The most telling kind of line comes first.
FIRST_ERROR = (
    r"^\S+:\d+(:\d+)?: (fatal )?error",
    "undefined reference|ld: cannot find",
    r"^E: |\berror\b:|CMake Error",
)


class StepFailed(Refusal):
    def __init__(self, what: str, log: Path, output: str) -> None:
        lines = output.splitlines()
        hits = (n for pattern in FIRST_ERROR for n, line in enumerate(lines) if re.search(pattern, line))
        self.excerpt = "\n".join(line[:300] for line in lines[next(hits, max(len(lines) - 10, 0)) :][:10])
        super().__init__(f"{what} failed; from {log}:\n{self.excerpt}")


def cores() -> int:
    return min(len(os.sched_getaffinity(0)), 16)


@contextmanager
def locked(directory: Path, announce: Announce) -> Iterator[None]:
    """Locks a directory of the cache, and waits if another process holds the lock."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_name(directory.name + ".lock").open("w") as lock:
        waited = False
        while True:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except (BlockingIOError, PermissionError):
                if not waited:
                    announce(f"Waiting for another rmaguard, which works in {directory}")
                waited = True
                stop_if_interrupted()
                time.sleep(0.1)
        yield


def run_step(
    what: str,
    command: Sequence[object],
    directory: Path,
    log: Path,
    announce: Announce | None = None,
    settings: Mapping[str, str] | None = None,
) -> None:
    """Runs a command and raises StepFailed if it fails. `announce` gets progress reports on a long one."""
    words = list(map(str, command))
    with log.open("a", errors="backslashreplace") as file:
        print("+", *words, file=file)
        offset = file.tell()

    def output() -> str:
        return log.read_bytes()[offset:].decode(errors="replace")

    # A compiler that is killed leaves its temporary files.
    with tempfile.TemporaryDirectory(prefix="tmp-", dir=log.parent) as scratch:
        environment = {**os.environ, "LC_ALL": "C", "TMPDIR": scratch, **(settings or {})}
        try:
            tree = ProcessTree(words, environment, directory, log)
        except OSError as problem:
            raise Refusal(f"{what} needs {words[0]}, which cannot be run: {problem.strerror}") from None
        start = told = time.monotonic()
        try:
            while not tree.ends_within(0.1):
                stop_if_interrupted()
                if announce and time.monotonic() - told >= SECONDS_BETWEEN_NEWS:
                    told, lines = time.monotonic(), output().splitlines() or [""]
                    news = " ".join(lines[-1].split())[:60]
                    announce(f"  {what}: {told - start:.0f} s, {len(lines)} lines, at {news}")
        finally:
            status = tree.end()
    if status != 0:
        raise StepFailed(what, log, output())
