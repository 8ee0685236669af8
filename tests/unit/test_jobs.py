"""`rmaguard jobs` joins the lines of each job, and sums the jobs up."""

import json

import pytest
from hypothesis import given, strategies

from browser import seen_in_chromium
from driving import ROOT, rmaguard, words
from rmaguard.records.reading import Records
from rmaguard.records.tally import Tally
from rmaguard.reports.month import as_document, as_text, share
from rmaguard.reports.month_page import as_page

STORED = (ROOT / "tests/stored/records-format-1.jsonl").read_text()
HOSTILE = (
    "</td><img src=x onerror=\"document.title='caught'\"><script>document.title='caught'</script>\x1b[2J"
)


@pytest.fixture
def summed(tmp_path):
    def sum_up(text, *options):
        (tmp_path / "all.jsonl").write_bytes(text.encode())
        done = rmaguard("jobs", tmp_path, "--month", "2027-1", "--json", tmp_path / "sums.json", *options)
        assert done.returncode == 0, done.stderr
        return words(done.stdout), json.loads((tmp_path / "sums.json").read_text())

    return sum_up


@pytest.mark.parametrize("text", [STORED, "\ufeff" + STORED.replace("\n", "\r\n\r\n")], ids=["plain", "crlf"])
def test_a_month_of_format_1(summed, text):
    shown, month = summed(text)
    assert "6 jobs in 2027-01: 2 guarded (33%), 1 partly guarded (17%), 1 under a stale module (17%)" in shown
    assert (month["failed"], month["unfinished"], set(month["left_out"].values())) == (2, 1, {0})
    # A job that has lost data is not among the saved. A key that comes again a day later is another job.
    assert [(row["defect"], row["seen"], row["could"]) for row in month["saved"]] == [
        ("ompio-overlapping-reads", 1, 0)
    ]
    assert [
        (row["user"], row["lost"], row["seen"], row["example"]["job"]) for row in month["users_to_warn"]
    ] == [("bob (61002)", 1, 1, "105")]
    assert "window-name-collision: 1 job; a patch from `rmaguard patch export` or Open MPI 5.0.0" in shown
    assert [record.get("job") for record in month["latest"]] == [None, "105", "104", "103", "102", "101"]


def test_the_list_has_a_line_for_each_job_and_sums_up_the_same(summed, tmp_path):
    _, month = summed(STORED)
    listed = rmaguard("jobs", tmp_path / "all.jsonl", "--month", "all", "--list").stdout
    assert (len(listed.splitlines()), summed(listed)[1]) == (7, month)


def test_damaged_lines_are_counted_and_take_no_other_along(summed):
    first, *others = STORED.splitlines(keepends=True)
    damage = [
        "[" * 100_000,
        '{"format": 1}',
        first.replace("01-04", "01-44"),
        first.replace("64", '"64"'),
        "\0" * 9,
    ]
    more = [first.replace(":1,", ":2,"), "rmaguard: rank 0 pid 1: unique-names fired 1 time\n"]
    shown, month = summed("\n".join([*damage, *more, first[:50] + first + "".join(others)]))
    assert (month["jobs"], [*month["left_out"].values()]) == (6, [6, 1, 1, 0])
    assert "Damaged lines: 6." in shown


ANY_VALUE = strategies.recursive(
    strategies.none() | strategies.integers() | strategies.floats() | strategies.text(max_size=5),
    lambda inner: (
        strategies.lists(inner, max_size=2)
        | strategies.dictionaries(strategies.sampled_from(["defect", "x"]), inner)
    ),
    max_leaves=3,
)


@given(strategies.data(), ANY_VALUE)
def test_any_value_in_any_field_is_shown_or_counted_as_damage(catalogue, tmp_path_factory, data, value):
    lines = [*map(json.loads, STORED.splitlines())]
    line = data.draw(strategies.sampled_from([*lines, lines[1]["met"][0]]))
    line[data.draw(strategies.sampled_from(sorted({*line, "met", "lost", "aside", "status"})))] = value
    (path := tmp_path_factory.getbasetemp() / "changed.jsonl").write_text("\n".join(map(json.dumps, lines)))
    records = Records([path], "")
    month = as_document(Tally(records, {}), "", records.left_out, catalogue)
    assert 6 <= month["jobs"] <= 8
    assert f"{month['jobs']} jobs" in as_text(month)
    assert f"{month['jobs']} jobs" in as_page(month, catalogue)


def test_only_all_jobs_are_a_hundred_percent():
    assert [share(part, 1000) for part in (0, 1, 500, 999, 1000)] == [
        "0%",
        "under 1%",
        "50%",
        "over 99%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "jobs needs the prefix"),
        (["/none"], "cannot read /none"),
        ([ROOT, "--month", "2027-13"], "as in 2027-01"),
    ],
)
def test_bad_input_is_refused(arguments, said):
    done = rmaguard("jobs", *arguments)
    assert (done.returncode, said in done.stderr) == (2, True)


def with_markup():
    return STORED.replace("/home/bob/y", json.dumps(HOSTILE)[1:-1]).replace('"bob"', json.dumps(HOSTILE))


def test_a_programs_name_stays_text(summed, tmp_path):
    shown, _ = summed(with_markup(), "--html", tmp_path / "page.html")
    assert ("<img" in shown, "\x1b" in shown, "<img" in (tmp_path / "page.html").read_text()) == (
        True,
        False,
        False,
    )


READER = """<script>
const bars = [...document.querySelectorAll("rect")].map((bar) => bar.getBoundingClientRect().height);
const page = document.documentElement;
document.body.textContent = JSON.stringify([document.getElementById("latest").innerText, bars,
  page.scrollWidth - page.clientWidth, document.title, document.images.length]);
</script></body>"""


@pytest.mark.full
@pytest.mark.parametrize("width", [500, 1400])
def test_the_page_in_chromium(summed, tmp_path, width):
    summed(with_markup(), "--html", tmp_path / "page.html")
    jobs, bars, overflow, title, images = seen_in_chromium(tmp_path / "page.html", READER, width)
    assert (HOSTILE[:60] in jobs, "Data is missing from /scratch/b.dat" in jobs) == (True, True)
    assert [round(2 * height / bars[0]) for height in bars] == [2, 1, 1, 1, 1]
    assert (overflow <= 0, title, images) == (True, "rmaguard: the jobs of 2027-01", 0)
