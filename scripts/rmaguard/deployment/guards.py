"""Checks, builds and describes the guard of one installation, in that installation's own environment."""

from __future__ import annotations

import os
import shutil
import site
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rmaguard.catalogue.cures import SITE_DEFECTS
from rmaguard.catalogue.prescriptions import load_prescriptions
from rmaguard.catalogue.shim_table import line_of_cures
from rmaguard.checking.child_check import check_in_a_child
from rmaguard.checking.matrix_file import Entry, environment_for
from rmaguard.deployment.prefix import Deployed, Deployment, Prefix, point_at
from rmaguard.deployment.sources import state_of_shim
from rmaguard.guard.choice import NEEDED, WHOLE_JOB, Guard
from rmaguard.guard.exports import WRITERS, Heading
from rmaguard.guard.job_guard import JobMpi, find_guard, reaching_other_hosts
from rmaguard.guard.preload import CALLS, SHIM, foreign_entries
from rmaguard.guard.saved_check import CHOICE, read_saved_check
from rmaguard.mpi.builds import Build, build_calls, build_shim
from rmaguard.mpi.installation import Installation, find_installation
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import stamps_of
from rmaguard.system.paths import cache_root
from rmaguard.system.terminal import Announce

SAVED_CHECK = "saved-check.json"
KEPT = ("RMAGUARD_HEADERS",)


@contextmanager
def found_installation(entry: Entry, prefix: Prefix, deployment: Deployment) -> Iterator[Installation]:
    """Meanwhile this process has its environment, without the admin's own settings and home."""
    own = dict(os.environ)
    loaded = environment_for(entry, {**deployment.module_variables, **own})
    # The MPI's module may have loaded the guard's.
    loaded["LD_PRELOAD"] = ":".join(foreign_entries(loaded.get("LD_PRELOAD", "")))
    clean = {n: v for n, v in loaded.items() if (n in KEPT or "RMAGUARD_" not in n) and SHIM not in v}
    clean.update(HOME=str(prefix.guards), PYTHONUSERBASE=site.getuserbase(), RMAGUARD_CACHE=str(cache_root()))
    os.environ.clear()
    os.environ.update({**clean, SITE_DEFECTS: ":".join(deployment.defects)})
    try:
        yield find_installation(entry.mpi or None)
    finally:
        os.environ.clear()
        os.environ.update(own)


def _programs_of(installation: Installation) -> list[str]:
    return [os.path.realpath(path) for path in (installation.wrapper, installation.launcher)]


def what_has_changed(old: Deployed, installation: Installation, must_check: bool) -> str:
    """Why its libraries must be made anew, or ""."""
    if str(installation.release) != old.mpi:
        return f"it was deployed for {old.mpi}, and is now {installation.release}"
    if _programs_of(installation) != old.programs:
        return f"its MPI has moved from {old.programs[0]} to {_programs_of(installation)[0]}"
    for path, stamp in stamps_of(old.files).items():
        if stamp != old.files[path]:
            return f"{path} {'has changed' if stamp else 'is gone'}"
    if old.sources != state_of_shim():
        return "it was deployed by another release of rmaguard"
    return "it has not been checked" if must_check and not old.is_checked else ""


def _check(entry: Entry, installation: Installation, folder: Path, announce: Announce) -> None:
    announce(f"Checking {installation.release}. The log is {folder / 'check.log'}")
    results = check_in_a_child(entry, [], os.environ, folder / "check.json")
    assert results is not None
    if results.harmed:
        raise Refusal(
            f"the guard does harm to {installation.release}: see `rmaguard report {folder}/check.json`"
        )
    if not results.is_complete:
        raise Refusal(f"its check was stopped: see {folder / 'check.log'}")
    if place := read_saved_check(installation.launcher, os.environ, installation.release.variant).place:
        shutil.copyfile(place, folder / SAVED_CHECK)


def build_anew(
    entry: Entry, installation: Installation, current: Path, checks: bool, announce: Announce
) -> Deployed:
    """Fills a new folder, and only then points `current` at it."""
    calls, shim = build_calls(installation, announce), build_shim(announce)
    library = Path(Build(calls.parents[1]).built_for()[1][0])
    others = installation.family.files_that_matter(installation.launcher, library.resolve(), os.environ)
    stamps = stamps_of([library, installation.launcher, *others])
    folder = current.with_name(f"{time.strftime('%Y-%m-%d')}-{os.urandom(3).hex()}")
    folder.mkdir(parents=True)
    if checks:
        _check(entry, installation, folder, announce)
    for built in (calls, shim):
        shutil.copyfile(built, folder / built.name)
    point_at(current, folder)
    files = {**stamps, **stamps_of([current / CALLS, current / SHIM])}
    return Deployed(
        entry, str(installation.release), _programs_of(installation), files, state_of_shim(), checks
    )


def _site_file(guarding: Guard, observing: Guard, prefix: Prefix, deployment: Deployment) -> str:
    """As shim/runtime/site.cpp reads it."""
    variables = {
        "RMAGUARD_MODE": deployment.mode,
        "RMAGUARD_RECORDS": deployment.records,
        "RMAGUARD_POLICY": str(prefix.policy),
        NEEDED: guarding.facts[NEEDED],
        "RMAGUARD_RULED_OUT": observing.facts.get("RMAGUARD_RULED_OUT", ""),
    }
    lines = [
        "format 1",
        *(f"{name} {value}" for name, value in variables.items()),
        *(
            f"setting {treatment.defect} {name}={value}"
            for treatment in guarding.treatments
            for name, value in treatment.cure.settings.items()
            if name in guarding.settings
        ),
        *(f"defect {line_of_cures(defect)}" for defect in load_prescriptions() if defect.is_of_site),
    ]
    return "".join(f"{line}\n" for line in lines)


def texts_for(
    name: str, installation: Installation, prefix: Prefix, deployment: Deployment
) -> dict[Path, str]:
    """The file that the shim reads, and the modulefiles. Those hold nothing that a later `deploy` changes."""
    current, modules = prefix.current(name), deployment.installations[name].entry.modules
    for_run = {"RMAGUARD_LIBRARIES": str(current)}
    for_run.update({CHOICE: str(current / SAVED_CHECK)} if (current / SAVED_CHECK).exists() else {})
    for_run.update({SITE_DEFECTS: ":".join(deployment.defects)} if deployment.defects else {})
    os.environ.update({CHOICE: "none", **for_run})
    mpi = JobMpi(installation.release, str(installation.wrapper), [str(installation.launcher)])
    guarding, observing = find_guard(mpi, False, wrap_calls=True).guard, find_guard(mpi, True).guard
    guard = Guard(guarding.libraries, {WHOLE_JOB: "1"}, {"RMAGUARD_SITE": str(prefix.site_file(name))})
    guard = replace(reaching_other_hosts(guard, mpi), facts={**guard.facts, **for_run})
    heading = Heading(
        f"rmaguard, for {installation.release}", modules[-1] if modules else "", str(prefix.bin)
    )
    texts = {prefix.site_file(name): _site_file(guarding, observing, prefix, deployment)}
    for form in ("lua", "tcl"):
        texts[prefix.modulefile(name, form)] = "".join(f"{line}\n" for line in WRITERS[form](guard, heading))
    return texts
