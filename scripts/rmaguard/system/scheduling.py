"""Runs a mix of heavy and light work on a fixed number of threads."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def run_mixed(
    job: Callable[[Item], Outcome], items: Sequence[Item], is_heavy: Callable[[Item], bool], threads: int
) -> list[Outcome]:
    """Runs `job` on each item and returns the outcomes in order. After an exception no item starts.

    Half of the threads begin with the heavy items and the rest with the light ones, each kind in its
    order. A thread whose kind has run out takes the other, so that none idles while work waits.
    """
    heavy = deque(place for place, item in enumerate(items) if is_heavy(item))
    light = deque(place for place, item in enumerate(items) if not is_heavy(item))
    outcomes: dict[int, Outcome] = {}
    lock, stopped = threading.Lock(), threading.Event()

    def work(own: deque[int], other: deque[int]) -> None:
        try:
            while not stopped.is_set():
                with lock:
                    if not own and not other:
                        return
                    place = (own or other).popleft()
                outcomes[place] = job(items[place])
        except BaseException:
            stopped.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        for_heavy = math.ceil(threads / 2)
        queues = [(heavy, light)] * for_heavy + [(light, heavy)] * (threads - for_heavy)
        try:
            for worker in [pool.submit(work, *pair) for pair in queues]:
                worker.result()
        finally:
            stopped.set()
    return [outcomes[place] for place in range(len(items))]
