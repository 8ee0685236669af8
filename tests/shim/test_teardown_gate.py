"""The gate's log says how each wait ended. A wait that must not happen gets an hour, so it cannot hide."""

import os
import select
import signal

import pytest

from builds import DEBIAN_OPENMPI, on
from driving import execute, wait_until

AN_HOUR = "3600000"
DONE = "0 77"


@pytest.fixture
def join(start_rank, tmp_path):
    """Starts a rank that has created its segment in a job's session directory."""

    def join_job(number, job="ompi.vm.0/pid.77/1", longest_wait=AN_HOUR, **options):
        (tmp_path / job).mkdir(parents=True, exist_ok=True)
        rank = start_rank(RMAGUARD_GATE_MS=longest_wait, **options)
        rank.segment = tmp_path / job / f"vader_segment.vm.0.2cf60001.{number}"
        rank.ask("create", rank.segment)
        return rank

    return join_job


def has_answered(rank, seconds):
    return bool(select.select([rank.process.stdout], [], [], seconds)[0])


def start_unlink(rank):
    rank.tell("unlink", rank.segment)
    wait_until(lambda: not rank.segment.exists(), "the unlink")


def assert_passes(rank, logged):
    assert has_answered(rank, 120)
    assert rank.answer() == DONE
    assert f"teardown-gate: {logged}" in rank.log() if logged else rank.log() == ""


def test_a_rank_waits_until_every_sibling_has_unlinked(join):
    ranks = [join(number) for number in range(3)]
    for rank in ranks[:2]:
        start_unlink(rank)
    assert not has_answered(ranks[0], 0.3)
    assert not has_answered(ranks[1], 0)
    start_unlink(ranks[2])
    for rank in ranks:
        assert_passes(rank, "waited")


def test_a_dead_rank_holds_nobody(join):
    waiting, dying = join(0), join(1)
    start_unlink(waiting)
    dying.process.kill()
    assert_passes(waiting, "waited")


def test_the_wait_for_a_stopped_rank_is_bounded(join):
    waiting, stopped = join(0, longest_wait="200"), join(1)
    stopped.process.send_signal(signal.SIGSTOP)
    start_unlink(waiting)
    assert_passes(waiting, "gave up")


@pytest.mark.parametrize("parent_dies", [False, True])
def test_a_surviving_forked_child_holds_nobody(join, parent_dies):
    waiting, parent = join(0), join(1)
    child = int(parent.ask("fork"))
    try:
        start_unlink(waiting)
        assert not has_answered(waiting, 0.1), "the fork must not release the parent's lock"
        if parent_dies:
            parent.process.kill()
        else:
            start_unlink(parent)
        assert_passes(waiting, "waited")
    finally:
        os.kill(child, signal.SIGKILL)


@pytest.mark.parametrize("other_job", ["ompi.vm.0/pid.77/2", "ompi.vm.0/pid.78/1", "ompi.other.0/pid.77/1"])
def test_the_wait_is_per_job_and_node(join, other_job):
    rank, _stranger = join(0), join(1, other_job)
    start_unlink(rank)
    assert_passes(rank, "waited")


def test_a_file_system_without_locks_means_no_wait(join, compiled):
    no_locks = compiled("no_locks", "-shared", "-fPIC")
    rank, _sibling = join(0, preload=no_locks), join(1, preload=no_locks)
    start_unlink(rank)
    assert_passes(rank, "cannot lock")


def test_a_segment_outside_the_session_directory_needs_no_gate(join):
    rank, _sibling = join(0, "shm"), join(1, "shm")
    start_unlink(rank)
    assert_passes(rank, None)


def test_the_gate_holds_no_descriptor_and_leaves_no_file(join):
    rank, sibling = join(0), join(1)
    sibling.ask("reopen", "/etc/passwd")
    start_unlink(rank)
    assert not has_answered(rank, 0.1), "closing every descriptor must not release the sibling's lock"
    start_unlink(sibling)
    for each in (rank, sibling):
        assert_passes(each, "waited")
    assert list(rank.segment.parent.iterdir()) == []


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("late_job", ["parent", "child"])
def test_a_spawned_job_and_its_parent_do_not_wait_for_each_other(build, late_job, compiled, shim, tmp_path):
    no_dev_shm = compiled("no_dev_shm", "-shared", "-fPIC")
    environment = {
        **build.settings(),
        "LD_PRELOAD": f"{shim.name} {no_dev_shm}",
        "LD_LIBRARY_PATH": shim.parent,
        "RMAGUARD_DISABLE": "tolerate-enoent",
        "RMAGUARD_GATE_MS": AN_HOUR,
        "RMAGUARD_LOG": tmp_path / "log",
        "TMPDIR": tmp_path,
    }
    program = compiled("spawning", build=build)
    done = execute(*build.launch(2), program, late_job, env=environment, cwd=tmp_path, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "log").read_text().count("teardown-gate: waited") == 4
