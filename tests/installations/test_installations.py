"""A whole check of each installation gives exactly what the catalogue has measured there."""

import functools
import json
import os
import re
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import jsonschema
import pytest

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import ROOT, check, rmaguard, words
from held_memory import most_held_during
from measured import MEASURED, neither_cured_nor_told, was_told, wrong_in_silence
from namespaces import needs_namespaces
from rmaguard.catalogue.signatures import CASE_FACTS, FAILURE_FACTS, OPERATION_FACTS

# Without --full, only Debian's builds get a whole check.
whole = on(*(build if build.name.startswith("debian") else replace(build, full=True) for build in BUILDS))


@pytest.fixture(scope="module")
def whole_check():
    return functools.cache(lambda build: check(build, "--fail-on", "new"))


def shown_in(document):
    return {
        (result["defect"] or f"new: {result['case']}: {result['detail']}", result["configuration"])
        for result in document["results"]
        if result["verdict"] in ("fail", "hazard", "broken") and not result["guarded"]
    }


def measured_on(build, sweep=False, full=False):
    kind = (sweep, full, False)
    rows = (row for row in MEASURED if build.name in row.builds and (row.sweep, row.full, row.hosts) == kind)
    return {(row.defect, configuration) for row in rows for configuration in row.configurations}


def certain(pairs, catalogue):
    """Less the intermittent defects, which may show wherever their releases have them, and need not."""
    intermittent = {defect.name for defect in catalogue if defect.is_intermittent}
    return {pair for pair in pairs if pair[0] not in intermittent}


def assert_shows(build, document, expected, catalogue):
    shown = shown_in(document)
    assert certain(shown, catalogue) == certain(expected, catalogue)
    assert {name for name, _ in shown} <= {row.defect for row in MEASURED if build.name in row.builds}


@needs_namespaces
@whole
def test_defects_are_the_measured_ones(build, catalogue, whole_check):
    done, document = whole_check(build)
    assert_shows(build, document, measured_on(build), catalogue)
    assert done.returncode == 0, done.stdout


@on(*(replace(build, full=build not in (DEBIAN_OPENMPI, OPENMPI_5)) for build in BUILDS))
def test_the_quick_check_shows_every_defect_of_the_default_configuration(build, catalogue):
    done, document = check(build, "--quick", "--fail-on", "new")
    assert_shows(build, document, {row for row in measured_on(build) if row[1] == "default"}, catalogue)
    assert (done.returncode, len(document["results"]) < 200) == (0, True), done.stdout


