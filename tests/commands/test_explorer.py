"""The explorer makes only valid programs, raises no false alarm, and finds what is there."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import ROOT, execute, rmaguard
from measured import MEASURED
from rmaguard.catalogue.signatures import Circumstances, Sign
from rmaguard.checking import testbed
from rmaguard.checking.plan import Setup
from rmaguard.exploring.causes import are_alike, essence_of, known_cause, widened
from rmaguard.exploring.explorer import Explorer
from rmaguard.mpi.builds import build_explorer
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.system.errors import Refusal

STORED = ROOT / "tests/stored/program-format-1.program"
HEAD = "rmaguard-program format=1 ranks=2\nmake cells=8\n"


@pytest.fixture(scope="module")
def explorer_with(debian, catalogue):
    build = build_explorer(debian, print)
    return lambda **settings: Explorer(testbed.Testbed(debian, build, catalogue, settings), Setup(DEFAULT))


@pytest.fixture(scope="module")
def judge(explorer_with, tmp_path_factory):
    """The checker's objection to a program's text, or nothing."""
    path = tmp_path_factory.mktemp("programs") / "some.program"

    def objection(text):
        path.write_bytes(text.encode())
        try:
            assert explorer_with().features_of(path)[0] > 0
        except Refusal as refusal:
            return str(refusal)
        return ""

    return objection


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("kind", ["windows", "threads busy"])
def test_every_generated_program_passes_the_checker(explorer_with, ranks, kind):
    programs = explorer_with().ask("--generate", ranks, 0, 1000, ranks, "/dev/null", kind)
    assert programs.count("rmaguard-program") == 1000
    assert programs.count("\n  ") > 19 * 1000
    assert programs == explorer_with().ask("--generate", ranks, 0, 1000, ranks, "/dev/null", kind)
    for field in ("overlaps=1", "fewer=", "split=", "queries_null=1", "target=-1"):
        assert field in programs
    assert ("division=inner" in programs) == (ranks > 2)
    assert ["thread=1" in programs, "busy=1" in programs] == [kind != "windows"] * 2


def test_a_second_thread_makes_every_call_on_every_type(explorer_with):
    programs = explorer_with().ask("--generate", 1, 0, 2000, 2, "/dev/null", "threads")
    single = [program for program in programs.split("rmaguard-program") if program.count("\nmake") == 1]
    pairs = {
        ("".join(re.findall(r" type=(\w+)", program)), call)
        for program in single
        for call in re.findall(r"(?m)^  (\w+) .*thread=1", program)
    }
    types = Counter(call for _, call in pairs)
    assert types.pop("compare_and_swap") >= 15  # It takes only integers, MPI_C_BOOL and MPI_BYTE.
    assert types == dict.fromkeys(("put", "get", "accumulate", "get_accumulate", "fetch_and_op"), 27)


def test_what_is_avoided_is_not_generated(explorer_with, tmp_path):
    (tmp_path / "rules").write_text("dynamic|shared\nput flush\n")
    every, some = (
        explorer_with().ask("--generate", 1, 0, 300, 2, f) for f in ("/dev/null", tmp_path / "rules")
    )
    for pattern in ("flavor=dynamic", "flavor=shared", r"  put .*completion=flush\b"):
        assert (bool(re.search(pattern, every)), bool(re.search(pattern, some))) == (True, False)
    assert re.search(r"  get .*completion=flush\b", some)


def test_a_rule_that_let_its_failure_through_loses_what_that_program_lacked():
    rule = ("create", "flush_all", "get|put", "shared_lock")
    assert widened(rule, {"dynamic", "flush_all", "put", "shared_lock", "int"}) == rule[1:]


def test_a_failure_of_several_operations_is_avoided_by_the_richest(explorer_with, tmp_path):
    (tmp_path / "two.program").write_text(f"{HEAD}epoch\nput\nget displacement=1 at_result=1/dup\nfree\n")
    words = explorer_with().ask("--part", tmp_path / "two.program").split()
    assert essence_of(words) == ("allocate", "derived_result", "dup", "get", "on_self")


def test_programs_are_alike_only_if_they_share_much():
    words = ["allocate", "backwards", "derived_target", "put", "uint8_t", "vector"]
    assert are_alike(words, ["allocate", "backwards", "derived_target", "get", "int8_t", "vector"])
    assert not are_alike(words, ["allocate", "derived_target", "put", "resized"])
    assert not are_alike(
        ["accumulate", "allocate", "max", "offset"], ["accumulate", "allocate", "max", "count"]
    )


@pytest.mark.parametrize(
    ("epoch", "rule"),
    [
        ("kind=lock_all\nput completion=flush\nget", ""),
        ("\naccumulate reduction=sum\nfetch_and_op origin=1 reduction=no_op", ""),
        ("kind=lock_all\nput completion=flush_local\nget", "conflict"),
        ("kind=lock_all\nput completion=flush\nget origin=1", "conflict"),
        ("\naccumulate reduction=sum\naccumulate origin=1 reduction=max", "conflict"),
        ("kind=exclusive_and_all\nput\nput origin=1", ""),
        ("kind=exclusive_lock\nput\nput target=1\nget", ""),
        ("kind=exclusive_lock\nput\nput origin=1\nget", "conflict"),
        ("kind=exclusive_and_all\nput origin=1\nput origin=1 target=1\nget origin=1", "conflict"),
        ("kind=several_locks\nput\nput origin=1", "conflict"),
        ("\nput target=-1\nput target=-1", ""),
        ("kind=shared_lock\nput target=-1", "cannot be locked"),
        ("\nput at_origin=2 at_target=1/vector,2,1,-1", "negative displacement"),
        ("\naccumulate\ncompare_and_swap", "conflict"),
        ("\naccumulate\naccumulate origin=1\nepoch\nget", "contended"),
        ("\nput displacement=7 at_origin=2 at_target=2", "in the window"),
        ("\nput at_origin=2", "signatures must match"),
        ("\nput at_origin=4 at_target=1/vector,2,2,1", "may not overlap"),
        ("\naccumulate reduction=maxloc", "must be defined"),
        ("\naccumulate reduction=no_op", "needs a call that fetches"),
        ("\nput completion=request", "passive target"),
        ("\nput target=2", "in the window's group"),
        ("window=1", "before it is made"),
        ("\nput colour=3", "line 4: the field `colour` is unknown"),
    ],
)
def test_the_checker_knows_the_rules(judge, epoch, rule):
    objection = judge(f"{HEAD}epoch {epoch}\nfree\n")
    assert rule in objection
    assert bool(rule) == bool(objection)


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ("make cells=8 fewer=3\nepoch\nput target=1 displacement=4", ""),
        ("make cells=8 fewer=3\nepoch\nput target=1 displacement=5", "in the window"),
        ("make cells=8 fewer=9", "lack more cells"),
        ("make cells=8 split=2", "only a dynamic window"),
        ("make cells=8 queries_null=1", "only a shared window"),
        ("make cells=8 division=inner", "needs a rank"),
        ("make cells=8 division=tail\nepoch\nput target=1", "origin must be in"),
        ("make cells=8\nepoch kind=several_locks\nput\nput target=-1", ""),
        ("make cells=8\nepoch kind=several_locks\nput target=-1", "cannot be locked"),
        ("make cells=8\nepoch\nput thread=1", "a window with threads"),
        ("make cells=8 threads=1\nepoch kind=shared_lock\nput thread=1", "last the whole epoch"),
        ("make cells=8 threads=1\nepoch\naccumulate\naccumulate thread=1", ""),
        ("make cells=8 threads=1\nepoch kind=lock_all\nput completion=flush\nget thread=1", "conflict"),
        ("make cells=8\nepoch\nepoch overlaps=1", "on another window"),
        ("make cells=8\nmake window=1 cells=1\nepoch\nepoch window=1 overlaps=1\nfree window=1", ""),
        (
            "make cells=8\nmake window=1 cells=1\nepoch kind=exclusive_lock\nepoch window=1 overlaps=1",
            "no exclusive locks",
        ),
        ("make cells=8\nepoch kind=exclusive_lock busy=1", "busy rank"),
    ],
)
def test_the_checker_knows_the_rules_of_sizes_threads_and_overlaps(judge, steps, rule):
    objection = judge(f"rmaguard-program format=1 ranks=2\n{steps}\nfree\n")
    assert rule in objection
    assert bool(rule) == bool(objection)


def test_a_saved_program_is_read_in_ordinary_variants_and_a_newer_one_is_refused(judge):
    assert judge("\ufeff# mine\n" + STORED.read_text().upper().replace("\n", " \r\n")) == ""
    assert "its format is 2" in judge(STORED.read_text().replace("format=1", "format=2"))


@given(st.integers(0, 500), st.integers(0, 9), st.text("0123456789-=,/ \nx", max_size=7))
def test_a_damaged_program_is_read_or_refused(judge, start, length, filler):
    text = STORED.read_text()
    assert re.fullmatch(
        r"|line \d+: .*|th(is|e program) is no.*", judge(text[:start] + filler + text[start + length :])
    )


def explore(build, tmp_path, *arguments):
    options = ["--mpi", build.wrapper, "--out", tmp_path / "out", "--json", tmp_path / "found.json"]
    done = rmaguard("explore", *options, *arguments)
    assert (tmp_path / "found.json").exists(), done.stderr
    return done, json.loads((tmp_path / "found.json").read_text())["results"]


def run_c(build, source, *more_sources, ranks=2, **more_settings):
    program = source.with_suffix("")
    assert execute(build.wrapper, source, *more_sources, "-o", program).returncode == 0
    settings = {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0", **more_settings}
    return execute("timeout", "60", *build.launch(ranks), program, env=settings)


@on(DEBIAN_OPENMPI)
def test_a_program_of_the_first_format_replays_and_its_c_form_passes(build, explorer_with, tmp_path):
    done, results = explore(build, tmp_path, "--replay", STORED)
    assert (done.returncode, results) == (0, [])
    (tmp_path / "stored.c").write_text(explorer_with().ask("--c", STORED))
    assert run_c(build, tmp_path / "stored.c").stdout == "OK\n"


@on(DEBIAN_OPENMPI)
def test_outsiders_threads_and_overlaps_pass_in_both_forms_and_fail_with_a_bug(
    build, explorer_with, tmp_path
):
    program, source = ROOT / "tests/programs/crowded.program", tmp_path / "crowded.c"
    assert explorer_with().replay(program, 5).failure is None
    source.write_text(explorer_with().ask("--c", program))
    assert run_c(build, source, ranks=3).stdout == "OK\n"
    bug = {"PLANTED_BUG": "fetch-gives-the-new-value"}
    assert "WRONG" in run_c(build, source, ROOT / "tests/programs/planted_bugs.c", ranks=3, **bug).stdout


@pytest.fixture
def rules(catalogue, tmp_path):
    """A file that avoids the defects of Debian's Open MPI."""
    rows = (row for row in MEASURED if DEBIAN_OPENMPI.name in row.builds and not row.hosts)
    names = {row.defect for row in rows if "default" in row.configurations}
    own = [defect for defect in catalogue if defect.name in names]
    (tmp_path / "rules").write_text("".join(f"{' '.join(t.features)}\n" for d in own for t in d.triggers))
    return tmp_path / "rules"


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(
    ("numbers", "ranks", "kind"),
    [
        (range(4), 2, "windows"),
        pytest.param(range(4, 120), 2, "windows", marks=pytest.mark.full),
        pytest.param(range(60), 3, "threads", marks=pytest.mark.full),
    ],
)
def test_the_c_form_of_a_generated_program_passes(
    build, numbers, ranks, kind, explorer_with, rules, tmp_path
):
    for number in numbers:
        text = explorer_with().ask("--generate", 1, number, 1, ranks, rules, kind)
        (tmp_path / "some.program").write_text(text)
        (tmp_path / "some.c").write_text(explorer_with().ask("--c", tmp_path / "some.program"))
        assert run_c(build, tmp_path / "some.c", ranks=ranks).stdout == "OK\n", number


