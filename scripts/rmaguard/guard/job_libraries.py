"""The libraries for a user's job: built at first use, or taken from RMAGUARD_LIBRARIES."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rmaguard.mpi.builds import build_calls, build_shim, calls_built_for
from rmaguard.mpi.installation import Installation
from rmaguard.mpi.release import Release
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.terminal import Announce


def _prebuilt(name: str) -> Path | None:
    directory = os.environ.get("RMAGUARD_LIBRARIES")
    if directory and not Path(directory, name).is_file():
        raise Refusal(f"RMAGUARD_LIBRARIES is {directory}, which has no {name}")
    return Path(directory, name).absolute() if directory else None


@dataclass(frozen=True)
class JobLibraries:
    installation: Callable[[], Installation]
    launcher: Path | None
    announce: Announce
    release: Release | None = None

    @property
    def shim(self) -> Path:
        with deferred_signals():
            return _prebuilt("librmaguard.so") or build_shim(self.announce)

    @property
    def calls(self) -> Path | None:
        """The path of librmaguard-calls.so, or None with a warning: the job then runs without it."""
        try:
            with deferred_signals():
                return _prebuilt("librmaguard-calls.so") or build_calls(self.installation(), self.announce)
        except Refusal as refusal:
            is_cached = not os.environ.get("RMAGUARD_LIBRARIES")
            if is_cached and self.launcher and (warm := calls_built_for(self.launcher, self.release)):
                return warm
            self.announce(f"going on without the mends that wrap MPI calls: {refusal}")
            return None
