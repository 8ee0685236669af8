"""A tree of processes does not outlive the rmaguard that started it."""

import os
import signal
import sys

import pytest

from driving import ROOT, execute, wait_until
from rmaguard.system.processes import ProcessTree, status_fields

KILLED_AS_IT_STARTS = """
import os, pathlib, subprocess, sys
from rmaguard.system.processes import ProcessTree

def start_and_die(command, start=subprocess.Popen, **options):
    process = start(command, **options)
    if command[0] == "sleep":
        os.write(1, b"%d" % process.pid)
        os.kill(os.getpid(), 9)
    return process

subprocess.Popen = start_and_die
ProcessTree(["sleep", "600"], os.environ, pathlib.Path("/"), pathlib.Path(os.devnull))
"""


def is_running(pid):
    return status_fields(pid)[:1] not in ([], [b"Z"])


def test_a_tree_ends_although_rmaguard_was_killed_in_the_moment_of_its_start():
    root = int(execute("env", f"PYTHONPATH={ROOT}/scripts", sys.executable, "-c", KILLED_AS_IT_STARTS).stdout)
    try:
        wait_until(lambda: not is_running(root), "the tree to end", seconds=30)
    finally:
        if is_running(root):
            os.kill(root, signal.SIGKILL)


def test_a_command_that_cannot_start_leaves_no_process(tmp_path):
    def children():
        pids = filter(str.isdigit, os.listdir("/proc"))
        return {pid for pid in pids if status_fields(pid)[1:2] == [b"%d" % os.getpid()]}

    before = children()
    with pytest.raises(FileNotFoundError):
        ProcessTree([str(tmp_path / "absent")], {}, tmp_path, tmp_path / "output")
    assert children() <= before
