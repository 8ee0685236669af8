"""Builds the cases for an installation, or the shim alone, in the user's cache."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import Refusal
from .installation import Installation
from .interruption import stop_if_interrupted
from .memo import digest, stamps_of
from .places import SOURCE_ROOT, cache_root

CASE_FOLDERS = ("shim", "harness", "osc", "shmem", "vader")
Announce = Callable[[str], None]


@dataclass(frozen=True)
class Build:
    directory: Path

    @property
    def cases(self) -> Path:
        return self.directory / "cases"

    @property
    def shim(self) -> Path:
        return self.directory / "lib" / "librmaguard.so"

    @property
    def calls(self) -> Path:
        return self.directory / "lib" / "librmaguard-calls.so"

    @property
    def injector(self) -> Path:
        return self.directory / "lib" / "librmaguard-injector.so"

    def built_for(self) -> tuple[str, list[str]]:
        """The compiler wrapper, and the libraries that it links."""
        wrapper, *libraries = (self.directory / "built-for.txt").read_text().splitlines()
        return wrapper, libraries


def _state_of(folders: Sequence[str], *more: Path) -> str:
    walks = (os.walk(SOURCE_ROOT / folder) for folder in folders)
    files = sorted(f"{folder}/{name}" for walk in walks for folder, _, names in walk for name in names)
    return digest(stamps_of([*files, *more]))


def _run(command: list[str], directory: Path) -> None:
    from .processes import ProcessTree  # `run` is in a hurry, and seldom builds.

    log, scratch = directory / "build.log", directory / "tmp"
    scratch.mkdir(exist_ok=True)
    tree = ProcessTree(command, {**os.environ, "TMPDIR": str(scratch)}, directory, log)
    try:
        while not tree.ends_within(0.1):
            stop_if_interrupted()
    finally:
        status = tree.end()
        shutil.rmtree(scratch)
    if status != 0:
        lines = log.read_text(errors="replace").splitlines()
        first = next((index for index, line in enumerate(lines) if "error" in line.lower()), len(lines) - 15)
        excerpt = "\n".join(lines[max(first, 0) :][:15])
        raise Refusal(f"the build failed (scripts/quickstart installs what it needs); from {log}:\n{excerpt}")


def _build(directory: Path, source: Path, options: list[str], state: str, announce: Announce) -> Build:
    stamp = directory / "built"
    if stamp.exists() and stamp.read_text() == state:
        return Build(directory)
    if not shutil.which("cmake"):
        raise Refusal("cmake is not on PATH, and rmaguard needs it to build")
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_name(directory.name + ".lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == state:
            return Build(directory)
        announce(f"Building in {directory}")
        # A build that was killed may hold half-written objects, which make would take for finished.
        if not stamp.exists():
            shutil.rmtree(directory / "CMakeFiles", ignore_errors=True)
            for stale in (directory / "CMakeCache.txt", *directory.rglob("*.o"), *directory.rglob("*.gch")):
                stale.unlink(missing_ok=True)
        directory.mkdir(exist_ok=True)
        for stale in (stamp, directory / "build.log"):
            stale.unlink(missing_ok=True)
        _run(["cmake", "-S", str(source), "-B", str(directory), *options], directory)
        _run(["cmake", "--build", ".", "--parallel", str(min(len(os.sched_getaffinity(0)), 8))], directory)
        stamp.write_text(state)
    return Build(directory)


def build_cases(installation: Installation, announce: Announce, case_files: Sequence[Path] = ()) -> Build:
    release, wrapper = installation.release, installation.wrapper
    name = f"{release.family}-{release.version}-{digest(SOURCE_ROOT, wrapper, *case_files)}"
    options = [f"-DMPI_C_COMPILER={wrapper}", f"-DRMAGUARD_CASES={';'.join(map(str, case_files))}"]
    state = _state_of(CASE_FOLDERS, SOURCE_ROOT / "CMakeLists.txt", wrapper, *case_files)
    return _build(cache_root() / "builds" / name, SOURCE_ROOT, options, state, announce)


def build_shim(announce: Announce) -> Path:
    """Needs no MPI and no GoogleTest."""
    directory = cache_root() / "builds" / f"shim-{digest(SOURCE_ROOT, os.uname().machine)}"
    return _build(directory, SOURCE_ROOT / "shim", [], _state_of(["shim"]), announce).shim


def build_calls(installation: Installation, announce: Announce) -> Path:
    release, wrapper = installation.release, installation.wrapper
    directory = (
        cache_root() / "builds" / f"calls-{release.family}-{release.version}-{digest(SOURCE_ROOT, wrapper)}"
    )
    options = [f"-DMPI_C_COMPILER={wrapper}"]
    return _build(directory, SOURCE_ROOT / "shim", options, _state_of(["shim"], wrapper), announce).calls
