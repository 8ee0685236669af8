"""rmaguard stale"""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from rmaguard.catalogue.cures import SITE_DEFECTS
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.commands.deploy import entries_of
from rmaguard.deployment.guards import found_installation, what_has_changed
from rmaguard.deployment.policy import read_policy
from rmaguard.deployment.prefix import Deployment, Prefix
from rmaguard.deployment.record_folder import fault_of_records
from rmaguard.system.errors import Refusal
from rmaguard.system.terminal import paragraph, shell_word


def _change_in(name: str, prefix: Prefix, deployment: Deployment) -> str:
    deployed = deployment.installations[name]
    for path in (prefix.site_file(name), prefix.modulefile(name, "lua"), prefix.modulefile(name, "tcl")):
        if not path.is_file():
            return f"{path} is gone"
    try:
        with found_installation(deployed.entry, prefix, deployment) as installation:
            return what_has_changed(deployed, installation, deployment.checks)
    except Refusal as refusal:
        return str(refusal)


def _faults(prefix: Prefix, deployment: Deployment) -> Iterator[str]:
    for name in deployment.installations:
        if change := _change_in(name, prefix, deployment):
            yield f"rmaguard/{name} is stale: {change}."
    for entry in entries_of(deployment):
        if not any(entry.is_of(deployed.entry) for deployed in deployment.installations.values()):
            yield f"{entry.name or entry.mpi} has no module."
    if fault := fault_of_records(Path(deployment.records)):
        yield f"Jobs leave no records: {fault}."
    try:
        read_policy(prefix.policy, load_catalogue())
    except Refusal as refusal:
        yield f"Jobs pass over the faulty lines, since {refusal}."


def main(options: Namespace) -> int:
    prefix = Prefix(options.prefix)
    deployment = prefix.read()
    os.environ[SITE_DEFECTS] = ":".join(deployment.defects)
    if not (faults := list(_faults(prefix, deployment))):
        return 0
    print(*(paragraph(" ".join(fault.split()), "    ", "") for fault in faults), sep="\n")
    print(f"To renew the modules:  rmaguard deploy {shell_word(str(prefix.path))}")
    return 1
