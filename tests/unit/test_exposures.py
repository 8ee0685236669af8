"""The shim's lines about the calls that met a defect, and the list of jobs that is made of them."""

from hypothesis import given, settings
from hypothesis import strategies as st

from driving import rmaguard
from rmaguard.guard.exposures import LoggedCounts, count_in


def line(defect, calls, job="1", rank=0, executable="/opt/app", word="observed"):
    return (
        f"rmaguard: rank {rank} pid {100 + rank}: {word} {defect} job={job} uid=1000 host=node7 ranks=4"
        f' call="MPI_Accumulate" site=+0x13fc executable={executable} calls={calls}\n'
    )


COLLISION = (
    "rmaguard: rank 2 pid 8113: observed window-name-collision job=9 uid=1000"
    " file=/dev/shm/osc_rdma.node7.2cf60001.4 executable=/opt/my app\n"
)


def test_a_sites_logs_give_the_exposed_executables_and_jobs_worst_first(tmp_path):
    (tmp_path / "a.log").write_text(
        line("flush-makes-no-progress", 9000, executable="/opt/polls")
        + line("stride-of-minus-one", 7, executable="/opt/cured", word="guarded")
        + "".join(line("rdma-short-accumulate", calls) for calls in (1, 10, 25))
    )
    (tmp_path / "b.log").write_bytes(
        (line("rdma-short-accumulate", 5, rank=3) + 2 * COLLISION).replace("\n", "\r\n").encode()
    )
    shown = rmaguard("explain", "--log", tmp_path / "a.log", "--log", tmp_path / "b.log").stdout.splitlines()
    assert shown[0].startswith("Are my results wrong? They may be")
    assert shown[3:-1] == [
        "/opt/app",
        "  job 1 of user 1000: its results may be wrong",
        "    rdma-short-accumulate   could go wrong   30 calls on 2 of 4 ranks   MPI_Accumulate",
        "/opt/my app",
        "  job 9 of user 1000: its results may be wrong",
        "    window-name-collision   seen to go wrong   2 calls on 1 rank   "
        "two creators of /dev/shm/osc_rdma.node7.2cf60001.4",
        "/opt/polls",
        "  job 1 of user 1000: it can hang, crash or fail",
        "    flush-makes-no-progress   could go wrong   9,000 calls on 1 of 4 ranks   MPI_Accumulate",
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(blacklist_categories=("Cc", "Cs")), max_size=40), st.integers(1, 2**64 - 1))
def test_any_path_and_count_is_read_back(path, calls):
    count = count_in("[1,0]<stderr>:" + line("a-defect", calls, executable=f"/{path}"))
    assert (count.executable, count.calls) == (f"/{path}", calls)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 150), st.text(max_size=10))
def test_a_damaged_line_counts_at_most_once(place, noise):
    whole, counts = line("a-defect", 3), LoggedCounts()
    counts.feed(whole[:place] + noise + whole[place:])
    assert len(counts.jobs()) <= 1
