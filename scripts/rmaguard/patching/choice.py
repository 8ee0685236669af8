"""Chooses how the two sides of a validation come about: from components, a whole build, or two prefixes."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.installation import Installation, find_installation
from rmaguard.patching.applying import apply_to_copies, paths_in
from rmaguard.patching.component_build import build_components
from rmaguard.patching.patch_files import Patch
from rmaguard.patching.sides import Side, Sides
from rmaguard.patching.sources import Source, find_source
from rmaguard.patching.whole_build import WholeBuild
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import digest
from rmaguard.system.paths import cache_root
from rmaguard.system.steps import locked
from rmaguard.system.terminal import Announce


def _installed(choice: str | None, family: str | None) -> Installation | None:
    """The MPI that the user named, or else one of this family on PATH."""
    if choice is not None:
        return find_installation(choice)
    for wrapper in (None, *([f"mpicc.{family}"] if family else [])):
        with suppress(Refusal):
            found = find_installation(wrapper)
            if family in (None, found.release.family):
                return found
    return None


@dataclass(frozen=True)
class BuildChoice:
    """The options that say what to build. It has either `source`, or `before` and `after`."""

    source: str | None
    mpi: str | None = None
    configure: Sequence[str] = ()
    whole: bool = False
    before: str | None = None
    after: str | None = None
    # Without counters, which a whole build can leave out, the two sides can be timed.
    counts_lines: bool = True

    def folder_for(self, patches: Sequence[Patch]) -> Path:
        return cache_root() / "validations" / digest([patch.diff for patch in patches], self)

    def source_for(self, patches: Sequence[Patch], announce: Announce) -> Source:
        """Which of Debian's packages is meant follows from the patches' paths, or else from the MPI."""
        paths = [path for patch in patches for path in (*paths_in(patch), *paths_in(patch, "-p0"))]
        package = next(
            (f.key for f in FAMILIES.values() if any(re.search(f.source_build.paths, p) for p in paths)), None
        )
        if package is None:
            installed = _installed(self.mpi, None)
            package = installed.release.families[-1] if installed else "openmpi"
        return find_source(self.source or "", package, announce)

    @contextmanager
    def sides(self, patches: Sequence[Patch], announce: Announce) -> Iterator[Sides]:
        folder = self.folder_for(patches)
        with locked(folder, announce):
            for stale in ("patched", "build"):
                shutil.rmtree(folder / stale, ignore_errors=True)
            (folder / "build").mkdir(parents=True)
            if self.source is not None:
                source = self.source_for(patches, announce)
                with self._built(source, patches, folder, announce) as sides:
                    yield replace(sides, method=f"{source.origin}: {sides.method}")
            else:
                before, after = find_installation(self.before), find_installation(self.after)
                method = f"two existing builds, of {before.release} and {after.release}"
                yield Sides(Side(before), Side(after), method)

    @contextmanager
    def _built(
        self, source: Source, patches: Sequence[Patch], folder: Path, announce: Announce
    ) -> Iterator[Sides]:
        copies = folder / "patched"
        touched = apply_to_copies(patches, source.tree, copies)
        installed = _installed(self.mpi, source.release.family)
        may_reuse = not (self.whole or self.configure)
        if (
            installed
            and may_reuse
            and (sides := build_components(source, installed, copies, touched, folder, announce))
        ):
            yield sides
            return
        parts = installed.family.describe(installed.wrapper) if installed else {}
        usual = FAMILIES[source.release.family].source_build.configure_arguments(source.release, parts)
        build = WholeBuild(source, [*usual, *self.configure], announce)
        with locked(build.directory, announce):
            build.build_unpatched()
            yield build.build_patched(copies, touched, folder, self.counts_lines)
