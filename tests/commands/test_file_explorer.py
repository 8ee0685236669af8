"""The explorer on files makes only valid programs, raises no false alarm, and finds what is there."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import ROOT, execute, rmaguard
from rmaguard.mpi.builds import build_explorer

STORED = ROOT / "tests/stored/file-program-format-1.program"
HEAD = "rmaguard-file-program format=1 ranks=2 size=40\n"


@pytest.fixture(scope="module")
def ask(debian):
    explorer = build_explorer(debian, print).cases
    return lambda *words: execute(explorer, *words).stdout


@pytest.fixture(scope="module")
def objection_to(ask, tmp_path_factory):
    path = tmp_path_factory.mktemp("programs") / "some.program"

    def objection(text):
        path.write_bytes(text.encode())
        answer = ask("--features", path)
        assert re.match(r"refused: |\d+\b", answer)
        return answer.partition("refused: ")[2].strip()

    return objection


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_generated_programs_are_valid_and_use_every_word(ask, ranks):
    programs = ask("--generate", ranks, 0, 200, ranks, "/dev/null", "threads files")
    assert programs.count("rmaguard-file-program") == 200
    assert programs == ask("--generate", ranks, 0, 200, ranks, "/dev/null", "threads files")
    headers = "".join((ROOT / f"harness/{name}.hpp").read_text() for name in ("files/program", "datatypes"))
    later_choices = [
        re.findall(r'"(\w+)"', names)[1:] for names in re.findall(r"_names\{(.*?)\}", headers, re.S)
    ]
    assert len(later_choices) == 10
    assert {word for words in later_choices for word in words} - set(re.findall(r"\w+", programs)) == set()


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ("write\nrank\nrank offset=4", ""),
        ("write\nrank\nrank offset=3", "overlap"),
        ("set_atomicity amount=1\nrank\nrank\nwrite\nrank\nrank offset=3", ""),
        ("write\nrank\nrank offset=4\nread joined=1\nrank\nrank offset=4", ""),
        ("write\nrank\nrank offset=4\nread joined=1\nrank offset=4\nrank", "what another writes"),
        ("set_view\nrank\nrank offset=8\nread pointer=shared\nrank\nrank", "the same view"),
        ("read pointer=individual\nrank layout=99\nrank\nread pointer=individual\nrank\nrank", "short read"),
        ("seek pointer=individual whence=from_end\nrank offset=-41\nrank", "before the view"),
        ("set_view\nrank layout=0/resized,1,0,1\nrank", "negative lower bound"),
        ("read\nrank layout=1/vector,60000,60000,0\nrank", "too many elements"),
        ("read thread=second\nrank\nrank", "a program with threads"),
        ("read\nrank", "lacks the part"),
        ("read colour=3\nrank\nrank", "line 2: the field `colour` is unknown"),
    ],
)
def test_the_model_knows_the_rules(objection_to, steps, rule):
    objection = objection_to(f"{HEAD}{steps}\n")
    assert rule in objection
    assert bool(rule) == bool(objection)


def test_a_saved_program_is_read_in_ordinary_variants_and_a_newer_one_is_refused(objection_to):
    assert objection_to("\ufeff# mine\n" + STORED.read_text().upper().replace("\n", " \r\n")) == ""
    assert "its format is 2" in objection_to(STORED.read_text().replace("format=1", "format=2"))


@given(st.integers(0, 450), st.integers(0, 9), st.text("0123456789-=,/ \nx", max_size=7))
def test_a_damaged_program_is_read_or_refused(objection_to, start, length, filler):
    text = STORED.read_text()
    objection = objection_to(text[:start] + filler + text[start + length :])
    assert re.fullmatch(r"|line \d+: .*|th(is|e program) is no.*", objection)


def explore(build, tmp_path, *arguments):
    options = ["--mpi", build.wrapper, "--out", tmp_path / "out", "--json", tmp_path / "found.json"]
    done = rmaguard("explore", "--files", *options, *arguments, timeout=1200)
    assert (tmp_path / "found.json").exists(), done.stderr
    return json.loads((tmp_path / "found.json").read_text())


def run_c(build, source, more=()):
    program = source.with_suffix("")
    built = execute(build.wrapper, "-Wall", source, "-o", program)
    assert (built.returncode, built.stderr) == (0, "")
    settings = {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0", **dict(more)}
    return execute("timeout", "60", *build.launch(2), program, env=settings, cwd=source.parent).stdout


@on(DEBIAN_OPENMPI)
def test_a_program_of_the_first_format_replays_and_its_c_form_passes(build, ask, tmp_path):
    """The file must never be edited: it stands for those that users have saved."""
    assert explore(build, tmp_path, "--replay", STORED)["results"] == []
    (tmp_path / "stored.c").write_text(ask("--c", STORED))
    assert run_c(build, tmp_path / "stored.c") == "OK\n"


@on(DEBIAN_OPENMPI)
def test_a_seeded_run_finds_shrinks_names_and_hands_over(build, tmp_path):
    found = explore(build, tmp_path, "--seed", "9", "--seconds", "1", "--ranks", "2")
    assert "ompio-seeks-wrong-end" in [result["defect"] for result in found["results"]]
    saved = tmp_path / "out/ompio-seeks-wrong-end.program"
    assert saved.read_text().count("\n  rank") <= 4
    assert [run_c(mpi, saved.with_suffix(".c"))[:2] for mpi in (build, DEBIAN_MPICH)] == ["WR", "OK"]
    assert explore(build, tmp_path, "--replay", saved, "--guarded")["results"] == []


@on(DEBIAN_OPENMPI)
def test_a_bug_of_threads_is_found_and_its_c_form_shows_it(build, ask, compiled, tmp_path):
    library = compiled("planted_file_bugs", "-shared", "-fPIC", build=build)
    planted = {"LD_PRELOAD": library, "PLANTED_BUG": "other-thread-writes-at-the-start"}
    planting = [word for name, value in planted.items() for word in ("--env", f"{name}={value}")]
    saved = tmp_path / "halves.program"
    saved.write_text(
        HEAD.replace("\n", " threads=1\n") + "write thread=both\nrank layout=2\nrank offset=8 layout=3\n"
    )
    (found,) = explore(build, tmp_path, "--replay", saved, *planting)["results"]
    assert "second_thread" in found["evidence"][0].split()
    source = tmp_path / "halves.c"
    source.write_text(ask("--c", saved))
    assert [run_c(build, source, more)[:2] for more in (planted, {})] == ["WR", "OK"]


def is_told(build, result, tmp_path):
    """Whether a guarded job that makes the calls of the program that failed gets a line."""
    saved = tmp_path / "out" / result["case"].removeprefix("explore/")
    assert execute(*build.compiler(f"{saved}.c", "-pthread", "-o", saved)).returncode == 0
    ranks = int(re.search(r" ranks=(\d+)", saved.with_suffix(".program").read_text())[1])
    job = ["timeout", "60", *build.launch(ranks), saved]
    done = rmaguard("run", "--mpi", build.wrapper, "--", *job, env=build.settings(), cwd=saved.parent)
    return ": cannot cure " in done.stderr


@on(DEBIAN_OPENMPI)
def test_a_short_guarded_run_finds_only_what_is_told(build, tmp_path):
    found = explore(build, tmp_path, "--guarded", "--seed", "1", "--seconds", "3", "--ranks", "3")
    assert [result for result in found["results"] if not is_told(build, result, tmp_path)] == []
    assert found["programs"] > 0


@pytest.mark.full
@pytest.mark.apart
@on(*(build for build in BUILDS if re.search(r"debian|5\.0\.(11|2)", build.name)))
@pytest.mark.parametrize(
    "how", [["--seconds", "480"], ["--seconds", "120", "--threads"]], ids=["plain", "threads"]
)
def test_ten_guarded_minutes_find_no_wrong_data_that_is_not_told(build, how, tmp_path):
    found = explore(build, tmp_path, "--guarded", "--seed", "1", *how)
    wrong = [result for result in found["results"] if result["symptom"] == "wrong data"]
    assert [result for result in wrong if not is_told(build, result, tmp_path)] == []
