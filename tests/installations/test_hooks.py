"""What librmaguard-calls.so exports, and that it leaves programs without MPI alone."""

import re
import shutil
import sys

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import ROOT, execute
from rmaguard.mpi.builds import build_calls
from rmaguard.mpi.installation import find_installation


def exports_of(library):
    return set(execute("nm", "-Dj", "--defined-only", library).stdout.split())


WORK = {
    "sh": "mkdir -p a/b.1; mkdir x/y.2; touch a/f; unlink a/f; unlink a/osc_rdma.1; ulimit -n; find .",
    "python3": f"""{sys.executable} -c '
import os
for call, path in (os.unlink, "ompi.x.1/none"), (os.mkdir, "no/ompi.vm.0"), (os.unlink, "."), (os.mkdir, "d"):
    try: print(call(path))
    except OSError as problem: print(problem)
os.posix_fallocate(os.open("f", os.O_CREAT | os.O_RDWR), 0, 9)
print(sorted(os.listdir("/proc/self/fd")), sorted(os.listdir()), os.path.getsize("f"))'""",
    "make": "printf 'all: x.1\\n.INTERMEDIATE: x.1\\nx.1:\\n\\ttouch $@\\n' >Makefile; make; make none; ls",
    "git": "git init -qb m; echo 1 >f; git add f; git -c user.name=n -c user.email=e@example.org"
    " commit -qm m; git rm f; git gc -q; git status -s; git fsck; git ls-tree HEAD",
}


def calls_for(build):
    return build_calls(find_installation(str(build.wrapper)), print)


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_the_manual_lists_every_hook_and_put_get_and_flush_have_none(build, shim):
    hooks = {re.sub("^PMPI_", "MPI_", name) for name in exports_of(shim) | exports_of(calls_for(build))}
    manual = (ROOT / "docs/shim.md").read_text()
    assert [hook for hook in hooks if not re.search(f"`({hook}|{hook.removesuffix('_c')})`", manual)] == []
    assert [hook for hook in hooks if re.fullmatch(r"MPI_(Put|Get|Win_flush(_local)?)", hook)] == []
    assert re.findall(r"NEEDED +(\S+)", execute("objdump", "-p", calls_for(build)).stdout) == ["libc.so.6"]


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_no_variable_waits_for_a_constructor(build, shim):
    """Another library's constructor may reach a hook before ours has run."""
    symbols = execute("nm", shim, calls_for(build)).stdout
    assert "MPI_File_open" in symbols
    assert re.findall(r"_GLOBAL__sub_I\S+|__tls_init", symbols) == []


@pytest.mark.parametrize("tool", WORK)
def test_other_programs_behave_as_without_it(tool, shim, tmp_path):
    outcomes = []
    for preload in ("", f"{calls_for(DEBIAN_OPENMPI)} {shim}"):
        (tmp_path / "work").mkdir()
        done = execute(
            "sh", "-c", WORK[tool], cwd=tmp_path / "work", env={"LD_PRELOAD": preload, "RMAGUARD_LOG": "1"}
        )
        outcomes.append((done.returncode, done.stdout, done.stderr))
        shutil.rmtree(tmp_path / "work")
    assert outcomes[0][1]
    assert outcomes[1] == outcomes[0]
