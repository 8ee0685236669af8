"""Builds a whole MPI once, and then only what each patch touches.

An MPI's prefix is compiled into it, so both sides use the same one. `work` holds the tree and the prefix, and
`clean` a copy of both from before any patch, from which `work` is put back.
"""

from __future__ import annotations

import filecmp
import os
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.installation import find_installation
from rmaguard.patching.applying import overwrite
from rmaguard.patching.line_counts import COUNTERS, QUIET, count_lines
from rmaguard.patching.sides import DoesNotCompile, Side, Sides
from rmaguard.patching.sources import PRODUCTS, Source
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import digest
from rmaguard.system.paths import cache_root, text_or_nothing
from rmaguard.system.steps import StepFailed, cores, run_step
from rmaguard.system.terminal import Announce

BUILD_SYSTEM = re.compile(r"(^|/)(Makefile\.[\w.-]+|autogen\.\w+|VERSION|[^/]*\.(ac|m4|am|mk))$")


def _files_in(top: Path) -> dict[str, tuple[int, int]]:
    found = {}
    for folder, folders, names in os.walk(top):
        for path in (os.path.join(folder, name) for name in folders + names):
            status = os.lstat(path)
            if os.path.islink(path) or not os.path.isdir(path):
                found[path[len(str(top)) + 1 :]] = (status.st_size, status.st_mtime_ns)
    return found


def _mirror(original: Path, copy: Path) -> None:
    """Makes `copy` equal to `original`, with the same file times, so that make rebuilds nothing."""
    wanted, present = _files_in(original), _files_in(copy)
    for name in (name for name in present if present[name] != wanted.get(name)):
        (copy / name).unlink()
    for name in (name for name in wanted if wanted[name] != present.get(name)):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(original / name, copy / name, follow_symlinks=False)


