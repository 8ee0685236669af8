"""The patches that come with rmaguard: one folder for each series, named FAMILY/RELEASE."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rmaguard.patching.applying import apply_to_copies
from rmaguard.patching.patch_files import Patch, read_patches
from rmaguard.patching.sources import Source
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import SOURCE_ROOT

PATCHES = SOURCE_ROOT / "patches"


def every_series() -> dict[Path, list[Patch]]:
    """With their messages alone, which needs no git."""
    return {
        series: [Patch(path, path.name, path.read_bytes(), b"") for path in sorted(series.glob("*.patch"))]
        for series in sorted({path.parent for path in PATCHES.rglob("*.patch")})
    }


def patches_for(defect: str) -> list[list[Patch]]:
    """For each series that fixes the defect, the newest first: its patch, after those that it needs."""
    found = []
    for patches in reversed(every_series().values()):
        own = [patch for patch in patches if defect in patch.defects]
        needs = {name for patch in own for name in patch.trailers("Needs")}
        if own:
            needed = [patch for patch in patches if patch.path.stem.partition("-")[2] in needs]
            found.append(read_patches([patch.path for patch in (*needed, *own)]))
    return found


def first_that_applies(candidates: Sequence[Sequence[Patch]], source: Source) -> Sequence[Patch]:
    """The source's own series comes first."""
    own = ".".join(source.release.version.split(".")[:2])
    for patches in sorted(candidates, key=lambda patches: patches[-1].path.parent.name != own):
        with tempfile.TemporaryDirectory() as copies, suppress(Refusal):
            apply_to_copies(patches, source.tree, Path(copies))
            return patches
    tried = ", ".join(str(patches[-1].path.relative_to(PATCHES)) for patches in candidates)
    raise Refusal(f"none of the patches for this defect applies to {source.origin}: {tried}")
