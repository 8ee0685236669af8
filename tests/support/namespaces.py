"""A private /dev/shm and /tmp-like directory, so that a test can leak, plant and clean without harm."""

import subprocess
from contextlib import contextmanager

import pytest

from driving import execute
from rmaguard.system.simulated_hosts import REMOTE_SHELL, simulated_hosts

needs_namespaces = pytest.mark.skipif(
    execute("unshare", "-Urmpf", "--mount-proc", "true").returncode != 0, reason="no user namespaces here"
)


@contextmanager
def kept(options, script):
    """Runs the script in new namespaces, as the options of unshare say. Gives the process that keeps them."""
    command = ["unshare", options, "sh", "-c", f"{script} && echo ready && exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline() == b"ready\n"
        yield str(keeper.pid)


@contextmanager
def private_node(size="256m"):
    """Gives the words that run a command inside, and the path of its /dev/shm from outside."""
    with kept("-Urmi", f"mount -t tmpfs -o size={size} private /dev/shm") as pid:
        yield ["nsenter", "-t", pid, "-U", "-m", "-i", "--preserve-credentials"], f"/proc/{pid}/root/dev/shm"


AGENT = f"""#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
shift
exec env -i PATH=/usr/bin:/bin HOME=/nonexistent {REMOTE_SHELL} host2 "$@"
"""


@contextmanager
def two_hosts(directory):
    """Gives the way into host1, and in place of ssh an agent that takes no environment along to host2."""
    (directory / "agent").write_text(AGENT)
    (directory / "agent").chmod(0o755)
    with simulated_hosts(2, []) as hosts:
        yield hosts.on_first(directory), directory / "agent"
