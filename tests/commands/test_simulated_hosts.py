"""--simulate-hosts: the hosts themselves, and what is refused."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import ROOT, execute, rmaguard, wait_until
from namespaces import needs_namespaces
from rmaguard.checking.placement import parse_placement
from rmaguard.checking.plan import Case
from rmaguard.mpi.installation import find_installation
from rmaguard.system.simulated_hosts import REMOTE_SHELL, simulated_hosts

pytestmark = needs_namespaces


@pytest.fixture(scope="module")
def hosts():
    with simulated_hosts(3, []) as three:
        yield three


def on_host(hosts, name, script):
    return execute(*hosts.on_first(Path("/")), REMOTE_SHELL, "-x", name, script)


def test_each_host_has_its_own_name_boot_id_and_shared_memory(hosts):
    script = "uname -n; cat /proc/sys/kernel/random/boot_id; stat -c %d /dev/shm; readlink /proc/self/ns/ipc"
    answers = [on_host(hosts, f"host{number}", script).stdout.split() for number in (1, 2, 3)]
    assert [name for name, *_ in answers] == ["host1", "host2", "host3"]
    assert [len(set(column)) for column in zip(*answers, execute("sh", "-c", script).stdout.split())] == [
        4
    ] * 4


def test_the_hosts_have_no_way_out(hosts):
    routes = on_host(hosts, "host3", "tail -n +2 /proc/net/route | cut -f 1,2").stdout.split()
    assert routes == ["eth0", "00004D0A"]
    assert on_host(hosts, "elsewhere", "true").stderr == "no simulated host is named elsewhere\n"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_they_need_no_root_and_outlive_no_ending(ending):
    script = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
sys.path.insert(0, sys.argv[1])
from rmaguard.system.simulated_hosts import simulated_hosts
with simulated_hosts(2, []) as hosts:
    print(*hosts.keepers, flush=True)
    input()
"""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        shutil.copytree(ROOT / "scripts/rmaguard", f"{folder}/rmaguard")
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([sys.executable, "-c", script, folder], cwd="/", **pipes, **nobody) as owner:
            assert len(owner.stdout.readline().split()) == 2, owner.stderr.read()
            children = Path(f"/proc/{owner.pid}/task/{owner.pid}/children").read_text().split()
            owner.send_signal(ending)
            owner.wait(timeout=120)
    assert len(children) == 3
    wait_until(lambda: not any(os.path.exists(f"/proc/{pid}/ns/net") for pid in children), "the hosts' end")


@on(DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5)
def test_ranks_are_placed_both_ways(build, hosts):
    installation, placement = find_installation(str(build.wrapper)), parse_placement(None, None, 2)
    remote_shell = installation.family.launcher(installation.release).remote_shell(str(REMOTE_SHELL))

    def hosts_by_rank(in_blocks):
        launcher = placement.command(installation, Case("osc/Any.Case", 4), in_blocks)
        rank = ["sh", "-c", "echo $OMPI_COMM_WORLD_RANK$PMI_RANK $(uname -n)"]
        done = execute(*hosts.on_first(Path("/")), *launcher, *rank, env=remote_shell, timeout=120)
        return [line.split()[1] for line in sorted(done.stdout.splitlines())]

    assert hosts_by_rank(False) == ["host1", "host2", "host1", "host2"]
    assert hosts_by_rank(True) == ["host1", "host1", "host2", "host2"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--simulate-hosts", "1"], "takes 2 to 8 hosts"),
        (["--simulate-hosts", "1000000"], "takes 2 to 8 hosts"),
        (["--simulate-hosts", "2", "--hosts", "a,b"], "neither --hosts nor --launcher"),
        (["--simulate-hosts", "2", "--only", "^shmem/"], "only cases that test a single node"),
        (["--simulate-hosts", "2", "--io-dir", "/dev/shm"], "each has its own /dev/shm"),
    ],
)
def test_what_cannot_be_simulated_is_refused(arguments, cause):
    done = rmaguard("check", "--mpi", DEBIAN_OPENMPI.wrapper, *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_machine_without_user_namespaces_is_told_so():
    script = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'
    command = [sys.executable, ROOT / "rmaguard", "check", "--mpi", DEBIAN_OPENMPI.wrapper]
    done = execute("unshare", "-Ur", "sh", "-c", script, "sh", *command, "--simulate-hosts", "2")
    assert (done.returncode, "It takes user namespaces" in done.stderr) == (2, True), done.stderr
