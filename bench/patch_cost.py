#!/usr/bin/env python3
"""What a series of patches costs in calls that were right: patched against unpatched, in turns, in one run.

--series and --source build both sides as `patch validate --whole` does. Two builds of your own must lie at
the same path: --before and --after are the words that run a command where one or the other is there, as
`nsenter -t PID -m --wd=.` for a private root. It needs strace, and two idle cores.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from shim_cost import NO_YIELD, ROOT, ROUNDS, ratio

from rmaguard.mpi.installation import Installation, find_installation
from rmaguard.patching.choice import BuildChoice
from rmaguard.patching.patch_files import read_patches
from rmaguard.patching.sides import Side

COUNTED = 100  # as in plain_calls.c
WAITS = "poll|ppoll|epoll_wait|futex|sched_yield|nanosleep|clock_nanosleep"
# It puts one side in place, and gives the words that run a command there.
WayIn = Callable[[], Sequence[str]]


def measure(mpi: Installation, sides: Sequence[WayIn], rounds: int) -> None:
    environment = {**mpi.family.test_settings(mpi.release), **NO_YIELD, **os.environ}

    with tempfile.TemporaryDirectory() as folder:

        def output(*command: object) -> str:
            return subprocess.check_output(list(map(str, command)), cwd=folder, env=environment, text=True)

        def system_calls(side: WayIn) -> dict[str, float]:
            rank = ["./calls", "count"]
            output(*side(), *mpi.start(1), "strace", "-o", "trace", *rank, ":", "-n", 1, *rank)
            stretches = re.findall(
                r'(?s)access\("(\w+/\w+)", X_OK.*?\n(.*?)access\("end"', Path(folder, "trace").read_text()
            )
            return {
                name: len(re.findall(rf"(?m)^(?!(?:{WAITS})\()\w+\(", text)) / COUNTED
                for name, text in stretches
            }

        output(mpi.wrapper, ROOT / "bench/plain_calls.c", "-O2", "-o", "calls")
        seconds: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
        for turn in range(2 * rounds):
            side = (turn + turn // 2) % 2
            for line in output(*sides[side](), *mpi.start(2), "./calls", "time").splitlines():
                name, taken = line.split()
                seconds[name][side].append(float(taken))
        few, more = map(system_calls, sides)
    for name, (before, after) in seconds.items():
        time = f"{statistics.median(before) * 1e6:9.2f} us; patched {ratio(after, before)}"
        print(f"{name:<30}{time}; system calls {few[name]:.1f} and {more[name]:.1f}")


def way_into(side: Side) -> WayIn:
    def enter() -> Sequence[str]:
        side.enter()
        return []

    return enter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path)
    parser.add_argument("--source", default="debian")
    parser.add_argument("--configure", type=shlex.split, default=[])
    parser.add_argument("--mpi")
    parser.add_argument("--before", type=shlex.split, default=[])
    parser.add_argument("--after", type=shlex.split, default=[])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    if options.series is None:
        sides = [options.before.copy, options.after.copy]
        measure(find_installation(options.mpi), sides, options.rounds)
        return
    choice = BuildChoice(options.source, options.mpi, options.configure, whole=True, counts_lines=False)
    with choice.sides(read_patches([options.series]), print) as built:
        measure(built.before.installation, [way_into(built.before), way_into(built.after)], options.rounds)


if __name__ == "__main__":
    main()
