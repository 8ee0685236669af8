"""A real Slurm of one node, in namespaces of its own."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from driving import execute, wait_until
from namespaces import kept

SLURM_CONF = """ClusterName=test
SlurmctldHost=first
AuthInfo=socket={home}/munge
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/ctld.pid
SlurmdPidFile={home}/d.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
NodeName=first CPUs=4
PartitionName=all Nodes=first Default=YES State=UP
"""


@contextmanager
def slurm_cluster(home, mounts="true"):
    """Gives the words that run a command on its node. `mounts` is a line of shell that prepares that."""
    (home / "slurm.conf").write_text(SLURM_CONF.format(home=home))
    (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # It is loaded, but never used.
    (home / "spool").mkdir()
    (home / "key").write_bytes(os.urandom(64))
    (home / "key").chmod(0o600)
    files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
    munged = [
        "munged",
        "--foreground",
        "--force",
        *(f"--{name}={home / file}" for name, file in files.items()),
    ]
    (home / "hosts").write_text("127.0.0.1 localhost\n10.77.0.1 first\n")
    node = (
        f"hostname first && mount -t tmpfs node /dev/shm && mount --bind '{home}/hosts' /etc/hosts"
        " && mount -t sysfs node /sys && ip link set lo up && ip address add 10.77.0.1/24 dev lo"
        f" && {mounts}"
    )
    with kept("-nmui", node) as pid, ExitStack() as daemons:
        enter = ["nsenter", "-t", pid, "-n", "-m", "-u", "-i", "env", f"SLURM_CONF={home}/slurm.conf"]
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            log = daemons.enter_context((home / f"{command[0]}.log").open("w"))
            daemon = daemons.enter_context(subprocess.Popen([*enter, *command], stdout=log, stderr=log))
            daemons.callback(daemon.terminate)
            wait_until((home / "munge").exists, "munged", 30)
        wait_until(lambda: execute(*enter, "sinfo", "-ho", "%T").stdout == "idle\n", "the node", 30)
        yield enter
