"""How much memory the processes that a test has started hold at once."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path


def held_below(process):
    """In GiB, without files and segments, which several processes map."""
    held = 0
    with suppress(OSError):  # It may end at any time.
        held += sum(map(int, re.findall(r"RssAnon:\s*(\d+)", (process / "status").read_text()))) / 2**20
        for children in process.glob("task/*/children"):
            held += sum(held_below(Path("/proc", child)) for child in children.read_text().split())
    return held


def most_held_during(work):
    ended = threading.Event()

    def watch():
        most = 0
        while not ended.wait(0.5):
            most = max(most, held_below(Path("/proc/self")))
        return most

    with ThreadPoolExecutor(1) as pool:
        most = pool.submit(watch)
        try:
            work()
        finally:
            ended.set()
    return most.result()
