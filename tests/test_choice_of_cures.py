"""What `run` applies follows the saved check, the catalogue and the user, in the right order."""

import json
import signal
import subprocess
from dataclasses import replace

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from driving import RMAGUARD, ROOT, rmaguard, words
from rmaguard.catalogue import defect_named
from rmaguard.families.family import Release
from rmaguard.guard import treatments_for
from rmaguard.job_guard import FIRST_UNKNOWN_INSIDES, JobMpi, find_guard
from rmaguard.memo import remembered, stamps_of
from rmaguard.places import cache_root
from rmaguard.prescriptions import load_prescriptions
from rmaguard.roll_call import absentees
from rmaguard.saved_check import SavedCheck, read_saved_check, save_check
from rmaguard.verdict import Result, is_ruled_out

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


def test_no_automatic_cure_replaces_the_sites_components(catalogue):
    names = {name for d in catalogue for cure in d.cures if cure.automatic for name in cure.settings}
    assert SETTING in names
    assert names.isdisjoint(f"OMPI_MCA_{framework}" for framework in ("pml", "btl", "osc", "mtl", "shmem"))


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


@pytest.mark.parametrize(("version", "is_told"), [("5.0.11", False), ("6.0.0rc2", True)])
def test_a_release_whose_insides_are_unknown_is_said_to_be(version, is_told, shim, monkeypatch, capsys):
    monkeypatch.setenv("RMAGUARD_LIBRARIES", str(shim.parent))
    find_guard(JobMpi(Release("openmpi", "Open MPI", version), None, []), observe=False)
    assert ("most of its mends stand aside" in capsys.readouterr().err) == is_told
    header = (ROOT / "shim/calls/core/library.hpp").read_text()
    assert "version({}, {})}}".format(*FIRST_UNKNOWN_INSIDES) in header.partition("knows_the_insides")[2]


def test_a_setting_on_hydras_command_line_wins_with_a_warning():
    name = "MPIR_CVAR_ENABLE_YAKSA_REDUCTION"
    done = dry_run("-genv", name, "1", launcher=DEBIAN_MPICH.launch(1)[0])
    assert f"your {name}=1 stands" in done.stderr


def test_a_saved_check_adds_and_removes_cures(catalogue):
    def treated(version, **found):
        release = Release("openmpi", "Open MPI", version)
        return {t.defect for t in treatments_for(release, catalogue, SavedCheck("", **found), {}, True)}

    crash = "compare-and-swap-crash"
    assert treated("4.1.4") - treated("4.1.4", ruled_out={crash}) == {crash}
    assert treated("5.0.3", shown={crash}) - treated("5.0.3") == {crash}


@pytest.mark.parametrize(
    ("verdicts", "component", "ruled_out"),
    [
        (["pass"], "rdma", True),
        (["pass"], "sm", False),
        (["pass", "fail"], "rdma", False),
        ([], "rdma", False),
    ],
)
def test_only_passes_where_it_would_show_rule_a_defect_out(catalogue, verdicts, component, ruled_out):
    defect = defect_named(catalogue, "compare-and-swap-crash")
    case = "osc/CompareAndSwap.SwapsOnlyOnEquality/allocate_64_bits"
    results = [Result(case, "default", False, verdict, context=f"osc={component}") for verdict in verdicts]
    assert is_ruled_out(defect, results) == ruled_out
    hidden = replace(defect, spans=(replace(defect.spans[0], hidden_on_one_node=True),))
    assert not is_ruled_out(hidden, results)
    racy = replace(defect, measurements=(replace(defect.measurements[0], sometimes=True),))
    assert not is_ruled_out(racy, results)


@pytest.mark.parametrize("change", ["none", "library", "new file", "setting", "damage", "format"])
def test_a_saved_check_counts_only_while_nothing_has_changed(change, tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path))
    library, configuration = tmp_path / "libmpi.so", tmp_path / "mca-params.conf"
    library.write_text("one")
    place = save_check(LAUNCHER, stamps_of([library, configuration]), ["shown"], [])
    environment = json.loads(place.read_text())["environment"]
    changes = {
        "none": lambda: None,
        "library": lambda: library.write_text("another"),
        "new file": configuration.touch,
        "setting": lambda: environment.update(OMPI_MCA_osc="ucx"),
        "damage": lambda: place.write_text("[1, "),
        "format": lambda: place.write_text('{"format": 2}'),
    }
    changes[change]()
    assert set(read_saved_check(LAUNCHER, environment).shown) == ({"shown"} if change == "none" else set())


def test_a_remembered_answer_goes_when_its_file_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path))
    file = tmp_path / "file"
    assert [remembered("question", [file], lambda n=n: n) for n in (1, 2)] == [1, 1]
    file.touch()
    assert remembered("question", [file], lambda: 3) == 3


def test_the_quick_prescriptions_are_the_catalogues(catalogue):
    def essence(defects):
        return [(d.name, d.spans, [replace(c, mends=tuple(c.mends)) for c in d.cures]) for d in defects]

    load_prescriptions()
    assert essence(load_prescriptions()) == essence(catalogue)


@pytest.mark.parametrize(
    ("answers", "missing"),
    [
        ({"2.0": 1, "2.1": 1, "1.0": 3}, ""),
        ({"2.0": 2, "2.1": 1}, "rank 1 of 2 ran unguarded"),
        ({"14.13": 1}, "ranks 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 3 more of 14 ran unguarded"),
        ({".nfs0001": 1}, "no rank started MPI under the guard"),
    ],
)
def test_the_roll_call(answers, missing):
    assert absentees(answers) == missing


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
