"""Debian's MPI packages, built with the exported patches as docs/rebuilding.md says, and a root for them."""

import shutil
from contextlib import contextmanager

from driving import execute, rmaguard
from namespaces import kept
from rmaguard.patching.sources import find_source
from rmaguard.system.memo import digest
from rmaguard.system.paths import cache_root

HOUR = 3600
# Debian's flags, less the debugging information, which changes no code.
QUICKER = {
    "DEB_BUILD_OPTIONS": "nocheck noautodbgsym",
    **{f"DEB_{flags}_STRIP": "-g" for flags in ("CFLAGS", "CXXFLAGS", "FCFLAGS")},
}


# MPICH generates 400 files that pack nested types. No patch touches them, and optimizing them takes an hour.
COMPILER = """#!/bin/sh
if echo "$*" | grep -Eq 'seqi_pup_((blkhindx|hindexed|hvector|contig|resized)_){2}'; then set -- "$@" -O0; fi
exec /usr/bin/gcc "$@"
"""


def succeeds(*command, **options):
    done = execute(*command, timeout=HOUR, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def built_with_patches(package, scratch):
    """The .deb files. They are kept until the patches change."""
    source, out = find_source("debian", package, print).tree, scratch / "exported"
    done = rmaguard("patch", "export", "--source", source, "--out", out)
    assert done.returncode == 0, done.stdout + done.stderr
    patches = sorted(out.glob("*.patch"))
    diffs = [path.read_bytes().partition(b"\n---\n")[2] for path in patches]
    folder = cache_root() / "sources" / f"packages-{package}-{digest(diffs)}"
    if not list(folder.glob("*.changes")):
        shutil.rmtree(folder, ignore_errors=True)
        tree = shutil.copytree(source, folder / source.name, symlinks=True)
        for path in patches:
            shutil.copy(path, tree / "debian/patches")
        with (tree / "debian/patches/series").open("a") as series:
            series.write((out / "series").read_text())
        # The check of build dependencies would refuse a machine that has an MPI's headers, as this one must.
        build = "dpkg-buildpackage --build=any --no-sign --no-check-builddeps --build-profiles=nojava"
        (folder / "gcc").write_text(COMPILER)
        (folder / "gcc").chmod(0o755)
        script = f'PATH="${{PWD%/*}}:$PATH" {build} >../build.log 2>&1 || ! tail -n 40 ../build.log'
        succeeds("sh", "-c", script, cwd=tree, env=QUICKER)
    return sorted(folder.glob("*.deb"))


@contextmanager
def private_root(packages, scratch):
    """Gives the words that run a command on this system with these packages installed over its own."""
    mounts = []
    for name in ("usr", "etc", "var"):
        upper, work = scratch / f"{name}-upper", scratch / f"{name}-work"
        upper.mkdir(), work.mkdir()
        mounts.append(f"mount -t overlay -o lowerdir=/{name},upperdir={upper},workdir={work} private /{name}")
    with kept("-m", " && ".join(mounts)) as pid:
        inside = ["nsenter", "-t", pid, "-m", "--wd=."]
        succeeds(*inside, "dpkg", "--install", "--force-depends", "--force-confold", *packages)
        yield inside
