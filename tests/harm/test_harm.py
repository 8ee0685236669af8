"""Holds every mend to its promises, by running jobs with and without the guard.

No test measures time. A job shows a wait by having one rank stay outside MPI until another has got past the
call, so a new wait is a job that never ends.
"""

import functools
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import cycle
from pathlib import Path

import pytest
from jobs import compare_job
from metering import GUARDED, OBSERVED, UNGUARDED, Guard, build_meter, under
from table import EVERY_MEND, Cured, Promise, Spared, rows, runs_by_default

from builds import OPENMPI_6
from driving import RMAGUARD, ROOT, execute
from namespaces import needs_namespaces
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.catalogue.mends import load_mends
from rmaguard.system.simulated_hosts import host_names, simulated_hosts

pytestmark = pytest.mark.apart

HERE = Path(__file__).parent
CATALOGUE = load_catalogue()
# The mends whose defects end in a message of their own, or in leftovers.
UNOBSERVED = {"keep-session", "reserve-pages", "raise-descriptor-limit", "early-unlink", "session-parents"}
WITH_FAILING_WRITES = {
    *("recovery", "gathered", "stops_at_short_count", "superseded"),
    *("file_for_each_thread", "resources", "halved_sieve", "external32_cut_short"),
}
SECONDS_TO_HANG = 60
SECONDS_FOR_A_KNOWN_HANG = 5
# The cure of sm-threaded-sends-hang, which has no mend.
WITHOUT_FAST_BOXES = {"OMPI_MCA_btl_sm_fbox_max": "0"}


def each(kind):
    def case(row, build):
        marks = [pytest.mark.skipif(not build.wrapper.exists(), reason=f"{build.name} is not installed")]
        marks += [] if runs_by_default(row, build) else [pytest.mark.full]
        marks += [needs_namespaces] * (row.hosts > 1)
        settings = [
            value for name, value in row.settings.items() if re.search("_osc$|_io$|copy|ENABLE", name)
        ]
        absent = [f"without-{rank}" for rank in getattr(row, "without_guard", ())]
        words = [*row.job.split(), *["large"] * row.has_large_counts, *settings, *absent, build.name]
        return pytest.param(row, build, marks=marks, id="-".join(words))

    cases = [case(row, build) for row in rows() if isinstance(row, kind) for build in row.builds]
    return pytest.mark.parametrize(("row", "build"), cases)


@pytest.fixture(scope="module")
def launch(compiled, tmp_path_factory):
    def program(name, build, *flags):
        sources = (name, f"../harm/programs/{name}", f"../../defects/reproducers/{name}")
        source = next(source for source in sources if (ROOT / f"tests/programs/{source}.c").exists())
        return compiled(source, *flags, build=build, output=f"harm-{name}-{build.name}-{hash(flags)}")

    @functools.cache
    def guard(build):
        words = [*RMAGUARD, "run", "--mpi", build.wrapper]
        subprocess.run([*words, "--", "true"], check=True)  # It may have to build.
        return words

    def prepare(row, build, guarded, options=(), meter=None, scale=1, hangs=False, **more):
        """Gives a function that runs the job."""
        name, *arguments = row.job.split()
        header = ["-include", HERE / "programs/large_counts.h"] * row.has_large_counts + [f"-DSCALE={scale}"]
        rank = [
            program(name, build, "-w", "-pthread", "-rdynamic", "-ldl", *header, *row.libraries),
            *arguments,
        ]
        rank = under(meter, *rank) if meter else rank
        if row.preload:
            preloads = ":".join(
                str(program(name, build, "-shared", "-fPIC", "-ldl")) for name in row.preload.split()
            )
            rank = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@";', preloads, *rank]
        launcher = build.launch(row.ranks, host_names(row.hosts) if row.hosts > 1 else ())
        job = [*launcher, *rank]
        if absent := getattr(row, "without_guard", ()):
            ranks = [["env", "-u", "LD_PRELOAD"] * (number in absent) + rank for number in range(row.ranks)]
            if row.hosts > 1:
                ranks = [["-host", host, *each] for host, each in zip(cycle(host_names(row.hosts)), ranks)]
            job = [*launcher[:-2], *(word for each in ranks for word in (":", "-n", "1", *each))]
            job.remove(":")
        folder = tmp_path_factory.mktemp("job")
        log = folder.with_suffix(".log")
        settings = {
            **build.settings(is_simulated=row.hosts > 1),
            "OMPI_MCA_odls_base_sigkill_timeout": "0",
            "RMAGUARD_LOG": log,
            **(WITHOUT_FAST_BOXES if build == OPENMPI_6 and {"threads", "multiple"} & {*arguments} else {}),
            **{name: value.replace("$PWD", str(folder)) for name, value in row.settings.items()},
            **more,
        }
        command = [
            *([*guard(build), *options, "--"] if guarded else ()),
            "timeout",
            "-k",
            "5",
            SECONDS_FOR_A_KNOWN_HANG if hangs else SECONDS_TO_HANG,
            *job,
        ]

        def run():
            with simulated_hosts(row.hosts, []) if row.hosts > 1 else nullcontext() as hosts:
                way_in = hosts.on_first(folder) if hosts else []
                done = execute(*way_in, *command, env=settings, cwd=folder, stdin=subprocess.DEVNULL)
            done.log = log.read_text() if log.exists() else ""
            # Without its mend a job may corrupt its heap, and then end in any way.
            assert "RMAGUARD_DISABLE" in more or done.returncode != 124, (
                f"it hangs, {'' if guarded else 'un'}guarded:\n{done.stdout}{done.stderr}"
            )
            return done

        return run

    return prepare


