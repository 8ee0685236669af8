"""The pure parts: the catalogue's reader, the parsers, and the verdicts."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driving import ROOT
from rmaguard.catalogue import read_defect
from rmaguard.errors import Refusal
from rmaguard.families import FAMILIES
from rmaguard.families.family import DEFAULT, Release
from rmaguard.journals import Journal
from rmaguard.observation import Observation, Sign, _warnings, messages_in
from rmaguard.plan import Case, Setup, worth_probing
from rmaguard.probe import Probe
from rmaguard.user_settings import parse_settings
from rmaguard.verdict import Result, exit_status, judge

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
        ("format = 1", "format = 2", "its format is 2"),
        ("title =", "titel =", "`title` is missing"),
        ("risk =", "riks =", "cure 1: unknown key `riks`"),
        ('"suspect"', '"bad"', "must be one of"),
        ("case = '", "case = '(", "signature 1: `case` is not a regular expression"),
        ("[[cure]]", "[[cure]", "cannot read"),
        ("format = 1", "format = 1\n" + "#" * 2**20, "larger than 1 MiB"),
    ],
    ids=range(7),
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


def test_every_mend_that_the_catalogue_names_is_in_the_shim(catalogue):
    sources = "".join(path.read_text() for path in (ROOT / "shim").rglob("*.?pp"))
    named = {mend for defect in catalogue for cure in defect.cures for mend in cure.mends}
    assert named == set(re.findall(r'string_view (?:mend|name) = "([a-z-]+)"', sources))


@given(
    st.from_regex(r"[A-Z_][A-Z0-9_]{0,8}", fullmatch=True),
    st.text(st.characters(blacklist_characters="\r\n")),
)
def test_a_setting_keeps_its_value(name, value):
    assert parse_settings([f" {name} ={value}\r\n"]) == {name: value}


@given(st.lists(st.binary(max_size=12) | st.sampled_from([b"\x1estarted\t1\t2", b"\x1eend\tx", b"\n"])))
def test_a_journal_reads_the_same_in_pieces(pieces):
    whole, pieced = Journal("1"), Journal("1")
    whole.feed(b"".join(pieces))
    for piece in pieces:
        pieced.feed(piece)
    assert pieced == whole


def test_a_padded_pid_makes_no_other_shape():
    assert Sign("warning", "[vm:8951 :0] UCX WARN").shape == Sign("warning", "[vm:10960:0] UCX WARN").shape
    assert Sign("warning", "[vm:8951 :0] UCX WARN").shape != Sign("warning", "[vm:8951 :0] UCX ERROR").shape


def test_a_help_text_is_one_message():
    rule = "-" * 74
    assert messages_in(["before", rule, "A call", "", "  failed", rule, "after", "after"]) == [
        "before",
        "A call failed",
        "after",
    ]


RACE = Sign("warning", "System call: unlink(2) /tmp/x/vader_segment.vm.1.0 Error: No such file or directory")


@pytest.mark.parametrize(
    ("case", "signs", "verdict", "defect"),
    [
        ("vader/VaderUnlinkRace.Slow", [RACE], "fail", "vader-unlink-race"),
        ("vader/VaderUnlinkRace.Slow", [RACE, Sign("leak", "the job left /dev/shm/x")], "fail", None),
        ("vader/Other.Case", [RACE], "fail", None),
        ("osc/WindowNameCollision.Groups", [Sign("wrong data", "rank 0 read rank 2's data")], "fail", None),
        ("shmem/Other.Case", [Sign("leak", "x", permitted=True)], "hazard", None),
        ("shmem/Other.Case", [], "pass", None),
    ],
)
def test_a_defect_is_named_only_when_it_explains_everything(catalogue, case, signs, verdict, defect):
    result = judge(Observation(Case(case, 2), signs), Setup(DEFAULT), "Open MPI 4.1.4", catalogue)
    assert (result.verdict, result.defect) == (verdict, defect)


@pytest.mark.parametrize(
    ("results", "statuses"),
    [
        ([(False, "pass", None), (False, "unsupported", None)], (0, 0, 0)),
        ([(False, "fail", "window-name-collision")], (1, 0, 0)),
        ([(True, "fail", "window-name-collision")], (1, 1, 0)),
        ([(True, "hazard", "ucx-segments-open-to-group")], (1, 0, 0)),
        ([(False, "hazard", None)], (1, 1, 0)),
        ([(False, "broken", None)], (2, 2, 2)),
        ([(False, "broken", None), (False, "fail", "vader-unlink-race")], (1, 2, 2)),
    ],
)
def test_exit_statuses(catalogue, results, statuses):
    results = [Result("case", "default", *result) for result in results]
    assert tuple(exit_status(results, fail_on, catalogue) for fail_on in ("any", "new", "none")) == statuses


def test_full_crosses_the_components_that_were_built():
    every = FAMILIES["openmpi"].configurations(
        {"osc": ["sm", "rdma", "monitoring"], "shmem": ["mmap", "sysv"]}
    )
    case = Case("osc/A.B", 2, frozenset({"osc", "shmem"}))
    single = ["default", "osc=rdma", "osc=sm", "shmem=mmap", "shmem=sysv"]
    crossed = [f"osc={osc} shmem={shmem}" for osc in ("rdma", "sm") for shmem in ("mmap", "sysv")]
    assert [configuration.name for configuration in worth_probing(every, [case], False)] == single
    assert [configuration.name for configuration in worth_probing(every, [case], True)] == single + crossed


@pytest.mark.parametrize(
    ("served", "shmem", "obstacle"),
    [
        ({"create": "rdma"}, "sysv", ""),
        ({"create": "pt2pt"}, "sysv", "pt2pt served"),
        ({"create": "rdma"}, "mmap", "mmap served"),
        ({}, "sysv", "no window"),
    ],
)
def test_a_configuration_counts_only_if_its_components_served(served, shmem, obstacle):
    configuration = FAMILIES["openmpi"].configuration_named("osc=rdma shmem=sysv")
    found = Probe(configuration, "", served, frozenset({shmem}), frozenset(), "").obstacle
    assert obstacle in found
    assert bool(found) == bool(obstacle)


def test_a_stored_defect_file_of_format_1_opens_whole():
    """The file must never be edited: it stands for those that users have written."""
    defect = read_defect(ROOT / "tests/stored/defect-format-1.toml")
    assert [cure.instruction for cure in defect.cures] == [
        "export OMPI_MCA_btl_vader_backing_directory=/tmp",
        "rmaguard run -- mpirun ...",
    ]
    assert (len(defect.signatures), len(defect.messages), defect.effect) == (1, 2, "safe")
    assert defect.affects(Release("openmpi", "Open MPI", "4.1.4"))


@pytest.mark.parametrize(("component", "defect"), [("ucx", "ucx-origin-datatype"), ("rdma", None)])
def test_a_hang_after_a_known_overrun_is_that_defects_only_on_its_component(catalogue, component, defect):
    case = Case("osc/DerivedDatatypes.FollowTheirTypeMaps/allocate_accumulate_at_target", 2)
    hang = Sign("hang", "no progress: ranks 0, 1 in MPI_Accumulate.")
    result = judge(
        Observation(case, [hang], [f"osc={component}"]), Setup(DEFAULT), "Open MPI 4.1.4", catalogue
    )
    assert result.defect == defect


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("plm:ssh: Warning: setpgid(8525,8525) failed in parent with errno=Permission denied(13)", 0),
        ("plm:rsh: Warning: setpgid(8525,8525) failed in parent with errno=Permission denied(13)", 0),
        ("plm:ssh: Warning: setpgid(8525,8525) failed in parent with errno=No such process(3)", 1),
    ],
)
def test_a_launcher_that_is_slower_than_its_ssh_fails_no_case(line, count):
    assert len(_warnings([f"[first:08507] {line}"])) == count
