"""rmaguard clean"""

from __future__ import annotations

import os
from argparse import Namespace

from ..errors import Refusal
from ..sizes import show_size
from ..stale import find_leftovers, remove, usual_places
from ..terminal import printable


def main(options: Namespace) -> int:
    for directory in options.directories:
        if not os.path.isdir(directory):
            raise Refusal(f"{directory} is not a directory")
    stale = []
    failed = False
    for leftover in find_leftovers(options.directories or usual_places(os.environ)):
        objection = leftover.objection or (remove(leftover.path) if options.yes else "")
        failed |= objection.startswith("it cannot be removed")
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
