"""rmaguard env"""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from ..build import build_shim
from ..catalogue import load_catalogue
from ..exports import WRITERS
from ..guard import guard_for
from ..installation import release_in_use
from ..interruption import deferred_signals
from .run import tell


def main(options: Namespace) -> int:
    release = release_in_use(options.mpi)
    with deferred_signals():
        shim = build_shim(tell) if sys.platform == "linux" else None
    guard = guard_for(release, load_catalogue(), shim)
    for conflict in guard.conflicts(os.environ):
        tell(conflict)
    print(*WRITERS[options.format](guard, f"rmaguard, for {release or 'any MPI'}"), sep="\n")
    return 0