class WholeBuild:
    def __init__(self, source: Source, arguments: Sequence[str], announce: Announce) -> None:
        self._source, self._arguments, self._announce = source, arguments, announce
        self._build = FAMILIES[source.release.family].source_build
        self.identity = digest(source.identity, arguments)
        name = f"{source.release.family}-{source.release.version}-{self.identity}"
        self.directory = cache_root() / "sources" / name
        self._work, self._clean = self.directory / "work", self.directory / "clean"
        self._tree, self._prefix = self._work / "tree", self._work / "prefix"
        if not re.fullmatch(r"[\w/.+@-]+", str(self.directory), re.ASCII):
            raise Refusal(f"an MPI cannot be built in {self.directory}: set RMAGUARD_CACHE to a plainer path")

    def _run(self, what: str, command: Sequence[object], log: Path, folder: Path | None = None) -> None:
        run_step(what, command, folder or self._tree, log, self._announce)

    def _copy_source(self, log: Path) -> None:
        shutil.rmtree(self._work, ignore_errors=True)
        shutil.copytree(self._source.tree, self._tree, symlinks=True, ignore=PRODUCTS)
        # With one time for all files, make never asks for the autotools that made the release.
        now = self._work.stat().st_mtime_ns
        for path in (path for path in (self._tree, *self._tree.rglob("*")) if not path.is_symlink()):
            path.chmod(path.stat().st_mode | 0o200)
            os.utime(path, ns=(now, now))
        if not (self._tree / "configure").exists():
            self._run("autogen", self._build.autogen, log)

    def _configure(self, log: Path) -> None:
        self._run("configure", ["./configure", *self._arguments, f"--prefix={self._prefix}"], log)

    def _make(self, log: Path, variables: Sequence[str] = ()) -> None:
        # A .Tpo file shows that a compiler was interrupted, and may have left half an object.
        for mark in self._tree.rglob("*.Tpo"):
            for suffix in (".o", ".lo"):
                (mark.parent.parent / (mark.stem + suffix)).unlink(missing_ok=True)
        self._run("make", ["make", f"-j{cores()}", *variables], log)

    def _install(self, log: Path, variables: Sequence[str] = ()) -> None:
        self._run("make install", ["make", "install", *variables], log)

    def build_unpatched(self) -> None:
        log = self.directory / "build.log"
        steps: dict[str, Callable[[Path], None]] = {
            "copied": self._copy_source,
            "configured": self._configure,
            "made": self._make,
            "installed": self._install,
            "kept": lambda _: _mirror(self._work, self._clean),
        }
        left = [name for name in steps if not (self.directory / name).exists()]
        if left:
            verb = "Building" if len(left) == len(steps) else "Resuming the build of"
            self._announce(f"{verb} {self._source.release} without the patch. Its log is {log}")
            self.directory.mkdir(parents=True, exist_ok=True)
        for name in left:
            steps[name](log)
            (self.directory / name).touch()
        _mirror(self._clean, self._work)

    def _changed_files(self) -> list[Path]:
        unpatched = self._clean / "prefix"
        old, new = _files_in(unpatched), _files_in(self._prefix)
        return [
            self._prefix / name
            for name in new
            if new[name] != old.get(name)
            and (name not in old or not filecmp.cmp(self._prefix / name, unpatched / name, shallow=False))
        ]

    def _restore_unchanged(self) -> None:
        """Installing renews every file's time, and a newer mpi.h would have all the cases compiled again."""
        unpatched, changed = self._clean / "prefix", set(self._changed_files())
        for name in _files_in(unpatched).keys() & _files_in(self._prefix).keys():
            if self._prefix / name not in changed:
                shutil.copystat(unpatched / name, self._prefix / name, follow_symlinks=False)

    def _rebuild(self, touched: Sequence[str], log: Path, flags: Sequence[str]) -> None:
        """`flags` reach only what make compiles or links anew."""
        if changes_build := any(BUILD_SYSTEM.search(path) for path in touched):
            self._announce("The patch changes the build system, so everything is built again")
            self._run("autogen", self._build.autogen, log)
            self._configure(log)
        compiler = re.findall(r"(?m)^CC = (.*)", text_or_nothing(self._tree / "Makefile"))[:1]
        variables = [" ".join([f"CC={name}", *flags]) for name in compiler]
        if not changes_build and (folders := self._build.folders_to_remake(touched)):
            for folder in (
                self._tree / name for name in folders if (self._tree / name / "Makefile").exists()
            ):
                self._run("make", ["make", f"-j{cores()}", "all-am", *variables], log, folder)
                self._run("make install", ["make", "install-am", *variables], log, folder)
            # Unless another folder generates its source from this one's, as ext3x does from pmix3x.
            if self._changed_files():
                return
        self._make(log, variables)
        self._install(log, variables)

    def build_patched(self, copies: Path, touched: Sequence[str], output: Path, counts: bool = True) -> Sides:
        log, unpatched, patched = (
            output / "build/build.log",
            self._clean / "prefix",
            self.directory / "patched",
        )

        def build_with(flags: Sequence[str]) -> None:
            overwrite(self._tree, copies, touched)
            try:
                self._rebuild(touched, log, flags)
            except StepFailed as failure:
                raise DoesNotCompile(failure, self._tree, log) from None
            self._restore_unchanged()
            _mirror(self._prefix, patched)

        self._announce("Building what the patch touches")
        build_with(COUNTERS if counts else [])
        names = {component.file for component in map(self._build.component_of, touched) if component}
        files = [patched / p.relative_to(self._prefix) for p in self._changed_files() if p.name in names]

        def components() -> list[Path]:
            # A component that is part of a library has no file, and the others would be half of the patch.
            if not all(map(self._build.component_of, touched)) or names != {path.name for path in files}:
                return []
            build_with([])
            return files

        installation = find_installation(str(self._prefix))
        return Sides(
            Side(installation, {}, self.identity, lambda: _mirror(unpatched, self._prefix)),
            Side(installation, QUIET, "", lambda: _mirror(patched, self._prefix)),
            f"all of {self._source.release} built, with `{shlex.join(self._arguments)}`",
            components,
            lambda: count_lines(self._source.tree, self._tree, touched),
        )
