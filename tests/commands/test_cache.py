"""A warm cache is used wherever it is in sight, and a damaged one is built again."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import ROOT, execute, wait_until
from namespaces import needs_namespaces
from rmaguard.system.processes import status_fields

# It stands for CMake, and its products are never loaded.
CMAKE = """#!/bin/sh
[ "$1" = --build ] || exit 0
/bin/mkdir -p lib
echo library >lib/librmaguard.so
echo library >lib/librmaguard-calls.so
"""
SLOW_CMAKE = """#!/bin/sh
/bin/sleep 600 &
first=$!
/usr/bin/setsid /bin/sleep 600 &
echo $$ $first $! >"$COMPILERS.new" && /bin/mv "$COMPILERS.new" "$COMPILERS"
wait
"""


class Site:
    """A copy of rmaguard with a cache of its own, and a PATH that has only CMake and the MPI."""

    def __init__(self, home, build):
        self.tree, self.cache, self.bin = home / "tree", home / "cache", home / "bin"
        for folder in ("scripts", "shim", "defects"):
            shutil.copytree(ROOT / folder, self.tree / folder)
        shutil.copy(ROOT / "rmaguard", self.tree)
        self.bin.mkdir()
        self.install_cmake(CMAKE)
        (self.bin / "mpicc").symlink_to(build.wrapper)
        (self.bin / "mpiexec").symlink_to(build.launch(1)[0])
        for tool in ("sed", "expr", "dirname", "cat"):  # MPICH's wrapper is a script.
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.environment = {"PATH": str(self.bin), "RMAGUARD_CACHE": str(self.cache), "TMPDIR": str(home)}
        self.command = ["/usr/bin/env", *map("=".join, self.environment.items())]
        self.command += [sys.executable, str(self.tree / "rmaguard"), "run", "--dry-run"]

    def install_cmake(self, script):
        (self.bin / "cmake").write_text(script)
        (self.bin / "cmake").chmod(0o755)

    def run(self, *options, prefix=()):
        """The libraries that a job would get, and how many builds that took."""
        done = execute(*prefix, *self.command, *options, "--", "srun", "app")
        assert done.returncode == 0, done.stderr
        preloads = re.search(r"(?m)^LD_PRELOAD=(\S+)", done.stdout)[1]
        return [Path(entry) for entry in preloads.split(":")], done.stderr.count("Building in")


@pytest.fixture
def site(tmp_path, build):
    site = Site(tmp_path, build)
    site.libraries, builds = site.run()
    assert (len(site.libraries), builds) == (2, 2)
    return site


@on(DEBIAN_OPENMPI)
def test_a_library_that_was_purged_or_cut_short_is_built_again(site):
    site.libraries[0].unlink()
    site.libraries[1].write_text("")
    assert site.run() == (site.libraries, 2)
    assert [library.read_text() for library in site.libraries] == ["library\n"] * 2


@on(DEBIAN_OPENMPI)
def test_a_chmod_builds_nothing_and_an_edit_does(site):
    subprocess.run(["chmod", "-R", "g+w", site.tree, site.cache], check=True)
    assert site.run() == (site.libraries, 0)
    with (site.tree / "shim/CMakeLists.txt").open("a") as file:
        file.write("\n")
    assert site.run() == (site.libraries, 2)


@needs_namespaces
@on(DEBIAN_OPENMPI)
def test_a_read_only_cache_is_used(site):
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    assert site.run(prefix=["unshare", "-Urm", "sh", "-c", script, site.cache]) == (site.libraries, 0)


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_a_node_without_cmake_and_mpicc_uses_the_cache(site):
    (site.bin / "cmake").unlink()
    (site.bin / "mpicc").unlink()
    # Debian's launcher links to where its wrapper is, so that must go too.
    launcher = (site.bin / "mpiexec").resolve()
    (site.bin / "mpiexec").unlink()
    (site.bin / "mpiexec").symlink_to(launcher)
    for options in ([], ["--mpi", site.bin.parent], ["--mpi", site.bin / "mpicc"]):
        assert site.run(*options) == (site.libraries, 0)


@on(DEBIAN_OPENMPI)
def test_another_mpis_library_is_not_taken_for_want_of_mpicc(site):
    for program in ("mpicc", "mpiexec"):
        (site.bin / program).unlink()
    (site.bin / "mpiexec").symlink_to(Path(DEBIAN_MPICH.launch(1)[0]).resolve())
    assert site.run() == (site.libraries[1:], 0)


@on(DEBIAN_OPENMPI)
def test_every_path_to_one_wrapper_finds_one_build(site, build, tmp_path):
    (tmp_path / "current").symlink_to(build.wrapper.parent)
    for wrapper in (build.wrapper, tmp_path / "current" / build.wrapper.name):
        assert site.run("--mpi", wrapper) == (site.libraries, 0)


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_build_takes_its_compilers_along(build, number, tmp_path):
    site, listing = Site(tmp_path, build), tmp_path / "compilers"
    site.install_cmake(SLOW_CMAKE)
    environment = {**os.environ, "COMPILERS": str(listing)}
    with subprocess.Popen([*site.command, "--", "srun", "app"], env=environment) as builder:
        wait_until(listing.exists, "the build to start")
        builder.send_signal(number)

    def running():
        return [pid for pid in listing.read_text().split() if status_fields(pid)[:1] not in ([], [b"Z"])]

    try:
        wait_until(lambda: not running(), "the compilers to end", seconds=60)
    finally:
        for pid in running():
            os.kill(int(pid), signal.SIGKILL)
    site.install_cmake(CMAKE)
    assert site.run()[1] == 2
    assert list(site.cache.glob("builds/*/tmp-*")) == []
