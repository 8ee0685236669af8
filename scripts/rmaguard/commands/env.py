"""rmaguard env"""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from ..catalogue import load_catalogue
from ..exports import WRITERS
from ..guard import guard_for
from ..installation import find_installation, release_in_use
from ..job_libraries import JobLibraries
from .run import tell


def main(options: Namespace) -> int:
    release = release_in_use(options.mpi)
    libraries = (
        JobLibraries(lambda: find_installation(options.mpi), tell) if sys.platform == "linux" else None
    )
    guard = guard_for(release, load_catalogue(), os.environ, libraries)
    for conflict in guard.conflicts(os.environ):
        tell(conflict)
    print(*WRITERS[options.format](guard, f"rmaguard, for {release or 'any MPI'}"), sep="\n")
    return 0
