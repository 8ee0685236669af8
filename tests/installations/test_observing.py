"""`run --observe` names the defects that a job meets, all of them and no others, and changes nothing."""

import json
import random
import re
import shlex
from collections import Counter

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import RMAGUARD, ROOT, execute, rmaguard

COMPLEX_SUM = "create,accumulate,SUM,C_FLOAT_COMPLEX,1,1200"
HARMLESS = "create,accumulate,SUM,INT,1,5"


@pytest.fixture
def job(build, compiled):
    rmaguard("run", "--dry-run", "--", *build.launch(2), "true")  # The first use says that it builds.
    return lambda *steps: [*build.launch(2), compiled("reductions", "-g", build=build), *steps]


def environment(build, **more):
    return {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0", **more}


@pytest.fixture
def run(build, tmp_path):
    """The finished command, and its report."""

    def run_job(command, options=("--observe",), **settings):
        report = tmp_path / "report.json"
        done = rmaguard("run", *options, "--json", report, "--", *command, env=environment(build, **settings))
        return done, json.loads(report.read_text())

    return run_job


def counts(report):
    return {exposure["defect"]: exposure["calls"] for exposure in report["exposures"]}


@on(DEBIAN_OPENMPI)
def test_the_report_names_the_call_and_its_line_and_a_command_that_cures_it(build, job, run):
    source = (ROOT / "tests/programs/reductions.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "the first call" in text)
    command = [str(word) for word in job(COMPLEX_SUM)]
    done, report = run(command)
    cure = ["rmaguard", "run", "--only", "rdma-short-accumulate", "--", *command]
    assert done.stderr.splitlines() == [
        "Are my results wrong? They could be: "
        "with other values or timing Open MPI 4.1.4 gets these calls wrong.",
        "  rdma-short-accumulate   could go wrong   1,200 calls on 1 of 2 ranks   "
        "MPI_Accumulate, MPI_SUM on MPI_C_COMPLEX",
        "                          in a created window of 1024 bytes",
        f"                          first from add_forces (reductions.c:{line})",
        f"  To cure just this:  {shlex.join(cure)}",
    ]
    assert (report["format"], report["status"], report["not_observed"]) == (1, 0, None)
    assert (report["exposures"][0]["ranks"], report["cure"]) == ([0], shlex.join(cure))
    cured = execute(*RMAGUARD, *cure[1:], env=environment(build)).stdout
    right = execute(*job(COMPLEX_SUM.replace("create", "shared")), env=environment(build)).stdout
    assert cured == right != done.stdout


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_a_job_that_met_nothing_gets_one_line(build, job, run):
    done, report = run(job(HARMLESS))
    (line,) = done.stderr.splitlines()
    assert "No call of this job met a known defect" in line
    assert "Observing cannot see" in line
    assert (done.returncode, report["exposures"], report["cure"]) == (0, [], None)


@on(DEBIAN_OPENMPI)
def test_a_job_that_was_not_observed_is_not_called_clean(build, job, run):
    *launcher, _, program, step = job(HARMLESS)
    one_without = [*launcher, "1", program, step, ":", "-n", "1", "env", "-u", "LD_PRELOAD", program, step]
    assert run(one_without)[0].stderr.endswith("cannot tell: rank 1 of 2 ran without the shim.\n")
    done, report = run(["sh", "-c", "exit 3"])
    assert (done.returncode, report["not_observed"]) == (3, "no rank started MPI under the shim")


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("end", "status"), [("abort", 7), ("kill", 137)])
def test_counts_survive_the_end_of_the_job(build, job, run, end, status):
    done, report = run(job(COMPLEX_SUM, end))
    assert (done.returncode, counts(report)) == (status, {"rdma-short-accumulate": 1200})


@on(DEBIAN_MPICH)
def test_a_defect_that_a_setting_cures_is_counted_unless_the_job_has_the_setting(build, job, run):
    command = job("allocate,accumulate,MAX,UNSIGNED,2,3")
    assert counts(run(command)[1]) == {"mpich-unsigned-compared-signed": 3}
    assert counts(run(command, MPIR_CVAR_ENABLE_YAKSA_REDUCTION="0")[1]) == {}


@on(DEBIAN_OPENMPI)
def test_under_env_a_clean_job_is_silent_and_explain_lists_the_others(build, job, tmp_path):
    exports = rmaguard("env", "--observe", "--mpi", build.wrapper).stdout
    log = tmp_path / "site.log"

    def start(number, *steps):
        settings = environment(build, RMAGUARD_LOG=log, SLURM_JOB_ID=number)
        return execute("sh", "-c", f'{exports}\nexec "$@"', "sh", *job(*steps), env=settings)

    assert (start(1, HARMLESS).stderr, log.exists()) == ("", False)
    start(2, COMPLEX_SUM, "kill")
    start(3, COMPLEX_SUM)
    listed = re.findall(r"job (\d) .*\n +(\S+) .* ([\d,]+) calls", rmaguard("explain", "--log", log).stdout)
    assert listed == [("3", "rdma-short-accumulate", "1,200"), ("2", "rdma-short-accumulate", "1,000")]


@on(DEBIAN_OPENMPI)
def test_a_guarded_job_with_a_log_reports_in_the_same_words(build, job, run, tmp_path):
    done, report = run(job(COMPLEX_SUM), options=(), RMAGUARD_LOG=tmp_path / "log")
    log = (tmp_path / "log").read_text()
    assert (
        "gets wrong, and the guard cured them.\n  rdma-short-accumulate   could go wrong   1,200 calls" in log
    )
    assert (done.stderr, report["exposures"][0]["cured"], report["cure"]) == ("", True, None)


def random_step(chance):
    kind = chance.choice(["INT", "UNSIGNED", "INT64_T", "UINT64_T", "OFFSET", "DOUBLE", "C_FLOAT_COMPLEX"])
    reductions = {"DOUBLE": "SUM MAX MIN", "C_FLOAT_COMPLEX": "SUM", "OFFSET": "SUM MAX MIN BOR"}
    call = chance.choice(["accumulate", "get_accumulate", "fetch_and_op", "allreduce"])
    reduction = chance.choice(reductions.get(kind, "SUM MAX MIN LAND LXOR BOR").split())
    count = 1 if call == "fetch_and_op" else chance.choice([1, 2, 32, 33])
    return chance.choice(["create", "create", "allocate", "shared"]), call, reduction, kind, count, 1


def defect_met_by(build, step):
    """From the causes in the catalogue, and not from the shim's source."""
    flavor, call, reduction, kind, count, _ = step
    compares = reduction in ("MAX", "MIN")
    if build == DEBIAN_MPICH:
        return "mpich-unsigned-compared-signed" if compares and kind.startswith("U") else None
    if flavor != "create" or call == "allreduce" or count > 32:
        return "offset-compared-unsigned" if compares and kind == "OFFSET" else None
    is_wrong = reduction.startswith("L") or (compares and kind.startswith("U")) or kind == "C_FLOAT_COMPLEX"
    return "rdma-short-accumulate" if is_wrong else None


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.full) for n in range(2, 20))])
def test_generated_programs_are_charged_with_the_defects_that_they_meet(build, job, run, seed):
    """An odd seed keeps only the steps that meet none."""
    chance = random.Random(seed)
    steps = [random_step(chance) for _ in range(150)]
    steps = [step for step in steps if not (seed % 2 and defect_met_by(build, step))]
    command = job(*(",".join(map(str, step)) for step in steps))
    observed, report = run(command)
    met = [defect_met_by(build, step) for step in steps for _ in range(2 if "allreduce" in step else 1)]
    expected = Counter(filter(None, met))
    # Open MPI's reductions are counted by the part, and its collectives choose how many parts there are.
    found = {name: expected[name] if name.startswith("offset") else n for name, n in counts(report).items()}
    assert found == expected
    assert bool(expected) == (seed % 2 == 0)

    guarded = rmaguard("run", "--", *command, env=environment(build))
    digests = list(zip(observed.stdout.split(), guarded.stdout.split()))
    wrong = [step for step, (seen, right) in zip(steps, digests) if seen != right]
    assert (len(digests), bool(wrong)) == (len(steps), bool(expected))
    assert [step for step in wrong if not defect_met_by(build, step)] == []


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("length", ["briefly", "for_long"])
def test_ompios_leak_is_counted_once_it_has_grown(build, length, compiled, tmp_path):
    program = compiled("../harm/programs/storage", "-w", build=build, output="storage")
    job = [*build.launch(3), program, "gathers_again_and_again", length]
    done = rmaguard("run", "--observe", "--", *job, env=build.settings(), cwd=tmp_path)
    assert bool(re.search(r"ompio-collectives-leak .* 30 calls", done.stderr)) == (length == "for_long"), (
        done.stderr
    )


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize(
    "how", ["at_once", "after_many_syncs", "in_turn", "after_a_sync", "apart", "without_gaps"]
)
def test_a_sieve_is_counted_only_while_another_group_writes_to_its_file(build, how, compiled, tmp_path):
    program = compiled("../harm/programs/storage", "-w", build=build, output=f"storage-{build.name}")
    job = [*build.launch(4), program, "opens_in_two_groups", how]
    done = rmaguard("run", "--observe", "--", *job, env=build.settings(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    is_met = how in ("at_once", "after_many_syncs")
    assert ("sieve-undoes-other-open" if is_met else "No call of this job met") in done.stderr


@on(DEBIAN_MPICH)
def test_two_files_whose_open_is_deferred_are_not_taken_for_one(build, compiled, tmp_path):
    program = compiled("../harm/programs/storage", "-w", build=build, output=f"storage-{build.name}")
    job = [*build.launch(4), program, "defers_its_open"]
    done = rmaguard("run", "--observe", "--", *job, env=build.settings(), cwd=tmp_path)
    assert "No call of this job met" in done.stderr
