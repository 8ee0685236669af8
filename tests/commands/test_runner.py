"""The runner tells each kind of misbehaviour apart, blames the right case, and goes on."""

import io
import re
from dataclasses import replace
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH
from rmaguard.checking import testbed
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import ONLY_SHARED, Runner
from rmaguard.checking.survey import cases_of
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.mpi.installation import find_installation
from rmaguard.system.errors import Refusal
from rmaguard.system.processes import read_proc


@pytest.fixture(scope="module")
def run_planted(debian, debian_build, catalogue):
    def run(pattern, guarded=False, installation=debian, **settings):
        every_case = cases_of(debian_build)
        cases = [case for case in every_case if re.fullmatch(rf"cases/Planted\.({pattern})", case.name)]
        bed = testbed.Testbed(installation, debian_build, catalogue, settings, jobs=2)
        runner = Runner(bed, every_case, Progress(io.StringIO()))
        runner.probe([DEFAULT])
        (results,) = runner.run("", [(Setup(DEFAULT, guarded), cases)])
        return runner, {result.case.partition(".")[2]: result for result in results}

    return run


@pytest.fixture(scope="module")
def interrupting(run_planted):
    return run_planted("(?!Leaves|Shows|.*Poison|.*Taint).*")[1]


@pytest.mark.parametrize(
    ("case", "verdict", "symptom", "detail"),
    [
        ("Passes", "pass", None, ""),
        ("Crashes", "fail", "crash", "rank 1 died of SIGSEGV"),
        ("Exits", "fail", "crash", "the job ended with status 3"),
        ("FailsAnAssertionAlone", "fail", "wrong data", "54"),
        ("GetsAnError", "fail", "error", "MPI_Send failed: MPI_ERR_RANK"),
        ("Throws", "broken", None, "a bug in the case"),
        ("Warns", "fail", "warning", "a planted warning"),
        ("IsUnsupported", "unsupported", None, "a planted reason"),
        ("Hangs", "fail", "hang", "rank 0 in MPI_Barrier; rank 1 in MPI_Recv"),
        ("PollsForEver", "fail", "hang", "ranks 0, 1 in MPI_Iprobe"),
        ("NeverInjects", "broken", None, "no call was failed"),
        ("InjectsOnOneRank", "pass", None, ""),
        ("TrustsAJobThatDidNothing", "broken", None, "not every rank ran its program"),
        ("IsSlowButMoves", "pass", None, ""),
        ("OverwritesAGuard", "fail", "wrong data", "the guard bytes after rank 0"),
    ],
)
def test_each_case_of_one_batch_gets_its_own_verdict(interrupting, case, verdict, symptom, detail):
    result = interrupting[case]
    assert (result.verdict, result.symptom, result.defect) == (verdict, symptom, None)
    assert detail in result.detail


@pytest.mark.parametrize(
    ("case", "facts"),
    [
        ("Hangs", {"in_call": ["MPI_Barrier", "MPI_Recv"], "shape": ["planted"]}),
        ("GetsAnError", {"in_call": ["MPI_Send"], "error": ["MPI_ERR_RANK"]}),
        ("OverwritesAGuard", {"osc": ["rdma"], "problem": ["wrote_after"]}),
    ],
)
def test_a_failure_comes_with_its_facts(interrupting, case, facts):
    assert {key: values for key, values in interrupting[case].facts.items() if key != "probe_osc"} == facts


def test_leftovers_are_traced_to_their_case_and_removed(run_planted):
    bystander = Path("/dev/shm/rmaguard_planted.bystander")
    bystander.touch()
    try:
        _, results = run_planted("Passes|Leaves.*")
        assert list(Path("/dev/shm").glob("rmaguard_planted.*")) == [bystander]
    finally:
        bystander.unlink()
    assert {name: re.sub(r"\d+|/\S*/tmp", "", result.detail) for name, result in results.items()} == {
        "Passes": "",
        "LeavesASegment": "the job left /dev/shm/rmaguard_planted.",
        "LeavesSystemV": "the job left a System V segment",
        "LeavesATemporaryFile": "the job left $TMPDIR/planted",
        "LeavesADescriptor": "a descriptor stays open on /osc_planted.",
        "LeavesAProcess": "the job left the process sleep",
    }
    assert " 12345 " not in Path("/proc/sysvipc/shm").read_text()
    assert all(read_proc(path.name, "cmdline") != b"sleep\x001234\0" for path in Path("/proc").glob("[0-9]*"))


