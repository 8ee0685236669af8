import errno
import re
from pathlib import Path

import pytest

from driving import ROOT, execute

WINDOW = "osc_rdma.node7.example.org.2cf60001.4"
DONE, GONE = "0 77", f"-1 {errno.ENOENT}"  # the result, and errno, which starts at 77


def test_each_process_has_names_of_its_own_for_windows(start_rank, tmp_path):
    first, second = start_rank(), start_rank()
    names = [rank.ask("create", tmp_path / WINDOW) for rank in (first, first, second)]
    assert names[0] == names[1] != names[2]
    assert all(name.startswith(str(tmp_path / WINDOW)) for name in names)
    assert first.log().count("unique-names") == 2
    assert [first.ask("unlink", names[0]) for _ in range(2)] == [DONE, DONE]


@pytest.mark.parametrize("name", ["vader_segment.vm.0.2cf60001.3", "shared_mem_pool.vm", "osc_rdma.txt"])
def test_other_segments_keep_their_names(start_rank, tmp_path, name):
    assert start_rank().ask("create", tmp_path / name) == str(tmp_path / name)


def test_a_btl_segment_is_renamed_only_when_its_name_is_taken(start_rank, tmp_path):
    path = tmp_path / "vader_segment.vm.0.2cf60001.3"
    first, twin = (start_rank().ask("create", path) for _ in range(2))
    assert first == str(path)
    assert twin.startswith(f"{path}.rmaguard-")


def test_a_name_is_taken_while_its_segment_is_being_made_and_no_longer_than_its_maker_lives(
    start_rank, tmp_path
):
    path = tmp_path / "vader_segment.vm.0.2cf60001.3"
    first, neighbour = start_rank(MOCK_PAUSES="1"), path.with_suffix(".4")
    assert first.ask("create", path) == "paused"
    assert start_rank().ask("create", path).startswith(f"{path}.rmaguard-")
    assert start_rank().ask("create", neighbour) == str(neighbour)
    first.process.kill()
    first.process.wait()
    assert start_rank().ask("create", path) == str(path)


def test_a_program_keeps_its_lock_on_the_folder_of_a_segment(start_rank, tmp_path):
    path, rank = tmp_path / "vader_segment.vm.0.2cf60001.3", start_rank()
    rank.ask("lock", tmp_path)
    assert rank.ask("create", path) == str(path)
    assert re.search(rf"READ {rank.process.pid} \S+ 0 EOF", Path("/proc/locks").read_text())


def test_a_library_can_still_create_a_segment_exclusively(start_rank, tmp_path):
    path = tmp_path / "vader_segment.vm.0.2cf60001.3"
    assert (start_rank(MOCK_IS_PATCHED="1").ask("create", path), path.stat().st_size > 0) == (str(path), True)


def test_a_name_with_no_room_to_grow_stays(start_rank, tmp_path):
    path = tmp_path / f"osc_rdma.{'h' * 230}.2cf60001.4"
    assert start_rank().ask("create", path) == str(path)


@pytest.mark.parametrize("typed", ["unique-names", "teardown-gate, Unique_Names\r", "ALL"])
def test_a_mend_can_be_switched_off(start_rank, tmp_path, typed):
    assert start_rank(RMAGUARD_DISABLE=typed).ask("create", tmp_path / WINDOW) == str(tmp_path / WINDOW)


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("vader_segment.vm.0.2cf60001.3", DONE),
        ("sm_segment.vm.0.2cf60001.3", DONE),
        ("ompi.vm.1000/pid.77/1/shared_mem_pool.vm", DONE),
        (WINDOW, GONE),
        (f"ompi.vm.1000/pid.77/1/{WINDOW}", GONE),
        ("ompi.vm.1000/pid.77/1/osc_sm.vm.2cf60001.0.4", GONE),
        ("vader_segment.notes", GONE),
        ("ompi.git/README", GONE),
        ("results.dat", GONE),
    ],
)
def test_enoent_is_tolerated_only_where_it_hides_nothing(start_rank, tmp_path, path, answer):
    assert start_rank().ask("unlink", tmp_path / path) == answer


def test_a_missing_segment_counts_as_the_race_in_a_rank_and_not_in_its_launcher(start_rank, tmp_path):
    path = tmp_path / "vader_segment.vm.0.2cf60001.3"
    rank, launcher = start_rank(), start_rank()
    rank.ask("create", path)
    assert [process.ask("unlink", path) for process in (launcher, rank, launcher)] == [DONE] * 3
    assert ["vader-unlink-race" in process.log() for process in (rank, launcher)] == [True, False]


def test_other_errors_stand(start_rank, tmp_path):
    directory = tmp_path / "vader_segment.vm.0.2cf60001.3"
    directory.mkdir()
    rank = start_rank()
    assert rank.ask("unlink", directory) == f"-1 {errno.EISDIR}"
    assert rank.ask("unlink") == f"-1 {errno.EFAULT}"


def test_the_shim_is_silent_unless_asked(start_rank, tmp_path, capfd):
    assert start_rank(RMAGUARD_LOG="").ask("create", tmp_path / WINDOW) != str(tmp_path / WINDOW)
    assert capfd.readouterr().err == ""
    start_rank(RMAGUARD_LOG="1", PMIX_RANK="5").ask("create", tmp_path / WINDOW)
    assert capfd.readouterr().err.startswith("rmaguard: rank 5 pid ")


def test_path_matching(tmp_path):
    sources = [ROOT / "tests/shim/paths_test.cpp", ROOT / "shim/runtime/mpi_paths.cpp"]
    flags = ["-std=c++17", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{ROOT}/shim"]
    built = execute("g++", *flags, *sources, "-lgtest", "-lgtest_main", "-o", tmp_path / "paths")
    assert built.returncode == 0, built.stderr
    done = execute(tmp_path / "paths", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode == 0, done.stdout + done.stderr
