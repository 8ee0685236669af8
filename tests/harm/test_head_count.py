"""The ranks learn from the launcher's store which of them have the guard, and say so if not all do."""

import re

import pytest

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, OPENMPI_6, on
from driving import fired, rmaguard

ASIDE = "goes on without the collective mends"
MORE_THAN_READ_EVERY_MARK = 9
full = pytest.mark.full


@pytest.fixture
def run(compiled, tmp_path):
    def run_job(build, words, ranks=2, absent=(), options=(), launching=(), behind="", **settings):
        """The ranks in `absent` lose the guard, and all get the preload `behind`. LATE names a rank."""
        name, *arguments = words.split()
        program = compiled(f"../harm/programs/{name}", "-pthread", build=build, output=f"{name}-{build.name}")
        script = """rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-none}} LD_PRELOAD="$LD_PRELOAD:$1"
            case "$0" in *,$rank,*) unset LD_PRELOAD; esac
            [ "$rank" = "$LATE" ] && sleep 2
            shift; exec "$@"
        """
        rank = ["sh", "-c", script, f",{','.join(map(str, absent))},", behind, program, *arguments]
        job = ["timeout", "-k", "5", "300", *build.launch(ranks), *launching, *rank]
        environment = {**build.settings(), "RMAGUARD_LOG": tmp_path / "log", **settings}
        done = rmaguard("run", "--mpi", build.wrapper, *options, "--", *job, env=environment, cwd=tmp_path)
        done.log = (tmp_path / "log").read_text() if (tmp_path / "log").exists() else ""
        return done

    return run_job


def job_for(build):
    return "agreement in_the_job" if "openmpi" in build.name else "outcomes wildcard create"


def ranks_with_collective_mends(build, done):
    mend = "compare-by-sign" if "openmpi" in build.name else "match-posts"
    return set(map(int, fired(done.log, mend)))


# The ch3 device has no collective mend.
COUNTING = [build for build in BUILDS if build.name != "conda-mpich-3.4.3"]


@on(*COUNTING)
def test_a_whole_job_has_the_collective_mends_and_one_that_is_not_says_so(build, run):
    partial = run(build, job_for(build), absent=[0])
    assert (partial.returncode, partial.stderr.count(f"{ASIDE}, since rank 0 has no guard")) == (0, 1)
    assert ranks_with_collective_mends(build, partial) == set()
    assert "was not matched" not in partial.stdout + partial.stderr
    whole = run(build, job_for(build), options=["--require-guard"])
    assert (whole.returncode, ranks_with_collective_mends(build, whole)) == (0, {0, 1}), whole.stderr


@pytest.mark.parametrize(
    ("build", "absent"),
    [
        (DEBIAN_OPENMPI, []),
        (DEBIAN_OPENMPI, [1]),
        *(pytest.param(DEBIAN_OPENMPI, absent, marks=full) for absent in ([0], [8], [0, 1, 2], [4, 6])),
        *(pytest.param(OPENMPI_5, absent, marks=full) for absent in ([], [1])),
    ],
    ids=lambda value: getattr(value, "name", str(value)),
)
def test_the_ranks_of_a_larger_job_decide_alike(build, absent, run):
    if not build.wrapper.exists():
        pytest.skip(f"{build.name} is not installed")
    done = run(build, job_for(build), MORE_THAN_READ_EVERY_MARK, absent)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ranks_with_collective_mends(build, done) == set(range(0 if absent else MORE_THAN_READ_EVERY_MARK))
    assert re.findall(rf"{ASIDE}, since rank (\d+)", done.stderr) == [str(rank) for rank in absent[:1]]


@full
@on(DEBIAN_OPENMPI)
def test_a_rank_that_is_late_for_the_count_is_not_taken_for_one_without_the_guard(build, compiled, run):
    late = compiled("../harm/programs/late_rank", "-shared", "-fPIC", "-ldl", build=build, output=build.name)
    done = run(build, job_for(build), MORE_THAN_READ_EVERY_MARK, behind=late)
    assert (done.returncode, ASIDE in done.stderr) == (0, False), done.stderr
    assert ranks_with_collective_mends(build, done) == set(range(MORE_THAN_READ_EVERY_MARK))


@full
@on(*COUNTING)
def test_nor_is_one_that_starts_late(build, run):
    """MPICH 5.0 makes no fence on one node, so this holds it to waiting in another way."""
    done = run(build, job_for(build), LATE="1")
    assert (done.returncode, ranks_with_collective_mends(build, done)) == (0, {0, 1}), done.stderr


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_where_the_launcher_cannot_tell_the_mends_are_off_and_say_so(build, run):
    launching = ["--mca", "pmix_base_collect_data", "0"] if build == DEBIAN_OPENMPI else ["-pmi-port"]
    done = run(build, job_for(build), options=["--require-guard"], launching=launching)
    assert (done.returncode, done.stdout.count("done")) == (125, 2), done.stderr
    assert done.stderr.count(f"{ASIDE}, since the ranks cannot learn from the launcher") == 1
    assert ranks_with_collective_mends(build, done) == set()


@on(DEBIAN_OPENMPI)
def test_across_jobs_the_mends_say_that_they_are_off_and_within_each_they_cure(build, run):
    done = run(build, "agreement with_a_child alone cured", options=["--require-guard"])
    assert (done.returncode, done.stdout.count("done")) == (125, 3), done.stdout + done.stderr
    assert done.stderr.count(f"{ASIDE} on a communicator that spans several jobs") == 1


@on(DEBIAN_OPENMPI)
def test_it_is_said_in_whatever_order_the_ranks_meet_such_communicators(build, run):
    done = run(build, "agreement with_a_child stripped crossed", options=["--require-guard"])
    assert (done.returncode, done.stderr.count(f"{ASIDE} on a communicator that spans")) == (125, 1), (
        done.stderr
    )


@on(OPENMPI_5, OPENMPI_6)
def test_a_job_that_has_only_a_session_counts_heads_too(build, run):
    partial = run(build, "agreement in_a_session", absent=[1])
    assert (partial.returncode, partial.stderr.count(f"{ASIDE}, since rank 1")) == (0, 1), partial.stderr
    whole = run(build, "agreement in_a_session cured")
    assert (whole.returncode, ASIDE in whole.stderr) == (0, False), whole.stdout + whole.stderr


@on(DEBIAN_MPICH)
def test_mpi_init_behind_a_session_changes_no_ranks_mind(build, run):
    done = run(build, "mixed_starts late_init")
    assert (done.returncode, done.stderr.count(ASIDE)) == (0, 1), done.stdout + done.stderr


@on(OPENMPI_5)
def test_a_job_that_has_only_a_session_knows_its_child_for_another_job(build, run):
    done = run(build, "mixed_starts spawns", ranks=1)
    assert (done.returncode, done.stdout.count("done")) == (0, 1), done.stdout + done.stderr
