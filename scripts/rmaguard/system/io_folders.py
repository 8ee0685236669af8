"""Temporary folders under --io-dir. Other processes make and remove them, since that storage may hang."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rmaguard.system.errors import Refusal

SECONDS_TO_ANSWER = 120


def _complaint_of(command: list[str], folder: Path) -> str:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen([*command, folder], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            process.wait(SECONDS_TO_ANSWER)
        except subprocess.TimeoutExpired:
            process.kill()  # It may never end, and so is not waited for.
            raise Refusal(
                f"the file system of {folder} has not answered for {SECONDS_TO_ANSWER} seconds"
            ) from None
        output.seek(0)
        return output.read().strip().rpartition(": ")[2]


@contextmanager
def fresh_folder_in(directory: Path | None) -> Iterator[Path | None]:
    """rmaguard touches nothing else in that directory, which must be an absolute one without links."""
    if directory is None:
        yield None
        return
    # ROMIO takes what stands before a colon for the name of a file system.
    if ":" in str(directory):
        raise Refusal(f"--io-dir {directory} has a colon in its path, which MPI-IO misreads")
    folder = directory / f"rmaguard-io-{os.urandom(4).hex()}"
    if complaint := _complaint_of(["mkdir", "-m", "700"], folder):
        raise Refusal(f"cannot make a folder in --io-dir {directory}: {complaint}")
    try:
        yield folder
    finally:
        _complaint_of(["rm", "-rf"], folder)
