"""Builds with CMake in the cache, unless a complete and current build is there."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rmaguard.system.errors import Refusal
from rmaguard.system.paths import cache_root, caches_to_read, write_atomically
from rmaguard.system.terminal import Announce

STAMP = "built"


@dataclass(frozen=True)
class Recipe:
    """What to build. A change of `sources` or `mpi` forces a rebuild; `launcher` is a key for lookup."""

    name: str
    source: Path
    options: Sequence[str]
    sources: str
    mpi: str = ""
    launcher: str = ""
    late_options: Callable[[], Sequence[str]] = list  # those that take a search, which only a build needs


def _stamp_if_whole(directory: Path) -> dict[str, Any]:
    """The build's stamp, or {} if the build was interrupted or one of its products has been lost."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        stamp: dict[str, Any] = json.loads((directory / STAMP).read_bytes())
        if all((directory / name).stat().st_size == size for name, size in stamp["products"].items()):
            return stamp
    return {}


def _fits(directory: Path, **expected: str) -> bool:
    stamp = _stamp_if_whole(directory)
    return all(stamp.get(key) == value for key, value in expected.items())


def _products(directory: Path) -> Iterator[Path]:
    yield from directory.glob("lib/*.so")
    yield from directory.glob("built-for.txt")
    yield from (path for path in directory.iterdir() if path.is_file() and path.stat().st_mode & 0o100)


def built_for_launcher(pattern: str, sources: str, launcher: str) -> Path | None:
    builds = (path for cache in caches_to_read() for path in sorted(cache.glob(f"builds/{pattern}")))
    return next((path for path in builds if _fits(path, sources=sources, launcher=launcher)), None)


def _forget_objects(directory: Path) -> None:
    """Deletes an interrupted build's objects, since make would take a half-written one for finished."""
    for folder in (directory / "CMakeFiles", *directory.glob("tmp-*")):
        shutil.rmtree(folder, ignore_errors=True)
    for stale in (directory / "CMakeCache.txt", *directory.rglob("*.o")):
        stale.unlink(missing_ok=True)


def built(recipe: Recipe, announce: Announce, may_build: bool = True) -> Path:
    """Returns the directory of a current build of the recipe, and builds it first if necessary."""
    state = {"sources": recipe.sources, "mpi": recipe.mpi}
    places = [cache / "builds" / recipe.name for cache in caches_to_read()]
    if warm := next((place for place in places if _fits(place, **state)), None):
        return warm
    directory = cache_root() / "builds" / recipe.name
    if not may_build:
        raise Refusal(
            f"--no-build: {directory} holds no current build. Run `rmaguard check --build-only` first"
        )
    from rmaguard.system.steps import cores, locked, run_step  # Late, so that `run` starts quickly.

    what, log = "the build (docs/installing.md says what it needs)", directory / "build.log"
    with locked(directory, announce):
        if _fits(directory, **state):
            return directory
        if not shutil.which("cmake"):
            raise Refusal("cmake is not on PATH, and rmaguard needs it to build")
        options = [*recipe.options, *recipe.late_options()]
        announce(f"Building in {directory}")
        if not _stamp_if_whole(directory):
            _forget_objects(directory)
        directory.mkdir(exist_ok=True)
        for stale in (directory / STAMP, log):
            stale.unlink(missing_ok=True)
        run_step(what, ["cmake", "-S", recipe.source, "-B", directory, *options], directory, log)
        run_step(what, ["cmake", "--build", ".", "--parallel", min(cores(), 8)], directory, log)
        products = {os.path.relpath(path, directory): path.stat().st_size for path in _products(directory)}
        stamp = {**state, "launcher": recipe.launcher, "products": products}
        write_atomically(directory / STAMP, json.dumps(stamp))
    return directory
