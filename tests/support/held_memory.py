"""How much memory the processes that a test has started hold at once."""

import os
import re
from concurrent.futures import ThreadPoolExecutor, wait
from glob import glob

from rmaguard.system.processes import read_proc


def held_below(pid):
    """In GiB, without files and segments, which several processes map."""
    threads = glob("task/*/children", root_dir=f"/proc/{pid}")
    children = b" ".join(read_proc(pid, name) for name in threads).split()
    own = sum(map(int, re.findall(rb"RssAnon:\s*(\d+)", read_proc(pid, "status")))) / 2**20
    return own + sum(held_below(int(child)) for child in children)


def most_held_during(work):
    """What the work returns, and the most GiB."""
    most = 0
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while wait([working], timeout=0.5).not_done:
            most = max(most, held_below(os.getpid()))
    return working.result(), most
