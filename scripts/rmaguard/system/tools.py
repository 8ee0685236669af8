"""Runs a program for its output, as with --version."""

from __future__ import annotations

import os
from pathlib import Path

from rmaguard.system.paths import temporary_root


def answer_of(program: Path, *arguments: str) -> str:
    """The program's stdout and stderr, or the error message if it could not be run."""
    import subprocess  # Imported late, so that `run` starts quickly.

    environment = {**os.environ, "LC_ALL": "C", "TMPDIR": str(temporary_root(os.environ))}
    try:
        return subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            timeout=60,
            check=False,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired) as problem:
        return str(problem)
