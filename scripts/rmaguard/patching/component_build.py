"""Rebuilds only the components that a patch touches, for an installed MPI of the same release."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rmaguard.mpi.installation import Installation
from rmaguard.patching.applying import overwrite
from rmaguard.patching.line_counts import COUNTERS, QUIET, count_lines
from rmaguard.patching.sides import DoesNotCompile, Side, Sides
from rmaguard.patching.sources import PRODUCTS, Source
from rmaguard.system.memo import digest, stamps_of
from rmaguard.system.paths import cache_root
from rmaguard.system.steps import StepFailed, cores, locked, run_step
from rmaguard.system.terminal import Announce
from rmaguard.system.tools import answer_of

FLAGS = ["-O2", "-fPIC", "-DNDEBUG", "-fno-strict-aliasing", "-Werror=implicit-function-declaration"]
# Open MPI's configure adds this for its atomics of 16 bytes.
FLAGS += ["-mcx16"] * (os.uname().machine == "x86_64")


def _copy(folders: Sequence[str], source: Source, directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    for folder in folders:
        shutil.copytree(source.tree / folder, directory / "tree" / folder, ignore=PRODUCTS)
    for path in (directory / "tree").rglob("*/"):
        path.chmod(path.stat().st_mode | 0o200)
    return directory / "tree"


def _compile(
    installed: Mapping[str, Path], source: Source, wrapper: Sequence[object], directory: Path
) -> list[Path]:
    """Builds the components. Paths are relative, so that an untouched file always gives the same bytes."""
    tree, log = directory / "tree", directory / "build.log"
    # The installation's own headers come before the source's: they hold its configuration.
    compiler = [*wrapper, *FLAGS, "-iquote", ".", "-idirafter", source.tree, "-c"]

    def compile_one(file: Path) -> Path:
        name, own_log = file.relative_to(tree), file.with_suffix(".log")
        try:
            run_step("Compiling", [*compiler, name, "-o", name.with_suffix(".o")], tree, own_log)
        finally:
            with log.open("ab") as whole:
                whole.write(own_log.read_bytes())
        return name.with_suffix(".o")

    (directory / "components").mkdir()
    for folder, original in installed.items():
        with ThreadPoolExecutor(cores()) as pool:
            objects = list(pool.map(compile_one, sorted((tree / folder).glob("*.c"))))
        libraries = re.findall(r"=> (/.*) \(0x", answer_of(Path("ldd"), str(original)))
        link = [*wrapper, "-shared", "-Wl,-z,defs,--as-needed", *objects, *libraries, "-lm"]
        run_step("Linking", [*link, "-o", directory / "components" / original.name], tree, log)
    return sorted((directory / "components").iterdir())


def build_components(
    source: Source,
    installation: Installation,
    copies: Path,
    touched: Sequence[str],
    output: Path,
    announce: Announce,
) -> Sides | None:
    """Builds the touched components without and with the patch. None if the whole MPI must be built."""
    build, wrapper = installation.family.source_build, installation.wrapper
    components = {build.component_of(path) for path in touched}
    if installation.release != source.release or None in components:
        return None
    variable, search_path = build.component_path(wrapper)
    installed = {
        component.folder: found
        for component in sorted(filter(None, components))
        if (found := next(filter(Path.exists, (folder / component.file for folder in search_path)), None))
    }
    folders = list(installed)
    if len(installed) < len(components):
        return None

    identity = digest(source.identity, folders, FLAGS, stamps_of([wrapper, *installed.values()]))
    unpatched = cache_root() / "sources" / f"components-{identity}"
    with locked(unpatched, announce):
        if not (unpatched / "built").exists():
            announce(f"Building {', '.join(folders)} without the patch")
            _copy(folders, source, unpatched)
            try:
                _compile(installed, source, [wrapper], unpatched)
            except StepFailed:
                announce(f"They cannot be built alone for this installation; see {unpatched / 'build.log'}")
                return None
            (unpatched / "built").touch()

    announce(f"Building {', '.join(folders)} with the patch")
    patched = output / "build"

    def build_with(flags: Sequence[str]) -> list[Path]:
        overwrite(_copy(folders, source, patched), copies, touched)
        try:
            return _compile(installed, source, [wrapper, *flags], patched)
        except StepFailed as failure:
            raise DoesNotCompile(failure, patched / "tree", patched / "build.log") from None

    build_with(COUNTERS)

    def settings(directory: Path) -> dict[str, str]:
        return {variable: ":".join(map(str, [directory / "components", *search_path]))}

    return Sides(
        Side(installation, settings(unpatched), identity),
        Side(installation, {**settings(patched), **QUIET}),
        f"{', '.join(folders)} rebuilt twice, and loaded into the installed {source.release}",
        lambda: build_with([]),
        lambda: count_lines(source.tree, patched / "tree", touched),
    )
