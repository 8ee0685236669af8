"""Applies patches, with `git apply`, to copies of the files that they touch."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from rmaguard.patching.patch_files import Patch, git
from rmaguard.system.errors import Refusal

DEEPEST_PREFIX = 12


def paths_in(patch: Patch, *options: str) -> list[str]:
    """The files that a patch names, before and after renames. Empty if git rejects these options."""
    listings = (
        git(Path("/"), patch.diff, "apply", "--numstat", "-z", *options, *way).stdout
        for way in (["--no-reverse"], ["--reverse"])
    )
    paths = (os.fsdecode(entry.split(b"\t", 2)[-1]) for listing in listings for entry in listing.split(b"\0"))
    return [path for path in dict.fromkeys(paths) if path and ".." not in Path(path).parts and path[0] != "/"]


def _options_for(patch: Patch, source: Path, exists: Callable[[str], bool]) -> list[str]:
    """The -p and --directory options of `git apply` that make the patch's paths fit the source tree."""
    for level in (1, 0, *range(2, DEEPEST_PREFIX)):
        # Every folder has a Makefile.am, so a bare name may not stand for a deep path that is missing.
        if any(exists(path) and (level < 3 or "/" in path) for path in paths_in(patch, f"-p{level}")):
            return [f"-p{level}"]
    for level in (0, 1, 2) if b"--- /dev/null" not in patch.diff else ():
        for path in paths_in(patch, f"-p{level}")[:1]:
            if len(found := list(source.rglob(glob.escape(path)))) == 1:
                folder = found[0].relative_to(source).parents[path.count("/")]
                return [f"-p{level}", f"--directory={folder}"]
    return ["-p1" if paths_in(patch, "-p1") else "-p0"]


def apply_to_copies(patches: Sequence[Patch], source: Path, copies: Path) -> list[str]:
    """Applies the patches to copies of the source's files in `copies`, and returns the touched paths."""
    touched: list[str] = []
    copies.mkdir(parents=True, exist_ok=True)

    def exists(path: str) -> bool:
        return os.path.isfile((copies if path in touched else source) / path)

    for patch in patches:
        options = _options_for(patch, source, exists)
        fresh = [path for path in paths_in(patch, *options) if path not in touched]
        overwrite(copies, source, fresh)
        touched += fresh
        command = ["apply", "--unidiff-zero", "--whitespace=nowarn", *options]
        if (done := git(copies, patch.diff, *command)).returncode != 0:
            is_applied = git(copies, patch.diff, *command, "--check", "--reverse").returncode == 0
            reason = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("error: ")
            raise Refusal(
                f"{patch.path} {'is already applied' if is_applied else 'does not apply'}: {reason}"
            )
    return touched


def overwrite(tree: Path, copies: Path, touched: Sequence[str]) -> None:
    """Gives `tree` these files of `copies`, with a new date, and deletes those that `copies` lacks."""
    for path in touched:
        (tree / path).unlink(missing_ok=True)
        if os.path.isfile(copies / path):
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(copies / path, tree / path)