@pytest.mark.full
@needs_namespaces
@on(DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5)
def test_busy_cores_change_no_verdict(build, catalogue):
    with ExitStack() as load:
        for _ in os.sched_getaffinity(0):
            spinner = load.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            load.callback(spinner.kill)
        done, document = check(build, "--fail-on", "new", timeout=3600)
    assert_shows(build, document, measured_on(build), catalogue)
    assert done.returncode == 0, done.stdout


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_the_fault_sweep_shows_the_measured_defects(build, catalogue):
    done, document = check(build, "--full", "--only", "FaultSweep", "--fail-on", "new")
    assert_shows(build, document, measured_on(build, sweep=True), catalogue)
    assert done.returncode == 0, done.stdout


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_the_fault_sweep_runs_under_one_configuration(build):
    done, _ = check(
        build,
        "--full",
        "--only",
        "FaultSweep.*shm_open",
        "--configuration",
        "shmem=posix",
        "--fail-on",
        "new",
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_the_largest_cases_show_the_measured_defects_and_take_turns(build, catalogue):
    largest = "Gibibytes|SixtyFive|LargeTransfers|AsReported"
    only = ["--only", largest, "--fail-on", "new"]
    (done, document), gibibytes = most_held_during(lambda: check(build, "--full", *only, timeout=3600))
    theirs = {
        d.name for d in catalogue if any(s.case and re.search(largest, s.case.pattern) for s in d.signatures)
    }
    assert set() < {row for row in measured_on(build, full=True) if row[0] in theirs} <= shown_in(document)
    assert done.returncode == 0, done.stdout
    # The largest of them asks for 12 GiB to be free.
    assert 2 < gibibytes < 12


@pytest.mark.full
@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_every_case_on_files_is_catalogued_and_right_guarded_under_every_algorithm(build, catalogue):
    done, document = check(
        build, "--full", "--only", "^io/(?!FilePast|Hdf5)|SlowLauncher", "--fail-on", "new"
    )
    assert {row for row in measured_on(build, full=True) if "fcoll=" in row[1]} <= shown_in(document)
    # What MPICH cannot convert to external32 is told under the name of ROMIO's defect.
    untold = neither_cured_nor_told(document["results"], catalogue)
    assert {r["defect"] for r in untold if not was_told({**r, "defect": "romio-external32"})} <= {
        "ompio-sync-refused",
        "ompio-open-fails-alone",
        "ompio-pointer-file",
    }
    assert done.returncode == 0, done.stdout


@whole
def test_the_guard_makes_no_case_worse(build, catalogue, whole_check):
    results = whole_check(build)[1]["results"]
    unguarded = {(r["case"], r["configuration"]): r["verdict"] for r in results if not r["guarded"]}
    guarded = [result for result in results if result["guarded"]]
    # early-unlink leaves no segment for these to remove, and no other case may stop being tested.
    lost = {
        r["case"]
        for r in guarded
        if r["verdict"] == "unsupported" != unguarded[r["case"], r["configuration"]]
    }
    assert {case for case in lost if "FinalizeOrder" not in case} == set()
    assert len(guarded) >= sum(configuration == "default" for _, configuration in unguarded)
    races = {defect.name for defect in catalogue if defect.is_intermittent and not defect.is_mended}
    worse = [
        r
        for r in guarded
        if r["verdict"] not in ("pass", "unsupported", unguarded[r["case"], r["configuration"]])
    ]
    # A mended failure may leave a hazard that it had outranked.
    worse = [
        r for r in worse if (unguarded[r["case"], r["configuration"]], r["verdict"]) != ("fail", "hazard")
    ]
    assert [result for result in worse if result["defect"] not in races] == []


@whole
def test_no_guarded_case_gets_wrong_data_in_silence(build, catalogue, whole_check):
    results = whole_check(build)[1]["results"]
    assert any(r["symptom"] == "wrong data" and not r["guarded"] for r in results)
    assert wrong_in_silence(results, catalogue) == []


@on(DEBIAN_OPENMPI)
def test_run_follows_the_saved_check(build, whole_check):
    whole_check(build)
    done = rmaguard("run", "--dry-run", "--", *build.launch(2), "app", env={"RMAGUARD_SAVED_CHECK": ""})
    assert "compare-and-swap-crash swap-under-lock: the check showed it" in words(done.stdout)


@whole
def test_each_finding_with_a_cure_to_try_has_one_that_works(build, whole_check):
    document = whole_check(build)[1]
    told = {r["defect"] for r in document["results"] if was_told(r)}
    for finding in (finding for finding in document["findings"] if finding["defect"] not in told):
        assert not finding["cures"] or any(cure["verified"] for cure in finding["cures"]), finding


@whole
def test_the_result_file_keeps_its_contract(build, whole_check):
    document = whole_check(build)[1]
    assert document["format"] == 1
    schema = json.loads((ROOT / "docs/result.schema.json").read_text())
    jsonschema.validate({**document, "results": document["results"][::20]}, schema)
    assert build.name.endswith(f"{document['mpi']['family']}-{document['mpi']['version']}")
    assert document["configurations"][0]["name"] == document["results"][0]["configuration"] == "default"
    for result in document["results"]:
        assert result.keys() >= {"case", "configuration", "guarded", "verdict", "defect", "detail"}
        assert isinstance(result["guarded"], bool)
        assert result["verdict"] == "pass" or result["detail"]


@whole
def test_the_summary_fits_a_screen_and_has_the_line_for_a_job_script(build, whole_check):
    lines = whole_check(build)[0].stdout.splitlines()
    assert len(lines) <= 41
    assert [line for line in lines if line.endswith("rmaguard run -- mpirun ...")]


@whole
def test_the_cases_report_only_facts_that_a_signature_can_name(build, whole_check):
    keys = {key for result in whole_check(build)[1]["results"] for key in result["facts"]}
    assert {"problem", "in_call", "element"} <= keys <= {*CASE_FACTS, *OPERATION_FACTS, *FAILURE_FACTS}
