"""Each file of defects/reproducers shows its defect when it is built and launched as it says."""

import re
import shlex
from contextlib import contextmanager, nullcontext

import pytest

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, INTEL, OPENMPI_4_0, OPENMPI_5, OPENMPI_6, on
from driving import RMAGUARD, ROOT, execute
from namespaces import needs_namespaces
from rmaguard.catalogue.reproducers import read_reproducer
from rmaguard.system.simulated_hosts import host_names, simulated_hosts

REPRODUCERS = ROOT / "defects/reproducers"
MPICH_3, MPICH_5, OPENMPI_3 = (
    next(build for build in BUILDS if build.name == f"conda-{release}")
    for release in ("mpich-3.4.3", "mpich-5.0.2", "openmpi-3.1.4")
)

# For each defect, a build that has it, and one that has not if there is any.
AFFECTED_AND_SOUND = {
    "close-error-lost": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "comma-in-tmpdir": (DEBIAN_OPENMPI, OPENMPI_5),
    "intel-packs-padded-pairs": (INTEL, DEBIAN_MPICH),
    "intel-short-write-lost": (INTEL, DEBIAN_MPICH),
    "large-count-cut-to-int": (OPENMPI_6, None),
    "mpich-large-count-cut-to-int": (DEBIAN_MPICH, MPICH_5),
    "mpich-long-fetch-cut-short": (MPICH_5, DEBIAN_MPICH),
    "mpich-no-communicator-left": (DEBIAN_MPICH, MPICH_3),
    "mpich-request-completes-early": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "mpich-request-mixes-atomic-writes": (DEBIAN_MPICH, None),
    "mpich-short-int-fetch": (MPICH_5, DEBIAN_OPENMPI),
    "mpich-spawned-shared-window": (MPICH_3, DEBIAN_OPENMPI),
    "mpich-start-takes-any-post": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "mpich-unsigned-compared-signed": (DEBIAN_MPICH, MPICH_5),
    "mpich-window-base-rounded": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "offset-compared-unsigned": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-byte-offset-overflows": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-counts-past-end": (DEBIAN_OPENMPI, None),
    "ompio-deferred-pointer": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-external32": (DEBIAN_OPENMPI, None),
    "ompio-failed-read": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-ignores-atomic-mode": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-large-view-misplaces": (OPENMPI_4_0, DEBIAN_OPENMPI),
    "ompio-loses-failed-writes": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-overlapping-reads": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-pointers-in-bytes": (OPENMPI_3, DEBIAN_OPENMPI),
    "ompio-preallocate-overwrites": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-seeks-wrong-end": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-sieve-loses-writes": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-sieve-meets-long-piece": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-sieve-skips-read": (OPENMPI_5, DEBIAN_OPENMPI),
    "ompio-sieve-without-locks": (OPENMPI_5, OPENMPI_4_0),
    "ompio-split-semaphore": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-staged-count-unset": (OPENMPI_6, DEBIAN_OPENMPI),
    "ompio-two-phase-buffers": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ompio-write-returns-early": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "padded-pair-reductions": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "pt2pt-long-fetch-misplaces": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "pt2pt-lower-bound": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "rdma-flush-all-skips-locks": (OPENMPI_5, DEBIAN_MPICH),
    "rdma-own-unit-unset": (OPENMPI_5, MPICH_5),
    "rdma-short-accumulate": (DEBIAN_OPENMPI, OPENMPI_4_0),
    "rdma-uneven-nodes": (DEBIAN_OPENMPI, OPENMPI_5),
    "request-cut-at-2-gib": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-atomic-write-unlocked": (DEBIAN_MPICH, None),
    "romio-counts-past-end": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-end-before-view": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-external32": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-misreads-datatypes": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-pointer-at-block-end": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-request-size-cut-to-int": (DEBIAN_OPENMPI, OPENMPI_5),
    "romio-sieve-loses-writes": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "romio-status-left-unset": (DEBIAN_MPICH, DEBIAN_OPENMPI),
    "shared-query-rounds-up": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "sm-nocheck-wait-early": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "stride-of-minus-one": (DEBIAN_OPENMPI, DEBIAN_MPICH),
    "ucx-atomics-by-width": (DEBIAN_OPENMPI, MPICH_5),
    "ucx-emulated-transfers-unfinished": (DEBIAN_OPENMPI, MPICH_5),
    "ucx-fetch-overtaken": (OPENMPI_5, DEBIAN_MPICH),
    "ucx-origin-datatype": (DEBIAN_OPENMPI, MPICH_5),
    "ucx-query-of-proc-null": (OPENMPI_5, DEBIAN_MPICH),
    "unsigned-long-compared-signed": (DEBIAN_OPENMPI, OPENMPI_5),
    "window-name-collision": (DEBIAN_OPENMPI, OPENMPI_5),
}
# The same for the defects that stop a job: with a crash, an error or a hang.
STOPPED_AND_SOUND = {
    "mpich-failed-request-hangs": (MPICH_5, OPENMPI_6),
    "mpich-miscounts-pieces": (MPICH_5, DEBIAN_MPICH),
    "mpich-nocheck-leaks-lock": (MPICH_5, OPENMPI_6),
    "mpich-threads-meet-in-first-access": (MPICH_5, DEBIAN_MPICH),
    "ompio-empty-type-crash": (OPENMPI_6, MPICH_5),
    "ompio-failed-request": (OPENMPI_6, MPICH_5),
    "ompio-refuses-internal": (OPENMPI_6, MPICH_5),
    "ompio-request-past-end-hangs": (OPENMPI_6, MPICH_5),
    "ompio-sync-refused": (OPENMPI_6, MPICH_5),
    "refused-attach-keeps-lock": (OPENMPI_6, MPICH_5),
    "regions-not-joined": (OPENMPI_6, MPICH_5),
    "romio-failed-read-hangs": (MPICH_5, None),
    "romio-failed-write-hangs": (MPICH_5, OPENMPI_6),
    "sm-test-makes-no-progress": (OPENMPI_6, MPICH_5),
    "ucx-many-requests-crash": (OPENMPI_5, MPICH_5),
}
EVERY_PAIR = AFFECTED_AND_SOUND | STOPPED_AND_SOUND
# A program can make these races likely, but cannot force them.
UNFORCED = {"ompio-split-semaphore", "ucx-emulated-transfers-unfinished"}
LARGE = {"mpich-large-count-cut-to-int", "request-cut-at-2-gib", "romio-request-size-cut-to-int"}
# No mend can cure these within its rules.
TOLD = {
    *("ompio-large-view-misplaces", "ompio-deferred-pointer", "romio-atomic-write-unlocked"),
    *("ompio-counts-past-end", "ompio-external32", "ompio-staged-count-unset", "romio-external32"),
    *("romio-pointer-at-block-end", "romio-sieve-loses-writes", "mpich-request-mixes-atomic-writes"),
    *("romio-request-size-cut-to-int", "mpich-large-count-cut-to-int", "pt2pt-long-fetch-misplaces"),
    "ompio-sieve-meets-long-piece",
}
WITHOUT_REPRODUCER = {
    "ompio-lacks-current-displacement": "observing sees only the lost writes, which have their own",
    "mpich-misreads-array-sections": "it is in Fortran, and test_languages.py runs it",
    "mpich-small-put-arrives-late": "it takes two hosts with two ranks each, and observing cannot count puts",
}


