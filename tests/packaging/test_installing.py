"""Each way of installing, from a copy of the checkout that is gone by the time the command runs."""

import json
import os
import shutil
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from builds import DEBIAN_OPENMPI, OPENMPI_4_0, on
from driving import ROOT, execute, verdicts
from namespaces import needs_namespaces
from rmaguard import VERSION
from rmaguard.mpi.builds import CASE_FOLDERS
from rmaguard.system.paths import cache_root

OLD_GCC = cache_root() / "conda/gcc-8.5/bin/x86_64-conda-linux-gnu-gcc"
OLD_GXX = OLD_GCC.with_name("x86_64-conda-linux-gnu-g++")
OLD_PYTHON = cache_root() / "conda/python-3.6/bin/python3"
PIP = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir"]
# No list names these, so only a rule can install them.
NEW_FILES = ("explore/new.txt", "examples/new/job [1].sh", "defects/reproducers/new.c", "docs/new.json")
NEW_TEMPLATE = "commands/templates/new.html"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def succeed(*command, **options):
    done = execute(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def copy_checkout(directory):
    checkout = directory / "checkout"
    shutil.copytree(ROOT, checkout, ignore=lambda folder, names: _not_source(Path(folder), names))
    for name in (*NEW_FILES, f"scripts/rmaguard/{NEW_TEMPLATE}", "build/lib/left-by-cmake.so"):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("new\n")
    return checkout


def _not_source(folder, names):
    if folder != ROOT:
        return ["__pycache__"]
    return [name for name in names if name.startswith((".", "build", "dist")) or name.endswith(".egg-info")]


@dataclass(frozen=True)
class Installed:
    prefix: Path
    tree: Path
    package: Path

    @property
    def command(self):
        return self.prefix / "bin/rmaguard"


def in_prefix(prefix):
    return Installed(prefix, prefix / "share/rmaguard", prefix / "share/rmaguard/scripts/rmaguard")


def pip_install(venv, *what):
    succeed(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", venv)
    succeed(venv / "bin/python", *PIP, "--ignore-installed", *what)
    (package,) = venv.glob("lib/python*/site-packages/rmaguard")
    return Installed(venv, package / "tree", package)


def cmake_install(checkout, prefix):
    succeed("cmake", "-S", checkout, "-B", checkout / "build", "-DRMAGUARD_BUILD_CASES=OFF")
    succeed("cmake", "--install", checkout / "build", "--prefix", prefix)
    return in_prefix(prefix)


def read_only_and_offline(prefix):
    """The words that run a command so. A mount stops root too, which permissions do not."""
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && ip link set lo up && exec "$@"'
    return ["unshare", "-Urmn", "sh", "-c", script, prefix]


def check_collision(installed, build, results, env):
    """The race must show, and the guard must cure it. Gives what the command said."""
    narrowly = ["--only", "WindowNameCollision", "--configuration", "default"]
    command = [installed.command, "check", "--mpi", build.wrapper, *narrowly, "--json", results]
    done = execute(*read_only_and_offline(installed.prefix), *command, env=env, cwd="/", timeout=1500)
    assert done.returncode == 1, done.stdout + done.stderr
    document = json.loads(results.read_text())
    assert ("fail", "window-name-collision") in verdicts(document, guarded=False)
    assert verdicts(document, guarded=True) == {("pass", None)}
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    checkout = copy_checkout(directory)
    succeed(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", directory, checkout)
    shutil.rmtree(checkout)
    return pip_install(directory / "venv", directory / f"rmaguard-{VERSION}-py3-none-any.whl")


@pytest.fixture(scope="module")
def cmake(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cmake")
    checkout = copy_checkout(directory)
    installed = cmake_install(checkout, directory / "a prefix")
    shutil.rmtree(checkout)
    return installed


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    if not shutil.which("dpkg-deb"):
        pytest.skip("dpkg-deb is not installed")
    directory = tmp_path_factory.mktemp("deb")
    checkout = copy_checkout(directory)
    succeed(checkout / "scripts/deb", directory)
    shutil.rmtree(checkout)
    succeed("dpkg-deb", "--raw-extract", directory / f"rmaguard_{VERSION}_all.deb", directory / "root")
    return in_prefix(directory / "root/usr")


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bundle")
    checkout = copy_checkout(directory)
    succeed(sys.executable, checkout / "scripts/bundle", directory)
    shutil.rmtree(checkout)
    unpacked = directory / f"rmaguard-{VERSION}-offline"
    succeed("tar", "xf", f"{unpacked}.tar.gz", cwd=directory)
    succeed("unshare", "-Urn", unpacked / "install", "prefix", cwd=directory)
    shutil.rmtree(unpacked)
    return in_prefix(directory / "prefix")


@pytest.fixture(
    params=["wheel", "cmake", "deb", pytest.param("bundle", marks=[pytest.mark.full, needs_namespaces])]
)
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def without_mpi(tmp_path_factory):
    """An environment with a compiler and CMake, and an empty cache."""
    directory = tmp_path_factory.mktemp("bare")
    for tool in ("as", "c++", "cmake", "ld", "make", "printenv", "true", "uname"):
        (directory / tool).symlink_to(shutil.which(tool))
    (directory / "python3").symlink_to(sys.executable)
    return {"PATH": directory, "RMAGUARD_CACHE": directory / "cache"}


@pytest.fixture(scope="module")
def shim_alone(tmp_path_factory, without_mpi):
    directory = tmp_path_factory.mktemp("shim")
    source, build = shutil.copytree(ROOT / "shim", directory / "source"), directory / "build"
    succeed("cmake", "-S", source, "-B", build, env=without_mpi)
    succeed("cmake", "--build", build, "--parallel", 2, env=without_mpi)
    succeed("cmake", "--install", build, "--prefix", directory / "prefix", env=without_mpi)
    shutil.rmtree(build)
    return directory / "prefix"


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """It has only the standard library."""
    venv = tmp_path_factory.mktemp("python")
    succeed(sys.executable, "-m", "venv", "--without-pip", venv)
    return venv / "bin/python3"


def test_folders_are_installed_whole(installed):
    for folder in (*CASE_FOLDERS, "defects", "patches"):
        assert files_in(ROOT / folder).items() <= files_in(installed.tree / folder).items()
    assert files_in(ROOT / "scripts/rmaguard").items() <= files_in(installed.package).items()
    assert {*NEW_FILES, "LICENSE"} <= files_in(installed.tree).keys()
    assert (installed.package / NEW_TEMPLATE).exists()
    assert not list(installed.prefix.rglob("*.so"))


def test_the_command_finds_its_defects_and_patches(installed, without_mpi):
    options = {"env": without_mpi, "cwd": "/"}
    assert "osc_rdma" in succeed(installed.command, "explain", "window-name-collision", **options)
    assert "window-name-collision" in succeed(installed.command, "patch", "list", **options)


def test_the_script_that_cases_call_finds_the_package(installed, bare_python):
    assert "window-name-collision" in succeed(bare_python, installed.tree / "rmaguard", "explain", cwd="/")


def test_run_takes_the_shim_that_was_installed_alone(installed, shim_alone, without_mpi):
    env = {**without_mpi, "RMAGUARD_LIBRARIES": shim_alone / "lib"}
    assert files_in(shim_alone).keys() == {"lib/librmaguard.so"}
    preload = succeed(installed.command, "run", "--", "printenv", "LD_PRELOAD", env=env, cwd="/")
    assert f"{shim_alone}/lib/librmaguard.so" in preload


@pytest.mark.parametrize(
    "way", ["wheel", *(pytest.param(w, marks=pytest.mark.full) for w in ("cmake", "deb"))]
)
@needs_namespaces
def test_two_runs_at_once_build_the_shim_once_in_the_cache(request, way, without_mpi):
    installed = request.getfixturevalue(way)
    settings = [f"{name}={value}" for name, value in without_mpi.items()]
    command = [
        *read_only_and_offline(installed.prefix),
        "env",
        *settings,
        installed.command,
        "run",
        "--",
        "true",
    ]
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: execute(*command, cwd="/"), range(2)))
    said = "".join(done.stderr for done in both)
    assert [done.returncode for done in both] == [0, 0], said
    assert said.count(f"Building in {without_mpi['RMAGUARD_CACHE']}") == 1


@pytest.mark.parametrize("way", ["cmake", "deb"])
def test_bash_completion_asks_the_command(request, way):
    completion = request.getfixturevalue(way).prefix / "share/bash-completion/completions/rmaguard"
    script = 'rmaguard() { echo "echo asked for $*"; }; source "$0"'
    assert succeed("bash", "-c", script, completion) == "asked for completion bash\n"


def test_the_deb_is_for_debians_python(deb):
    assert f"\nVersion: {VERSION}\n" in (deb.prefix.parent / "DEBIAN/control").read_text()
    assert "\nexec /usr/bin/python3 " in deb.command.read_text()
    assert (deb.prefix / "share/doc/rmaguard/copyright").read_text() == (ROOT / "LICENSE").read_text()
    assert not list(deb.prefix.rglob("*.pyc"))


def test_nothing_of_an_earlier_release_outlives_an_install(tmp_path):
    checkout, dropped = copy_checkout(tmp_path), tmp_path / "prefix/share/rmaguard/osc/dropped.cpp"
    dropped.parent.mkdir(parents=True)
    dropped.touch()
    built_earlier = dropped.stat().st_mtime
    os.utime(checkout / "shim/base/hooks.cpp", (0, 0))
    installed = cmake_install(checkout, tmp_path / "prefix")
    assert not dropped.exists()
    assert (installed.tree / "shim/base/hooks.cpp").stat().st_mtime > built_earlier


def test_a_checkout_is_not_installed_over_itself(tmp_path):
    (tmp_path / "share").mkdir()
    checkout = copy_checkout(tmp_path).rename(tmp_path / "share/rmaguard")
    with pytest.raises(AssertionError, match="itself"):
        cmake_install(checkout, tmp_path)
    assert (checkout / "shim/base/hooks.cpp").exists()


@pytest.mark.full
def test_an_sdist_installs_what_the_wheel_does(wheel, tmp_path):
    checkout, sdist = copy_checkout(tmp_path), tmp_path / f"rmaguard-{VERSION}.tar.gz"
    succeed(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", tmp_path, checkout)
    shutil.rmtree(checkout)
    with tarfile.open(sdist) as archive:
        assert f"rmaguard-{VERSION}/LICENSE" in archive.getnames()
    installed = pip_install(tmp_path / "venv", sdist)
    assert files_in(installed.package) == files_in(wheel.package)
    succeed(installed.command, "explain", cwd="/")


@pytest.mark.full
def test_a_git_url_installs_what_the_wheel_does(wheel, tmp_path):
    checkout = copy_checkout(tmp_path)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--message", "All"]):
        succeed("git", *author, *words, cwd=checkout)
    installed = pip_install(tmp_path / "venv", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert files_in(installed.package) == files_in(wheel.package)
    succeed(installed.command, "explain", cwd="/")


@pytest.mark.full
@needs_namespaces
@on(DEBIAN_OPENMPI)
def test_two_checks_at_once_share_one_build(wheel, build, tmp_path):
    env = {"RMAGUARD_CACHE": tmp_path / "cache"}
    with ThreadPoolExecutor() as pool:
        said = "".join(pool.map(lambda name: check_collision(wheel, build, tmp_path / name, env), "ab"))
    assert said.count("Building in") == 1
    assert said.count("Waiting for another rmaguard") == 1


@pytest.mark.full
@needs_namespaces
def test_the_bundle_brings_its_python_packages_and_their_licences(bundle, bare_python):
    script = (
        "import atexit, runpy, sys; sys.argv = sys.argv[1:];"
        "atexit.register(exec, 'import jinja2, rich.progress, tomli; print(rich.__file__)', {});"
        "runpy.run_path(sys.argv[0])"
    )
    said = succeed(bare_python, "-c", script, bundle.command, "explain", cwd="/")
    assert f"{bundle.tree}/vendor/python/rich" in said
    licences = list((bundle.tree / "vendor/licences").iterdir())
    assert len(licences) == len(list((bundle.tree / "vendor/python").iterdir())) + 1
    for folder in licences:
        assert any(b"Copyright" in text for text in files_in(folder).values()), folder


@pytest.mark.full
@needs_namespaces
@needs(OLD_GXX)
@on(OPENMPI_4_0)
def test_the_bundle_checks_and_runs_offline_with_gcc_8(bundle, build, bare_python, tmp_path):
    path = f"{bare_python.parent}:{os.environ['PATH']}"
    env = {"CC": OLD_GCC, "CXX": OLD_GXX, "PATH": path, "RMAGUARD_CACHE": tmp_path / "cache"}
    check_collision(bundle, build, tmp_path / "results.json", env)
    (log,) = tmp_path.glob("cache/builds/*/build.log")
    assert "CXX compiler identification is GNU 8.5" in log.read_text()
    assert "vendor/googletest/googletest/src/gtest-all.cc" in log.read_text()

    job = ["run", "--mpi", build.wrapper, "--", "printenv", "LD_PRELOAD"]
    preload = succeed(*read_only_and_offline(bundle.prefix), bundle.command, *job, env=env, cwd="/")
    assert "librmaguard-calls.so" in preload


@pytest.mark.full
@needs(OLD_PYTHON)
def test_an_old_python_is_told_in_one_line_what_to_load(installed):
    line = "rmaguard needs Python 3.9 or later: load one, as with `module load python`.\n"
    for start in (
        [ROOT / "rmaguard"],
        [installed.tree / "rmaguard"],
        [installed.command],
        ["-m", "rmaguard"],
    ):
        done = execute(
            OLD_PYTHON, "-B", *start, "check", env={"PYTHONPATH": installed.package.parent}, cwd="/"
        )
        assert (done.returncode, done.stdout, done.stderr) == (2, "", line)
