"""The copy of the command that a prefix has for its users, and whether rmaguard itself has changed."""

from __future__ import annotations

import compileall
import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from rmaguard import VERSION
from rmaguard.deployment.prefix import Prefix, point_at
from rmaguard.system.paths import PACKAGE, SOURCE_ROOT

IGNORED = ("__pycache__", "tree")


def _files_in(place: Path, name: Path) -> Iterator[tuple[Path, Path]]:
    if place.is_file():
        yield name, place
    for below in sorted(place.iterdir()) if place.is_dir() else ():
        yield from _files_in(below, name / below.name) if below.name not in IGNORED else ()


def _fingerprint(files: Iterable[tuple[Path, Path]]) -> str:
    """It is the same wherever the files lie."""
    total = hashlib.sha256()
    for name, path in files:
        total.update(bytes(name) + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()[:12]


@cache
def state_of_shim() -> str:
    return _fingerprint(_files_in(SOURCE_ROOT / "shim", Path("shim")))


def copy_command(prefix: Prefix) -> None:
    """An earlier copy stays, since a job may be running under it."""
    listed = (SOURCE_ROOT / "packaging/contents.txt").read_text().splitlines()
    names = [name for name in (*listed, "vendor") if name and not name.startswith("#")]
    files = [file for name in names for file in _files_in(SOURCE_ROOT / name, Path(name))]
    files += _files_in(PACKAGE, Path("scripts/rmaguard"))
    folder = prefix.commands / f"{VERSION}-{_fingerprint(files)}"
    if not folder.is_dir():
        prefix.commands.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=prefix.commands, prefix=".") as scratch:
            draft = Path(scratch, "new")
            for name, path in files:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, draft / name)
                (draft / name).chmod(
                    0o755 if path.stat().st_mode & 0o100 or name == Path("rmaguard") else 0o644
                )
            draft.rename(folder)
        compileall.compile_dir(folder / "scripts", quiet=2)  # Users cannot write there.
    point_at(prefix.bin / "rmaguard", folder / "rmaguard")
