"""Turns `--source` into a tree that rmaguard only reads."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.release import Release
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import digest, stamps_of
from rmaguard.system.paths import cache_root
from rmaguard.system.steps import locked, run_step
from rmaguard.system.terminal import Announce
from rmaguard.system.tools import answer_of

# What a build leaves in a user's tree. It is neither copied nor part of the tree's identity.
PRODUCTS = shutil.ignore_patterns(
    ".git", ".libs", ".deps", "*.o", "*.lo", "*.la", "config.status", "config.cache", "autom4te.cache"
)


@dataclass(frozen=True)
class Source:
    """An MPI's source tree. `identity` changes when any of its files does."""

    tree: Path
    release: Release
    origin: str
    identity: str


def _unpacked(name: str, fill: Callable[[Path, Path], None], announce: Announce) -> Path:
    directory = cache_root() / "sources" / name
    with locked(directory, announce):
        if not (directory / "unpacked").exists():
            announce(f"Unpacking the source into {directory}")
            shutil.rmtree(directory, ignore_errors=True)
            (directory / "tree").mkdir(parents=True)
            fill(directory / "tree", directory / "unpack.log")
            (directory / "unpacked").touch()
    folders = [path for path in (directory / "tree").iterdir() if path.is_dir()]
    return folders[0] if len(folders) == 1 else directory / "tree"


def _fetch_from_debian(package: str, suite: str, archive: str, into: Path, log: Path) -> None:
    """Fetches a source package with private apt lists, so that it needs no root and no deb-src line."""
    apt = into.parent / "apt"
    (apt / "lists/partial").mkdir(parents=True)
    (apt / "sources.list").write_text(f"deb-src {archive} {suite} main\n")
    private = {
        "Dir::Etc::sourcelist": apt / "sources.list",
        "Dir::Etc::sourceparts": apt / "none",
        "Dir::State::lists": apt / "lists",
        "Dir::Cache": apt,
    }
    apt_get = ["apt-get", *(f"-o{name}={place}" for name, place in private.items())]
    run_step("Reading Debian's list of sources", [*apt_get, "--error-on=any", "update"], into, log)
    # Otherwise apt asks for the version of an installed package of that name, which only one suite has.
    fetch = [*apt_get, "source", "--only-source", package]
    run_step(f"Fetching the source package {package}", fetch, into, log)
    shutil.rmtree(apt)


def debian_source(suite: str, package: str, announce: Announce) -> tuple[Path, str]:
    """The tree of a source package, and its name in words. An empty suite is this system's own."""
    listing = answer_of(Path("apt-get"), "indextargets", "--format", "$(LABEL)|$(REPO_URI)|$(CODENAME)")
    archives = re.findall(r"(?m)^Debian\|(\S+)\|([a-z]+)$", listing)
    if not archives:
        raise Refusal(
            "--source debian needs a Debian system, after `apt-get update`: give a tree or a tarball"
        )
    archive, suite = archives[0][0], suite or archives[0][1]
    tree = _unpacked(
        f"debian-{suite}-{package}",
        lambda into, log: _fetch_from_debian(package, suite, archive, into, log),
        announce,
    )
    version = re.search(r"\((.*?)\)", (tree / "debian/changelog").read_text(errors="replace"))
    return tree, f"Debian {suite}'s {package} {version[1] if version else ''}".strip()


def _identity_of(tree: Path) -> str:
    files = []
    for folder, folders, names in os.walk(tree):
        products = PRODUCTS(folder, folders + names)
        folders[:] = [name for name in folders if name not in products]
        files += [f"{folder}/{name}" for name in names if name not in products]
    return digest(stamps_of(sorted(files)))


def find_source(typed: str, package: str, announce: Announce) -> Source:
    """Resolves the value of --source. `package` is the source package to fetch for `debian`."""
    place = Path(os.path.expanduser(typed if os.path.lexists(typed) else typed.strip())).absolute()
    # The word `debian` wins over a folder of that name, which every Debian source tree has.
    if debian := re.fullmatch(r"debian(?::([a-z][a-z-]*))?", typed.strip().lower()):
        tree, origin = debian_source(debian[1] or "", package, announce)
        identity = digest(origin)
    elif place.is_dir() and typed.strip():
        tree, origin, identity = place, f"the tree {place.name}", ""
    elif place.is_file():
        identity, origin = digest(stamps_of([place])), place.name
        untar = ["tar", "--extract", "--no-same-owner", "--force-local", "--file", place]
        tree = _unpacked(
            f"tarball-{identity}",
            lambda into, log: run_step(f"Unpacking {typed}", untar, into, log),
            announce,
        )
    else:
        raise Refusal(f"--source {typed!r} is neither a directory, nor a tarball, nor the word debian")
    release = next(filter(None, (f.source_build.release_in(tree) for f in FAMILIES.values())), None)
    if release is None:
        raise Refusal(f"--source {typed!r} is not the top of the source of an Open MPI or an MPICH")
    return Source(tree, release, origin, identity or _identity_of(tree))
