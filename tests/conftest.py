import os
import subprocess

import pytest
from hypothesis import settings

from builds import BUILDS, DEBIAN_OPENMPI
from driving import ROOT
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.mpi.builds import build_cases, build_shim
from rmaguard.mpi.installation import find_installation
from slurm_cluster import slurm_cluster

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

# No test may depend on whether a whole check has run before it.
os.environ["RMAGUARD_SAVED_CHECK"] = "none"


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also the repeat counts and the release sweep")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_terminal_summary(terminalreporter, config):
    missing = [build.name for build in BUILDS if not build.wrapper.exists()]
    unasked = [build.name for build in BUILDS if build.full and not config.getoption("--full")]
    covered = [build.name for build in BUILDS if build.name not in missing + unasked]
    terminalreporter.write_line(f"Installations in use: {', '.join(covered)}")
    for reason, names in (("without --full", unasked), ("not installed", set(missing) - set(unasked))):
        if names:
            terminalreporter.write_line(f"Left out, {reason}: {', '.join(sorted(names))}")


@pytest.fixture(scope="session")
def catalogue():
    return load_catalogue()


@pytest.fixture(scope="session")
def shim():
    return build_shim(print)


@pytest.fixture(scope="session")
def debian():
    return find_installation(str(DEBIAN_OPENMPI.wrapper))


@pytest.fixture(scope="session")
def debian_build(debian):
    """Only the cases of tests/cases, which misbehave on purpose."""
    return build_cases(debian, print, sorted((ROOT / "tests/cases").glob("*.cpp")))


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Compiles a file of tests/programs, once."""
    directory = tmp_path_factory.mktemp("programs")

    def compile_program(name, *flags, build=None, output=None):
        target = directory / (output or f"{name}-{build.name if build else 'plain'}")
        if not target.exists():
            source = ROOT / "tests/programs" / f"{name}.c"
            command = build.compiler(source, "-O1", *flags) if build else ["gcc", source, "-O1", *flags]
            subprocess.run([*command, "-o", target], check=True)
        return target

    return compile_program


@pytest.fixture(scope="session")
def witness(compiled):
    return lambda build: compiled("witness", build=build)


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    with slurm_cluster(tmp_path_factory.mktemp("slurm")) as enter:
        yield enter
