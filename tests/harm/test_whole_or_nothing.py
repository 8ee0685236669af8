"""Where its mends cannot act, nothing of the guard does."""

import re
import shutil

import pytest
from table import builds

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import ROOT, execute, fired, rmaguard


def guard_of(build, **settings):
    """The environment that `run` gives a job."""
    shown = rmaguard("run", "--mpi", build.wrapper, "--", "env", "-0", env=settings).stdout
    return dict(entry.split("=", 1) for entry in shown.split("\0") if entry)


@pytest.fixture
def job(compiled, tmp_path):
    def run(build, words, environment, ranks=2, through=()):
        name, *arguments = words.split()
        program = compiled(f"../harm/programs/{name}", "-pthread", build=build, output=f"{name}-{build.name}")
        settings = {**environment, **build.settings(), "RMAGUARD_LOG": "1"}
        return execute(
            *build.launch(ranks), *through, program, *arguments, env=settings, cwd=tmp_path, timeout=120
        )

    return run


@on(OPENMPI_5)
def test_under_another_release_a_job_that_was_right_stays_right(build, job):
    done = job(build, "cures highest_offset create", guard_of(DEBIAN_OPENMPI))
    assert done.returncode == 0, done.stdout
    assert done.stderr.count("is not Open MPI 4.1.4, so the mends that wrap MPI calls stand aside") == 1


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_of_two_guards_the_one_that_fits_acts_and_the_other_is_silent(build, job):
    first, second = guard_of(DEBIAN_OPENMPI), guard_of(DEBIAN_MPICH)
    both = {name: f"{first[name]}:{second[name]}" for name in ("LD_PRELOAD", "RMAGUARD_NEEDED")}
    words, mend = (
        ("swaps", "swap-under-lock") if build == DEBIAN_OPENMPI else ("unaligned_base", "exact-base")
    )
    done = job(build, f"cures {words}", {**first, **second, **both})
    assert (done.returncode, fired(done.stderr, mend).keys()) == (0, {"0", "1"})
    assert "stand aside" not in done.stderr


@pytest.mark.parametrize("build", builds("conda-mpich-5"), ids=lambda build: build.name)
def test_under_the_standard_abi_of_the_same_release_the_mends_stand_aside(build, tmp_path):
    if not build.wrapper.exists():
        pytest.skip(f"{build.name} is not installed")
    source, program = ROOT / "tests/harm/programs/outcomes.c", tmp_path / "abi"
    rpath = f"-Wl,-rpath,{build.wrapper.parents[1]}/lib"
    execute(build.wrapper.with_name("mpicc_abi"), source, "-o", program, rpath, env={"MPICH_CC": "gcc"})
    # Behind a shell, `run` cannot see which library the program is linked to.
    job = [*build.launch(2), "sh", "-c", f"exec {program} repertoire"]
    done = rmaguard("run", "--", *job, env=build.settings(), timeout=300)
    assert (done.returncode, done.stdout.count("done")) == (0, 2), done.stderr
    assert done.stderr.count("is not MPICH 5.0.2 with its own ABI") == 1


@pytest.mark.full
@on(OPENMPI_5)
def test_on_a_release_with_unknown_insides_only_the_public_mends_act(build, compiled, job, shim, tmp_path):
    headers = execute(build.wrapper, "--showme:incdirs").stdout.split()[0]
    shutil.copytree(headers, tmp_path / "include")
    header = tmp_path / "include/mpi.h"
    header.write_text(re.sub(r"(define OMPI_MAJOR_VERSION) 5", r"\1 9", header.read_text()))
    options = [f"-DMPI_C_COMPILER={build.wrapper}", f"-DCMAKE_CXX_FLAGS=-I{header.parent}"]
    execute("cmake", "-S", ROOT / "shim", "-B", tmp_path / "build", *options)
    assert execute("cmake", "--build", tmp_path / "build").returncode == 0
    later = compiled("../harm/programs/later_release", "-shared", "-fPIC", output="later_release.so")
    guard = {**guard_of(build), "LD_PRELOAD": f"{tmp_path}/build/lib/librmaguard-calls.so:{shim}:{later}"}
    right, backwards = (
        job(build, words, guard) for words in ("outcomes repertoire create", "cures backwards")
    )
    assert (right.returncode, backwards.returncode) == (0, 0)
    in_libc = {"unique-names", "early-unlink", "session-parents", "teardown-gate", "tolerate-enoent"}
    acting = set(re.findall(r"rank \d+ pid \d+: ([a-z0-9-]+) fired", right.stderr))
    assert acting <= {*in_libc, "wait-for-launcher"}
    assert fired(backwards.stderr, "step-in-pairs")


@pytest.mark.parametrize(
    "linking", [["-pie", "-fPIE"], ["-pie", "-fPIE", "-Wl,-z,now"], ["-no-pie", "-fPIC"]], ids="".join
)
def test_a_program_that_has_no_mpi_finds_none(linking, compiled):
    program = compiled(
        "../harm/programs/optional_mpi", *linking, "-ldl", output=f"optional{''.join(linking)}"
    )
    done = execute(program, env=guard_of(DEBIAN_OPENMPI))
    assert (done.returncode, done.stdout, done.stderr) == (0, "serial\n", "")


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("kept", ["librmaguard.so", "librmaguard-calls.so"])
def test_either_library_works_without_the_other(build, kept, job):
    guard = guard_of(build)
    guard["LD_PRELOAD"] = next(path for path in guard["LD_PRELOAD"].split(":") if path.endswith(kept))
    assert job(build, "cures highest_offset create", guard).returncode == 0


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_ranks_with_different_mends_go_on_without_the_collective_ones(build, job):
    script = '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ] && export RMAGUARD_ENABLE=reserve-pages; exec "$@"'
    done = job(build, "outcomes repertoire", guard_of(build), through=["sh", "-c", script, "sh"])
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("goes on without the collective mends, since rank 1 has other mends on") == 1
    assert not fired(done.stderr, "match-posts")


@on(DEBIAN_OPENMPI)
def test_a_preload_that_unlinks_by_itself_does_not_hold_the_gate_shut(build, compiled, job, tmp_path):
    """It stands before the guard, and never calls the guard's unlink."""
    preloads = ":".join(
        str(compiled(name, "-shared", "-fPIC")) for name in ("no_dev_shm", "held_window_unlink")
    )
    guard = {**guard_of(build, LD_PRELOAD=preloads, TMPDIR=tmp_path), "RMAGUARD_GATE_MS": "3600000"}
    done = job(build, "outcomes vectors", guard)
    assert (done.returncode, done.stderr.count("teardown-gate: waited")) == (0, 2), done.stderr