def launch_line(name):
    return read_reproducer(REPRODUCERS / f"{name}.c").launch


@contextmanager
def prepared(name, build, directory):
    """Builds it, and gives a function that runs a command where its launch line works."""
    reproducer = read_reproducer(REPRODUCERS / f"{name}.c")
    count = reproducer.hosts
    (directory / f"{name}.c").write_bytes(reproducer.source)
    built = execute(*build.compiler(f"{name}.c", "-o", "reproducer"), cwd=directory)
    assert (built.returncode, built.stderr) == (0, "")

    # The launch line gives the count of ranks itself.
    *launcher, _, _ = build.launch(4, host_names(count or 0))
    mpiexec = directory / "mpiexec"
    seconds = 20 if name in STOPPED_AND_SOUND else 120
    mpiexec.write_text(f'#!/bin/sh\nexec timeout -k 2 {seconds} {shlex.join(launcher)} "$@"\n')
    mpiexec.chmod(0o755)
    settings = {
        **build.settings(is_simulated=bool(count)),
        "OMPI_MCA_odls_base_sigkill_timeout": "0",  # or each failing job ends with a pause of seconds
        "PATH": f"{directory}:/usr/bin:/bin",
        "TMPDIR": directory,
    }
    with simulated_hosts(count, []) if count else nullcontext() as hosts:
        way_in = hosts.on_first(directory) if hosts else []
        yield lambda *command: execute(*way_in, *command, env=settings, cwd=directory)


