"""A private /dev/shm and /tmp-like directory, so that a test can leak, plant and clean without harm."""

import subprocess
from contextlib import contextmanager

import pytest

from driving import execute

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
