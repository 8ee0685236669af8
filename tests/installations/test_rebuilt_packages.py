"""docs/rebuilding.md from end to end: Debian's packages with the exported patches, in a private root."""

import os
import re
import sys

import pytest

import unguarded_check
from applications import NAMES, command_of
from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from debian_packages import built_with_patches, private_root, succeeds
from driving import RMAGUARD, ROOT
from rmaguard.results.comparison import BROKE, UNTESTED, compare, describe_group, grouped
from rmaguard.results.result_file import read_installations

pytestmark = [pytest.mark.full, pytest.mark.skipif(os.getuid() != 0, reason="installing packages needs root")]
BUILDS = {"openmpi": DEBIAN_OPENMPI, "mpich": DEBIAN_MPICH}
# docs/rebuilding.md has the reason for each.
STILL_WRONG = {
    "openmpi": {"ompio-deferred-pointer", "ompio-external32", "romio-external32", "sieve-undoes-other-open"},
    "mpich": {"sieve-undoes-other-open"},
}
# These differ from run to run without the patches too: by the moment at which PMIx makes a file of its store
# or UCX maps a segment, and by the bytes before osc/ucx's table of regions.
BY_CHANCE = re.compile(
    r"FaultSweep.*/launcher-|(Collision|DisjointGroups|SizesMayDiffer.*/dynamic).* \[osc=ucx\]"
)


@pytest.fixture(scope="module", params=BUILDS)
def rebuilt(request, tmp_path_factory):
    """The package's name, and the words that run a command with its patched build."""
    scratch = tmp_path_factory.mktemp("root")
    with private_root(built_with_patches(request.param, scratch), scratch) as inside:
        yield request.param, [*inside, "env", f"RMAGUARD_CACHE={scratch}/cache"]


def checked(way_in, package, file, *more):
    arguments = ["check", "--mpi", BUILDS[package].wrapper, "--json", file, "--fail-on", "new", *more]
    succeeds(*way_in, *RMAGUARD, *arguments)
    return read_installations(file)[0]


def test_little_is_left_wrong_and_nothing_regresses(rebuilt, catalogue, tmp_path):
    package, inside = rebuilt
    script, mpi = [sys.executable, unguarded_check.__file__], BUILDS[package].wrapper
    succeeds(*inside, *script, mpi, tmp_path / "after.json", env={"PYTHONPATH": ROOT / "scripts"})
    # Only a case that does not pass can have regressed.
    after = [r for r in read_installations(tmp_path / "after.json")[0].results if r.verdict != "pass"]
    assert {result.defect for result in after if result.symptom == "wrong data"} == STILL_WRONG[package]
    after = [result for result in after if not BY_CHANCE.search(f"{result.case} [{result.configuration}]")]
    before = unguarded_check.again(mpi, after)
    changes = compare(before, after, {defect.name for defect in catalogue if defect.is_intermittent})
    changes = [change for change in changes if change.new]
    assert [describe_group(group) for kind in (BROKE, UNTESTED) for group in grouped(changes, kind)] == []


def test_after_a_check_run_needs_fewer_mends(rebuilt, tmp_path):
    package, inside = rebuilt
    way_in = [*inside, "RMAGUARD_SAVED_CHECK="]
    assert checked(way_in, package, tmp_path / "r.json").harmed == []
    run = [*RMAGUARD, "run", "--mpi", BUILDS[package].wrapper, "--", "printenv", "RMAGUARD_NEEDED"]
    few, many = (set(succeeds(*words, *run).stdout.strip().split(",")) for words in (way_in, inside))
    assert few < many


def test_the_mends_of_the_release_do_no_harm(rebuilt, tmp_path):
    """A check of named cases is not saved, so it guards as for a user who has made none."""
    package, inside = rebuilt
    assert checked(inside, package, tmp_path / "r.json", "--only", "^(osc|io)/").harmed == []


@pytest.mark.parametrize("name", NAMES)
def test_real_software_is_right_unguarded(rebuilt, name, tmp_path):
    package, inside = rebuilt
    if package != "openmpi":
        pytest.skip("Debian builds it for Open MPI")
    job = [*DEBIAN_OPENMPI.launch(4), *command_of(name, tmp_path, meets_a_defect=True)]
    before, after = (
        succeeds(*way_in, *job, env=DEBIAN_OPENMPI.settings(), cwd=tmp_path) for way_in in ([], inside)
    )
    assert ("rank 0: wrong" in before.stdout, "wrong\n" in after.stdout) == (name != "LAMMPS", False)
