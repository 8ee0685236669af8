"""Finds the guard for a user's job. `run` and `env` share this."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rmaguard.catalogue.cures import Prescription
from rmaguard.catalogue.mends import load_mends
from rmaguard.catalogue.prescriptions import load_prescriptions
from rmaguard.guard.choice import ON_TRIAL, Guard, Treatment, guard_for, reason_to_treat, treatments_for
from rmaguard.guard.job_libraries import JobLibraries
from rmaguard.guard.preload import preloading
from rmaguard.guard.programs import programs_exposed
from rmaguard.guard.saved_check import CHOICE, SavedCheck, read_saved_check
from rmaguard.guard.selection import Selection, key_of, read_selection
from rmaguard.guard.variables import complaints
from rmaguard.mpi.families import launcher_of
from rmaguard.mpi.installation import find_installation
from rmaguard.mpi.release import Release
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import printable

# As `knows_the_insides` in shim/calls/core/library.hpp.
FIRST_UNKNOWN_INSIDES = {"openmpi": (6, 1), "mpich": (5, 1)}


def has_unknown_insides(release: Release) -> bool:
    return release.numbers >= FIRST_UNKNOWN_INSIDES.get(release.families[-1], ())


def tell(line: str) -> None:
    with suppress(OSError):  # A stream that takes nothing must not stop the job, or change its status.
        print(printable(f"rmaguard: {line}"), file=sys.stderr, flush=True)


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


@dataclass(frozen=True)
class Choice:
    """The guard for a job, and what it rests on. `uncured` has the defects of this MPI that it leaves."""

    guard: Guard
    saved: SavedCheck
    selection: Selection
    uncured: Sequence[str] = ()


def _observing(
    release: Release | None, defects: Sequence[Prescription], saved: SavedCheck, libraries: JobLibraries
) -> Guard:
    # The second library is built for this release, so it only needs to hear of what a check has ruled out.
    of_family = [d for d in defects if release and any(span.family in release.families for span in d.spans)]
    absent = ",".join(defect.name for defect in of_family if not reason_to_treat(defect, release, saved))
    facts = {"RMAGUARD_OBSERVE": "1", **({"RMAGUARD_RULED_OUT": absent} if absent else {})}
    calls = libraries.calls if release else None
    return Guard([calls, libraries.shim] if calls else [libraries.shim], {}, facts)


def _remarks_on(choice: Choice, unselected: Sequence[Treatment], release: Release | None) -> Iterator[str]:
    """What the names that the user gave do beyond themselves, or fail to do."""
    selection, applied = choice.selection, choice.guard.treatments
    applied_names = {name for t in applied for name in (key_of(t.defect), *t.cure.mends)}
    always_on = {mend.name for mend in load_mends() if not mend.wraps_calls} if selection.only else set()
    for name in sorted(set(selection.only or ()) - applied_names - always_on - selection.disabled):
        yield f"{release or 'this MPI'} does not need {name}, so nothing is applied for it"
    lost = {t.defect for t in unselected if selection.admits(t.defect)} - {t.defect for t in applied}
    if lost and "all" not in selection.disabled:
        yield f"without the mends that you have switched off, these stay uncured: {', '.join(sorted(lost))}"


def _as_applied(selection: Selection, guard: Guard) -> Selection:
    """--only applies no mend that this MPI does not need, but RMAGUARD_ENABLE would switch it on."""
    if selection.only is None:
        return selection
    applied = {mend for treatment in guard.treatments for mend in treatment.cure.mends}
    unapplied = {mend.name for mend in load_mends() if mend.wraps_calls} - applied
    return replace(selection, enabled=selection.enabled - unapplied)


def find_guard(
    mpi: JobMpi,
    observe: bool,
    only: Sequence[str] = (),
    without: Sequence[str] = (),
    wrap_calls: bool = False,
    command: Sequence[str] = (),
) -> Choice:
    if observe and (only or without):
        raise Refusal("--observe applies no cure, so it takes neither --only nor --without")
    launcher, release = Path(mpi.command[0]) if mpi.command else None, mpi.release
    libraries = None
    if sys.platform == "linux":
        libraries = JobLibraries(lambda: find_installation(mpi.choice), launcher, tell, release)
    defects, saved = (
        load_prescriptions(),
        read_saved_check(launcher, os.environ, release.variant if release else ""),
    )
    selection = read_selection(defects, os.environ, tell, only, without)
    for complaint in complaints(os.environ):
        tell(complaint)
    if os.environ.get(CHOICE, "").strip().lower() not in ("", "none") and not saved.is_used:
        tell(f"{CHOICE} is not used: {saved.remark}")
    if release and has_unknown_insides(release):
        tell(f"the guard does not know the insides of {release}, so most of its mends stand aside")
    if observe:
        guard = _observing(release, defects, saved, libraries) if libraries else Guard([], {})
        return Choice(guard, saved, selection)

    if release and release.is_unmeasured and ON_TRIAL not in os.environ:
        selection = replace(selection, trusted=frozenset(saved.cured))
        if not saved.is_used:
            tell(f"{release} gets only the cures that `rmaguard check` has seen work, and {saved.remark}")
    present = [
        d for d in defects if d.imports and reason_to_treat(d, release, saved) and selection.admits(d.name)
    ]
    exposed = programs_exposed(present, command)
    selection = replace(selection, exposed=frozenset(exposed))
    guard = guard_for(release, defects, saved, selection, libraries, wrap_calls)
    for name in exposed.keys() - {treatment.defect for treatment in guard.treatments}:
        advice = f"See `rmaguard explain {name}`"
        tell(f"cannot cure {name} in {exposed[name]}: it may call a function that has this defect. {advice}")
    elsewhere = mpi.users_settings(list(guard.settings))
    for conflict in guard.conflicts({**os.environ, **elsewhere}):
        tell(conflict)
    settings = {name: value for name, value in guard.settings.items() if name not in elsewhere}
    variables = _as_applied(selection, guard).variables(os.environ)
    guard = replace(guard, settings=settings, facts={**guard.facts, **variables})
    cured = {treatment.defect for treatment in guard.treatments if not treatment.cure.is_partial}
    uncured = [d.name for d in defects if reason_to_treat(d, release, saved) and d.name not in cured]
    choice = Choice(guard, saved, selection, uncured)
    if only or without:
        unselected = treatments_for(
            release, defects, saved, Selection(trusted=selection.trusted), libraries is not None
        )
        for remark in _remarks_on(choice, unselected, release):
            tell(remark)
    return choice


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
    settings = launcher.forward_unseen(variables, *mpi.command[:1])
    return (
        guard
        if mpi.users_settings(list(settings))
        else replace(guard, settings={**guard.settings, **settings})
    )
