"""rmaguard deploy"""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from itertools import count
from pathlib import Path

from rmaguard.catalogue.cures import SITE_DEFECTS
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.matrix_file import Entry, found_entries, named_entries
from rmaguard.deployment.guards import build_anew, found_installation, texts_for, what_has_changed
from rmaguard.deployment.policy import EMPTY, read_policy, side_effects_of
from rmaguard.deployment.prefix import Deployment, Prefix, write_if_changed
from rmaguard.deployment.record_folder import group_named, prepare_records
from rmaguard.deployment.sources import copy_command
from rmaguard.guard.preload import SHIM, preloading
from rmaguard.mpi.release import Release
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.steps import locked
from rmaguard.system.terminal import paragraph, shell_word

MODULE_VARIABLES = ("MODULEPATH", "LMOD_CMD", "MODULES_CMD")


def _say(line: str) -> None:
    print(paragraph(line, "    ", ""), file=sys.stderr, flush=True)


def _with_options(prefix: Prefix, options: Namespace) -> Deployment:
    """What is not given stays as it was."""
    if prefix.exists():
        deployment = prefix.read()
    elif prefix.path.exists() and {*os.listdir(prefix.path)} - {"records", "lost+found", "deployment.lock"}:
        raise Refusal(f"{prefix.path} has other files. Give a deployment a new folder of its own")
    else:
        deployment = Deployment(str(prefix.path / "records"))
    for name in ("mode", "readers", "checks"):
        if getattr(options, name) is not None:
            setattr(deployment, name, getattr(options, name))
    deployment.records = os.path.abspath(options.records or deployment.records)
    deployment.defects = [os.path.abspath(folder) for folder in options.defects or deployment.defects]
    deployment.named = (
        named_entries([*filter(None, [options.mpi]), *options.mpis], options.file) or deployment.named
    )
    deployment.module_variables.update(
        {name: os.environ[name] for name in MODULE_VARIABLES if name in os.environ}
    )
    if deployment.readers:
        group_named(deployment.readers)
    if "\n" in deployment.records:
        raise Refusal("the path of the records has a line break")
    preloading({}, [prefix.guards / SHIM])
    return deployment


def entries_of(deployment: Deployment) -> list[Entry]:
    """A search adds to those that earlier ones have found, since each depends on the caller's environment."""
    if deployment.named:
        return deployment.named
    known = [one.entry for one in deployment.installations.values() if os.path.exists(one.programs[0])]
    found = found_entries({**deployment.module_variables, **os.environ})
    wrappers = {os.path.realpath(entry.mpi) for entry in known if entry.mpi}
    return known + [
        e
        for e in found
        if not any(e.is_of(other) for other in known) and os.path.realpath(e.mpi) not in wrappers
    ]


def _name_for(entry: Entry, release: Release, deployment: Deployment) -> str:
    """It stays when the MPI is upgraded, so that job scripts go on working."""
    for name, deployed in deployment.installations.items():
        if entry.is_of(deployed.entry):
            return name
    given = re.sub(r"[^A-Za-z0-9._+-]+", "-", entry.name if entry.name != entry.mpi else "").strip(".-")
    stem = given or f"{release.family}-{'.'.join(release.version.split('.')[:2])}"
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in deployment.installations)


def _deploy(entry: Entry, prefix: Prefix, deployment: Deployment) -> str:
    with found_installation(entry, prefix, deployment) as installation:
        name = _name_for(entry, installation.release, deployment)
        old = deployment.installations.get(name)
        change = what_has_changed(old, installation, deployment.checks) if old else "it is new"
        if old and old.entry.details != entry.details:
            change = change or "its entry has changed"
        if change:
            deployment.installations[name] = build_anew(
                entry, installation, prefix.current(name), deployment.checks, _say
            )
        written = [
            write_if_changed(*each) for each in texts_for(name, installation, prefix, deployment).items()
        ]
    prefix.write(deployment)
    done = (
        f"built, since {change}"
        if change
        else "its settings are written anew"
        if any(written)
        else "unchanged"
    )
    return f"rmaguard/{name}, for {installation.release}: {done}."


def _withdraw_others(entries: list[Entry], prefix: Prefix, deployment: Deployment) -> None:
    for name, deployed in list(deployment.installations.items()):
        if not any(entry.is_of(deployed.entry) for entry in entries):
            for form in ("lua", "tcl"):
                prefix.modulefile(name, form).unlink(missing_ok=True)
            del deployment.installations[name]
            print(f"rmaguard/{name}: withdrawn, since its MPI is no longer among the site's.")
    prefix.write(deployment)


def main(options: Namespace) -> int:
    os.umask(0o022)
    prefix, status = Prefix(options.prefix), 0
    deployment = _with_options(prefix, options)
    os.environ[SITE_DEFECTS] = ":".join(deployment.defects)
    catalogue = load_catalogue()
    source = options.policy or (prefix.policy if prefix.policy.exists() else None)
    policy = read_policy(source, catalogue) if source else EMPTY.encode()
    for remark in side_effects_of(policy, catalogue):
        _say(f"rmaguard: warning: {remark}")
    if not (entries := entries_of(deployment)) and not deployment.installations:
        raise Refusal("no MPI found on PATH, or among the modules, Spack's or conda's: name some with --mpi")
    with deferred_signals(), locked(prefix.path / "deployment", _say):
        deployment.installations = prefix.read().installations if prefix.exists() else {}
        prefix.path.chmod(prefix.path.stat().st_mode | 0o055)
        prepare_records(Path(deployment.records), deployment.readers)
        prefix.write(deployment)
        write_if_changed(prefix.policy, policy)
        copy_command(prefix)
        _withdraw_others(entries, prefix, deployment)
        for entry in entries:
            try:
                print(paragraph(_deploy(entry, prefix, deployment), "    ", ""), flush=True)
            except Refusal as refusal:
                print(
                    paragraph(f"{entry.name or entry.mpi}: NOT deployed: {refusal}", "    ", ""), flush=True
                )
                status = 2
    closed = next((folder for folder in prefix.path.parents if not folder.stat().st_mode & 0o001), None)
    if closed:
        _say(f"rmaguard: warning: not every user may enter {closed}, which the prefix lies in.")
    if deployment.installations:
        mode = "guarded" if deployment.mode == "guard" else "observed"
        print(f"\nJobs are {mode}, unless {prefix.policy} says otherwise.")
        load = f"module load rmaguard/{min(deployment.installations)}"
        print(f"For a user:      module use {shell_word(str(prefix.modules))}; {load}")
        print(f"For the admin:   rmaguard jobs {shell_word(str(prefix.path))}")
    return status
