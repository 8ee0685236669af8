"""Mends that cannot be on say so, and nothing then passes the job as guarded or clean."""

from dataclasses import replace

import pytest

from builds import DEBIAN_OPENMPI, OPENMPI_5, OPENMPI_6, on
from driving import check, rmaguard, verdicts, words

LAYOUT = "the mends of windows and reductions, since the layout of this MPI's objects is not the known one"
VENDORS = "the mends of windows under osc/vendors, since that component is not a known one"
REASONS = {
    "component": VENDORS,
    "interface": VENDORS.replace("vendors", "rdma"),
    "window": LAYOUT,
    "reduction": LAYOUT,
}


@pytest.fixture(scope="module")
def fork(compiled):
    return compiled("../harm/programs/forked_library", "-shared", "-fPIC", "-ldl", output="forked_library.so")


@pytest.fixture
def run(compiled, fork, tmp_path):
    def run_forked(build, part, *options, flavor="create"):
        program = compiled(
            "../harm/programs/outcomes", "-pthread", build=build, output=f"outcomes-{build.name}"
        )
        rank = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"', fork, program, "wildcard", flavor]
        job = ["--mpi", build.wrapper, *options, "--", *build.launch(2), *rank]
        return rmaguard("run", *job, env={**build.settings(), "FORK": part}, cwd=tmp_path)

    return run_forked


@on(DEBIAN_OPENMPI, replace(OPENMPI_5, full=True))
@pytest.mark.parametrize("part", REASONS)
def test_a_failed_probe_is_said_once_and_fails_require_guard(build, part, run):
    done = run(build, part, "--require-guard")
    assert (done.returncode, done.stdout.count("done")) == (125, 2), done.stderr
    assert done.stderr.count(f"goes on without {REASONS[part]}") == 1
    assert "--require-guard: the job went on without" in done.stderr


@on(DEBIAN_OPENMPI)
def test_it_is_said_once_where_run_does_not_wait_for_the_job(build, run):
    done = run(build, "component")
    assert (done.returncode, done.stderr.count(f"goes on without {VENDORS}")) == (0, 1), done.stderr


@on(DEBIAN_OPENMPI)
def test_a_fork_that_passes_the_probes_is_guarded(build, run):
    done = run(build, "nothing", "--require-guard")
    assert (done.returncode, done.stderr) == (0, "")


@on(DEBIAN_OPENMPI)
def test_observing_does_not_call_such_a_job_clean(build, run):
    done = run(build, "component", "--observe")
    assert f"Observing cannot tell: the job went on without {VENDORS}" in done.stderr


@on(DEBIAN_OPENMPI)
def test_check_says_it(build, fork):
    settings = ["--env=FORK=component", f"--env=LD_PRELOAD={fork}"]
    done, document = check(build, "--only", "harness/Probe", "--configuration", "default", *settings)
    assert document["mends_aside"] == [VENDORS]
    assert f"The guard goes without {VENDORS}." in words(done.stdout)


@on(OPENMPI_6)
def test_a_window_whose_name_is_null_is_one_of_osc_sm(build, run):
    done = run(build, "name", "--require-guard", flavor="shared")
    assert (done.returncode, done.stdout.count("done")) == (0, 2), done.stderr
    assert done.stdout.count("the name is null") == 2


@on(DEBIAN_OPENMPI)
def test_check_does_not_blame_the_installation_for_a_case_that_spawns(build):
    _, document = check(build, "--only", "osc/SpawnedProcesses", "--configuration", "default")
    assert (document["mends_aside"], verdicts(document, guarded=True)) == ([], {("pass", None)})
