"""The patches that come with rmaguard, and what each needs before it."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rmaguard.catalogue.patch_index import PATCHES, all_series, is_own
from rmaguard.patching.applying import apply_to_copies
from rmaguard.patching.patch_files import Patch, read_patches
from rmaguard.patching.sources import Source
from rmaguard.system.errors import Refusal


def messages_of(series: Path) -> list[Patch]:
    """Its patches with their messages alone, which needs no git."""
    return [Patch(path, path.name, path.read_bytes(), b"") for path in sorted(series.glob("*.patch"))]


def after_its_needs(patch: Patch, series: Sequence[Patch]) -> list[Patch]:
    """In the order of the series, where a patch stands after those that it needs."""
    names = {patch.name}
    for other in reversed(series):
        if other.name in names:
            names.update(other.trailers("Needs"))
    return [other for other in series if other.name in names]


def patches_for(defect: str) -> list[list[Patch]]:
    """For each series that fixes the defect, the newest first: its patch, after those that it needs."""
    return [
        read_patches([needed.path for needed in after_its_needs(patch, series)])
        for series in map(messages_of, reversed(all_series()))
        for patch in series
        if defect in patch.defects
    ]


def first_that_applies(candidates: Sequence[Sequence[Patch]], source: Source) -> Sequence[Patch]:
    """The source's own series comes first."""
    version = source.release.version
    for patches in sorted(candidates, key=lambda patches: not is_own(patches[-1].path.parent, version)):
        with tempfile.TemporaryDirectory() as copies, suppress(Refusal):
            apply_to_copies(patches, source.tree, Path(copies))
            return patches
    tried = ", ".join(str(patches[-1].path.relative_to(PATCHES)) for patches in candidates)
    raise Refusal(f"none of the patches for this defect applies to {source.origin}: {tried}")
