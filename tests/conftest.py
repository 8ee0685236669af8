import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from builds import BUILDS, DEBIAN_OPENMPI
from driving import ROOT
from parts import PARTS, part_of
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.mpi.builds import build_cases, build_shim
from rmaguard.mpi.families.family import WITHOUT_DEVICES
from rmaguard.mpi.installation import find_installation
from slurm_cluster import slurm_cluster

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

# No test may depend on whether a whole check has run before it.
os.environ["RMAGUARD_SAVED_CHECK"] = "none"
# In each rank, libfabric's provider for InfiniBand reads all of the kernel's symbols, even with no device.
os.environ["FI_PROVIDER"] = "^verbs"
os.environ.update(WITHOUT_DEVICES)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also the slow tests")
    parser.addoption("--part", choices=PARTS, action="append", default=[], help="only this part of --full")
    parser.addoption("--require-builds", action="store_true", help="an MPI that is missing is a failure")


def pytest_configure(config):
    config.option.full |= bool(config.option.part)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def is_chosen(item):
        if parts := config.getoption("--part"):
            return part_of(item.nodeid) in parts
        return config.getoption("--full") or not item.get_closest_marker("full")

    config.hook.pytest_deselected(items=[item for item in items if not is_chosen(item)])
    items[:] = filter(is_chosen, items)
    # The tests of a file share its fixtures, so one worker takes them all.
    for item in items:
        if not item.get_closest_marker("apart"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and item.config.getoption("--require-builds"):
        reason = report.longrepr[2]
        if any(f"{build.name} is not installed" in reason for build in BUILDS):
            report.outcome, report.longrepr = "failed", reason


def pytest_terminal_summary(terminalreporter, config):
    missing = [build.name for build in BUILDS if not build.wrapper.exists()]
    unasked = [build.name for build in BUILDS if build.full and not config.getoption("--full")]
    covered = [build.name for build in BUILDS if build.name not in missing + unasked]
    terminalreporter.write_line(f"Installations in use: {', '.join(covered)}")
    for reason, names in (("without --full", unasked), ("not installed", set(missing) - set(unasked))):
        if names:
            terminalreporter.write_line(f"Left out, {reason}: {', '.join(sorted(names))}")


@pytest.fixture(scope="session", autouse=True)
def session_directories():
    """Keeps the folders that Open MPI's jobs share, or an unguarded one could meet session-directory-race."""
    host = os.uname().nodename.partition(".")[0]
    with ExitStack() as kept:
        for launcher in ("ompi", "prte"):
            folder = Path(tempfile.gettempdir(), f"{launcher}.{host}.{os.getuid()}")
            folder.mkdir(0o700, exist_ok=True)
            kept.enter_context(tempfile.TemporaryDirectory(prefix="kept-", dir=folder))
        yield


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