def reproduce(name, build, directory):
    with prepared(name, build, directory) as run:
        return run("sh", "-c", launch_line(name))


def trial(name, build):
    marks = [*on(build).args[1][0].marks, *([pytest.mark.full] if name in UNFORCED | LARGE else [])]
    marks += [needs_namespaces] if read_reproducer(REPRODUCERS / f"{name}.c").hosts else []
    return pytest.param(name, build, id=f"{name}-{build.name}", marks=marks)


on_affected_builds = pytest.mark.parametrize(
    ("name", "build"), [trial(name, affected) for name, (affected, _) in AFFECTED_AND_SOUND.items()]
)


@on_affected_builds
def test_observing_names_a_reproducers_defect_and_the_guard_cures_it_or_tells(name, build, tmp_path):
    with prepared(name, build, tmp_path) as run:
        done = run(*RMAGUARD, "run", "--mpi", build.wrapper, "--observe", "--", "sh", "-c", launch_line(name))
        assert re.search(r"(?m)^WRONG: .*expected .*found ", done.stdout), done.stdout + done.stderr
        assert re.search(rf"(?m)^  {name} +(could|seen to) go wrong", done.stderr), done.stderr
        if name in TOLD:
            guarded = run(*RMAGUARD, "run", "--mpi", build.wrapper, "--", "sh", "-c", launch_line(name))
            assert f"cannot cure {name} in " in guarded.stderr
            assert ("To cure" in done.stderr) == (name == "ompio-counts-past-end")
            return
        cured = run(*RMAGUARD, *shlex.split(re.search(r"To cure just \w+:  rmaguard (.*)", done.stderr)[1]))
    assert (cured.returncode, "OK" in cured.stdout.splitlines()) == (0, True), cured.stdout + cured.stderr


@pytest.mark.full
@on_affected_builds
def test_a_reproducer_shows_its_defect(name, build, tmp_path):
    done = reproduce(name, build, tmp_path)

    assert re.search(r"(?m)^WRONG: .*expected .*found ", done.stdout), done.stdout + done.stderr
    assert done.returncode not in (0, 124)  # 124 is timeout's


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "build"), [trial(name, stopped) for name, (stopped, _) in STOPPED_AND_SOUND.items()]
)
def test_a_reproducer_is_stopped_by_its_defect(name, build, tmp_path, catalogue):
    done = reproduce(name, build, tmp_path)

    (defect,) = (defect for defect in catalogue if defect.name == name)
    symptoms = {symptom for signature in defect.signatures for symptom in signature.symptoms}
    assert (done.returncode != 0, "OK" in done.stdout.splitlines()) == (True, False), done.stdout
    has_hung = done.returncode in (124, 137)  # from timeout
    assert symptoms & ({"hang"} if has_hung else {"crash", "error"}), done.stdout + done.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "build"), [trial(name, sound) for name, (_, sound) in EVERY_PAIR.items() if sound]
)
def test_a_reproducer_passes_on_a_sound_library(name, build, tmp_path):
    done = reproduce(name, build, tmp_path)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "OK" in done.stdout.splitlines()


def test_every_wrong_data_defect_has_a_reproducer_or_a_reason(catalogue):
    wrong_data = {
        defect.name
        for defect in catalogue
        if defect.verdict == "fail" and any("wrong data" in each.symptoms for each in defect.signatures)
    }
    files = {path.stem for path in REPRODUCERS.glob("*.c")}

    assert files == set(EVERY_PAIR)
    assert wrong_data - files == set(WITHOUT_REPRODUCER)


def test_every_launch_line_starts_the_reproducer_with_mpiexec():
    for name in EVERY_PAIR:
        assert re.search(r"\bmpiexec .*\./reproducer\b", launch_line(name)), name
