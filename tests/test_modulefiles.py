"""The modulefiles work under real Lmod and Environment Modules, and unload without a trace."""

from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from driving import execute, rmaguard
from rmaguard.places import cache_root

SYSTEMS = {
    "lua": cache_root() / "conda/lmod/lmod/lmod/init/bash",
    "tcl": Path("/usr/share/modules/init/bash"),
}
MPIS = {"openmpi/4.1.4": DEBIAN_OPENMPI, "mpich/4.0.2": DEBIAN_MPICH}
SETTING = "OMPI_MCA_osc_rdma_network_max_amo"


@pytest.fixture(scope="module", params=SYSTEMS)
def after(request, tmp_path_factory):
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


@pytest.mark.parametrize("users", [{}, {"LD_PRELOAD": "libm.so.6", SETTING: "0"}, {SETTING: "8"}])
def test_unloading_restores_the_environment(after, users):
    assert after(LOAD, **users)[SETTING] == users.get(SETTING, "0")
    assert after(LOAD, "module unload rmaguard", **users) == after(**users)


def test_swapping_leaves_nothing_of_the_first(after):
    swap = ["module load mpich/4.0.2", "module swap rmaguard/openmpi rmaguard/mpich"]
    swapped = after(LOAD, *swap, LD_PRELOAD="libm.so.6")
    assert swapped == after("module load mpich/4.0.2 rmaguard/mpich", LD_PRELOAD="libm.so.6")
    assert "calls-mpich" in swapped["LD_PRELOAD"]


def test_it_does_not_load_without_its_mpi(after):
    assert after("module load mpich/4.0.2", "module load rmaguard/openmpi") == after()
