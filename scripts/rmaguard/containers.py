"""Brings a guard inside Apptainer and Singularity."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence

from .families.family import Merge

RUNTIMES = ("apptainer", "singularity")
CLEANING = {"--cleanenv", "-e", "--containall", "-C", "--compat"}


def container_settings(
    command: Sequence[str],
    environment: Mapping[str, str],
    names: Sequence[str],
    directories: Sequence[str],
    merge: Merge,
) -> dict[str, str]:
    """For a command that starts a container: the variables that carry these names and directories inside."""
    program = next((word for word in command if os.path.basename(word) in RUNTIMES), None)
    if program is None:
        return {}
    # Apptainer installs itself under the older name too, and warns of the older variables.
    place = os.path.dirname(os.path.realpath(shutil.which(program) or program))
    runtime = "APPTAINER" if os.path.exists(f"{place}/apptainer") else os.path.basename(program).upper()
    # The host's own preloads go inside, as they do without a guard, unless the environment is cleaned.
    lists = {
        "LD_LIBRARY_PATH": "",
        "LD_PRELOAD": "" if CLEANING & set(command[command.index(program) :]) else environment["LD_PRELOAD"],
    }
    settings = {}
    for name in names:
        value = environment.get(f"{runtime}ENV_{name}", lists.get(name, environment[name]))
        settings[f"{runtime}ENV_{name}"] = merge(name, value)
    binds = [environment.get(f"{runtime}_BIND", ""), *dict.fromkeys(directories)]
    return {**settings, f"{runtime}_BIND": ",".join(filter(None, binds))}