@on(DEBIAN_OPENMPI)
def test_the_c_form_judges_a_contended_cell(build, explorer_with, tmp_path):
    fetches = "fetch_and_op reduction=bor seed=51\nfetch_and_op origin=1 reduction=bor seed=99\n"
    (tmp_path / "some.program").write_text(f"{HEAD[:-1]} flavor=shared wide=1\nepoch\n{fetches}free\n")
    (tmp_path / "some.c").write_text(explorer_with().ask("--c", tmp_path / "some.program"))
    assert run_c(build, tmp_path / "some.c").stdout == "OK\n"
    planted = run_c(
        build,
        tmp_path / "some.c",
        ROOT / "tests/programs/planted_bugs.c",
        PLANTED_BUG="fetch-gives-the-new-value",
    )
    assert planted.stdout.startswith("WRONG: no order")
    # All of its 2,000 rounds would take 200 seconds.
    slow = "#define MPI_Win_free(window) (usleep(100000), PMPI_Win_free(window))"
    (tmp_path / "slow.c").write_text(f'#include <mpi.h>\n#include <unistd.h>\n{slow}\n#include "some.c"\n')
    assert run_c(build, tmp_path / "slow.c").stdout == "OK\n"


@on(DEBIAN_OPENMPI)
def test_a_seeded_run_finds_shrinks_names_and_hands_over(build, tmp_path):
    # This seed's first program has the defect.
    done, results = explore(build, tmp_path, "--seed", "470", "--seconds", "2", "--ranks", "2")
    assert done.returncode == 1
    assert "offset-compared-unsigned" in [result["defect"] for result in results]
    saved = tmp_path / "out/offset-compared-unsigned.program"
    assert saved.read_text().count("\n  ") == 1
    assert len(saved.with_suffix(".c").read_text().splitlines()) <= 60
    assert [run_c(mpi, saved.with_suffix(".c")).stdout[:2] for mpi in (build, DEBIAN_MPICH)] == ["WR", "OK"]
    replays = (["--fail-on", "any"], ["--fail-on", "new"], ["--guarded"])
    assert [explore(build, tmp_path, "--replay", saved, *more)[0].returncode for more in replays] == [1, 0, 0]


