"""rmaguard run"""

from __future__ import annotations

import os
import shutil
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.guard.choice import Guard
from rmaguard.guard.containers import container_settings
from rmaguard.guard.job_guard import JobMpi, find_guard, reaching_other_hosts, tell
from rmaguard.guard.selection import Selection
from rmaguard.guard.variables import OF_A_SITE, has_log
from rmaguard.mpi.families import FAMILIES, launcher_of
from rmaguard.mpi.installation import is_launcher, mpi_in_use, release_started_by
from rmaguard.mpi.launchers.prefixes import place_of_program
from rmaguard.mpi.launchers.srun import Srun, is_srun
from rmaguard.mpi.library import library_beside, loads_standard_abi
from rmaguard.mpi.release import Release
from rmaguard.node.diagnosis import Demand, diagnose
from rmaguard.node.resources import raise_soft_limit, read_node
from rmaguard.system.errors import Refusal
from rmaguard.system.inheritance import Signals
from rmaguard.system.paths import require_writable

UNGUARDED = 125
ROLL = "RMAGUARD_ROLL"


@dataclass(frozen=True)
class Job:
    command: list[str]
    environment: dict[str, str]


def _find_launcher(command: list[str]) -> tuple[int, Path, Release] | None:
    """The index, path and release of the first MPI launcher in the command, even as an argument."""
    start = place_of_program(command)
    for place, word in enumerate(command[start:], start):
        if is_srun(word):
            break
        program = shutil.which(word) if is_launcher(word) else None
        if program and (release := release_started_by(Path(program).absolute())):
            return place, Path(program).absolute(), release
    return None


def _ranks_of(command: list[str], mpi: JobMpi) -> int:
    words = command[place_of_program(command) :]
    if words and is_srun(words[0]):
        return Srun().ranks(words, os.environ)
    if mpi.release is None or not mpi.command:
        return 0
    return launcher_of(mpi.release).ranks(mpi.command, os.environ)


def _cure_node(command: list[str], mpi: JobMpi, selection: Selection) -> dict[str, str]:
    """Applies the safe remedies for this node, reports them in one line, and returns variables to set."""
    cores = len(os.sched_getaffinity(0))
    ranks, release = _ranks_of(command, mpi) or cores, mpi.release
    settings: dict[str, str] = {}
    remarks = []
    segment = FAMILIES[release.family].own_segment(ranks) if release else 0
    for check in diagnose(read_node(dict(os.environ)), Demand(min(ranks, cores), 0, segment), ranks):
        if not check.cure or (check.open_mpi_only and release and release.family != "openmpi"):
            continue
        remedy = check.remedy if check.remedy and selection.admits(check.remedy.defect) else None
        outcome = f"so {remedy.action}" if remedy else "see `rmaguard doctor`"
        remarks.append(f"{check.subject}: {check.finding}, {outcome}")
        if remedy:
            settings.update(remedy.settings)
            for kind, value in remedy.soft_limits.items():
                raise_soft_limit(kind, value)
    if remarks:
        tell("; ".join(remarks))
    return settings


def _find_mpi(command: list[str], choice: str | None) -> tuple[JobMpi, int | None]:
    """The job's MPI, and its launcher's index in the command if the command starts that launcher."""
    found = _find_launcher(command)
    if found is None or found[0] != place_of_program(command):
        if found and choice is None:
            return JobMpi(found[2], str(found[1]), [str(found[1])]), None
        release, launcher = mpi_in_use(choice)
        return JobMpi(release, choice, [str(launcher)] if launcher else []), None
    place, launcher, own_release = found
    release = own_release if choice is None else mpi_in_use(choice)[0]
    if release and own_release.family != release.family:
        raise Refusal(f"--mpi names {release}, but {launcher} is the launcher of {own_release}")
    return JobMpi(release, choice or str(launcher), [str(launcher), *command[place + 1 :]]), place


def _library_of_standard_abi(command: list[str], mpi: JobMpi) -> Path | None:
    """The MPI's library for the standard ABI, if it has one and a program in the command is linked to it."""
    if mpi.release is None or mpi.release.abi or "mpich" not in mpi.release.families or not mpi.command:
        return None
    library = library_beside(Path(mpi.command[0]), standard_abi=True)
    programs = (shutil.which(word) for word in command if library and not is_launcher(word))
    return library if any(map(loads_standard_abi, filter(None, programs))) else None


