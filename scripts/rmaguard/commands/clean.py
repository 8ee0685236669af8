"""rmaguard clean"""

from __future__ import annotations

import os
from argparse import Namespace

from rmaguard.node.stale import find_leftovers, remove, usual_places
from rmaguard.system.errors import Refusal
from rmaguard.system.sizes import show_size
from rmaguard.system.terminal import printable


def main(options: Namespace) -> int:
    for directory in options.directories:
        if not os.path.isdir(directory):
            raise Refusal(f"{directory} is not a directory")
    stale = []
    failed = False
    for leftover in find_leftovers(options.directories or usual_places(os.environ)):
        try:
            objection = leftover.objection or (remove(leftover.path) if options.yes else "")
        except OSError as problem:
            objection, failed = f"it cannot be removed: {problem.strerror}", True
        if objection:
            print(printable(f"kept     {leftover.path}: {objection}"))
        else:
            stale.append(leftover)
            print(
                printable(
                    f"{'removed' if options.yes else 'stale':<8} {leftover.path} ({show_size(leftover.size)})"
                )
            )

    total = f"{len(stale)} stale, {show_size(sum(leftover.size for leftover in stale))}"
    if not stale:
        print("Nothing was removed." if failed else "Nothing is stale.")
    else:
        print(f"Removed {total}." if options.yes else f"{total}. To remove them, add --yes.")
    return 2 if failed else 0
