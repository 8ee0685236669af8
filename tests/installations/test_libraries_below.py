"""The hooks on libevent and UCX are in the way of the MPI's own calls, and of no others."""

import re
import sys

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, conda, on
from driving import execute, fired, rmaguard
from rmaguard.mpi.builds import build_calls
from rmaguard.mpi.installation import find_installation


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_a_private_copy_or_a_namesake_meets_no_hook(build):
    exports = execute(
        "nm", "-Dj", "--defined-only", build_calls(find_installation(str(build.wrapper)), print)
    )
    assert "MPI_Init" in exports.stdout
    assert re.findall(r"ucp_\w+|\w*event_add", exports.stdout) == []


@on(DEBIAN_OPENMPI)
def test_a_programs_own_library_may_have_a_name_like_the_mpis(build, compiled):
    plugin = compiled("namesake_plugin", "-shared", "-fPIC", output="libmpiplugin.so")
    script = f"import ctypes, os; own = ctypes.CDLL('{plugin}', os.RTLD_DEEPBIND); import mpi4py.MPI"
    job = [*build.launch(1), sys.executable, "-c", f"{script}; print(own.work())"]
    done = rmaguard("run", "--mpi", build.wrapper, "--", *job, env=build.settings())
    assert (done.returncode, done.stdout) == (0, "7\n"), done.stderr


@on(DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5)
def test_a_plugin_may_start_mpi_as_it_is_loaded(build, compiled):
    plugin = compiled("starting_plugin", "-shared", "-fPIC", build=build)
    host = [sys.executable, "-c", f"import ctypes, os; ctypes.CDLL('{plugin}', os.RTLD_GLOBAL).finish()"]
    job = ["timeout", "-k", "5", "60", *build.launch(1), *host]
    done = rmaguard("run", "--mpi", build.wrapper, "--", *job, env=build.settings())
    assert done.returncode == 0, done.stderr


@on(DEBIAN_OPENMPI, OPENMPI_5, OPENMPI_4_0, conda("openmpi-3.1.4", full=True))
def test_wait_for_launcher_fires_with_any_libevent(build, compiled):
    job = [*build.launch(2), compiled("hinted_window", build=build)]
    done = rmaguard("run", "--mpi", build.wrapper, "--", *job, env={**build.settings(), "RMAGUARD_LOG": "1"})
    assert fired(done.stderr, "wait-for-launcher") == {"0": 1, "1": 1}, done.stderr
