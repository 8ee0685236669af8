"""Chooses the project's patches that a source needs and takes, and fits each to that source."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue
from rmaguard.catalogue.patch_index import series_for
from rmaguard.patching.applying import paths_in
from rmaguard.patching.own_patches import after_its_needs
from rmaguard.patching.patch_files import Patch, git, read_patches
from rmaguard.patching.sources import Source

NOT_NEEDED, PRESENT, MISFIT = "this release is without its defect", "the source has it", "it does not apply"
Files = dict[str, bytes]


@dataclass
class PatchList:
    """`patches` apply in order. `left_out` gives the reason for each other patch, by its name."""

    patches: list[Patch] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    ended: set[str] = field(default_factory=set)  # the defects, with those of patches that the source has


def _apply(patch: Patch, tree: Path, files: Files, *options: str) -> bytes:
    """Applies the patch to `files`, which lie over the tree. Returns the diff, or nothing if it fails."""
    paths = paths_in(patch, "-p1")
    if not all((tree / path).is_file() for path in paths):
        return b""
    with tempfile.TemporaryDirectory() as name:
        for path, side in ((path, side) for path in paths for side in "ab"):
            Path(name, side, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, side, path).write_bytes(files.get(path) or (tree / path).read_bytes())
        if git(Path(name, "b"), patch.diff, "apply", "--whitespace=nowarn", *options).returncode != 0:
            return b""
        files.update((path, Path(name, "b", path).read_bytes()) for path in paths)
        # With this source's own line numbers and the usual context, no tool can put a hunk elsewhere.
        return git(Path(name), b"", "diff", "--no-index", "--no-prefix", "a", "b").stdout


def _fitted(chain: Sequence[Patch], tree: Path, files: Files, number: int) -> list[Patch]:
    """All of the chain, as diffs against this source, or none of it."""
    trial = dict(files)
    fitted: list[Patch] = []
    for patch in chain:
        if not (diff := re.sub(rb"(?m)^index .*\n", b"", _apply(patch, tree, trial))):
            return []
        message = patch.content.partition(b"\n---\n")[0]
        path = Path(f"rmaguard-{number + len(fitted):02}-{patch.name}.patch")
        fitted.append(Patch(path, patch.subject, message + b"\n---\n" + diff, diff))
    files.update(trial)
    return fitted


def _present_in(tree: Path, series: Sequence[Patch]) -> set[str]:
    """Patches come off from the last, since it may have changed the lines of an earlier one."""
    files: Files = {}
    return {patch.name for patch in reversed(series) if _apply(patch, tree, files, "--reverse")}


def select(
    source: Source, catalogue: Catalogue, broken: Mapping[str, str], useless: Mapping[str, str]
) -> PatchList:
    """A `broken` patch goes with all that need it. A `useless` one stays if another needs it."""
    release, selection = source.release, PatchList()
    needed = {defect.name for defect in catalogue if defect.affects(release) or not defect.spans}
    files: Files = {}

    def take(patch: Patch, series: Sequence[Patch], present: Collection[str]) -> str:
        """Returns the reason if it is left out."""
        taken = {other.name for other in selection.patches}
        chain = [p for p in after_its_needs(patch, series) if p.name not in taken and p.name not in present]
        if patch.name in present:
            selection.ended.update(patch.defects)
            return PRESENT
        if needed.isdisjoint(patch.defects):
            return NOT_NEEDED
        if reason := broken.get(patch.name) or useless.get(patch.name):
            return reason
        if blocker := next((other.name for other in chain if other.name in broken), None):
            return f"it needs {blocker}, and {broken[blocker]}"
        if not (fitted := _fitted(chain, source.tree, files, len(taken) + 1)):
            return MISFIT
        selection.patches += fitted
        selection.ended.update(patch.defects)
        return ""

    for folder in series_for(release.family, release.version):
        series = read_patches([folder])
        present = _present_in(source.tree, series)
        # A patch that names no defect is a step towards another.
        for patch in (patch for patch in series if not selection.ended.issuperset(patch.defects)):
            selection.left_out[patch.name] = take(patch, series, present)
    for patch in selection.patches:
        selection.left_out.pop(patch.name, None)
    return selection
