"""A list of patches in the forms that quilt, EasyBuild and Spack take."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from rmaguard.mpi.release import Release
from rmaguard.patching.patch_files import Patch


def for_quilt(patches: Sequence[Patch], _: Release) -> str:
    return "".join(f"{patch.path.name}\n" for patch in patches)


def for_easybuild(patches: Sequence[Patch], release: Release) -> str:
    names = [f"    {patch.path.name!r}," for patch in patches]
    # Checksums go by their place in the list. EasyBuild 3 drops one that is given with its file's name.
    sums = [f"    {hashlib.sha256(patch.content).hexdigest()!r},  # {patch.name}" for patch in patches]
    lines = [
        f"# Append this to the easyconfig of {release}, and put the patches beside it.",
        "# If it has no patches yet, write `patches = [` below. Its checksums must cover all that it has.",
        *("patches += [", *names, "]"),
        *("checksums += [", *sums, "]"),
    ]
    return "\n".join(lines) + "\n"


def for_spack(patches: Sequence[Patch], release: Release) -> str:
    lines = [
        "    # Put this after the class's other patches in package.py, and the patches beside that file.",
        *(f'    patch("{patch.path.name}", when="@{release.version}")' for patch in patches),
    ]
    return "\n".join(lines) + "\n"


# By the name of its file: what each is for, and how it is made.
RECIPES = {
    "series": ("for quilt: append it to debian/patches/series", for_quilt),
    "easybuild.txt": ("an easyconfig's patches and checksums", for_easybuild),
    "spack.txt": ("a Spack package's patch lines", for_spack),
}
