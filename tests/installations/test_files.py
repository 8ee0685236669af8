"""A job never loses data in silence, and a file system that cannot hold one is found out."""

import errno
import json
import sys

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, on
from driving import RMAGUARD, ROOT, check, execute, rmaguard, verdicts, words

WHOLE = b"a" * 4096 + b"b" * 4096


@pytest.fixture
def launch(debian_build):
    """The injector comes last among the preloads, and only the ranks get it."""

    def run(build, *program, guarded=True, count=2, options=(), **settings):
        ranks = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"', debian_build.injector, *program]
        guard = [*RMAGUARD, "run", "--mpi", build.wrapper, *options, "--"] if guarded else []
        environment = {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0", **settings}
        return execute(*guard, "timeout", "20", *build.launch(count), *ranks, env=environment)

    return run


@pytest.fixture
def write(launch, compiled, tmp_path):
    def run(build, *arguments, **options):
        path = tmp_path / f"{tmp_path.name} data"
        path.unlink(missing_ok=True)
        return launch(
            build, compiled("failing_storage", "-ldl", build=build), path, *arguments, **options
        ), path

    return run


@on(DEBIAN_OPENMPI, OPENMPI_4_0)
def test_ompio_alone_loses_the_data_and_ends_well(build, write):
    done, path = write(build, "write", errno.ENOSPC, guarded=False)
    assert (done.returncode, done.stdout, path.read_bytes()) == (0, "write ok, close ok\n" * 2, WHOLE[:4096])


@on(DEBIAN_OPENMPI, OPENMPI_5)
def test_guarded_the_rank_gets_the_cause_of_a_failed_close(build, write):
    done, path = write(build, "close", errno.ENOSPC)
    sentence = (
        f"rank 1 failed to close with errno 28 (No space left on device), so data is missing from {path}"
    )
    assert sorted(done.stdout.splitlines()) == [f"write ok, close no space: {sentence}", "write ok, close ok"]
    assert done.stderr.count(sentence) == 1
    assert done.returncode == 74
    assert "storage-failed-at-close" in rmaguard("explain", "--log", "-", input=done.stderr).stdout


@on(DEBIAN_OPENMPI)
def test_guarded_a_refused_write_fails_and_is_named(build, write):
    done, path = write(build, "write", errno.ENOSPC)
    cause = "rank 1 failed to write at offset 4096 with errno 28 (No space left on device)"
    assert sorted(done.stdout.splitlines()) == ["write failed, close ok", "write ok, close ok"]
    assert (done.stderr.count(f"{cause}, so data is missing from {path}"), done.returncode) == (1, 74)


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("then", "status"), [("keep", 74), ("remove", 0), ("replace", 0), ("reopen", 74)])
def test_a_loss_that_no_call_returns_fails_the_job_while_the_file_is_there(build, write, then, status):
    done, path = write(build, "write", errno.ENOSPC, then, RMAGUARD_DISABLE="report-lost-writes")
    assert (done.returncode, done.stdout) == (status, "write ok, close ok\n" * 2)
    assert (f"status 74, since data is missing from {path}" in done.stderr) == (status == 74)


@on(DEBIAN_OPENMPI)
def test_a_short_write_is_finished(build, write):
    done, path = write(build, "short", 0)
    assert (done.returncode, done.stdout, path.read_bytes()) == (0, "write ok, close ok\n" * 2, WHOLE)


@on(DEBIAN_OPENMPI)
def test_a_fatal_error_handler_ends_the_job(build, write):
    done, _ = write(build, "close", errno.EDQUOT, "fatal")
    assert done.returncode not in (0, 74)
    assert "Disk quota exceeded" in done.stderr
    assert done.stdout.count("close") < 2


def through_h5py(launch, folder, faults, **options):
    script = ROOT / "tests/programs/languages/failing_h5py.py"
    folder.mkdir()
    done = launch(DEBIAN_OPENMPI, sys.executable, script, folder, *faults, **options)
    assert len(done.stdout.splitlines()) == len(faults), done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


def test_h5py_loses_data_in_silence_unguarded(launch, tmp_path):
    faults = ["close:122:0:independent", "close:5:1:collective"]
    assert through_h5py(launch, tmp_path / tmp_path.name, faults, guarded=False) == ["lost", "lost"]


