"""Saved results: reading them, comparing them, and showing them."""

import copy
import html
import io
import json
import re
import shlex
from contextlib import suppress
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from browser import seen_in_chromium
from driving import ROOT, execute, rmaguard, words
from rmaguard.checking.plan import Batch, Case, Setup
from rmaguard.checking.progress import progress_display
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.reports.brief import as_brief
from rmaguard.reports.junit import as_junit
from rmaguard.reports.page import as_page
from rmaguard.reports.summary import summarize
from rmaguard.results.result import Result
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
    assert "cures 1 of 1 in the default configuration: rmaguard run -- mpirun ..." in words(done.stdout)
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
        assert summarize(columns[0], catalogue)
        assert as_junit(columns, "any", catalogue)


def cure(kind="mend", verified=True, **settings):
    fields = {"kind": kind, "instruction": "", "settings": settings, "automatic": not settings}
    return {**fields, "verified": verified, "objection": None if verified else "no", "risk": "It costs."}


def checked(*findings, **more):
    """The document of a finished check. Each finding is a failed result and its cures."""
    records = [{**red, "configurations": [red["configuration"]], "cures": cures} for red, cures in findings]
    results = [result("osc/A.passes", guarded=True), *(red for red, _ in findings)]
    return {**FIRST, "findings": records, "results": results, **more}


def failure(defect, symptom="hang", **more):
    return result(f"osc/Case.of_{len(defect or '')}", "fail", defect, symptom=symptom, **more)


SITE = (
    (failure("ucx-origin-datatype", "wrong data", configuration="osc=ucx"), [cure()]),
    (failure("lone-rank-window", "error"), [cure(verified=False), cure("setting", OMPI_MCA_osc="^ucx")]),
    (failure("hdf5-second-dataset", "error"), []),
    (failure("sm-test-makes-no-progress"), [cure()]),
    (failure("tmpdir-full", accepted="we know"), [cure()]),
    (failure("window-name-collision", "wrong data"), [cure(), cure("setting", OMPI_MCA_shmem="sysv")]),
)


def test_the_summary_and_the_page_lead_with_what_real_software_meets(catalogue, brief):
    names = ("stride-of-minus-one", "ompio-overlapping-reads")
    document = checked(*((failure(name, "wrong data"), [cure()]) for name in names))
    for shown in (words(brief(document)), as_page([from_document(document)], catalogue)):
        assert shown.index(names[1]) < shown.index(names[0])
        assert "(met by HDF5, netCDF, PnetCDF, h5py)" in shown


@pytest.mark.parametrize(("name", "has_patch"), [("stride-of-minus-one", True), ("ompio-external32", False)])
def test_export_is_named_only_where_a_patch_would_end_a_finding(catalogue, brief, name, has_patch):
    document = checked((failure(name, "wrong data"), [cure()]))
    for shown in (brief(document), as_page([from_document(document)], catalogue)):
        assert ("rmaguard patch export" in shown) == has_patch


