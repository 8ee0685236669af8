"""Reading defect files of each format, and what the project's own catalogue must keep to."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builds import BUILDS
from driving import ROOT
from measured import MEASURED
from rmaguard.catalogue.defects import read_defect
from rmaguard.catalogue.signatures import CASE_FACTS, FAILURE_FACTS, OPERATION_FACTS, Circumstances, Sign
from rmaguard.checking.judging import judge
from rmaguard.checking.observation import Observation
from rmaguard.checking.plan import Case, Setup
from rmaguard.exploring.causes import known_cause
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.mpi.release import Release
from rmaguard.system.errors import Refusal
from rmaguard.system.toml_table import Table

SAMPLE = (ROOT / "defects/window-name-collision.toml").read_text()


def read(directory, text):
    path = directory / "sample.toml"
    path.write_bytes(text.encode())
    return read_defect(path)


def test_a_defect_file_may_come_from_windows(tmp_path):
    assert read(tmp_path, "\ufeff" + SAMPLE.replace("\n", "\r\n")) == read(tmp_path, SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 2", "format = 3", "its format is 3"),
        ("shared_path =", "evidence =", "signature 1: it would match any failure"),
        ("shared_path =", "printed = 'x'\nshared_pat =", "signature 1: unknown key `shared_pat`"),
        ('"*/osc_rdma.*"', "[]", "`shared_path` must be a text, or a list of texts"),
        ('"unique-names"', '"unique-name"', "the shim has no mend named 'unique-name'"),
        ("title =", "titel =", "`title` is missing"),
        ("risk =", "riks =", "cure 1: unknown key `riks`"),
        ('"suspect"', '"bad"', "must be one of"),
        ("case = '", "case = '(", "signature 1: `case` is not a regular expression"),
        ("[[cure]]", "[[cure]", "cannot read"),
        ("format = 2", "format = 2\n" + "#" * 2**20, "larger than 1 MiB"),
    ],
    ids=range(11),
)
def test_a_bad_defect_file_names_its_fault(tmp_path, old, new, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        read(tmp_path, SAMPLE.replace(old, new, 1))


@given(
    st.integers(0, len(SAMPLE)), st.integers(0, 40), st.sampled_from(["", "1", "[]", "{}", '"', "\n", "true"])
)
def test_a_damaged_defect_file_is_read_or_refused(tmp_path_factory, start, length, filler):
    with suppress(Refusal):
        defect = read(tmp_path_factory.getbasetemp(), SAMPLE[:start] + filler + SAMPLE[start + length :])
        assert isinstance(defect.affects(Release("openmpi", "Open MPI", "4.1.4")), bool)


@pytest.mark.parametrize(
    ("family", "version", "affected"),
    [
        ("openmpi", "4.1.9a1", True),
        ("openmpi", "5.0.0rc2", False),
        ("openmpi", "10.0", False),
        ("mpich", "4.0", False),
    ],
)
def test_affected_releases(tmp_path, family, version, affected):
    assert read(tmp_path, SAMPLE).affects(Release(family, "", version)) == affected


@pytest.mark.parametrize("mend", ["convert-external32", "lock-plain-writes", "settle-pointer"])
def test_a_stored_defect_file_that_names_a_mend_which_is_gone_gets_the_one_that_tells(mend, tmp_path):
    text = (ROOT / "defects/romio-end-before-view.toml").read_text()
    (tmp_path / "own.toml").write_text(text.replace("find-the-end", mend))
    (cure,) = read_defect(tmp_path / "own.toml").cures
    assert (cure.only_tells, cure.is_partial, cure.wraps_calls) == (True, True, True)


def test_a_stored_cure_by_a_mend_without_a_successor_becomes_advice(tmp_path):
    text = (ROOT / "defects/romio-end-before-view.toml").read_text()
    (cure,) = read(tmp_path, text.replace("find-the-end", "pace-requests")).cures
    assert (cure.kind, len(cure.mends), cure.automatic) == ("advice", 0, False)
    assert "pace-requests" in cure.text


def test_a_stored_defect_file_of_format_1_opens_whole():
    """The file must never be edited: it stands for those that users have written."""
    defect = read_defect(ROOT / "tests/stored/defect-format-1.toml")
    assert [cure.instruction for cure in defect.cures] == [
        "export OMPI_MCA_btl_vader_backing_directory=/tmp",
        "rmaguard run -- mpirun ...",
        "It is fixed in Open MPI 5.0.0.",
    ]
    assert (len(defect.signatures), len(defect.messages), defect.effect) == (1, 2, "safe")
    assert defect.affects(Release("openmpi", "Open MPI", "4.1.4"))


OPEN_MPI = Release("openmpi", "Open MPI", "4.1.4")


@pytest.mark.parametrize(
    ("library", "note", "text", "is_named"),
    [
        ("Open MPI 4.1.4", "osc=ucx", "rank 0 died of SIGSEGV in MPI_Rput", True),
        ("Open MPI 5.0.0", "osc=ucx", "rank 0 died of SIGSEGV in MPI_Rput", False),
        ("Open MPI 4.1.4", "osc=rdma", "rank 0 died of SIGSEGV in MPI_Rput", False),
        ("Open MPI 4.1.4", "osc=ucx", "rank 0 died of SIGSEGV in MPI_Put", False),
    ],
)
def test_a_file_of_format_1_still_matches_by_its_regular_expressions(library, note, text, is_named):
    """The file must never be edited: it stands for those that users have written."""
    defect = read_defect(ROOT / "tests/stored/defect-format-1-with-every-table.toml")
    sign, around = Sign("crash", text), Circumstances(OPEN_MPI, text=library)
    observation = Observation(Case("osc/DynamicWindow.TakesARequest", 2), [sign], [note])
    assert (judge(observation, Setup(DEFAULT), around, [defect]).defect == defect.name) == is_named
    explored = known_cause({"dynamic", "request"}, sign, observation.circumstances(around), [defect])[0]
    assert bool(explored) == (is_named or "MPI_Put" in text)
    assert defect.is_intermittent
    assert [cure.wraps_calls for cure in defect.cures if cure.mends] == [True]


def test_the_release_with_the_fix_comes_from_the_affected_ones(tmp_path):
    again = SAMPLE + '[[affects]]\nfamily = "openmpi"\nfirst = "6"\n'
    assert (read(tmp_path, SAMPLE).fixed_by, read(tmp_path, again).fixed_by) == ("Open MPI 5.0.0", "")


def test_facts_may_be_typed_in_any_case_and_with_spaces(tmp_path):
    assert read(tmp_path, SAMPLE.replace('"MPI_Win_*"', '[" mpi_WIN_* "]')) == read(tmp_path, SAMPLE)


def test_our_own_defects_have_the_format_that_cannot_match_a_sentence():
    assert {path.read_text().partition("\n")[0] for path in ROOT.glob("defects/*.toml")} == {"format = 2"}


FOLDERS = ("harness", "osc", "shmem", "vader", "io", "explore")


def test_signatures_and_triggers_use_only_words_that_are_reported(catalogue):
    def words_in(*folders):
        source = "".join(path.read_text() for name in folders for path in (ROOT / name).rglob("*.?pp"))
        return {*re.findall(r'"(\w+)"', source), *map(str.lower, re.findall(r"\bMPI_(\w+)", source))}

    keys = (*OPERATION_FACTS, "problem", "condition", "fault", "buffer", "found", "during", "target_layout")
    signatures = [
        table for path in ROOT.glob("defects/*.toml") for table in Table.load(path, 2).tables("signature")
    ]
    wanted = {word for s in signatures for key in keys for word in s.words(key) if "*" not in word}
    assert wanted - words_in(*FOLDERS) == set()
    features = {
        word for d in catalogue for t in d.triggers for part in t.features for word in part.split("|")
    }
    assert features - words_in("explore", "harness") == set()
    assert len(wanted & features) > 20, "the cases and the explorer share their words"


def test_measured_rows_name_known_builds(catalogue):
    assert {name for row in MEASURED for name in row.builds} <= {build.name for build in BUILDS}
    unmeasured = {d.name for d in catalogue if d.signatures} - {row.defect for row in MEASURED}
    # The last shows only on a release that the tests do not install.
    assert unmeasured == {
        "file-system-unfit",
        "file-size-cached",
        "locks-local-to-host",
        "spawned-node-disagreement",
    }


def test_the_manual_explains_every_fact():
    manual = (ROOT / "docs/catalogue.md").read_text()
    assert [key for key in CASE_FACTS + OPERATION_FACTS + FAILURE_FACTS if f"`{key}`" not in manual] == []


def test_a_cure_that_takes_over_failed_writes_also_reports_them(catalogue):
    """A check may leave only one of these defects, and its mends are then the only ones."""
    cures = [(d.name, cure.mends) for d in catalogue for cure in d.cures if "finish-writes" in cure.mends]
    assert cures
    assert [name for name, mends in cures if "report-lost-writes" not in mends] == []
