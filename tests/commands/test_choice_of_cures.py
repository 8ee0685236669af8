"""What `run` applies follows the saved check, the catalogue and the user, in the right order."""

import re
import signal
import subprocess

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from driving import RMAGUARD, ROOT, rmaguard, words
from rmaguard.guard.job_guard import FIRST_UNKNOWN_INSIDES, JobMpi, find_guard
from rmaguard.mpi.release import Release
from rmaguard.system.paths import cache_root

SETTING = "OMPI_MCA_osc_rdma_max_attach"
LAUNCHER = DEBIAN_OPENMPI.wrapper.with_name("mpiexec.openmpi")


def dry_run(*options, launcher=LAUNCHER, **variables):
    return rmaguard("run", "--dry-run", "--", launcher, *options, "-n", "2", "./app", env=variables)


def test_a_dry_run_says_what_and_why_and_starts_nothing(tmp_path):
    done = rmaguard("run", "--dry-run", "--mpi", DEBIAN_OPENMPI.wrapper, "--", "touch", tmp_path / "ran")
    assert "refused-attach-keeps-lock OMPI_MCA_osc_rdma_max_attach=1024: the catalogue has it" in words(
        done.stdout
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize("build", [DEBIAN_OPENMPI, DEBIAN_MPICH], ids=lambda build: build.name)
def test_the_suites_own_settings_are_never_exported(build):
    shown = dry_run(launcher=build.launch(1)[0]).stdout + rmaguard("env", "--mpi", build.wrapper).stdout
    assert "LD_PRELOAD" in shown
    assert [name for name in build.settings() if name in shown] == []


@pytest.mark.parametrize("way", ["environment", "--mca", "-x", "file"])
def test_the_users_setting_wins_with_a_warning(way, tmp_path):
    (tmp_path / ".openmpi").mkdir()
    content = "\ufeff  osc_rdma_max_attach =  8 \r\n" if way == "file" else ""
    (tmp_path / ".openmpi/mca-params.conf").write_text(content)
    options = {"--mca": [way, "osc_rdma_max_attach", "8"], "-x": [way, f"{SETTING}=8"]}.get(way, [])
    done = dry_run(
        *options,
        HOME=tmp_path,
        RMAGUARD_CACHE=cache_root(),
        **({SETTING: "8"} if way == "environment" else {}),
    )
    assert f"your {SETTING}=8 stands, although refused-attach-keeps-lock is cured by 1024" in done.stderr
    assert f"\n{SETTING}=" not in done.stdout


@pytest.mark.parametrize(("version", "is_told"), [("5.0.11", False), ("6.0.0rc2", False), ("6.1.0", True)])
def test_a_release_whose_insides_are_unknown_is_said_to_be(version, is_told, shim, monkeypatch, capsys):
    monkeypatch.setenv("RMAGUARD_LIBRARIES", str(shim.parent))
    find_guard(JobMpi(Release("openmpi", "Open MPI", version), None, []), observe=False)
    assert ("most of its mends stand aside" in capsys.readouterr().err) == is_told
    header = (ROOT / "shim/calls/core/library.hpp").read_text()
    ends = re.findall(r"version\((\d+), (\d+)\)}", header.partition("knows_the_insides")[2])
    assert [tuple(map(int, end)) for end in ends] == [
        FIRST_UNKNOWN_INSIDES[key] for key in ("openmpi", "mpich")
    ]


def test_a_setting_on_hydras_command_line_wins_with_a_warning():
    name = "MPIR_CVAR_ENABLE_YAKSA_REDUCTION"
    done = dry_run("-genv", name, "1", launcher=DEBIAN_MPICH.launch(1)[0])
    assert f"your {name}=1 stands" in done.stderr


def test_under_require_guard_the_job_keeps_its_input_status_and_signals():
    requiring = ["run", "--mpi", str(DEBIAN_OPENMPI.wrapper), "--require-guard", "--", "sh", "-c"]
    done = rmaguard(*requiring, "cat; exit 7", input="typed")
    assert (done.returncode, done.stdout) == (7, "typed")
    assert rmaguard(*requiring, "true").returncode == 125
    assert rmaguard(*requiring, "kill -KILL $$").returncode == -signal.SIGKILL
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    with subprocess.Popen([*RMAGUARD, *requiring, script], stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"ready\n"
        job.terminate()
        assert job.wait() == 9
