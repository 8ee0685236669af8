import re
import shutil
import signal
import sys

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, on
from driving import RMAGUARD, execute, rmaguard
from rmaguard.guard.choice import Guard
from rmaguard.guard.exports import WRITERS, Heading
from rmaguard.system.paths import cache_root

CLEAN = "0 foreign, 0 refused\n"


@on(DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, DEBIAN_MPICH)
def test_an_application_gets_its_own_windows(build, compiled, tmp_path):
    log = tmp_path / "log"
    ranks = 2 if build in (DEBIAN_MPICH, OPENMPI_4_0) else 4  # These two spin while they wait.
    program = compiled("pair_windows", build=build)
    done = rmaguard("run", "--", *build.launch(ranks), program, env={**build.settings(), "RMAGUARD_LOG": log})
    assert (done.returncode, done.stdout) == (0, CLEAN)
    if build in (DEBIAN_OPENMPI, OPENMPI_4_0):
        assert log.read_text().count("unique-names: named") == 100 * ranks


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("way", ["environment", "-x", "mca_base_env_list", "parameter file"])
def test_a_second_preload_is_kept(build, compiled, way, tmp_path):
    other = compiled("counting_preload", "-shared", "-fPIC")
    environment = {**build.settings(), "RMAGUARD_LOG": tmp_path / "log"}
    environment.update({"LD_PRELOAD": other} if way == "environment" else {})
    if way == "parameter file":
        (tmp_path / ".openmpi").mkdir()
        (tmp_path / ".openmpi/mca-params.conf").write_text(f"mca_base_env_list = LD_PRELOAD={other}\n")
        environment.update(HOME=tmp_path, RMAGUARD_CACHE=cache_root())
    options = {
        "-x": ["-x", f"LD_PRELOAD={other}"],
        "mca_base_env_list": ["--mca", way, f"LD_PRELOAD={other}"],
    }
    command = [*build.launch(4), *options.get(way, []), compiled("pair_windows", build=build)]
    done = rmaguard("run", "--", *command, env=environment)
    assert (done.returncode, done.stdout) == (0, CLEAN)
    assert done.stderr.count("the other preload was called") == 4
    assert (tmp_path / "log").read_text().count("unique-names: named") == 400


def test_the_job_keeps_its_input_status_and_signals():
    done = rmaguard("run", "--", "sh", "-c", "cat; exit 7", input="typed")
    assert (done.returncode, done.stdout) == (7, "typed")
    assert rmaguard("run", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


@pytest.mark.parametrize(
    ("job", "status", "cause"), [([], 2, "needs a command"), (["nonesuch"], 127, "cannot run")]
)
def test_a_job_that_cannot_start(job, status, cause):
    done = rmaguard("run", "--", *job)
    assert done.returncode == status
    assert cause in done.stderr


def test_env_gives_what_run_applies_and_can_be_loaded_twice():
    show = ["printenv", "LD_PRELOAD"]
    script = 'eval "$("$@" env)"; eval $("$@" env); ' + " ".join(show)
    loaded = execute("sh", "-uc", script, "sh", *RMAGUARD, env={"LD_PRELOAD": "libm.so.6"}).stdout
    assert loaded == rmaguard("run", "--", *show, env={"LD_PRELOAD": "libm.so.6"}).stdout
    assert loaded.startswith("libm.so.6:")
    assert loaded.count("librmaguard.so") == loaded.count("librmaguard-calls.so") == 1


def after_env(*builds, **variables):
    """The environment of a shell that has taken the exports of each."""
    lines = [f'eval "$("$@" env --mpi {build.wrapper})"' for build in builds]
    done = execute("sh", "-euc", "; ".join([*lines, "env -0"]), "sh", *RMAGUARD, env=variables)
    assert done.returncode == 0, done.stderr
    return dict(entry.split("=", 1) for entry in done.stdout.split("\0") if entry)


@on(DEBIAN_MPICH, OPENMPI_4_0)
def test_env_for_a_second_mpi_keeps_the_first_armed(build):
    both, agent = after_env(DEBIAN_OPENMPI, build), "OMPI_MCA_orte_launch_agent"
    assert both["LD_PRELOAD"].count("librmaguard.so") == 1
    for alone in (after_env(DEBIAN_OPENMPI), after_env(build)):
        needed, libraries = set(alone["RMAGUARD_NEEDED"].split(",")), alone["LD_PRELOAD"].split(":")
        assert needed <= set(both["RMAGUARD_NEEDED"].split(","))
        assert set(libraries) <= set(both["LD_PRELOAD"].split(":"))
        if agent in alone:
            assert {*libraries, *needed} <= set(re.split("[ :,=]", both[agent]))


def test_env_leaves_the_user_an_agent_of_their_own():
    name = "OMPI_MCA_orte_launch_agent"
    assert after_env(DEBIAN_OPENMPI, **{name: "my-orted"})[name] == "my-orted"


def test_saved_exports_whose_library_is_gone_say_so_and_set_nothing(tmp_path):
    guard = Guard([tmp_path / "librmaguard.so"], {"OURS": "1"})
    script = "\n".join([*WRITERS["sh"](guard, Heading("")), 'echo "${LD_PRELOAD-}${OURS-}"'])
    done = execute("sh", "-ec", script)
    assert (done.returncode, done.stdout) == (0, "\n")
    assert f"NOT guarded, since {tmp_path}/librmaguard.so is gone" in done.stderr


def test_awkward_paths_and_values_stay_text(shim, tmp_path):
    home = tmp_path / 'it\'s "my" `home` [*]'
    home.mkdir()
    guard = Guard([home / shim.name], {"OURS": "a'b $(c)", "THEIRS": "ours"})
    shutil.copy(shim, home)
    script = "\n".join([*WRITERS["sh"](guard, Heading("")), "printenv OURS THEIRS; cat /proc/self/maps"])
    done = execute("sh", "-c", script, env={"THEIRS": "theirs"})
    assert done.stdout.startswith("a'b $(c)\ntheirs\n")
    assert str(home / shim.name) in done.stdout


@on(DEBIAN_OPENMPI)
def test_an_mpi_that_python_loads_locally_is_mended(build, compiled, tmp_path):
    program = compiled("pair_windows", "-shared", "-fPIC", build=build, output="pair_windows.so")
    script = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).main(0, None))"
    job = [*build.launch(4), sys.executable, "-c", script, program]
    done = rmaguard("run", "--", *job, env={**build.settings(), "RMAGUARD_LOG": tmp_path / "log"})
    assert (done.returncode, done.stdout) == (0, CLEAN)
    assert (tmp_path / "log").read_text().count("unique-names: named") == 400


@on(DEBIAN_MPICH)
def test_the_call_level_library_stands_aside_under_another_mpi(build, compiled):
    launcher, *options = build.launch(1)
    # Behind a variable, run cannot see that the launcher is not the one of --mpi.
    job = ["sh", "-c", '"$LAUNCHER" "$@"', "sh", *options, compiled("pair_windows", build=build)]
    done = rmaguard(
        "run", "--mpi", DEBIAN_OPENMPI.wrapper, "--", *job, env={**build.settings(), "LAUNCHER": launcher}
    )
    assert (done.returncode, done.stdout) == (0, CLEAN)
    assert done.stderr.count("is not Open MPI 4.1.4, so the mends that wrap MPI calls stand aside") == 1
