"""rmaguard env"""

from __future__ import annotations

import os
import re
from argparse import Namespace
from dataclasses import replace

from rmaguard.guard.choice import NEEDED, Guard
from rmaguard.guard.exports import WRITERS, Heading
from rmaguard.guard.job_guard import JobMpi, find_guard, reaching_other_hosts
from rmaguard.guard.preload import calls_libraries
from rmaguard.guard.selection import names_in
from rmaguard.mpi.installation import mpi_in_use


def _loaded_mpi_module(version: str) -> str:
    loaded = os.environ.get("LOADEDMODULES", "").split(":")
    return next((name for name in loaded if re.search(r"(?i)mpi|mvapich", name) and version in name), "")


def _with_earlier_guards(guard: Guard) -> Guard:
    """Adds the guards that this shell already has for other MPIs, since all share one launch agent."""
    libraries = dict.fromkeys([*calls_libraries(os.environ.get("LD_PRELOAD", "")), *guard.libraries])
    needed = names_in(f"{os.environ.get(NEEDED, '')},{guard.facts.get(NEEDED, '')}".replace(":", ","))
    facts = {**guard.facts, NEEDED: ",".join(sorted(needed))} if needed else guard.facts
    return replace(guard, libraries=list(libraries), facts=facts)


def main(options: Namespace) -> int:
    release, launcher = mpi_in_use(options.mpi)
    mpi = JobMpi(release, options.mpi, [str(launcher)] if launcher else [])
    guard = find_guard(mpi, options.observe, options.only, options.without).guard
    whole = _with_earlier_guards(guard) if options.format == "sh" and guard.libraries else guard
    guard = replace(guard, settings=reaching_other_hosts(whole, mpi).settings)
    module = options.mpi_module
    if module is None:
        module = _loaded_mpi_module(release.version) if release else ""
    print(*WRITERS[options.format](guard, Heading(f"rmaguard, for {release or 'any MPI'}", module)), sep="\n")
    return 0
