"""rmaguard run"""

from __future__ import annotations

import os
import shutil
import signal
import sys
from argparse import Namespace
from pathlib import Path

from ..build import build_shim
from ..catalogue import load_catalogue
from ..errors import Refusal
from ..families import FAMILIES
from ..families.family import Release
from ..guard import guard_for
from ..installation import is_launcher, release_in_use, release_of_launcher
from ..interruption import deferred_signals


def tell(line: str) -> None:
    print(f"rmaguard: {line}", file=sys.stderr, flush=True)


def _find_launcher(command: list[str]) -> tuple[int, Release] | None:
    """It may stand behind a prefix such as `time` or `nice`."""
    for place, word in enumerate(command):
        program = shutil.which(word) if is_launcher(word) else None
        if program and (release := release_of_launcher(Path(program))):
            return place, release
    return None


def main(options: Namespace) -> int:
    command = options.job[1:] if options.job[:1] == ["--"] else options.job
    if not command:
        raise Refusal("run needs a command, as in: rmaguard run -- mpirun -n 8 ./app")
    launcher = _find_launcher(command)
    release = launcher[1] if launcher and options.mpi is None else release_in_use(options.mpi)
    if launcher and release and launcher[1].family != release.family:
        raise Refusal(f"--mpi names {release}, but {command[launcher[0]]} is the launcher of {launcher[1]}")
    with deferred_signals():
        guard = guard_for(release, load_catalogue(), build_shim(tell))

    environment = dict(os.environ)
    for conflict in guard.conflicts(environment):
        tell(conflict)
    changes = guard.changes(environment)
    environment.update(changes)
    if launcher:
        place, family = launcher[0], FAMILIES[launcher[1].family]
        switches = [name for name in environment if name.startswith("RMAGUARD_") and name not in changes]
        command[place:] = family.forward(command[place:], environment, [*changes, *switches], guard.merge)

    # The job takes this process's place, and so gets its input, its signals and its exit status.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python ignores these, and the job would inherit that.
    try:
        os.execvpe(command[0], command, environment)
    except OSError as problem:
        tell(f"cannot run {command[0]}: {problem.strerror}")
        return 127 if isinstance(problem, FileNotFoundError) else 126