@on(*(build for build in BUILDS if build.name == "conda-mpich-5.0.2"))
def test_long_fetches_of_pairs_and_wide_elements_are_right_guarded(build, tmp_path):
    replay = ["--replay", ROOT / "tests/programs/long-fetches.program"]
    assert [result["defect"] for result in explore(build, tmp_path, *replay)[1]] == [
        "mpich-long-fetch-cut-short"
    ]
    assert explore(build, tmp_path, *replay, "--guarded")[1] == []


# The bugs of programs/planted_bugs.c that change no data: leaks, and the answers of queries.
BESIDE_THE_DATA = r"window-lea|free-keeps|query-of|group-is|handler-is"
PLANTED = re.findall(r'planted\("([^"]+)"\)', (ROOT / "tests/programs/planted_bugs.c").read_text())


@pytest.mark.parametrize(
    "bug",
    [
        pytest.param(
            bug, marks=[] if bug in ("put-rounds-to-words", "put-drops-an-odd-tail") else [pytest.mark.full]
        )
        for bug in sorted(set(PLANTED))
        if not re.match(BESIDE_THE_DATA, bug)
    ],
)
def test_a_planted_bug_is_found(bug, explorer_with, rules, compiled, tmp_path):
    library = compiled("planted_bugs", "-shared", "-fPIC", build=DEBIAN_OPENMPI)
    program = tmp_path / "found.program"
    outcome = explorer_with(LD_PRELOAD=str(library), PLANTED_BUG=bug).search(2, 1, 0, 60, rules)
    assert outcome.failure
    print(f"{bug}: program {outcome.last_program}: {outcome.failure.text}")
    program.write_text(explorer_with().ask("--generate", 1, outcome.last_program, 1, 2, rules))
    assert explorer_with().replay(program, 3).failure is None


