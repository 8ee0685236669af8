"""Each caller reaches the copy of libevent or UCX that it would reach without the shim."""

import sys

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, conda, on
from driving import execute, fired, rmaguard
from rmaguard.mpi.builds import build_calls
from rmaguard.mpi.installation import find_installation

# Opens each library, globally if it has a plus, and only then calls the modules. The second round is cached.
IMPORTING = """
import ctypes, os, sys
names = sys.argv[1:]
opened = [ctypes.CDLL(f"./{n.strip('+')}.so", os.RTLD_GLOBAL * ("+" in n)) for n in names]
for module in 2 * [module for module in opened if hasattr(module, "work")]:
    module.work()
"""


@pytest.fixture(scope="module")
def wheels(compiled):
    def library(name, *needed, flags=()):
        linking = [f"-L{folder}", "-Wl,--no-as-needed,-rpath=$ORIGIN", *(f"-l:{n}.so" for n in needed)]
        return compiled(
            "private_copy", "-shared", "-fPIC", *flags, *linking * bool(needed), output=f"{name}.so"
        )

    folder = compiled("private_copy", "-shared", "-fPIC", output="bare.so").parent
    for number in (1, 2):
        library(f"copy{number}", flags=[f"-DCOPY={number}"])
        library(f"module{number}", f"copy{number}")
    # Its module names no copy, and gets the one that is opened along with it.
    library("package", "bare", "copy2", flags=["-DCOPY=0", "-fvisibility=hidden"])
    return folder


def calls_for(build):
    return build_calls(find_installation(str(build.wrapper)), print)


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize(
    ("order", "copies"),
    [
        ("module1 module2", "12"),
        ("module1 package", "12"),
        ("module1 module2+", "12"),
        ("module1+ module2", "11"),
    ],
)
def test_two_wheels_keep_their_own(build, wheels, order, copies):
    for preload in ("", calls_for(build), f"{calls_for(DEBIAN_MPICH)}:{calls_for(DEBIAN_OPENMPI)}"):
        done = execute(
            sys.executable, "-c", IMPORTING, *order.split(), cwd=wheels, env={"LD_PRELOAD": preload}
        )
        assert done.stdout.split() == [copy * 11 for copy in copies * 2], (preload, done.stderr)


@on(DEBIAN_OPENMPI, OPENMPI_5, OPENMPI_4_0, conda("openmpi-3.1.4", full=True))
def test_wait_for_launcher_fires_with_any_libevent(build, compiled):
    job = [*build.launch(2), compiled("hinted_window", build=build)]
    done = rmaguard("run", "--mpi", build.wrapper, "--", *job, env={**build.settings(), "RMAGUARD_LOG": "1"})
    assert fired(done.stderr, "wait-for-launcher") == {"0": 1, "1": 1}, done.stderr
