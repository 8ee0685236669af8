"""`check` blames a guard that makes a case worse, before all else. These tests plant such a guard."""

import json
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import jsonschema
import pytest

from builds import DEBIAN_OPENMPI
from driving import ROOT, check, rmaguard, words
from rmaguard.checking.harm import confirm_harm, mark_harm
from rmaguard.mpi.builds import build_cases
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.results.exit_status import FAIL_ON, exit_status
from rmaguard.results.result import Result

# Its cure leaves no component that can make a created window. The failure has a name, and no mend claims it,
# so it is one that `--fail-on new` would forgive the MPI.
HARMFUL = """
format = 1
title = "Planted"
effect = "safe"
results = "None."
cause = "None."
[[affects]]
family = "openmpi"
[[cure]]
kind = "setting"
settings = { OMPI_MCA_osc = "sm" }
automatic = true
"""
KNOWN = """
format = 1
title = "Known"
effect = "stopped"
results = "None."
cause = "None."
[[signature]]
case = "UnderEachEpoch|OwnMemory"
symptoms = ["error", "crash", "hang", "warning"]
evidence = "."
"""


@pytest.fixture(scope="module")
def harmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harm")
    (folder / "site").mkdir()
    (folder / "site/harmful.toml").write_text(HARMFUL)
    (folder / "site/known.toml").write_text(KNOWN)
    (folder / "accepted.toml").write_text('format = 1\n[[accept]]\ndefect = "known"\nreason = "We know."\n')
    options = ["--only", r"UnderEachEpoch\..*/(create|shared)_fence$", "--configuration", "default"]
    options += ["--defects", folder / "site", "--accept", folder / "accepted.toml", "--fail-on", "new"]
    done, document = check(DEBIAN_OPENMPI, *options, "--junit", folder / "junit", "--html", folder / "page")
    (folder / "results.json").write_text(json.dumps(document))
    return SimpleNamespace(done=done, document=document, folder=folder)


def test_it_fails_the_check_although_its_failure_is_known_and_accepted(harmed):
    assert harmed.done.returncode == 1, harmed.done.stdout


def test_the_summary_starts_with_it_and_does_not_recommend_the_guard(harmed):
    assert re.match(r"RMAGUARD'S OWN FAULT: 1 case is worse .* osc/UnderEachEpoch", words(harmed.done.stdout))
    assert "rmaguard run -- mpirun" not in harmed.done.stdout
    assert "No defect of the MPI found." in harmed.done.stdout


def test_the_result_file_marks_exactly_that_result(harmed):
    jsonschema.validate(harmed.document, json.loads((ROOT / "docs/result.schema.json").read_text()))
    marked = [(r["case"].rpartition("/")[2], r["guarded"]) for r in harmed.document["results"] if r["harmed"]]
    assert (marked, harmed.document["harmed"]) == ([("create_fence", True)], 1)
    assert len(harmed.document["results"]) == 4


def test_junit_and_the_page_start_with_it(harmed):
    first = next(ElementTree.parse(harmed.folder / "junit").iter("testcase"))
    assert first.find("failure").get("message").startswith("rmaguard's own fault")
    assert re.search(
        r'<body>\n<div role="alert">\n<h2>RMAGUARD.*OWN FAULT', (harmed.folder / "page").read_text()
    )


@pytest.mark.parametrize(("files", "options"), [(1, []), (2, []), (1, ["--markdown"])])
def test_a_saved_result_starts_with_it(harmed, files, options):
    shown = rmaguard("report", *[harmed.folder / "results.json"] * files, *options).stdout
    assert shown.lstrip("*").startswith("RMAGUARD'S OWN FAULT")


def test_ctest_does_not_forgive_it_either(harmed, debian):
    build = build_cases(debian, print).directory
    variables = {"RMAGUARD_DEFECTS": harmed.folder / "site", "RMAGUARD_FAIL_ON": "new"}
    done = rmaguard("ctest-run", build, "osc/OwnMemory", "default", "--guarded", env=variables)
    assert (done.returncode, "rmaguard's own fault" in words(done.stdout)) == (1, True), done.stderr


def result(guarded, verdict, *causes):
    defect = causes[0] if causes else None
    return Result("case", "default", guarded, verdict, defect, causes=frozenset(causes))


@pytest.mark.parametrize(
    ("unguarded", "guarded", "is_harm"),
    [
        (["pass"], ["fail", "KNOWN"], True),
        (["pass"], ["hazard", "KNOWN"], True),
        (["pass"], ["broken"], True),
        (["hazard", "other"], ["fail", "KNOWN", "other"], True),
        (["pass"], ["fail", "RACE", "KNOWN"], True),
        (["pass"], ["fail", "RACE"], False),
        (["fail", "other"], ["hazard", "KNOWN"], False),
        (["unsupported"], ["fail", "KNOWN"], False),
    ],
)
def test_what_is_harm_fails_at_every_level_that_can(catalogue, unguarded, guarded, is_harm):
    unmended = {defect.is_intermittent: defect.name for defect in catalogue if not defect.is_mended}
    names = {"RACE": unmended[True], "KNOWN": unmended[False]}
    pair = [result(False, *unguarded), result(True, *(names.get(word, word) for word in guarded))]
    bare, marked = mark_harm(pair, catalogue)
    assert (bare.harmed, marked.harmed) == (False, is_harm)
    assert [level for level in FAIL_ON if exit_status([marked], level, catalogue) == 1] == (
        ["any", "new"] if is_harm else ["any"]
    )


@pytest.mark.parametrize(
    ("guarded", "again", "is_harm"),
    [
        (["fail", "new"], {False: ["pass"]}, True),
        (["fail", "new"], {False: ["fail", "new"]}, False),
        (["broken"], {False: ["pass"], True: ["broken"]}, True),
        (["broken"], {False: ["pass"], True: ["pass"]}, False),
    ],
)
def test_a_second_run_clears_the_guard_of_chance(guarded, again, is_harm):
    runner = SimpleNamespace(
        catalogue=[],
        probes={"default": SimpleNamespace(configuration=DEFAULT)},
        cases_named=list,
        run=lambda _, work: [[result(setup.guarded, *again[setup.guarded])] for setup, _ in work],
    )
    results = confirm_harm(runner, [result(False, "pass"), result(True, *guarded)])
    assert mark_harm(results, [])[1].harmed == is_harm
