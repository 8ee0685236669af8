"""What the system under MPI sees of a job is the same with the guard, but for what a mend declares.

tests/harm/test_harm.py does the same for its rows.
"""

import re
from collections import Counter
from dataclasses import replace

import pytest
from cases import Metered, compare_cases, compare_explorers_programs
from declarations import declarations, undeclared
from generator import Generator
from hypothesis import given, strategies
from jobs import compare_job
from metering import GUARDED, HERE, Guard, build_meter, under
from search import Finding, Search, World, default_storage, parse_finding

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, conda, on
from driving import ROOT, execute
from rmaguard.catalogue.mends import load_mends
from rmaguard.mpi.builds import build_cases, build_explorer
from rmaguard.mpi.installation import find_installation

FOUR = (DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5, conda("mpich-5.0.2", full=True))
KINDS = {
    *("opens", "reads", "writes", "locks", "sizes", "resizes", "syncs"),
    *("messages", "collectives", "descriptors", "memory", "lines"),
}


def test_each_declaration_is_a_mends_and_names_what_is_counted():
    watches = {path.stem.replace("_", "-") for path in ROOT.glob("shim/calls/*/watches/*")}
    assert set(declarations()) <= {mend.name for mend in load_mends()} | watches
    for declaration in declarations().values():
        assert set(declaration) <= {"adds", "guarded", "observed", "worst"}
        occasions = [*declaration.get("guarded", {}).values(), *declaration.get("observed", {}).values()]
        assert set(declaration.get("adds", {})).union(*occasions) <= {*KINDS, "segment_calls"}


def test_a_mend_may_change_only_what_it_declares_and_only_when_it_fires():
    bare = Counter(writes=10, written_bytes=100, locks=4, locked_bytes=1 << 40)

    def found(fired=0, **changes):
        counts = Counter({**bare, **changes, "fired write-without-sieve": fired})
        return set(undeclared([bare], [counts], GUARDED))

    assert found(fired=2, writes=12, written_bytes=90) == set()
    assert found(fired=2, writes=13) == found(writes=11) == {"writes"}
    assert found(fired=2, locks=3) == {"locks"}
    assert found(locked_bytes=8) == {"locked_bytes"}


@given(strategies.integers(0, 1 << 24), strategies.sampled_from([1, 10]))
def test_a_finding_is_read_back_as_it_was_printed(seed, scale):
    world, program = World(3, (("OMPI_MCA_io", "^ompio"),)), Generator(seed, 7, scale, True).program()
    text = str(Finding(GUARDED, "locks", "locks: 1 unguarded, 2 guarded", (), world, program))
    assert parse_finding(text) == parse_finding("\ufeff" + text.replace("\n", " \r\n")) == (world, program)


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_the_meter_sees_each_way_in_which_the_shim_can_reach_a_file(build):
    metered = set(re.findall(r"HOOK(?:_64)?\((\w+),", (HERE / "meter.c").read_text()))
    for library in Guard(build.wrapper).libraries:
        used = set(re.findall(r" U (\w+)", execute("nm", "--dynamic", library).stdout))
        of_files = {
            name
            for name in used
            if re.search("open|read(?!_|link)|write|stat|^f?lock|alloca|trunc|seek|sync", name)
        }
        assert "syscall" in used
        assert {name.removesuffix("64") for name in of_files} - metered - {"dlopen"} == set()
        assert not re.search(r"\tsyscall\s*\n", execute("objdump", "--disassemble", library).stdout)


@on(DEBIAN_OPENMPI)
def test_each_kind_of_trace_of_a_planted_mend_is_found(build, compiled, tmp_path):
    guard, plant = Guard(build.wrapper), compiled("planted_footprint", "-shared", "-fPIC", build=build)
    rank = under(f"{plant}:{build_meter(tmp_path)}", compiled("empty_job", build=build))

    def run(mode, settings):
        job = [*guard.prefix(mode, tmp_path), *build.launch(1), *rank]
        return execute(*job, env={**build.settings(), **settings}, cwd=tmp_path)

    found = compare_job(run, guard.libraries, lambda done: done.returncode, [GUARDED])
    assert {sentence.partition(":")[0] for sentence in found} == KINDS


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_some_generated_programs_leave_no_trace(build, tmp_path):
    search = Search(build, Guard(build.wrapper), tmp_path, default_storage())
    programs = [Generator(3, number, 1, False).program() for number in range(16)]
    found = search.compare(World(3 if build == DEBIAN_OPENMPI else 2), programs)
    assert [str(finding) for finding in found] == []
    assert search.compared >= 8 and search.fired


@on(*(replace(build, full="debian" not in build.name) for build in FOUR))
def test_the_delicate_programs_leave_no_trace(build, tmp_path):
    search, worlds = Search(build, Guard(build.wrapper), tmp_path, default_storage()), {}
    for text in (HERE / "delicate.txt").read_text().split("\nend\n")[:-1]:
        world, program = parse_finding(f"{text}\nend")
        # Only ompio has an algorithm of its own for over two ranks.
        if world.ranks == 2 or "openmpi" in build.name:
            worlds.setdefault(world, []).append(program)
    assert [str(finding) for each in worlds.items() for finding in search.compare(*each)] == []
    assert search.compared > search.programs / 2


@pytest.mark.full
@pytest.mark.apart
@on(*FOUR)
def test_ten_minutes_of_generated_programs_leave_no_trace(build):
    done = execute(ROOT / "scripts/footprint", "--mpi", build.wrapper, "--seconds", 600, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.full
@pytest.mark.apart
@on(*FOUR)
@pytest.mark.parametrize("folder", ["io", "osc", "shmem", "vader"])
@pytest.mark.parametrize("size", ["usual", "large"])
def test_the_cases_leave_no_trace(build, folder, size, catalogue, tmp_path):
    """The large cases are those of `check --full`, which move gigabytes or make thousands of windows."""
    installation = find_installation(str(build.wrapper))
    cases = build_cases(installation, print)
    testbed = Metered(installation, cases, catalogue, jobs=2, meter=build_meter(tmp_path))
    compared, found = compare_cases(
        testbed, lambda case: case.name.startswith(f"{folder}/") and case.full == (size == "large")
    )
    assert not found, "\n".join(found)
    assert compared > 0 or folder in ("shmem", "vader") or size == "large"


@pytest.mark.full
@pytest.mark.apart
@on(*FOUR)
def test_the_explorers_programs_on_windows_leave_no_trace(build, catalogue, tmp_path):
    installation = find_installation(str(build.wrapper))
    testbed = Metered(
        installation, build_explorer(installation, print), catalogue, meter=build_meter(tmp_path)
    )
    (tmp_path / "rules").touch()
    results = [compare_explorers_programs(testbed, 2, seed, tmp_path / "rules", 200) for seed in range(8)]
    assert (sum(count for count, _ in results) > 8, [found for _, found in results if found]) == (True, [])
