"""rmaguard env"""

from __future__ import annotations

import os
import re
from argparse import Namespace

from ..exports import WRITERS, Heading
from ..installation import mpi_in_use
from ..job_guard import JobMpi, find_guard, reaching_other_hosts


def _loaded_mpi_module(version: str) -> str:
    loaded = os.environ.get("LOADEDMODULES", "").split(":")
    return next((name for name in loaded if re.search(r"(?i)mpi|mvapich", name) and version in name), "")


def main(options: Namespace) -> int:
    release, launcher = mpi_in_use(options.mpi)
    mpi = JobMpi(release, options.mpi, [str(launcher)] if launcher else [])
    guard = reaching_other_hosts(find_guard(mpi, options.observe)[0], mpi)
    module = options.mpi_module
    if module is None:
        module = _loaded_mpi_module(release.version) if release else ""
    print(*WRITERS[options.format](guard, Heading(f"rmaguard, for {release or 'any MPI'}", module)), sep="\n")
    return 0