def test_cases_share_a_launch(run_planted):
    runner, results = run_planted("Passes|Warns|IsUnsupported|Poisons")
    assert (len(results), runner.launches) == (4, 2), "one launch, after the probe's"


def test_a_failure_that_needs_its_neighbours_is_still_reported(run_planted):
    runner, results = run_planted("Warns|.*Poison.*")
    warns, _, after_poison = runner.confirm_alone(list(results.values()))
    assert after_poison.verdict == "fail"
    assert after_poison.needs_neighbours
    assert after_poison.detail.endswith(ONLY_SHARED)
    assert warns == results["Warns"]


def test_what_fails_only_after_a_taint_is_not_blamed(run_planted):
    runner, results = run_planted(".*Taint.*")
    assert {name: result.detail for name, result in results.items()} == {
        "Taints": "an overrun",
        "PassesAfterTaint": "",
        "CrashesOnlyAfterTaint": "",
        "FailsAlsoWithoutTaint": "its own fault",
    }
    assert runner.launches == 3, "the probe, the tainted launch, and a fresh one from the crash on"


def environment_of(result):
    return dict(line.removeprefix("error: ").split("=", 1) for line in result.evidence)


def test_settings_and_preloads_reach_the_ranks_in_order(run_planted):
    _, results = run_planted("Shows.*", guarded=True, PLANTED="a 'b' $c", LD_PRELOAD="libm.so.6")
    environment = environment_of(results["ShowsItsEnvironment"])
    assert environment["PLANTED"] == "a 'b' $c"
    preloads = [Path(entry).name for entry in environment["LD_PRELOAD"].split(":")]
    assert preloads == ["libm.so.6", "librmaguard-calls.so", "librmaguard.so", "librmaguard-injector.so"]


def test_an_inherited_shim_does_not_guard_the_unguarded_run(run_planted, shim, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(shim))
    _, results = run_planted("Shows.*")
    assert "librmaguard.so" not in environment_of(results["ShowsItsEnvironment"])["LD_PRELOAD"]


@pytest.mark.parametrize("through", ["environment", "option", "link"])
def test_mpi_never_gets_a_temporary_path_with_a_comma(run_planted, tmp_path, monkeypatch, through):
    precious = tmp_path / "a" / "thesis"
    precious.parent.mkdir()
    precious.touch()
    (tmp_path / "a,b").mkdir()
    (tmp_path / "link").symlink_to("a,b")
    comma = str(tmp_path / ("link" if through == "link" else "a,b"))
    monkeypatch.setenv("OMPI_MCA_orte_tmpdir_base", comma)
    if through != "option":
        monkeypatch.setenv("TMPDIR", comma)
    _, results = run_planted("Shows.*", **({"TMPDIR": comma} if through == "option" else {}))
    assert "," not in environment_of(results["ShowsItsEnvironment"])["TMPDIR"]
    assert precious.exists()


def test_ranks_that_never_met_are_refused(run_planted, debian):
    hydra = find_installation(str(DEBIAN_MPICH.wrapper))
    with pytest.raises(Refusal, match="do not belong together"):
        run_planted("Passes", installation=replace(hydra, wrapper=debian.wrapper))


def test_the_wrong_library_is_refused(run_planted, debian_build, tmp_path):
    copy = tmp_path / "libmpi.so.40"
    copy.write_bytes(Path(debian_build.built_for()[1][0]).read_bytes())
    with pytest.raises(Refusal, match=f"a rank loaded {copy}"):
        run_planted("Passes", LD_PRELOAD=str(copy))
