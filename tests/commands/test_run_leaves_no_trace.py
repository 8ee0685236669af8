"""A job under `run` starts, gets signals and ends as it would alone."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from driving import RMAGUARD, ROOT, rmaguard, wait_until
from rmaguard.system.processes import read_proc, status_fields

in_each_mode = pytest.mark.parametrize("mode", [[], ["--observe"]], ids=["exec", "waiting"])
# Bash, Python or both would change each of these.
AWKWARD = {
    "PWD": "/elsewhere",
    "SHLVL": "x",
    "PS1": "$ ",
    "a-b": "1\n2",
    "BASH_FUNC_f%%": "() { :; }",
    "LANG": "C",
}
KEPT = ("PATH", "HOME", "RMAGUARD_CACHE", "RMAGUARD_SAVED_CHECK", "XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX")
ENVIRONMENT = {**AWKWARD, **{name: os.environ[name] for name in KEPT if name in os.environ}}


def output_of(*command, prepare=None, **variables):
    environment = {**ENVIRONMENT, **variables}
    done = subprocess.run(
        command, env=environment, preexec_fn=prepare, capture_output=True, text=True, timeout=900, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@in_each_mode
@pytest.mark.parametrize("command", [[ROOT / "rmaguard"], RMAGUARD], ids=["itself", "under python"])
@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "POSIX"}], ids=["unset", "POSIX"])
def test_the_environment_gains_only_the_guard(mode, command, locale):
    alone, guarded = (
        set(output_of(*run, "env", "-0", **locale).split("\0"))
        for run in ([], [*command, "run", *mode, "--"])
    )
    assert alone <= guarded
    guards = ("LD_PRELOAD=", "RMAGUARD_", "OMPI_MCA_", "PRTE_MCA_", "MPIR_CVAR_")
    assert [entry for entry in guarded - alone if not entry.startswith(guards) or "SNAPSHOT" in entry] == []


def unusual_start():
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])
    os.dup2(1, 10)
    os.close(0)


@in_each_mode
@pytest.mark.parametrize("prepare", [os.getpid, unusual_start], ids=["usual", "unusual"])
@pytest.mark.parametrize(
    "job",
    [
        [
            "grep",
            "-hE",
            "^Sig(Ign|Blk)|^Max|^[0-9]",
            "/proc/self/status",
            "/proc/self/limits",
            "/proc/thread-self/children",
        ],
        ["ls", "/proc/self/fd"],
    ],
    ids=["signals, limits and children", "descriptors"],
)
def test_the_job_inherits_the_same(mode, prepare, job):
    def start(*command):
        # close_fds would close what `prepare` opens. Without a `prepare`, posix_spawn would ignore signals.
        return subprocess.run(
            command, preexec_fn=prepare, close_fds=False, stdout=subprocess.PIPE, timeout=900, check=False
        ).stdout

    assert start(ROOT / "rmaguard", "run", *mode, "--", *job) == start(*job) != b""


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-", "2>/dev/full"])
def test_the_status_is_the_jobs_whatever_the_streams_are(redirection):
    script = f'"$0" run --observe -- sh -c "exit 7" {redirection}; echo $?'
    assert output_of("sh", "-c", script, ROOT / "rmaguard") == "7\n"


# Real-time signals are queued, so none that comes twice can be missed. The lowest is delivered first.
FIRST, LAST = signal.SIGRTMIN, signal.SIGRTMIN + 1
COUNTING = f"""
import os, signal
awaited = [signal.SIGUSR1, {FIRST}, {LAST}]
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
signal.alarm(120)  # A test that fails must not wait for its output for ever.
print(os.getpid(), flush=True)
while (number := signal.sigwait(awaited)) != {LAST}:
    print(int(number), flush=True)
"""


@contextmanager
def observed_job():
    command = [*RMAGUARD, "run", "--observe", "--", sys.executable, "-c", COUNTING]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as run:
        job = os.pidfd_open(pid := int(run.stdout.readline()))
        try:
            yield run, pid
        finally:
            run.kill()
            if status_fields(str(pid))[:1] not in ([], [b"Z"]):
                signal.pidfd_send_signal(job, signal.SIGKILL)
            os.close(job)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to run", "to the group"])
@pytest.mark.parametrize("number", [signal.SIGUSR1, FIRST], ids=["USR1", "RTMIN"])
def test_a_signal_arrives_once(send, number):
    with observed_job() as (run, _):
        # While `run` is stopped the job takes the group's signal, so that a second cannot merge with it.
        os.kill(run.pid, signal.SIGSTOP)
        wait_until(lambda: status_fields(str(run.pid))[:1] == [b"T"], "run to stop")
        send(run.pid, number)
        heard = run.stdout.readline() if send is os.killpg else ""
        os.kill(run.pid, signal.SIGCONT)
        heard += run.stdout.readline() if send is os.kill else ""
        os.kill(run.pid, LAST)
        assert (run.wait(), heard + run.stdout.read()) == (0, f"{int(number)}\n")


def test_a_stopped_job_goes_on_with_run():
    with observed_job() as (run, _):
        family = [str(run.pid), *read_proc(run.pid, f"task/{run.pid}/children").decode().split()]
        os.killpg(run.pid, signal.SIGSTOP)
        wait_until(lambda: all(status_fields(pid)[:1] == [b"T"] for pid in family), "all to stop")
        os.kill(run.pid, signal.SIGCONT)
        os.kill(run.pid, LAST)
        assert run.wait(120) == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGALRM], ids=lambda n: n.name)
def test_the_job_ends_with_run(number):
    with observed_job() as (run, job):
        os.kill(run.pid, number)
        assert run.wait() == -number
        wait_until(lambda: status_fields(str(job))[:1] in ([], [b"Z"]), "the job to end", 30)


@in_each_mode
def test_an_empty_name_is_not_found(mode):
    done = rmaguard("run", *mode, "--", "")
    assert (done.returncode, done.stderr) == (127, "rmaguard: cannot run a command whose name is empty\n")
