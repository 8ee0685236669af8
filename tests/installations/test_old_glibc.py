"""Both libraries, as this machine builds them, work under the loader of an older container."""

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import ROOT, execute, fired, rmaguard
from rmaguard.mpi.builds import build_calls
from rmaguard.mpi.installation import find_installation
from rmaguard.system.paths import cache_root


def sysroot_of(version):
    root = cache_root() / f"conda/glibc-{version}/x86_64-conda-linux-gnu/sysroot"
    if not root.exists():
        pytest.skip(f"glibc {version} is not installed")
    return root


def program_for(root, name, folder, *flags):
    """It has that loader, and finds only that glibc."""
    libraries = f"{root}/lib64"
    old = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{libraries}", f"-I{root}/usr/include"]
    linking = f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2,-rpath={libraries},--disable-new-dtags"
    built = execute("gcc", *old, linking, ROOT / f"tests/programs/{name}.c", *flags, "-o", folder / name)
    assert built.returncode == 0, built.stderr
    return folder / name


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize("version", ["2.17", "2.28"])
@pytest.mark.parametrize("flags", [[], ["-DOPENS_LIBRARIES", "-lc", "-ldl"]], ids=["libc alone", "libdl"])
def test_a_program_starts_and_works(build, version, flags, shim, tmp_path):
    """The libraries bind every symbol as they are loaded, so any that this glibc lacks shows here."""
    program = program_for(sysroot_of(version), "plain_work", tmp_path, *flags)
    calls = build_calls(find_installation(str(build.wrapper)), print)
    done = execute(program, cwd=tmp_path, env={"LD_PRELOAD": f"{calls}:{shim}", "LD_BIND_NOW": "1"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "work, 0 failures\n", "")


@on(OPENMPI_5)
def test_the_mends_act(build, tmp_path):
    prefix = build.wrapper.parents[1]
    mpi = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath={prefix}/lib", "-lmpi"]
    job = [*build.launch(2), program_for(sysroot_of("2.28"), "hinted_window", tmp_path, *mpi)]
    settings = {**build.settings(), "RMAGUARD_LOG": "1", "RMAGUARD_ENABLE": "drop-no-locks"}
    done = rmaguard("run", "--mpi", build.wrapper, "--require-guard", "--", *job, env=settings)
    assert (done.returncode, fired(done.stderr, "drop-no-locks")) == (0, {"0": 1, "1": 1}), done.stderr
