"""The cases of io/ notice each bug of programs/planted_file_bugs.c.

They run under the guard, which takes the library's own defects out of the way.
"""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from builds import DEBIAN_OPENMPI
from driving import ROOT
from rmaguard.checking import testbed
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import Runner
from rmaguard.checking.survey import cases_of
from rmaguard.mpi.builds import build_cases
from rmaguard.mpi.families.family import DEFAULT

WITNESSES = {
    "offset-has-30-bits": "PastFourGibibytes.*/explicit_offset_independent_plain",
    "explicit-write-moves-the-pointer": "EveryCall.*/explicit_offset_independent_strided",
    "empty-write-leaves-the-status": "NoData.*/explicit_offset_independent",
    "read-overruns-its-buffer": "EveryCall.*/explicit_offset_independent_plain",
    "read-counts-past-the-end": r"EndOfFile\..*/explicit_offset_independent_plain",
    "failed-read-succeeds": "ReadFaults.*/explicit_offset_independent",
    "request-leaves-the-pointer": "EveryCall.*/individual_nonblocking_plain",
    "split-write-is-one-late": "EveryCall.*/explicit_offset_split_plain",
    "ordered-write-goes-backwards": "EveryCall.*/shared_collective_plain",
    "collective-write-sieves": "Aggregators.*/reversed",
    "view-ends-with-its-data": "FileTypes.ServeAsViews/resized_of_int",
    "displacement-is-in-whole-words": "FileViews",
    "external32-is-native": "External32Calls.*/explicit_offset_independent",
    "seek-goes-only-forward": "Seeks.*/individual_small_file",
    "shared-seek-is-skipped": "Seeks.*/shared_small_file",
    "truncation-rewinds": "FileSize",
    "preallocation-truncates": "SmallPreallocation",
    "atomic-mode-is-ignored": "AtomicMode.*/explicit_offset_independent",
    "append-is-ignored": "AppendMode",
    "close-does-not-delete": "FileModes",
    "name-with-a-space-is-not-deleted": "FileNames.*/spaces",
    "byte-offset-takes-28-bits": "LargeViews.Give.*/one_block_of_5_gib",
    "cost-model-divides-by-zero": "FloatingPointTraps.*/plain",
    "view-leaks-a-block": "LongJobs.*/set_view",
    "view-leaks-a-descriptor": "LongJobs.*/set_view",
    "other-thread-writes-at-the-start": "ThreadsOnAFile.*/explicit_offset_independent",
    "lock-is-local": "SharedFileSystem.HoldsALock",
    "size-is-cached": "SharedFileSystem.ShowsEveryRank",
    "section-lacks-its-end": "ArraySections.*/use_mpi_write",
}
OTHER_OUTCOMES = {
    "lock-is-local": ("hazard", "wrong data"),
    "size-is-cached": ("hazard", "wrong data"),
    "cost-model-divides-by-zero": ("fail", "crash"),
    "view-leaks-a-block": ("hazard", "leak"),
    "view-leaks-a-descriptor": ("fail", "leak"),
}


@pytest.fixture(scope="module")
def outcomes(debian, catalogue, compiled):
    library = compiled("planted_file_bugs", "-shared", "-fPIC", build=DEBIAN_OPENMPI)
    build = build_cases(debian, print)
    every_case = cases_of(build)

    def runner_with(bug):
        settings = {"LD_PRELOAD": str(library), "PLANTED_BUG": bug}
        return Runner(
            testbed.Testbed(debian, build, catalogue, settings, jobs=4), every_case, Progress(io.StringIO())
        )

    innocent = runner_with("none")
    innocent.probe([DEFAULT])

    def run(bug, pattern):
        runner = runner_with(bug)
        runner.probes = innocent.probes
        cases = [case for case in every_case if not case.full and re.match(f"io/({pattern})", case.name)]
        return runner.run("", [(Setup(DEFAULT, guarded=True), cases)])[0]

    work = {**WITNESSES, "none": "|".join(WITNESSES.values())}
    with ThreadPoolExecutor(3) as pool:
        return dict(zip(work, pool.map(run, work, work.values())))


def test_every_planted_bug_has_a_witness():
    source = (ROOT / "tests/programs/planted_file_bugs.c").read_text()
    assert set(re.findall(r'planted\("([^"]+)"\)', source)) == set(WITNESSES)


def test_the_witnesses_pass_without_a_bug(outcomes):
    assert [result.verdict for result in outcomes["none"]] == ["pass"] * len(set(WITNESSES.values()))


@pytest.mark.parametrize("bug", WITNESSES)
def test_the_bug_is_noticed(outcomes, bug):
    expected = OTHER_OUTCOMES.get(bug, ("fail", "wrong data"))
    assert [(result.verdict, result.symptom) for result in outcomes[bug]] == [expected]