@functools.cache
def libraries_of(build):
    return Guard(build.wrapper).libraries


def both(build, *jobs):
    """Side by side, unless the ranks spin while they wait."""
    with ThreadPoolExecutor(2 if re.search(r"openmpi-(4\.1|5|6)", build.name) else 1) as pool:
        return list(pool.map(lambda job: job(), jobs))


def outcome(done):
    """A launcher's and a library's own lines name processes and hosts. The programs' start with a rank."""
    return done.returncode, sorted(re.findall(r"(?m)^rank \d+:.*", done.stdout))


def has_fired(mend, done):
    """A job that aborts logs no counts, but has been told."""
    defects = (d.name for d in CATALOGUE for cure in d.cures if mend in cure.mends and cure.is_partial)
    has_told = mend.startswith("tell-") and any(f"cannot cure {name} in " in done.stderr for name in defects)
    return has_told or re.search(rf"pid \d+: {mend}( fired|:)", done.log)


@each(Spared)
def test_a_job_that_was_right_ends_the_same(row, build, launch):
    log = {} if row.fires else {"RMAGUARD_LOG": "0"}  # With a log, the shim also counts.
    bare, guarded = both(build, launch(row, build, guarded=False), launch(row, build, guarded=True, **log))
    assert bare.returncode == row.status, f"it is not right unguarded:\n{bare.stdout}{bare.stderr}"
    assert outcome(bare)[1] or row.status != 0, "it prints nothing to compare"
    assert outcome(guarded) == outcome(bare), guarded.stderr
    assert "stand aside" not in guarded.stderr
    assert "leaked handle" not in guarded.stderr or "leaked handle" in bare.stderr
    assert row.fires or not re.fullmatch(r"tell-\S+", row.mends) or "cannot cure" not in guarded.stderr
    assert [mend for mend in row.mends.split() if row.fires and not has_fired(mend, guarded)] == []


@each(Cured)
def test_a_mend_fires_and_its_job_is_red_without_it(row, build, launch):
    jobs = [launch(row, build, guarded=True)]
    if row.is_red_without:
        jobs.append(launch(row, build, guarded=True, hangs=row.hangs_without, RMAGUARD_DISABLE=row.mends))
    guarded, *without = both(build, *jobs)
    assert guarded.returncode == 0, guarded.stdout + guarded.stderr
    assert [mend for mend in row.mends.split() if not has_fired(mend, guarded)] == []
    assert 0 not in [done.returncode for done in without]


@pytest.fixture(scope="module")
def meter(tmp_path_factory):
    return build_meter(tmp_path_factory.mktemp("meter"))


@pytest.mark.full
@pytest.mark.parametrize("scale", [1, 10])
@each(Spared)
def test_a_job_that_was_right_has_the_same_footprint(row, build, scale, launch, meter, tmp_path):
    if WITH_FAILING_WRITES & set(row.job.split()):
        pytest.skip("some of its writes fail, which the guard has to follow and to tell")

    def run(mode, settings):
        log = {"RMAGUARD_LOG": tmp_path / "footprint-log" if mode == GUARDED else "0"}
        options = ["--observe"] * (mode == OBSERVED)
        return launch(row, build, mode != UNGUARDED, options, meter, scale, **settings, **log)()

    # The collective mends say that they are off, and one may then tell of a call that it cannot cure.
    lines = (1, 2) if row.without_guard else (1,) if "stripped" in row.job else ()
    told = {f"lines: 0 unguarded, {count} guarded" for count in lines}
    assert set(compare_job(run, libraries_of(build), outcome)) <= told


@pytest.mark.full
@each(Cured)
def test_observing_names_a_defect_of_the_mend_and_does_not_cure_it(row, build, launch, catalogue):
    mends = set(row.mends.split())
    if not row.is_red_without or row.hangs_without or mends <= UNOBSERVED:
        pytest.skip("it may hang or pass unguarded, or its defect is not counted")
    done = launch(row, build, True, ["--observe"])()
    defects = {defect.name for defect in catalogue for cure in defect.cures if mends & set(cure.mends)}
    assert (done.returncode != 0, "fired" in done.log) == (True, False)
    named = set(re.findall(r"(?m)^  ([a-z0-9-]+)  +(?:could|seen to) go wrong", done.stderr))
    assert bool(defects & named) == row.is_exposed, done.stderr


def test_the_rows_name_mends_and_hold_the_whole_guard_to_each_promise():
    """test_every_mend_is_needed.py sees that they leave no mend out."""
    assert {name for row in rows() for name in row.mends.split()} <= {
        EVERY_MEND,
        *(m.name for m in load_mends()),
    }
    whole = [row for row in rows() if isinstance(row, Spared) and row.mends == EVERY_MEND and not row.full]
    assert {row.promise for row in whole} == set(Promise)
