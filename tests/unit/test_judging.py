"""From journals to verdicts, without any job."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rmaguard.catalogue.signatures import Circumstances, Sign
from rmaguard.checking.journals import Journal
from rmaguard.checking.judging import judge
from rmaguard.checking.observation import Observation, _warnings, messages_in
from rmaguard.checking.plan import Case, Setup, worth_probing
from rmaguard.checking.probe import Probe
from rmaguard.checking.user_settings import parse_settings
from rmaguard.mpi.families import FAMILIES
from rmaguard.mpi.families.family import DEFAULT
from rmaguard.mpi.release import Release
from rmaguard.results.exit_status import exit_status
from rmaguard.results.result import Result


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


OPEN_MPI = Circumstances(Release("openmpi", "Open MPI", "4.1.4"))
RACE = Sign("warning", "a sentence", printed="unlink(2) /tmp/x/vader_segment.vm.1.0 Error: No such file")


@pytest.mark.parametrize(
    ("case", "signs", "verdict", "defect"),
    [
        ("vader/VaderUnlinkRace.Slow", [RACE], "fail", "vader-unlink-race"),
        ("vader/VaderUnlinkRace.Slow", [RACE, Sign("leak", "the job left /dev/shm/x")], "fail", None),
        ("harness/Probe.Job", [RACE], "fail", "vader-unlink-race"),
        ("vader/VaderUnlinkRace.Slow", [Sign("warning", RACE.printed)], "fail", None),
        ("osc/WindowNameCollision.Groups", [Sign("wrong data", "rank 0 read rank 2's data")], "fail", None),
        ("shmem/Other.Case", [Sign("leak", "x", permitted=True)], "hazard", None),
        ("shmem/Other.Case", [], "pass", None),
    ],
)
def test_a_defect_is_named_only_when_it_explains_everything(catalogue, case, signs, verdict, defect):
    result = judge(Observation(Case(case, 2), signs), Setup(DEFAULT), OPEN_MPI, catalogue)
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


LOGICAL = {"osc": "rdma", "reduction": "land", "element": "int", "buffer": "window"}


@pytest.mark.parametrize(
    ("change", "defect"),
    [
        ({}, "rdma-short-accumulate"),
        ({"osc": "sm"}, None),
        ({"reduction": "sum"}, None),
        ({"reduction": "max", "element": "offset", "call": "accumulate"}, "offset-compared-unsigned"),
    ],
)
@given(sentence=st.text(max_size=20))
def test_the_facts_name_a_failure_whatever_its_sentence_says(catalogue, change, defect, sentence):
    facts = {**LOGICAL, **change}
    observation = Observation(
        Case("osc/Reductions.Give/create_accumulate_one_x", 2), facts=[("osc", facts.pop("osc"))]
    )
    observation.signs.append(Sign("wrong data", sentence, facts=frozenset(facts.items())))
    assert judge(observation, Setup(DEFAULT), OPEN_MPI, catalogue).defect == defect


@pytest.mark.parametrize(("named", "status"), [("ompio-ignores-atomic-mode", 0), ("ompio-external32", 1)])
def test_a_mend_that_tells_of_its_limit_has_broken_no_promise(catalogue, named, status):
    line = f"[rank 0] rmaguard: rank 0 pid 7: cannot cure {named} in /data: their data may be mixed"
    result = Result("io/A.B", "default", True, "fail", "ompio-ignores-atomic-mode", output=(line,))
    assert exit_status([result], "new", catalogue) == status


@pytest.mark.parametrize(
    ("goals", "reached", "signs", "verdict"),
    [
        ({"a": "broken"}, {"a"}, [], "pass"),
        ({"a": "broken", "b": "unsupported"}, {"a"}, [], "unsupported"),
        ({"a": "unsupported", "b": "broken"}, set(), [], "broken"),
        ({"a": "broken"}, set(), [Sign("crash", "before it got there")], "fail"),
    ],
)
def test_a_case_that_missed_a_goal_does_not_pass(goals, reached, signs, verdict):
    observation = Observation(Case("osc/A.B", 2), signs, goals=goals, reached=reached)
    assert judge(observation, Setup(DEFAULT), OPEN_MPI, []).verdict == verdict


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


def test_only_the_errors_of_srun_are_warnings():
    remarks = ["Warning: can't honor --ntasks-per-node set to 4", "cluster configuration lacks support"]
    assert _warnings([f"srun: {remark}" for remark in remarks]) == []
    assert len(_warnings(["srun: error: node7: task 1: Segmentation fault"])) == 1
