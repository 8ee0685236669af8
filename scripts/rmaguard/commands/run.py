"""rmaguard run"""

from __future__ import annotations

import os
import shutil
import signal
import sys
from argparse import Namespace
from pathlib import Path

from ..catalogue import load_catalogue
from ..diagnosis import Demand, diagnose
from ..errors import Refusal
from ..families import FAMILIES
from ..families.family import Release
from ..guard import guard_for
from ..installation import find_installation, is_launcher, release_in_use, release_of_launcher
from ..job_libraries import JobLibraries
from ..node import raise_soft_limit, read_node
from ..terminal import printable


def tell(line: str) -> None:
    print(f"rmaguard: {line}", file=sys.stderr, flush=True)


def _find_launcher(command: list[str]) -> tuple[int, Path, Release] | None:
    """It may stand behind a prefix such as `time` or `nice`."""
    for place, word in enumerate(command):
        program = shutil.which(word) if is_launcher(word) else None
        if program and (release := release_of_launcher(Path(program))):
            return place, Path(program), release
    return None


def ranks_in(command: list[str]) -> int:
    options = ("-n", "--n", "-np", "--np", "--ntasks")
    return sum(
        int(count) for word, count in zip(command, command[1:]) if word in options and count.isdecimal()
    )


def _cure_node(command: list[str], release: Release | None, environment: dict[str, str]) -> dict[str, str]:
    """Applies the safe remedies, says in one line what it found, and gives the variables that it set."""
    cores = len(os.sched_getaffinity(0))
    ranks = ranks_in(command) or cores
    settings: dict[str, str] = {}
    remarks = []
    for check in diagnose(read_node(environment), Demand(min(ranks, cores)), ranks):
        if not check.cure or (check.open_mpi_only and release and release.family != "openmpi"):
            continue
        outcome = f"so {check.remedy.action}" if check.remedy else "see `rmaguard doctor`"
        remarks.append(f"{check.subject}: {check.finding}, {outcome}")
        if check.remedy:
            settings.update(check.remedy.settings)
            for kind, value in check.remedy.soft_limits.items():
                raise_soft_limit(kind, value)
    if remarks:
        tell(printable("; ".join(remarks)))
    return settings


def main(options: Namespace) -> int:
    command = options.job[1:] if options.job[:1] == ["--"] else options.job
    if not command:
        raise Refusal("run needs a command, as in: rmaguard run -- mpirun -n 8 ./app")
    launcher = _find_launcher(command)
    release = launcher[2] if launcher and options.mpi is None else release_in_use(options.mpi)
    if launcher and release and launcher[2].family != release.family:
        raise Refusal(f"--mpi names {release}, but {launcher[1]} is the launcher of {launcher[2]}")

    environment = dict(os.environ)
    choice = options.mpi or (str(launcher[1]) if launcher else None)
    guard = guard_for(
        release, load_catalogue(), environment, JobLibraries(lambda: find_installation(choice), tell)
    )
    for conflict in guard.conflicts(environment):
        tell(conflict)
    changes = {**guard.changes(environment), **_cure_node(command, release, environment)}
    environment.update(changes)
    if launcher:
        place, family = launcher[0], FAMILIES[launcher[2].family]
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