def compare_with(build, mend, compiled, tmp_path, *arguments):
    library = compiled("planted_mend", "-shared", "-fPIC", build=build)
    planting = ["--env", f"LD_PRELOAD={library}", "--env", f"PLANTED_MEND={mend}"]
    done, results = explore(build, tmp_path, "--compare", "--fail-on", "new", *planting, *arguments)
    return done, [(result["symptom"], result["detail"]) for result in results if result["harmed"]]


HARMS = {"get-stops-short": "wrong data", "get-fails": "error", "get-waits": "hang"}
DELAYS = ("none", "rank-0-lingers", "slow-once-unguarded")


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(
    ("mend", "delay"),
    [
        *((mend, "none") for mend in ("none", "get-stops-short", "get-fails")),
        ("get-waits", "rank-0-lingers,slow-once-unguarded"),
        *(pytest.param("get-waits", delay, marks=pytest.mark.full) for delay in DELAYS),
        pytest.param("none", "slow-guarded", marks=pytest.mark.full),
    ],
)
def test_comparing_a_saved_program_shows_the_harm_of_a_planted_mend(build, mend, delay, compiled, tmp_path):
    steps = "epoch kind=lock_all busy=1\nget origin=1 at_target=3 at_result=3\nfree\n"
    (tmp_path / "some.program").write_text(f"{HEAD[:-1]} flavor=shared\n{steps}")
    arguments = ["--env", f"PLANTED_DELAY={delay}", "--replay", tmp_path / "some.program"]
    done, harms = compare_with(build, mend, compiled, tmp_path, *arguments)
    assert [symptom for symptom, _ in harms] == ([HARMS[mend]] if mend in HARMS else [])
    assert (done.returncode, "harmed by the guard" in done.stdout) == (mend in HARMS, mend in HARMS)


