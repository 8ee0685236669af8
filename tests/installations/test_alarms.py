"""An alarm says how sure it is, on what and from where. A job that ended badly is not called clean."""

import json
import signal
import subprocess

import pytest

from builds import DEBIAN_OPENMPI, on
from driving import RMAGUARD, execute, wait_until

COMPLEX_SUM = "create,accumulate,SUM,C_FLOAT_COMPLEX,1,3"


@pytest.fixture
def observe(build, tmp_path):
    def run(*rank, ranks=2, **settings):
        job = [*RMAGUARD, "run", "--observe", "--json", "report.json", "--", *build.launch(ranks), *rank]
        settings = {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0", **settings}
        done = execute(*job, env=settings, cwd=tmp_path)
        return done.stderr, json.loads((tmp_path / "report.json").read_text())["exposures"]

    return run


@on(DEBIAN_OPENMPI)
def test_a_call_that_was_seen_to_go_wrong_gets_a_yes(build, compiled, observe, tmp_path):
    program = compiled("../../defects/reproducers/ompio-overlapping-reads", build=build, output="overlapping")
    said, (alarm,) = observe(program, ranks=3)
    assert (alarm["certainty"], alarm["subject"]) == ("seen", f"{tmp_path}/ompio-overlapping-reads.c.data")
    assert "Are my results wrong? Yes, as far as they rest on these calls" in said


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("asked", "alarms"), [(20, 1), (8, 0)])
def test_a_read_whose_count_is_right_raises_none(build, compiled, observe, asked, alarms):
    assert len(observe(compiled("reads_past_end", build=build), asked, ranks=3)[1]) == alarms


@pytest.mark.full
@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("write", "alarms"), [("MPI_File_write_shared", 1), ("MPI_File_write", 0)])
def test_an_open_whose_shared_pointer_is_not_used_raises_none(build, compiled, observe, write, alarms):
    source, flags = "../../defects/reproducers/ompio-split-semaphore", ["-rdynamic", "-w"]
    program = compiled(source, *flags, f"-DMPI_File_write_shared={write}", build=build, output=write)
    assert len(observe(program, ranks=4)[1]) == alarms


@on(DEBIAN_OPENMPI)
def test_a_profilers_own_file_is_named_with_the_profiler(build, compiled, observe, tmp_path):
    profiler = compiled("own_log_profiler", "-shared", "-fPIC", build=build, output="libtracer.so")
    rank = [
        "sh",
        "-c",
        'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"',
        profiler,
        compiled("reductions", "-g", build=build),
    ]
    _, (alarm,) = observe(*rank)
    assert (alarm["subject"], alarm["through"]) == (f"{tmp_path}/job.darshan", ["libtracer"])
    assert alarm["first_from"].startswith("main (reductions.c:")


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("flag", "place"), [("-s", "plain-s+0x"), ("-g0", "add_forces (plain-g0+0x")])
def test_a_function_is_named_only_if_its_symbol_is_there(build, compiled, observe, flag, place):
    program = compiled("reductions", "-O0", "-rdynamic", flag, build=build, output=f"plain{flag}")
    assert observe(program, COMPLEX_SUM)[1][0]["first_from"].startswith(place)


@on(DEBIAN_OPENMPI)
def test_for_an_interpreter_the_script_is_named(build, observe, tmp_path):
    (tmp_path / "my script.py").write_text(
        "import os\nos.chdir('/')\nfrom mpi4py import MPI\nMPI.Win.Create(bytearray(8), comm=MPI.COMM_SELF)"
    )
    said, (alarm,) = observe("/usr/bin/python3", "-W", "ignore", "-m", "mpi4py", "my script.py", ranks=1)
    assert (alarm["first_from"], alarm["through"]) == (f"{tmp_path}/my script.py", ["mpi4py"])
    assert "They may be incomplete: the job ended with status 1." in said


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("kill -SEGV $$", "was killed by SIGSEGV.\n  Nothing in its output matches"),
        ("exit 124", "as when `timeout` stops one that hangs"),
        (
            "echo 'System call: unlink(2) /dev/shm/osc_rdma.a.1.4'; exit 139",
            "Its output shows window-name-collision",
        ),
    ],
)
def test_how_a_job_ended_and_what_its_own_output_shows(tmp_path, script, said):
    (output := tmp_path / "job.out").write_text("System call: unlink(2) /dev/shm/vader_segment.a.1.0\n")
    job = [*RMAGUARD, "run", "--observe", "--mpi", DEBIAN_OPENMPI.wrapper, "--", "sh", "-c", script]
    with output.open("a") as sink:
        subprocess.run(job, stdout=sink, stderr=sink, check=False)
    report = output.read_text().partition("Are my results wrong?")[2]
    assert (said in report, "vader-unlink-race" in report, "No call" in report) == (True, False, False), (
        report
    )


def test_a_job_that_was_stopped_is_not_clean_whatever_its_status(tmp_path):
    script = f"trap 'exit 0' TERM; touch {tmp_path}/ready; while :; do sleep 0.05; done"
    job = [*RMAGUARD, "run", "--observe", "--mpi", DEBIAN_OPENMPI.wrapper, "--", "sh", "-c", script]
    with subprocess.Popen(job, stderr=subprocess.PIPE, text=True) as run:
        wait_until((tmp_path / "ready").exists, "the job")
        run.send_signal(signal.SIGTERM)
        said = run.communicate()[1]
    assert (run.returncode, "the job was sent SIGTERM" in said, "explain --log FILE" in said) == (
        0,
        True,
        True,
    )
