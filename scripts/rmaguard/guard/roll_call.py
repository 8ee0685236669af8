"""Looks whether each rank of a job has reported that it had the shim, and whether mends stood aside."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rmaguard.system.paths import cache_root


@contextmanager
def roll_directory() -> Iterator[Path]:
    """A temporary directory in which guarded ranks report. It is in the cache, which every host sees."""
    directory = tempfile.mkdtemp(prefix="roll-", dir=cache_root())
    try:
        yield Path(directory)
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def absentees(
    answers: Mapping[str, int], how: str = "unguarded", if_none: str = "no rank started MPI under the guard"
) -> str:
    """Says which ranks ran unguarded, or "". `answers` counts reports by SIZE.RANK, over all worlds."""
    worlds: dict[int, dict[int, int]] = {}
    for name, count in answers.items():
        if found := re.fullmatch(r"([0-9]+)\.([0-9]+)", name):
            worlds.setdefault(int(found[1]), {})[int(found[2])] = count
    for size, counts in worlds.items():
        starts = max(counts.values())
        if missing := [str(rank) for rank in range(size) if counts.get(rank, 0) < starts]:
            listed = ", ".join(missing[:10]) + (f" and {len(missing) - 10} more" if len(missing) > 10 else "")
            return f"rank{'s' * (len(missing) > 1)} {listed} of {size} ran {how}"
    return "" if worlds else if_none


def answers_in(directory: Path) -> dict[str, int]:
    return {path.name: path.lstat().st_size for path in directory.iterdir()}


def standing_aside(directory: Path) -> list[str]:
    """What the ranks have gone without, and why. core/standing_aside.cpp leaves each text in a link."""
    texts = sorted(os.readlink(path) for path in directory.glob("aside.*") if path.is_symlink())
    return [f"the job went on without {text}" for text in texts]


def gap_in_the_guard(directory: Path) -> str:
    """Why the job was not wholly guarded, or ""."""
    return absentees(answers_in(directory)) or "; ".join(standing_aside(directory))