@pytest.mark.full
@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("mend", HARMS)
def test_a_comparing_search_finds_a_planted_mend(build, mend, compiled, tmp_path):
    _, harms = compare_with(build, mend, compiled, tmp_path, "--seed", "1", "--seconds", "90", "--ranks", "2")
    assert HARMS[mend] in [symptom for symptom, _ in harms]
    assert list((tmp_path / "out").glob("harm-*.c"))


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_catalogued_defects_are_rediscovered_without_the_catalogue(build, debian, catalogue, tmp_path):
    found = set()
    for more in (["--ranks", "2"], ["--ranks", "4"], ["--ranks", "2", "--configuration", "osc=ucx"]):
        _, results = explore(build, tmp_path, "--without-catalogue", "--seed", "1", "--seconds", "60", *more)
        assert {result["defect"] for result in results} == {None}
        for result in (result for result in results if result["evidence"] and result["seconds"] <= 60):
            uses, *notes = result["evidence"]
            served = frozenset(re.findall(r"\b(osc)=(\w+)", " ".join(notes)))
            sign = Sign(result["symptom"], result["detail"], printed=result["detail"])
            defect, _ = known_cause(uses.split(), sign, Circumstances(debian.release, served), catalogue)
            found.update([defect.name] if defect else [])
    print(sorted(found))
    assert len(found) >= 8
    assert "window-name-collision" in found
