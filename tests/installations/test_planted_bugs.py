"""The one-sided cases notice each bug of programs/planted_bugs.c, as a failure outside the catalogue."""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from builds import DEBIAN_OPENMPI
from driving import ROOT, check
from rmaguard.checking import testbed
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import Runner
from rmaguard.checking.survey import cases_of
from rmaguard.mpi.builds import build_cases
from rmaguard.mpi.families.family import DEFAULT

# A few of the default cases that must see it. They all pass without the bug.
WITNESSES = {
    "put-drops-an-odd-tail": "AnyCount.*/create_put$",
    "put-count-has-16-bits": "AnyCount.*/create_put$",
    "empty-put-writes": "AnyCount.*/create_put$",
    "put-rounds-to-words": "AnyNumberOfBytes.*/create",
    "displacement-has-24-bits": "DisplacementsMayBeLarge/create",
    "proc-null-means-self": "ProcNullChangesNothing/shared",
    "vector-loses-its-stride": "DerivedDatatypes.*/create_put_at_target",
    "true-lower-bound-ignored": "DerivedDatatypes.*/create_put_at_origin",
    "get-from-self-does-nothing": "ARankMayAccessItself/shared",
    "get-overruns-its-buffer": "AnyCount.*/create_get$",
    "rget-ignores-a-resized-extent": "DerivedDatatypes.*/shared_rget_everywhere",
    "lxor-is-bitwise": "Reductions.*/shared_accumulate_one_narrow",
    "max-is-signed": "Reductions.*/shared_accumulate_one_narrow",
    "sum-has-no-carry": "Reductions.*/shared_accumulate_one_signed_64",
    "complex-product-by-parts": "Reductions.*/shared_accumulate_one_complex",
    "float-compared-as-bits": "Reductions.*/shared_accumulate_one_floating",
    "minloc-is-min": "Reductions.*/shared_accumulate_one_dense",
    "accumulate-is-not-atomic": "Contention.*/shared_accumulate",
    "long-accumulate-is-overtaken": "Ordering.*/shared",
    "no-op-replaces": "AnyCount.*/shared_get_accumulate_no_op",
    "result-type-ignored": "DerivedDatatypes.*/shared_get_accumulate_at_result",
    "fetch-gives-the-new-value": "Reductions.*/shared_fetch_and_op_signed_32",
    "fetch-and-add-in-two-steps": "Contention.*/shared_fetch_and_op",
    "swap-without-compare": "CompareAndSwap.*/shared_16",
    "compare-has-32-bits": "CompareAndSwap.*/shared_64",
    "exclusive-is-shared": "Locks.*/allocate_exclusive_at",
    "shared-takes-no-lock": "Locks.*/allocate_exclusive_against_shared",
    "lock-all-takes-no-lock": "Locks.*/allocate_exclusive_against_all",
    "flush-skips-a-put": "Completion.*/shared_flush$",
    "flush-local-keeps-the-buffer": "Completion.*/shared_flush_local$",
    "closing-fence-does-not-wait": "LateRank.*/shared_fence",
    "wait-returns-at-once": "LateRank.*/shared_post_start$",
    "test-says-done": "LateRank.*/shared_post_start_test",
    "base-is-rounded-down": "OwnMemory.*/create",
    "everyone-gets-rank-0s-unit": "TheTargetsUnitCounts/create",
    "window-leaks-a-descriptor": "FreedWindows.*/create",
    "window-leaks-a-mapping": "FreedWindows.*/create",
    "window-leaves-a-file": "FreedWindows.*/create",
    "shared-parts-are-padded": "HasNoGapsBetweenRanks",
    "query-of-proc-null-is-rank-0": "DescribesEachRanksPart/contiguous",
    "group-is-the-worlds": "HasItsCommunicatorsGroup/create",
    "handler-is-not-called": "CallsItsErrorHandler/create",
    "free-keeps-the-window": "FreedWindows.*/allocate",
}


@pytest.fixture(scope="module")
def library(compiled):
    return compiled("planted_bugs", "-shared", "-fPIC", build=DEBIAN_OPENMPI)


@pytest.fixture(scope="module")
def outcomes(debian, catalogue, library):
    build = build_cases(debian, print)
    every_case = cases_of(build)

    def runner_with(bug):
        settings = {"LD_PRELOAD": str(library), "PLANTED_BUG": bug}
        bed = testbed.Testbed(debian, build, catalogue, settings, jobs=4)
        return Runner(bed, every_case, Progress(io.StringIO()))

    innocent = runner_with("none")
    innocent.probe([DEFAULT])

    def run(bug, pattern):
        runner = runner_with(bug)
        runner.probes = innocent.probes
        cases = [case for case in every_case if not case.full and re.search(f"^osc/.*({pattern})", case.name)]
        return runner.run("", [(Setup(DEFAULT), cases)])[0]

    work = {**WITNESSES, "none": "|".join(WITNESSES.values())}
    with ThreadPoolExecutor(3) as pool:
        return dict(zip(work, pool.map(run, work, work.values())))


def test_every_planted_bug_has_a_witness():
    source = (ROOT / "tests/programs/planted_bugs.c").read_text()
    assert set(re.findall(r'planted\("([^"]+)"\)', source)) == set(WITNESSES)


def test_the_witnesses_pass_without_a_bug(outcomes):
    assert [result for result in outcomes["none"] if result.verdict != "pass"] == []


@pytest.mark.parametrize("bug", WITNESSES)
def test_the_bug_is_noticed_as_new(outcomes, bug):
    assert ("fail", None) in {(result.verdict, result.defect) for result in outcomes[bug]}


def test_a_new_fault_shows_in_a_case_that_has_a_known_defect(library):
    planting = ["--env", f"LD_PRELOAD={library}", "--env", "PLANTED_BUG=sum-has-no-carry"]
    only = ["--only", "Reductions.*/create_accumulate_one_signed_64", "--fail-on", "new"]
    assert {r["defect"] for r in check(DEBIAN_OPENMPI, *only)[1]["results"] if not r["guarded"]} == {
        "rdma-short-accumulate"
    }
    done, document = check(DEBIAN_OPENMPI, *only, *planting)
    assert done.returncode == 1
    assert document["results"][0]["defect"] is None
    assert "MPI_SUM on MPI_INT64_T" in document["results"][0]["detail"]
