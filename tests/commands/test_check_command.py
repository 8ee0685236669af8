"""check, from the outside: bad input, Ctrl-C, the terminal, an ordinary user, ctest."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, on
from driving import RMAGUARD, ROOT, check, execute, rmaguard, wait_until, words
from manual import add_examples_to
from rmaguard.system.processes import read_proc

ON_DEBIAN = ["--mpi", str(DEBIAN_OPENMPI.wrapper)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--mpi", "/no/such/prefix"], "no MPI at /no/such/prefix"),
        (["--mpi", "/etc"], "there is no /etc/bin/mpicc"),
        (["--mpi", "gcc"], "not the compiler wrapper"),
        (["--mpi", ""], "--mpi is empty"),
        ([*ON_DEBIAN, "--only", "NoSuchCase"], "matches no case"),
        ([*ON_DEBIAN, "--only", "OrderOfFour"], "need --full"),
        ([*ON_DEBIAN, "--only", "("], "not a regular expression"),
        (["--env", "NAME"], "NAME=VALUE"),
        (["--env", "LD_PRELOAD=/no/such.so"], "which is no file"),
        (["--json", "/no/such/directory/out.json"], "cannot write"),
        (["--fail-on", "some"], "invalid choice"),
        ([*ON_DEBIAN, "--only", "Probe", "--env", "OMPI_MCA_pml=nonesuch"], "cannot run a job"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(arguments, cause):
    done = rmaguard("check", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_no_mpi_on_path(tmp_path):
    done = rmaguard("check", env={"PATH": tmp_path})
    assert done.returncode == 2
    assert "mpicc is not on PATH" in done.stderr


@on(DEBIAN_MPICH, OPENMPI_4_0)
def test_a_foreign_launcher_is_refused(build, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mpicc").symlink_to(DEBIAN_OPENMPI.wrapper)
    (tmp_path / "bin/mpirun").symlink_to(build.launch(1)[0])
    on_path = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    for done in (rmaguard("check", "--mpi", tmp_path), rmaguard("check", env=on_path)):
        assert done.returncode == 2
        assert "do not belong together" in done.stderr


@pytest.mark.parametrize("typed", ["vaderunlinkrace", " vader-unlink-race\r", "^vader/Vader"])
def test_only_takes_a_pattern_or_a_defect(typed):
    done = rmaguard("check", *ON_DEBIAN, "--list", "--only", typed)
    assert done.stdout == "vader/VaderUnlinkRace.SlowRankStillFindsItsSegment\n"


def test_a_warning_that_every_job_has_is_reported_whatever_only_says(compiled):
    preload = compiled("vanishing_segments", "-shared", "-fPIC")
    done, document = check(
        DEBIAN_OPENMPI, "--only", r"vader/Finalize\.WaitsFor", "--env", f"LD_PRELOAD={preload}"
    )
    assert (done.returncode, "No defect found" in done.stdout) == (1, False)
    assert [finding["defect"] for finding in document["findings"]] == ["vader-unlink-race"]


def processes_under(directory):
    pids = (path.name for path in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if f"TMPDIR={directory}/".encode() in read_proc(pid, "environ")]


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_file(build, number, tmp_path):
    def segments():
        found = set()
        for ledger in tmp_path.glob("*/reports/ledger"):
            with suppress(OSError):
                found |= {line.split()[-1] for line in ledger.read_text().splitlines() if "/dev/shm/" in line}
        return found if len(found) >= 4 else None

    command = [*RMAGUARD, "check", "--mpi", build.wrapper, "--only", "^osc/"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.DEVNULL, start_new_session=True
    ) as process:
        created = wait_until(segments, "a job with segments")
        assert processes_under(tmp_path)
        os.killpg(process.pid, number)
        os.killpg(process.pid, number)
    assert process.returncode == 128 + number
    assert processes_under(tmp_path) == []
    assert list(tmp_path.iterdir()) == []
    assert [path for path in created if os.path.exists(path)] == []


@pytest.mark.parametrize("rich", [True, False])
def test_a_terminal_gets_a_live_display_and_a_pipe_plain_lines(rich, tmp_path):
    arguments = ["check", *ON_DEBIAN, "--only", "BtlSegments.AreCreated"]
    if not rich:
        (tmp_path / "rich.py").write_text("raise ImportError")
    environment = {**os.environ, "TERM": "xterm", "PYTHONPATH": str(tmp_path)}
    reader, writer = pty.openpty()
    screen = b""
    with subprocess.Popen([*RMAGUARD, *arguments], env=environment, stdout=writer, stderr=writer) as process:
        os.close(writer)
        with suppress(OSError):
            while piece := os.read(reader, 4096):
                screen += piece
    os.close(reader)
    assert process.returncode == 0
    assert (b"\x1b[2K" if rich else b"\x1b[K") in screen
    assert b"0/1" in screen
    assert b"No defect found" in screen

    piped = rmaguard(*arguments)
    assert "\x1b" not in piped.stdout + piped.stderr
    assert re.fullmatch(
        r"Probing .*\nRunning the cases: 1 case\nRunning them guarded, and trying cures: 1 case\n",
        piped.stderr,
    )


@pytest.fixture(scope="module")
def as_user():
    """Runs a command as an ordinary user, in a checkout whose path has a space."""
    with tempfile.TemporaryDirectory(prefix="a home ") as home:
        checkout = Path(home, "my checkout")
        shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "build-*", "tests"))
        # These tests need one case of each folder, and the rest would only lengthen the build.
        for path in (
            *checkout.glob("osc/*.cpp"),
            *checkout.glob("shmem/*.cpp"),
            *checkout.glob("vader/*.cpp"),
            *checkout.glob("io/*.cpp"),
        ):
            if path.stem not in ("name_collision", "segment_life", "unlink_race"):
                path.unlink()
        add_examples_to(checkout)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        if nobody:
            subprocess.run(["chown", "-R", "65534:65534", home], check=True)

        def run(*command, **variables):
            environment = {
                "HOME": home,
                "RMAGUARD_CACHE": f"{home}/cache",
                "PATH": "/usr/bin:/bin",
                "CMAKE_CXX_COMPILER_LAUNCHER": "",
                **variables,
            }
            return execute(*command, env=environment, cwd=checkout, **nobody)

        yield run


def test_an_ordinary_user_gets_the_finding_and_the_cure(as_user):
    done = as_user("./rmaguard", "check", *ON_DEBIAN, "--only", "WindowNameCollision.*/allocate|VaderUnlink")
    assert done.returncode == 1, done.stderr
    assert words(done.stdout).count("Cure, verified here: rmaguard run") == 2
    assert "Building" not in as_user("./rmaguard", "check", *ON_DEBIAN, "--list").stderr


def test_the_manuals_example_case_shows_its_defect_and_its_mend_cures_that(as_user):
    done = as_user("./rmaguard", "check", *ON_DEBIAN, "--only", r"WindowName\.", "--configuration", "default")
    assert "window-named-at-birth" in done.stdout, done.stdout + done.stderr
    assert "Cure, verified here: rmaguard run" in words(done.stdout)


def test_the_manuals_examples_pass_the_tests_of_the_catalogue_and_of_the_mends(tmp_path):
    checkout = shutil.copytree(
        ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "build", "build-*")
    )
    add_examples_to(checkout)
    chosen = "test_catalogue or test_layers or test_mend_files or reproducer_or_a_reason or only_the_excused"
    done = execute(sys.executable, "-m", "pytest", "-k", chosen, cwd=checkout)
    assert done.returncode == 0, done.stdout


def test_ctest_is_red_unguarded_and_green_guarded(as_user):
    # The build of the test above serves, since it is a plain CMake build.
    assert as_user("./rmaguard", "check", *ON_DEBIAN, "--list").returncode == 0
    build = as_user("sh", "-c", 'echo "$RMAGUARD_CACHE"/builds/openmpi-*/').stdout.strip()

    def ctest(*arguments, **variables):
        return as_user("ctest", "--test-dir", build, "--output-on-failure", *arguments, **variables)

    collision = ["-R", "WindowNameCollision:default"]
    red = ctest(*collision, "-L", "unguarded")
    assert (red.returncode, "1 tests failed out of 1" in red.stdout) == (8, True)
    assert "FAIL  window-name-collision" in red.stdout
    assert "Cure, verified here:  rmaguard run" in red.stdout
    for green in (ctest(*collision, "-L", "^guarded"), ctest(*collision, RMAGUARD_FAIL_ON=" New")):
        assert (green.returncode, "100% tests passed" in green.stdout, "Skipped" in green.stdout) == (
            0,
            True,
            False,
        )
    assert "Skipped" in ctest("-R", "WindowNameCollision:osc=pt2pt:guarded").stdout
    assert {"osc", "shmem", "vader", "guarded", "unguarded"} <= set(ctest("--print-labels").stdout.split())


def test_cmake_refuses_a_home_without_an_mpi(tmp_path):
    done = execute("cmake", "-S", ROOT, "-B", tmp_path, "-DMPI_HOME=/etc")
    assert done.returncode != 0
    assert "there is no /etc/bin/mpicc" in words(done.stderr)


def test_quickstart_without_root_says_what_to_install(as_user):
    script = "source scripts/prerequisites.sh; install_packages bash no-such-package"
    done = as_user("bash", "-c", script)
    assert done.returncode == 1
    assert "apt-get install --no-install-recommends no-such-package\n" in done.stderr


def test_the_runner_needs_only_the_standard_library():
    done = execute(
        sys.executable, "-S", ROOT / "rmaguard", "check", *ON_DEBIAN, "--only", "BtlSegments.AreCreated"
    )
    assert (done.returncode, "Unguarded: 1 pass\nGuarded:   1 pass" in done.stdout) == (0, True), done.stderr
