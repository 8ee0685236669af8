"""Brings a guard inside Apptainer and Singularity."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence

from .families.family import Merge

RUNTIMES = ("apptainer", "singularity")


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
    settings = {}
    for name in names:
        inner = f"{runtime}ENV_{name}"
        is_list = name in ("LD_PRELOAD", "LD_LIBRARY_PATH")
        # The host's own libraries are not inside.
        settings[inner] = (
            merge(name, environment.get(inner, "")) if is_list else environment.get(inner, environment[name])
        )
    binds = [environment.get(f"{runtime}_BIND", ""), *dict.fromkeys(directories)]
    return {**settings, f"{runtime}_BIND": ",".join(filter(None, binds))}
