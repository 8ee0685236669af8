"""Saved results: reading them, comparing them, and showing them."""

import copy
import html
import json
import os
import re
import shutil
from contextlib import suppress
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driving import ROOT, execute, rmaguard, words
from rmaguard.reports.brief import as_brief
from rmaguard.reports.junit import as_junit
from rmaguard.reports.page import as_page
from rmaguard.results.result_file import from_document, read_installations
from rmaguard.system.errors import Refusal

STORED = ROOT / "tests/stored/result-format-1.json"
FIRST = json.loads(STORED.read_text())
HOSTILE = '</pre><script>document.title="run"</script><img src=x> ]]> ``` \x00\x1b[2J\ud800\uffff &amp;'


def result(case, verdict="pass", defect=None, guarded=False, **more):
    red = (
        {"symptom": "hang", "detail": f"{case} stood still"}
        if verdict in ("fail", "hazard")
        else {"detail": ""}
    )
    return {
        "case": case,
        "configuration": "default",
        "guarded": guarded,
        "verdict": verdict,
        "defect": defect,
        **red,
        **more,
    }


@pytest.fixture
def saved(tmp_path):
    def save(name, results, **more):
        (tmp_path / name).write_text(json.dumps({**FIRST, "findings": [], "results": results, **more}))
        return tmp_path / name

    return save


def test_a_file_of_the_first_release_opens_whole_and_fits_the_schema(tmp_path):
    done = rmaguard("report", STORED, "--json", tmp_path / "again.json")
    assert re.search(r"Silent wrong data:\n  window-name-collision ", done.stdout)
    assert done.stdout.endswith("rmaguard run -- mpirun ...\n")
    assert json.loads((tmp_path / "again.json").read_text()) == FIRST
    schema = json.loads((ROOT / "docs/result.schema.json").read_text())
    jsonschema.validate(FIRST, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**FIRST, "results": [result("a", "maybe")]}, schema)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (STORED.read_text()[:500], "is damaged, or no result file"),
        (json.dumps({**FIRST, "format": 2}), "has format 2, from a newer rmaguard"),
        (json.dumps({**FIRST, "results": [{**FIRST["results"][0], "case": 1}]}), "`case` cannot be 1"),
        ("{}", "`format` is missing"),
    ],
    ids=range(4),
)
def test_a_damaged_or_newer_file_gets_a_clear_message(tmp_path, content, complaint):
    (tmp_path / "r.json").write_text(content)
    done = rmaguard("diff", STORED, tmp_path / "r.json")
    assert (done.returncode, complaint in done.stderr) == (2, True)


def paths_in(value, path=()):
    parts = (
        value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    )
    return [found for key, part in parts for found in [(*path, key), *paths_in(part, (*path, key))]]


@given(st.sampled_from(paths_in(FIRST)), st.sampled_from([None, 7, "x", [], [1], {}, True]))
def test_any_field_gone_wrong_is_shown_or_refused(tmp_path_factory, catalogue, path, value):
    document = place = copy.deepcopy(FIRST)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    file = tmp_path_factory.getbasetemp() / "changed.json"
    file.write_text("\ufeff" + json.dumps(document))
    with suppress(Refusal):
        columns = read_installations(file)
        assert as_brief(columns[0], catalogue)
        assert as_junit(columns, "any", catalogue)


def test_the_summary_of_every_defect_at_once_fits_a_screen_worst_first(catalogue):
    reds = [
        result(d.name, d.verdict, d.name, symptom=d.signatures[0].symptoms[0])
        for d in catalogue
        if d.signatures
    ]
    lines = as_brief(from_document({**FIRST, "results": reds[::-1]}), catalogue).splitlines()
    assert len(lines) <= 40
    headings = [line.partition(":")[0] for line in lines if re.match("Silent|Hangs|Errors|Hazards", line)]
    assert headings == ["Silent wrong data", "Hangs and crashes", "Errors, leaks and warnings", "Hazards"]
    assert all(len(re.findall(rf"(?<![\w-]){red['defect']}(?![\w-])", "\n".join(lines))) == 1 for red in reds)


def test_diff_tells_fixed_from_broken_from_untested(saved):
    old = saved("old", [result("a", "fail", "twin-job-ids"), result("b"), result("c"), result("d")])
    better = saved("better", [result("a"), result("b"), result("c", "unsupported")])
    worse = saved(
        "worse", [result("a", "fail", "twin-job-ids"), result("b", "fail"), result("c"), result("d")]
    )
    accepted = saved("accepted", [result("b", "fail", accepted="we know")])
    done = rmaguard("diff", old, better)
    assert (done.returncode, "Broke" in done.stdout) == (0, False)
    assert "Fixed: 1 twin-job-ids: a [default] No longer tested: 2" in words(done.stdout)
    done = rmaguard("diff", old, worse)
    assert done.returncode == 1
    assert "Broke: 1 not in the catalogue (was pass): b [default]: b stood still" in words(done.stdout)
    assert [rmaguard("diff", old, new).returncode for new in (old, accepted)] == [0, 0]


