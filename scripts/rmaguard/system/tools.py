"""Asks a program a short question."""

from __future__ import annotations

import os
from pathlib import Path

from rmaguard.system.paths import temporary_root


def answer_of(program: Path, *arguments: str) -> str:
    """Everything that it prints, or why it could not run."""
    import subprocess  # `run` is in a hurry, and seldom asks.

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