@pytest.mark.parametrize(
    ("back_end", "ranks"), [("ompio", "0"), ("ompio", "1"), ("romio321", "0"), ("romio321", "1")]
)
def test_h5py_raises_guarded(launch, tmp_path, back_end, ranks):
    """Once a close has failed, HDF5 1.10 crashes in one that succeeds. So no rank of a job has both."""
    places = [f"{rank}:{mode}" for rank in ranks for mode in ("independent", "collective")]
    shorts = [f"short:0:{place}" for place in places]
    faults = [f"close:{error}:{place}" for error in (5, 28, 122, 95) for place in places]
    outcomes = through_h5py(launch, tmp_path / tmp_path.name, shorts + faults, OMPI_MCA_io=back_end)
    assert outcomes[: len(shorts)] == ["whole"] * len(shorts)
    for fault, outcome in zip(faults, outcomes[len(shorts) :]):
        told = [fault.split(":")[2] == str(rank) for rank in (0, 1)]
        assert isinstance(outcome, list) and list(map(bool, outcome)) == told, (fault, outcome)


IN_H5PY = {
    "ompio": [
        "ompio-sieve-loses-writes",
        "ompio-overlapping-reads",
        "ompio-ignores-atomic-mode",
        "ompio-failed-read",
    ],
    "romio321": ["romio-colon-in-name"],
}
H5PY_DEFECTS = [sys.executable, ROOT / "tests/programs/languages/h5py_defects.py"]


@pytest.mark.parametrize("back_end", IN_H5PY)
@pytest.mark.parametrize(("guarded", "outcome"), [(False, "wrong"), (True, "right")])
def test_h5py_meets_each_defect_unless_it_is_guarded(launch, tmp_path, back_end, guarded, outcome):
    defects = IN_H5PY[back_end]
    done = launch(
        DEBIAN_OPENMPI, *H5PY_DEFECTS, tmp_path, *defects, count=3, guarded=guarded, OMPI_MCA_io=back_end
    )
    assert done.stdout.splitlines() == [f"{defect} {outcome}" for defect in defects], done.stderr


@pytest.mark.parametrize("back_end", IN_H5PY)
def test_hdf5s_usual_hyperslabs_meet_no_defect(launch, tmp_path, back_end):
    job = [*H5PY_DEFECTS, tmp_path, "hyperslabs"]
    done = launch(DEBIAN_OPENMPI, *job, count=3, options=["--observe"], OMPI_MCA_io=back_end)
    assert done.stdout == "hyperslabs right\n"
    assert "No call of this job met a known defect" in done.stderr


@on(DEBIAN_OPENMPI)
def test_io_dir_is_tested_in_a_fresh_folder_and_left_as_it_was(build, tmp_path):
    (tmp_path / "mine").write_text("precious")
    done, document = check(
        build, "--io-dir", tmp_path, "--only", "FileSystem|SharedPointer\\.", "--configuration", "default"
    )
    assert verdicts(document, guarded=False) == {("pass", None)}
    assert "random writes: yes, locks: yes, sync: yes." in words(done.stdout)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mine", "precious")]


@on(DEBIAN_OPENMPI)
def test_a_file_system_without_random_writes_is_blamed_and_not_the_mpi(build, compiled, tmp_path):
    mount = f"LD_PRELOAD={compiled('append_only', '-shared', '-fPIC')}"
    only = ["--only", "FileSystem|FileTransfers", "--configuration", "default"]
    done, document = check(build, "--io-dir", tmp_path, "--env", mount, *only)
    assert verdicts(document, guarded=False) == {
        ("pass", None),
        ("hazard", "file-system-unfit"),
        ("unsupported", None),
    }
    assert "random writes: NO, locks: yes, sync: yes. Write to a local disk" in words(done.stdout)


@pytest.mark.parametrize(
    ("option", "complaint"), [("--io-dir", "cannot make a folder"), ("--hdf5", "holds no parallel HDF5")]
)
def test_a_place_that_is_not_there_is_refused(option, complaint, tmp_path):
    done = rmaguard("check", "--mpi", DEBIAN_OPENMPI.wrapper, option, tmp_path / "none")
    assert (done.returncode, complaint in done.stderr) == (2, True)


@pytest.mark.full
@on(OPENMPI_5)
def test_an_hdf5_for_another_mpi_is_never_blamed_on_this_one(build):
    prefix = OPENMPI_4_0.wrapper.parents[1]
    _, document = check(DEBIAN_MPICH, "--hdf5", prefix, "--only", "Hdf5Compressed")
    assert verdicts(document, guarded=False) == {("broken", None)}
    _, document = check(build, "--hdf5", build.wrapper.parents[1], "--only", "Hdf5")
    assert {result["verdict"] for result in document["results"] if "Hdf5" in result["case"]} == {"pass"}
