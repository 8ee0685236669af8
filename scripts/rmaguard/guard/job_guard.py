"""Finds the guard for a user's job. `run` and `env` share this."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rmaguard.catalogue.prescriptions import load_prescriptions
from rmaguard.guard.choice import Guard, guard_for
from rmaguard.guard.job_libraries import JobLibraries
from rmaguard.guard.preload import preloading
from rmaguard.guard.saved_check import SavedCheck, read_saved_check
from rmaguard.mpi.families import launcher_of
from rmaguard.mpi.installation import find_installation
from rmaguard.mpi.release import Release

# As `knows_the_insides` in shim/calls/core/library.hpp.
FIRST_UNKNOWN_INSIDES = (5, 1)


def tell(line: str) -> None:
    print(f"rmaguard: {line}", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class JobMpi:
    """The MPI of a job. `choice` is the argument for `find_installation`; `command[0]` is the launcher."""

    release: Release | None
    choice: str | None
    command: Sequence[str]

    def users_settings(self, names: Sequence[str]) -> dict[str, str]:
        if self.release is None or not self.command:
            return {}
        settings = launcher_of(self.release).settings(self.command, os.environ)
        return {name: value for name, value in settings.items() if name in names}


def find_guard(mpi: JobMpi, observe: bool, wrap_calls: bool = False) -> tuple[Guard, SavedCheck]:
    launcher = Path(mpi.command[0]) if mpi.command else None
    libraries = None
    if sys.platform == "linux":
        libraries = JobLibraries(lambda: find_installation(mpi.choice), launcher, tell)
    if observe:
        return Guard([libraries.shim] if libraries else [], {}, {"RMAGUARD_OBSERVE": "1"}), SavedCheck("")
    saved = read_saved_check(launcher, os.environ)
    guard = guard_for(mpi.release, load_prescriptions(), saved, os.environ, libraries, wrap_calls)
    if mpi.release and mpi.release.numbers >= FIRST_UNKNOWN_INSIDES:
        tell(f"the guard does not know the insides of {mpi.release}, so most of its mends stand aside")
    elsewhere = mpi.users_settings(list(guard.settings))
    for conflict in guard.conflicts({**os.environ, **elsewhere}):
        tell(conflict)
    return replace(guard, settings={n: v for n, v in guard.settings.items() if n not in elsewhere}), saved


def reaching_other_hosts(guard: Guard, mpi: JobMpi, more: Sequence[tuple[str, str]] = ()) -> Guard:
    """Adds the settings that carry the guard to other hosts when the launcher is called from a script."""
    if mpi.release is None or not guard.libraries:
        return guard
    variables = {**preloading({}, guard.libraries), **guard.settings, **guard.facts, **dict(more)}
    launcher = launcher_of(mpi.release)
    if obstacle := launcher.obstacle_unseen(os.environ):
        tell(
            f"your {obstacle} keeps the guard from other hosts, unless the launcher follows `rmaguard run --`"
        )
    settings = launcher.forward_unseen(variables)
    return (
        guard
        if mpi.users_settings(list(settings))
        else replace(guard, settings={**guard.settings, **settings})
    )
