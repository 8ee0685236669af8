"""doctor, and the same checks inside run."""

import os
import re
import sys

import pytest

from builds import DEBIAN_OPENMPI, on
from driving import RMAGUARD, ROOT, execute, rmaguard, words
from namespaces import needs_namespaces, private_node
from segments import OPEN_MPI_4_SEGMENT


@needs_namespaces
def test_doctor_needs_no_program_and_its_cures_work(tmp_path):
    (tmp_path / "a,b").mkdir()
    with private_node("32m") as (inside, dev_shm):
        with open(os.open(f"{dev_shm}/open_mpi.0000", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(OPEN_MPI_4_SEGMENT)

        def doctor(*cures):
            command = 'PATH= "$@" doctor --ranks-per-node 64 --window-size 1M'
            script = "; ".join(
                ["ulimit -Sn 200", 'rmaguard() { "${all[@]}" "$@"; }', 'all=("$@")', *cures, command]
            )
            variables = {"TMPDIR": tmp_path / "a,b", "RMAGUARD_CACHE": tmp_path / "cache"}
            return execute(*inside, "bash", "-c", script, "bash", *RMAGUARD, env=variables)

        sick = doctor()
        assert sick.returncode == 1
        assert re.findall(r"^FAIL +(\S+)", sick.stdout, re.MULTILINE) == [
            "/dev/shm",
            "TMPDIR",
            "open",
            "leftovers",
        ]
        assert "Risk: The application's own temporary files may go there too" in words(sick.stdout)
        typed = [cure.partition(" (")[0] for cure in re.findall(r"Cure: (?:as root: )?(.*)", sick.stdout)]
        cured = doctor(*(cure + " /dev/shm" * cure.startswith("rmaguard") for cure in typed))
    # The real /tmp may hold stale directories of other jobs, which are not this test's to remove.
    states = re.findall(r"^(ok|FAIL) +(\S+)", cured.stdout, re.MULTILINE)
    assert states[:-1] == [("ok", name) for name in ("/dev/shm", "TMPDIR", "open", "file", "ptrace", "posix")]
    assert cured.returncode == (states[-1] == ("FAIL", "leftovers"))
    assert "removed  /dev/shm/open_mpi.0000" in cured.stdout
    assert not (tmp_path / "cache").exists()


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("enabled", "limit"), [("", "1100"), ("raise-descriptor-limit", "2000")])
def test_run_cures_in_one_line_and_leaves_the_ranks_their_limit(build, tmp_path, enabled, limit):
    (tmp_path / "a,b").mkdir()
    variables = {**build.settings(), "TMPDIR": tmp_path / "a,b", "RMAGUARD_ENABLE": enabled}
    assert rmaguard("run", "--", *build.launch(1), "true", env=build.settings()).returncode == 0
    # This srun only tells run that the job is large.
    (tmp_path / "srun").write_text('#!/bin/sh\nshift\nexec "$@"\n')
    (tmp_path / "srun").chmod(0o755)
    job = [tmp_path / "srun", "-n300", *build.launch(1), "sh", "-c", 'echo "$(ulimit -Sn) $TMPDIR"']
    done = execute("prlimit", "--nofile=1100:2000", *RMAGUARD, "run", "--", *job, env=variables)
    assert done.stdout == f"{limit} {tmp_path}/a,b\n"
    (line,) = done.stderr.splitlines()
    assert "has a comma in its path, so MPI's files go to /dev/shm" in line
    assert "the launcher's limit is now 2000" in line


def off_linux(*arguments):
    script = (
        "import sys; sys.platform = 'darwin'; from rmaguard.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    return execute(sys.executable, "-c", script, *arguments, cwd=ROOT / "scripts")


@pytest.mark.parametrize("command", [["check"], ["doctor"], ["clean"], ["run", "true"]])
def test_off_linux_the_other_commands_point_to_explain_and_env(command):
    done = off_linux(*command)
    assert done.returncode == 2
    assert "rmaguard explain --log" in done.stderr
    assert "rmaguard env" in done.stderr


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(("cure", "fate"), [("TMPDIR", "gone"), ("env", "there")])
def test_off_linux_env_gives_a_setting_that_works_where_tmpdir_does_not(
    build, compiled, tmp_path, cure, fate
):
    exports = off_linux("env", "--mpi", build.wrapper).stdout
    assert "LD_PRELOAD" not in exports
    assert "without O_EXCL" in words(off_linux("explain", "window-name-collision").stdout)

    as_on_macos = ":".join(str(compiled(name, "-shared", "-fPIC")) for name in ("no_dev_shm", "slow_unlink"))
    (tmp_path / "go").touch()
    script = {"TMPDIR": "export TMPDIR=/tmp;", "env": exports}[cure] + ' exec "$@"'
    command = ["sh", "-c", script, "sh", *build.launch(2), compiled("waiting", build=build)]
    variables = {**build.settings(), "LD_PRELOAD": as_on_macos, "TMPDIR": os.fspath(tmp_path)}
    done = execute(*command, env=variables, cwd=tmp_path)
    assert done.stdout == f"held, and the file is {fate}\n"


@pytest.mark.parametrize("action", ["refuse", "kill"])
def test_doctor_sees_a_filter_that_forbids_single_copy(compiled, action):
    done = execute(compiled("filtered"), action, *RMAGUARD, "doctor")
    assert re.search(r"(?m)^FAIL +ptrace +a filter on system calls forbids process_vm_readv", done.stdout)
    assert "single_copy_mechanism=emulated" in done.stdout
    assert "filter" not in execute(compiled("filtered"), "allow", *RMAGUARD, "doctor").stdout
