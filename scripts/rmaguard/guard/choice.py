"""What `rmaguard run` applies to a job. A guarded case runs under exactly this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from rmaguard.catalogue.cures import Cure, Prescription
from rmaguard.guard.preload import foreign_entries, preloading
from rmaguard.guard.saved_check import SavedCheck
from rmaguard.guard.selection import ENABLE, Selection, key_of
from rmaguard.mpi.release import Release

NEEDED, WHOLE_JOB = "RMAGUARD_NEEDED", "RMAGUARD_WHOLE_JOB"
NAMED = "you have named it"
ON_TRIAL = "RMAGUARD_ON_TRIAL"  # `check` sets it for the jobs in which it tries the cures.


@dataclass(frozen=True)
class Treatment:
    defect: str
    cure: Cure
    reason: str


@dataclass(frozen=True)
class Guard:
    """Preloads and variables for a job. The user's values override `settings`, but never `facts`."""

    libraries: Sequence[Path]
    settings: Mapping[str, str]
    facts: Mapping[str, str] = field(default_factory=dict)
    treatments: Sequence[Treatment] = ()

    def changes(self, environment: Mapping[str, str]) -> dict[str, str]:
        """The variables to set in `environment` to apply this guard."""
        settings = {name: environment.get(name, value) for name, value in self.settings.items()}
        return {
            **(preloading(environment, self.libraries) if self.libraries else {}),
            **settings,
            **self.facts,
        }

    def conflicts(self, users: Mapping[str, str]) -> list[str]:
        return [
            f"your {name}={users[name]} stands, although {treatment.defect} is cured by {value}"
            for treatment in self.treatments
            for name, value in treatment.cure.settings.items()
            if name != ENABLE and users.get(name, value).strip() != value
        ]

    def merge(self, name: str, value: str) -> str:
        """The value to use when the job's command sets a variable: loader lists get the guard added."""
        if name == "LD_PRELOAD":
            return preloading({name: ":".join(foreign_entries(value))}, self.libraries)[name]
        if name == "LD_LIBRARY_PATH":
            return preloading({name: value}, self.libraries).get(name, value)
        return value


class Libraries(Protocol):
    """The paths of the shim's two libraries. Reading either property may start a build."""

    @property
    def shim(self) -> Path: ...

    @property
    def calls(self) -> Path | None: ...


def reason_to_treat(defect: Prescription, release: Release | None, saved: SavedCheck) -> str:
    if defect.name in saved.shown:
        return "the check showed it"
    affected = release is not None and defect.affects(release) and defect.name not in saved.ruled_out
    return "the catalogue has it for this release" if affected else ""


def treatments_for(
    release: Release | None,
    defects: Sequence[Prescription],
    saved: SavedCheck,
    selection: Selection,
    has_shim: bool,
) -> list[Treatment]:
    disabled, treatments = selection.disabled, []
    for defect in defects:
        reason = reason_to_treat(defect, release, saved)
        is_foreign = release is not None and defect.spans and not defect.affects(release) and not reason
        is_trusted = selection.trusted is None or defect.name in selection.trusted
        for_program = [c for c in defect.cures if c.kind == "setting" and defect.name in selection.exposed][
            :1
        ]
        for cure in (cure for cure in defect.cures if selection.admits(defect.name, cure.mends)):
            # A setting that goes with mends may be unsafe without any one of them.
            off = disabled.intersection(cure.mends) if cure.settings else disabled.issuperset(cure.mends)
            if cure.mends and (not has_shim or "all" in disabled or off):
                continue
            is_due = cure.automatic or cure in for_program or (cure.without_shim and not has_shim)
            if reason and is_trusted and is_due:
                treatments.append(Treatment(defect.name, cure, reason))
            elif selection.asks_for(defect, cure) and not (is_foreign and selection.only):
                treatments.append(Treatment(defect.name, cure, NAMED))
    return treatments


def _added_mends(
    release: Release, defects: Sequence[Prescription], treatments: Sequence[Treatment], selection: Selection
) -> set[str]:
    """The mends that the shim's own table may not give this release, as catalogue.hpp wants them named."""
    unusual = {d.name for d in defects if d.is_of_site or (d.spans and not d.affects(release))}
    major, minor = release.numbers[:2]
    return {
        f"{mend}@{release.families[-1]}-{major}.{minor}"
        for t in treatments
        # RMAGUARD_ENABLE=all does not ask for the cures of other releases.
        if t.defect in unusual and (t.reason != NAMED or key_of(t.defect) in selection.enabled)
        for mend in t.cure.mends
        if t.cure.wraps_calls
    }


def guard_for(
    release: Release | None,
    defects: Sequence[Prescription],
    saved: SavedCheck,
    selection: Selection,
    libraries: Libraries | None,
    wrap_calls: bool = False,
) -> Guard:
    """Chooses the guard. An unknown MPI gets only librmaguard.so; without `libraries`, only settings."""
    treatments = treatments_for(release, defects, saved, selection, libraries is not None)
    wrapping = [treatment.cure for treatment in treatments if treatment.cure.wraps_calls]
    calls = libraries.calls if libraries and (wrapping or wrap_calls) else None
    treatments = [t for t in treatments if calls or not t.cure.wraps_calls]
    settings = {name: value for t in treatments for name, value in t.cure.settings.items() if name != ENABLE}
    if libraries is None or calls is None:
        return Guard([libraries.shim] if libraries else [], settings, {}, treatments)
    added = _added_mends(release, defects, treatments, selection) if release else set()
    needed = ",".join(sorted({mend for cure in wrapping for mend in cure.mends} | added)) or "none"
    return Guard([calls, libraries.shim], {**settings, WHOLE_JOB: "1"}, {NEEDED: needed}, treatments)
