"""A private /dev/shm and /tmp-like directory, so that a test can leak, plant and clean without harm."""

import subprocess
from contextlib import contextmanager

import pytest

from driving import execute, wait_until

needs_namespaces = pytest.mark.skipif(
    execute("unshare", "-Urmpf", "--mount-proc", "true").returncode != 0, reason="no user namespaces here"
)


@contextmanager
def private_node(size="256m"):
    """Gives the words that run a command inside, and the path of its /dev/shm from outside."""
    script = f"mount -t tmpfs -o size={size} private /dev/shm && echo ready && exec cat"
    with subprocess.Popen(
        ["unshare", "-Urmi", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as keeper:
        assert keeper.stdout.readline() == b"ready\n"
        yield (
            ["nsenter", "-t", str(keeper.pid), "-U", "-m", "-i", "--preserve-credentials"],
            f"/proc/{keeper.pid}/root/dev/shm",
        )


AGENT = """#!/bin/sh
# In place of ssh: a shell on the second host, with none of the caller's environment.
while [ "${{1#-}}" != "$1" ]; do shift; done
shift
exec nsenter -t {pid} -n -m -u -i env -i PATH=/usr/bin:/bin HOME=/nonexistent sh -c "$*"
"""


@contextmanager
def _host(name, hosts_file, way_in):
    script = (
        f"hostname {name} && mount -t tmpfs private /dev/shm && mount --bind '{hosts_file}' /etc/hosts"
        " && mount -t sysfs sys /sys && ip link set lo up && echo ready && exec cat"
    )
    with subprocess.Popen(
        [*way_in, "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as keeper:
        assert keeper.stdout.readline() == b"ready\n"
        yield keeper.pid


@contextmanager
def two_hosts(directory, as_real_root=False):
    """Hosts first and second, joined only to each other. Gives the way into the first, and an agent."""
    hosts_file, agent = directory / "hosts", directory / "agent"
    hosts_file.write_text("127.0.0.1 localhost\n10.77.0.1 first\n10.77.0.2 second\n")
    with _host("first", hosts_file, ["unshare", "-nmui" if as_real_root else "-Urnmui"]) as first:
        users = [] if as_real_root else ["-U", "--preserve-credentials"]
        enter = ["nsenter", "-t", str(first), "-n", "-m", "-u", "-i", *users]
        with _host("second", hosts_file, [*enter, "unshare", "-nmui"]) as second:
            script = (
                f"ip link add name eth7 type veth peer name eth7 netns {second}"
                " && ip address add 10.77.0.1/24 dev eth7 && ip link set eth7 up"
                f" && nsenter -t {second} -n"
                " sh -c 'ip address add 10.77.0.2/24 dev eth7 && ip link set eth7 up'"
            )
            subprocess.run([*enter, "sh", "-c", script], check=True)
            # The kernel takes up to a second to see the link, and UCX passes over a device until then.
            for way in (enter, [*enter, "nsenter", "-t", str(second), "-n"]):
                wait_until(
                    lambda way=way: "state UP" in execute(*way, "ip", "link", "show", "eth7").stdout, "eth7"
                )
            agent.write_text(AGENT.format(pid=second))
            agent.chmod(0o755)
            yield enter, agent
