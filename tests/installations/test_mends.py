"""Under the guard a job is right, however it is started and whatever else is loaded into it."""

import functools
import re
import signal
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, on
from driving import execute, fired, rmaguard
from rmaguard.mpi.families.openmpi import forcing

RIGHT = "2 ranks, 0 wrong\n"
QUICK_ABORT = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


def run(build, *job, options=(), **settings):
    environment = {**build.settings(), **QUICK_ABORT, "RMAGUARD_LOG": "1", **settings}
    return rmaguard("run", "--mpi", build.wrapper, *options, "--", *job, env=environment, timeout=120)


@functools.cache
def libraries_for(build):
    return run(build, "printenv", "LD_PRELOAD").stdout.strip()


@on(DEBIAN_OPENMPI, OPENMPI_5, DEBIAN_MPICH)
def test_the_witness_is_wrong_unguarded_and_right_guarded(build, witness):
    job = [*build.launch(2), witness(build)]
    bare = execute(*job, env={**build.settings(), **QUICK_ABORT})
    if build == DEBIAN_OPENMPI:
        assert (bare.returncode, bare.stdout) == (128 + signal.SIGSEGV, ""), "compare-and-swap-crash"
    else:
        assert re.fullmatch(r"2 ranks, [1-9]\d* wrong\n", bare.stdout), bare.stderr
    done = run(build, *job, options=["--require-guard"])
    assert (done.returncode, done.stdout) == (0, RIGHT), done.stderr


@pytest.mark.parametrize(
    ("build", "component", "flavor", "mends"),
    [
        (DEBIAN_OPENMPI, "rdma", "allocate", ["swap-under-lock"]),
        (DEBIAN_OPENMPI, "rdma", "create", ["split-pairs"]),
        (DEBIAN_OPENMPI, "ucx", "allocate", ["swap-under-lock", "fetch-by-accumulate"]),
        (OPENMPI_4_0, "rdma", "create", ["split-pairs"]),
        (OPENMPI_5, "rdma", "create", ["split-pairs"]),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_a_rerouted_atomic_is_atomic_against_the_others(compiled, build, component, flavor, mends):
    if not build.wrapper.exists():
        pytest.skip(f"{build.name} is not installed")
    job = [*build.launch(2), compiled("contention", build=build), flavor, "3000"]
    done = run(build, *job, **forcing(osc=component).settings)
    assert (done.returncode, done.stdout) == (0, "lost 0 wide, 0 narrow, 0 real, 0 pairs\n"), done.stderr
    for mend in mends:
        assert fired(done.stderr, mend).keys() == {"0", "1"}


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("order", ["profiler first", "profiler last"])
def test_a_profiler_sees_the_applications_calls_and_no_others(build, compiled, witness, order):
    preloads = [str(compiled("profiler", "-shared", "-fPIC", build=build)), libraries_for(build)]
    preload = ":".join(preloads if order == "profiler first" else reversed(preloads))
    done = run(build, *build.launch(2), "env", f"LD_PRELOAD={preload}", witness(build))
    assert (done.returncode, done.stdout) == (0, RIGHT)
    assert done.stderr.count("profiled 1 swaps and 0 accumulates") == 2
    assert fired(done.stderr, "swap-under-lock") == {"0": 1, "1": 1}


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_with_threads_and_forks(build, witness):
    done = run(build, *build.launch(2), witness(build), "threads")
    assert (done.returncode, done.stdout) == (0, RIGHT), done.stderr
    mend = "swap-under-lock" if build == DEBIAN_OPENMPI else "exact-base"
    assert fired(done.stderr, mend) == {"0": 10, "1": 10}


@on(DEBIAN_OPENMPI)
def test_with_address_sanitizer(build, compiled):
    program = compiled("witness", "-fsanitize=address", build=build, output="sanitized")
    done = run(build, *build.launch(2), program, ASAN_OPTIONS="detect_leaks=0")
    assert (done.returncode, done.stdout) == (0, RIGHT), done.stderr
    assert fired(done.stderr, "swap-under-lock") == {"0": 1, "1": 1}


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_a_job_with_only_one_rank_preloaded_gets_the_local_mends(build, witness):
    preloaded = ["env", f"LD_PRELOAD={libraries_for(build)}", witness(build), "sound"]
    job = [*build.launch(2)[:-1], "1", *preloaded, ":", "-n", "1", witness(build), "sound"]
    done = execute(*job, env={**build.settings(), "RMAGUARD_LOG": "1"}, timeout=120)
    assert (done.returncode, done.stdout) == (0, RIGHT), done.stderr
    assert "goes on without the collective mends, since rank 1 has no guard" in done.stderr
    assert set(fired(done.stderr, "exact-base" if build == DEBIAN_MPICH else "unique-names")) == {"0"}


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_a_singleton_is_guarded(build, witness):
    done = run(build, witness(build), options=["--require-guard"])
    assert (done.returncode, done.stdout) == (0, "1 ranks, 0 wrong\n"), done.stderr


@on(DEBIAN_OPENMPI)
def test_spawned_children_are_guarded(build, witness):
    done = run(build, *build.launch(2), witness(build), "spawn", options=["--require-guard"])
    assert (done.returncode, done.stdout) == (0, RIGHT * 2), done.stderr


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_each_program_of_an_mpmd_line_is_guarded(build, witness):
    job = [*build.launch(2)[:-1], "1", witness(build), ":", "-n", "1", "sh", "-c", '"$0"', witness(build)]
    done = run(build, *job, options=["--require-guard"])
    assert (done.returncode, done.stdout) == (0, RIGHT), done.stderr


@on(DEBIAN_OPENMPI)
def test_require_guard_names_the_rank_that_lost_its_preload(build, witness):
    program = [witness(build), "sound"]
    job = [*build.launch(2)[:-1], "1", *program, ":", "-n", "1", "env", "-u", "LD_PRELOAD", *program]
    done = run(build, *job, options=["--require-guard"])
    assert (done.returncode, done.stdout) == (125, RIGHT)
    assert "--require-guard: rank 1 of 2 ran unguarded" in done.stderr


@on(DEBIAN_OPENMPI)
def test_observing_applies_no_setting(build):
    shown = run(build, "env", options=["--observe"]).stdout
    assert "RMAGUARD_OBSERVE=1\n" in shown
    assert "max_attach" not in shown


@on(DEBIAN_OPENMPI)
def test_observing_logs_a_real_collision(build, compiled, tmp_path):
    """The preload that forces it stands before the guard, and never calls the guard's unlink."""
    program, log = compiled("pair_windows", build=build), tmp_path / "log"
    holding = compiled("held_window_unlink", "-shared", "-fPIC")
    settings = {"RMAGUARD_LOG": log, "SLURM_JOB_ID": "4711", "LD_PRELOAD": holding}
    run(build, *build.launch(4), program, "1", options=["--observe"], **settings)
    lines = Path(log).read_text().splitlines()
    assert lines
    for line in lines:
        assert ": observed window-name-collision job=4711 " in line
        assert line.endswith(f" executable={program}")