def _guarded(
    command: list[str], mpi: JobMpi, place: int | None, guard: Guard, more: Mapping[str, str]
) -> Job:
    """The job, rewritten so that the guard and the variables in `more` reach every rank on every host."""
    changes = {**guard.changes(os.environ), **more}
    environment = {**os.environ, **changes}
    names = list(dict.fromkeys([*changes, *(name for name in os.environ if name.startswith("RMAGUARD_"))]))
    directories = [str(library.parent) for library in guard.libraries]
    if ROLL in more:
        directories.append(more[ROLL])
    inside = container_settings(command, environment, names, directories, guard.merge)
    environment.update(inside)
    names += inside
    if place is not None and mpi.release:
        words = launcher_of(mpi.release).forward(command[place:], environment, names, guard.merge)
        return Job(command[:place] + words, environment)
    ours = [(name, environment[name]) for name in names if name.startswith("RMAGUARD_")]
    for name, value in reaching_other_hosts(guard, mpi, ours).settings.items():
        # Replace a launch agent that `rmaguard env` set, but keep the user's own.
        if "librmaguard" in environment.get(name, "librmaguard"):
            environment[name] = value
    start = place_of_program(command)
    words = Srun().forward(command[start:], environment, names, guard.merge)
    return Job(command[:start] + words, environment)


def _cannot_run(command: Sequence[str], problem: OSError) -> int:
    tell(f"cannot run {command[0]}: {problem.strerror}")
    return 127 if isinstance(problem, FileNotFoundError) else 126


def _become(job: Job, signals: Signals) -> int:
    """Replaces this process with the job, by exec. Returns a status only if that fails."""
    signals.restore()
    try:
        os.execvpe(job.command[0], job.command, job.environment)
    except OSError as problem:
        return _cannot_run(job.command, problem)


def _run_and_wait(
    job_with: Callable[[Mapping[str, str]], Job], options: Namespace, mpi: JobMpi, guard: Guard
) -> int:
    """For a job whose ranks answer a roll call, and leave their counts in the same folder."""
    from rmaguard.guard.child import end_as, run_as_child
    from rmaguard.guard.roll_call import gap_in_the_guard, roll_directory
    from rmaguard.reports.ending import sizes_of_output

    with roll_directory() as roll:
        sizes = sizes_of_output()
        job = job_with({ROLL: str(roll)})
        try:
            status, signals = run_as_child(job.command, job.environment, options.signals)
        except OSError as problem:
            return _cannot_run(job.command, problem)
        missing = gap_in_the_guard(roll) if options.require_guard else ""
        if options.observe or has_log(os.environ):
            from rmaguard.commands.run_report import Run, report_on

            report_on(Run(roll, status, signals, sizes), options, mpi.release, guard)
    if missing:
        tell(f"--require-guard: {missing}")
    return end_as(status or (UNGUARDED if missing else 0))


def main(options: Namespace) -> int:
    command = options.job = options.job[1:] if options.job[:1] == ["--"] else options.job
    if not command:
        raise Refusal("run needs a command, as in: rmaguard run -- mpirun -n 8 ./app")
    if not command[0]:
        tell("cannot run a command whose name is empty")
        return 127
    if options.json and (options.dry_run or not (options.observe or has_log(os.environ))):
        raise Refusal(
            "--json holds the report on a job, which takes --observe or RMAGUARD_LOG, and no --dry-run"
        )
    require_writable(options.json)
    mpi, place = _find_mpi(command, options.mpi)
    if library := _library_of_standard_abi(command, mpi):
        mpi, place = _find_mpi(command, str(library))
    choice = find_guard(mpi, options.observe, options.only, options.without, options.require_guard, command)
    guard, wraps_calls = choice.guard, len(choice.guard.libraries) > 1
    if options.require_guard and not wraps_calls:
        raise Refusal("--require-guard needs the mends that wrap MPI calls, so the job was not started")
    cures = {} if options.observe else _cure_node(command, mpi, choice.selection)

    if not options.observe and os.environ.keys() & OF_A_SITE:
        cures["RMAGUARD_OBSERVE"] = os.environ.get("RMAGUARD_OBSERVE", "0")  # It outranks the site's mode.

    def job_with(more: Mapping[str, str]) -> Job:
        return _guarded(command, mpi, place, guard, {**cures, **more})

    if options.dry_run:
        from rmaguard.reports.dry_run import describe

        job, remark = job_with({}), "it is only observed" if options.observe else choice.saved.remark
        title = f"{mpi.release or 'No MPI that rmaguard knows'}: {remark}."
        print(describe(job.command, job.environment, choice, title))
        return 0
    waits = options.require_guard or options.observe or options.json or (has_log(os.environ) and wraps_calls)
    return _run_and_wait(job_with, options, mpi, guard) if waits else _become(job_with({}), options.signals)
