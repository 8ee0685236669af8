"""The modulefiles work under real Lmod and Environment Modules, and unload without a trace."""

import shutil
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from driving import execute, rmaguard
from rmaguard.mpi.launchers.mpirun import APPEND_TO_PRELOAD
from rmaguard.system.paths import cache_root

SYSTEMS = {
    "lua": cache_root() / "conda/lmod/lmod/lmod/init/bash",
    "tcl": Path("/usr/share/modules/init/bash"),
}
MPIS = {"openmpi/4.1.4": DEBIAN_OPENMPI, "mpich/4.0.2": DEBIAN_MPICH}
SETTING = "OMPI_MCA_osc_rdma_max_attach"


@pytest.fixture(scope="module", params=SYSTEMS)
def after(request, tmp_path_factory, shim):
    """Runs lines of shell, and gives the variables of MPI, the loader and rmaguard."""
    form, home = request.param, tmp_path_factory.mktemp("modules")
    if not SYSTEMS[form].exists():
        pytest.skip(f"{SYSTEMS[form]} is not installed")

    def write(name, text):
        (home / name).parent.mkdir(exist_ok=True)
        (home / (name + ".lua" * (form == "lua"))).write_text(text)

    for module, build in MPIS.items():
        write(module, "" if form == "lua" else "#%Module1.0\n")
        done = rmaguard(
            "env", "--mpi", build.wrapper, "--format", form, env={"LOADEDMODULES": f"gcc/12:{module}"}
        )
        write(f"rmaguard/{module.partition('/')[0]}", done.stdout)

    purged = shutil.copytree(shim.parent, home / "libraries {gone")
    write("rmaguard/purged", rmaguard("env", "--format", form, env={"RMAGUARD_LIBRARIES": purged}).stdout)
    shutil.rmtree(purged)

    def run(*lines, **variables):
        script = "\n".join([f"source {SYSTEMS[form]}", f"module use {home}", *lines, "env"])
        done = execute("bash", "-c", script, env={"HOME": home, "MODULES_AUTO_HANDLING": "0", **variables})
        pairs = (line.partition("=")[::2] for line in done.stdout.splitlines())
        ours = ("LD_", "OMPI_", "MPIR_", "RMAGUARD_", "__RMAGUARD_")
        return {name: value for name, value in pairs if name.startswith(ours)}

    return run


LOAD = "module load openmpi/4.1.4 rmaguard/openmpi"


def test_loading_gives_what_run_applies(after):
    loaded = after(LOAD, LD_PRELOAD="libm.so.6")
    shown = rmaguard("run", "--mpi", DEBIAN_OPENMPI.wrapper, "--", "env", env={"LD_PRELOAD": "libm.so.6"})
    applied = dict(line.partition("=")[::2] for line in shown.stdout.splitlines())
    for name in ("LD_PRELOAD", "RMAGUARD_NEEDED", "RMAGUARD_WHOLE_JOB", SETTING):
        assert loaded[name] == applied[name]
    assert APPEND_TO_PRELOAD in loaded["OMPI_MCA_orte_launch_agent"]


@pytest.mark.parametrize("users", [{}, {"LD_PRELOAD": "libm.so.6", SETTING: "1024"}, {SETTING: "8"}])
def test_unloading_restores_the_environment(after, users):
    assert after(LOAD, **users)[SETTING] == users.get(SETTING, "1024")
    assert after(LOAD, "module unload rmaguard", **users) == after(**users)


def test_swapping_leaves_nothing_of_the_first(after):
    swap = ["module load mpich/4.0.2", "module swap rmaguard/openmpi rmaguard/mpich"]
    swapped = after(LOAD, *swap, LD_PRELOAD="libm.so.6")
    assert swapped == after("module load mpich/4.0.2 rmaguard/mpich", LD_PRELOAD="libm.so.6")
    assert "calls-mpich" in swapped["LD_PRELOAD"]


def test_it_does_not_load_without_its_mpi(after):
    assert after("module load mpich/4.0.2", "module load rmaguard/openmpi") == after()


def test_it_adds_to_the_mends_that_another_guard_needs(after):
    assert after(LOAD, RMAGUARD_NEEDED="a,b")["RMAGUARD_NEEDED"] == f"a,b:{after(LOAD)['RMAGUARD_NEEDED']}"
    assert after(LOAD, "module unload rmaguard", RMAGUARD_NEEDED="a,b") == after(RMAGUARD_NEEDED="a,b")


def test_without_its_libraries_it_says_so_and_lets_other_modules_load(after):
    load = "module load rmaguard/purged openmpi/4.1.4 2>~/said || exit"
    found = after(load, 'export RMAGUARD_SAID="$(echo $(cat ~/said))" RMAGUARD_LOADED=$LOADEDMODULES')
    assert "jobs are NOT guarded" in found.pop("RMAGUARD_SAID")
    assert found.pop("RMAGUARD_LOADED").endswith("openmpi/4.1.4")
    assert found == {**after(), "__RMAGUARD_EMPTY": "1"}
    users = {SETTING: "8", "LD_PRELOAD": "libm.so.6"}
    assert after(load, "module unload rmaguard", **users) == after(**users)