@pytest.mark.parametrize("stopped", ["old", "new"])
def test_diff_draws_no_conclusion_from_a_stopped_check(stopped, tmp_path):
    for age in ("old", "new"):
        fields = {"complete": False, "results": []} if age == stopped else {}
        (tmp_path / age).write_text(json.dumps({**FIRST, **fields}))
    done = rmaguard("diff", tmp_path / "old", tmp_path / "new")
    assert (done.returncode, "No regressions" in done.stdout) == (2, False)
    assert f"The {stopped} check was stopped after 0 results" in done.stdout


def test_results_that_test_nothing_prove_nothing(saved):
    old, new = saved("old", [result("a")]), saved("new", [result("a", "unsupported")])
    done = rmaguard("diff", old, new)
    assert (done.returncode, "No case was tested in both" in done.stdout) == (2, True)
    assert "No case could be tested" in rmaguard("report", new).stdout


def test_junit_counts_right_and_keeps_output_as_text(saved, tmp_path):
    results = [
        result("osc/A.passes"),
        result("osc/A.known", "fail", "lone-rank-window"),
        result("osc/A.new", "fail", detail=HOSTILE, output=[HOSTILE]),
        result("osc/A.cannot", "broken"),
        result("osc/A.lacks", "unsupported"),
    ]
    rmaguard("report", saved("r", results), "--junit", tmp_path / "r.xml", "--fail-on", "new")
    (suite,) = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "1", "1", "2"]
    assert suite.find("testcase/system-out").text.startswith(HOSTILE[:60])
    assert len({(case.get("classname"), case.get("name")) for case in suite}) == 5


def test_the_page_of_100000_results_stays_small(catalogue):
    names = [defect.name for defect in catalogue]
    results = [
        result(f"c{n}", "fail" if n % 2 else "pass", names[n // 2 % 40] if n % 2 else None)
        for n in range(10_000)
    ]
    column = from_document({**FIRST, "results": results})
    page = as_page([column.named(f"mpi {number}") for number in range(10)], catalogue)
    assert len(page) < 1 << 20
    assert page.count("<section") == 400


def test_a_bug_report_has_the_facts_and_the_program(saved):
    results = [{**red, "output": [HOSTILE]} for red in FIRST["results"]]
    report = rmaguard(
        "explain", "window-name-collision", "--bug-report", "--results", saved("r", results)
    ).stdout
    for part in (
        "Open MPI 4.1.4",
        "## Details of the problem",
        "both map /dev/shm",
        "```c\n",
        "mpiexec",
        "````text",
    ):
        assert part in report
    assert rmaguard("explain", "tmpdir-full", "--bug-report", "--results", STORED).returncode == 2


def test_completion_offers_commands_options_and_defects():
    script = rmaguard("completion", "bash").stdout
    for typed, offered in (
        ("mat", "matrix"),
        ("patch validate --exp", "--expect"),
        ("explain lone", "lone-rank-window"),
    ):
        ask = f"COMP_WORDS=(rmaguard {typed}); COMP_CWORD={len(typed.split())}; _rmaguard; echo $COMPREPLY"
        assert execute("bash", "-c", f"{script}\n{ask}").stdout == f"{offered}\n"


USER = """<script>
const rows = () => [...document.querySelectorAll("tbody tr")].filter((row) => row.offsetHeight).length;
const set = (id, key, value) => {
  field(id)[key] = value;
  field(id).dispatchEvent(new Event("input", {bubbles: true}));
  return rows();
};
const seen = [rows(), set("words", "value", " COLLISION"), set("words", "value", "")];
seen.push(set("uncured", "checked", true));
seen.push(document.querySelector("section").offsetHeight);
[...document.querySelectorAll("td a")].find((link) => link.offsetHeight).click();
seen.push(document.querySelector("section:target").innerText, document.title, document.images.length);
document.body.textContent = JSON.stringify(seen);
</script>"""


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_works_in_chromium(saved, tmp_path):
    results = [
        *FIRST["results"],
        *(result("osc/New.x", "fail", None, side, output=[HOSTILE]) for side in (False, True)),
    ]
    page = tmp_path / "page.html"
    rmaguard("report", saved("r", results), "--html", page)
    assert not re.search(r"""(src|href)=["'](?!#)|@import|url\(""", page.read_text())
    page.write_text(page.read_text().replace("</body>", USER))
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
    ]
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    options = ["--headless", "--disable-gpu", f"--user-data-dir={tmp_path}/profile", *quiet, *offline]
    dom = execute("chromium", *options, "--dump-dom", page.as_uri(), timeout=120).stdout
    *counts, evidence, title, images = json.loads(
        html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1])
    )
    assert counts == [2, 1, 2, 1, 0]
    assert HOSTILE[:60] in evidence
    assert r"--only '^osc/New\.x$' --configuration default" in evidence
    assert (title, images) == ("rmaguard: 1 MPI installation", 0)