@pytest.fixture
def brief(catalogue, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    return lambda document: as_brief(from_document(document), catalogue)


def test_the_summary_goes_from_wrong_data_to_the_cure_to_what_is_left(brief):
    text = words(brief(checked(*SITE)))
    parts = [
        "4 findings in the default configuration Silent wrong data: window-name-collision Windows of",
        "Hangs and crashes: sm-test-makes-no-progress",
        "accepted by the site: 1.",
        "cures 2 of 4 in the default configuration: rmaguard run -- mpirun ... What is left:",
        "lone-rank-window Cure: export OMPI_MCA_osc='^ucx' hdf5-second-dataset No setting or mend cures it",
        "rmaguard run --observe -- mpirun ...",
        "not selected here: 1 with osc=ucx.",
    ]
    assert re.search(".*".join(map(re.escape, parts)), text), text
    assert "ucx-origin-datatype" not in text


@pytest.mark.parametrize(("columns", "height"), [(100, 40), (80, 23), (60, 40), (200, 70)])
def test_the_summary_of_every_defect_fits_a_screen_and_cuts_no_title(catalogue, monkeypatch, columns, height):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setattr("rmaguard.reports.brief.screen_height", lambda: height)
    findings = [
        (failure(d.name, d.signatures[0].symptoms[0]), [cure(verified=d.is_mended)])
        for d in catalogue
        if d.signatures
    ]
    text = as_brief(from_document(checked(*findings, now_passing=["an entry"] * 30)), catalogue)
    assert height - 8 <= len(text.splitlines()) <= height
    assert max(map(len, text.splitlines())) <= columns
    listed = [d for d in catalogue if re.search(rf"(?m)^  {d.name}( |$)", text)]
    assert listed
    assert [d.name for d in listed if f"{d.name} {d.title}" not in words(text)] == []
    assert f"of {len(findings)} in the default configuration: rmaguard run -- mpirun ..." in words(text)
    assert "What is left" in text
    assert text.endswith("rmaguard report --verbose")


def test_the_unexpected_comes_first_under_any_configuration(brief):
    new = failure(None, configuration="osc=ucx", detail=HOSTILE)
    text = brief(checked(*SITE, (new, []), (failure("window-name-collision", guarded=True), SITE[-1][1])))
    assert text.splitlines()[1] == "NOT IN THE CATALOGUE:"
    assert re.search(
        r"\[osc=ucx\], hang: </pre>.* NOT CURED .* window-name-collision .* Silent wrong .* cures 1 of 4",
        words(text),
    )
    assert "\x1b" not in text


def test_the_guard_is_not_recommended_where_it_does_harm_or_was_not_tried(brief, catalogue):
    harmed = checked(*SITE, (failure(None, guarded=True, harmed=True), []))
    assert brief(harmed).startswith("RMAGUARD'S OWN FAULT")
    stopped = checked(*SITE, complete=False)
    assert "No cure was tried." in brief(stopped)
    for document in (harmed, stopped):
        assert "rmaguard run -- " not in brief(document)
        assert "In a job script" not in as_page([from_document(document)], catalogue)


def test_a_check_of_one_forced_configuration_is_summed_up_for_that_one(brief):
    document = checked(SITE[0])
    document["results"][0]["configuration"] = "osc=ucx"
    assert "1 finding under osc=ucx Silent wrong data: ucx-origin-datatype" in words(brief(document))


@pytest.mark.parametrize("copies", [1, 2])
def test_the_command_that_a_report_ends_with_shows_every_finding(tmp_path, copies):
    (tmp_path / "my results").write_text(json.dumps(checked(*SITE)))
    shown = rmaguard("report", *[tmp_path / "my results"] * copies).stdout
    details = words(rmaguard(*shlex.split(shown.rpartition(" rmaguard ")[2])).stdout)
    assert [details.count(f"FAIL {red['defect']} ") for red, _ in SITE] == [copies] * len(SITE)
    assert "Cure, verified here: export OMPI_MCA_shmem=sysv Risk: It costs." in details
    assert "default (osc=rdma,sm shmem=mmap)" in details


def test_off_a_terminal_progress_is_a_line_for_each_phase():
    stream, batch = io.StringIO(), Batch(Setup(DEFAULT), (Case("osc/A.b", 2, frozenset()),))
    with progress_display(stream, live=False) as progress:
        progress.begin("Running the cases", 200)
        for _ in range(200):
            progress.update(batch, 0)
            progress.finish(batch, [Result("osc/A.b", "default", False, "pass")])
        progress.begin("Trying cures", 0)
    assert stream.getvalue() == "Running the cases: 200 cases\n"


def test_the_page_has_each_title_and_what_to_set(catalogue):
    page = as_page([from_document(checked(*SITE))], catalogue)
    text = words(html.unescape(re.sub(r"<[^>]*>", "", page.replace("<br>", " "))))
    settings, table = text.partition("What was covered")[0].split("Every finding")
    titles = {defect.name: defect.title for defect in catalogue}
    assert all(f"{red['defect']} {titles[red['defect']]}" in table for red, _ in SITE)
    assert "rmaguard env --mpi /usr/bin/mpicc.openmpi --format lua" in settings
    assert "export OMPI_MCA_osc='^ucx' Risk: It costs." in settings
    assert "export OMPI_MCA_shmem=sysv cures window-name-collision." in settings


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


def test_diff_draws_no_conclusion_if_no_installation_is_in_both(tmp_path):
    for age, versions in (("old", ("4.0.2", "4.0.5")), ("new", ("5.0.0", "5.0.11"))):
        (tmp_path / age).mkdir()
        for version in versions:
            mpi = {**FIRST["mpi"], "version": version, "wrapper": f"/opt/{version}/bin/mpicc"}
            (tmp_path / age / f"{version}.json").write_text(json.dumps({**FIRST, "mpi": mpi}))
    done = rmaguard("diff", tmp_path / "old", tmp_path / "new")
    assert (done.returncode, done.stdout.count("nothing to compare")) == (2, 2)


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


READER = """<script>
const seen = [document.querySelector("details").innerText];
for (const summary of document.querySelectorAll("summary")) summary.click();
seen.push(document.querySelector("details").innerText, document.querySelector("tbody th").innerText);
seen.push(document.documentElement.scrollWidth - innerWidth, document.title, document.images.length);
document.body.textContent = JSON.stringify(seen);
</script>"""


@pytest.mark.full
def test_the_page_works_in_chromium(saved, tmp_path):
    results = [
        *FIRST["results"],
        *(result("osc/New.x", "fail", None, side, output=[HOSTILE]) for side in (False, True)),
    ]
    rmaguard("report", saved("r", results), "--html", tmp_path / "page.html")
    *counts, evidence, title, images = seen_in_chromium(tmp_path / "page.html", USER)
    assert counts == [2, 1, 2, 1, 0]
    assert HOSTILE[:60] in evidence
    assert r"--only '^osc/New\.x$' --configuration default" in evidence
    assert (title, images) == ("rmaguard: 1 MPI installation", 0)


@pytest.mark.full
@pytest.mark.parametrize("width", [500, 1400])
def test_titles_and_settings_can_be_read_in_chromium(catalogue, tmp_path, width):
    new = failure(None, detail=HOSTILE)
    column = from_document(checked(*SITE, (new, []), (failure("twin-job-ids"), [cure("setting", X=HOSTILE)])))
    (tmp_path / "page.html").write_text(as_page([column.named(HOSTILE), column], catalogue))
    closed, opened, row, overflow, title, images = seen_in_chromium(tmp_path / "page.html", READER, width)
    assert ("the guard cures 2" in closed, "export" in closed) == (True, False)
    assert "export OMPI_MCA_osc='^ucx'" in opened
    assert opened.count(HOSTILE[:55]) == 3
    assert words(row).startswith("ucx-origin-datatype osc/ucx misplaces")
    assert (overflow <= 0, title, images) == (True, "rmaguard: 2 MPI installations", 0)
