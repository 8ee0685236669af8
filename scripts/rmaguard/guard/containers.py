"""Brings a guard inside Apptainer and Singularity."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence

from rmaguard.mpi.launchers.command_line import Grammar, Part, options_named
from rmaguard.mpi.launchers.launcher import Merge, without_users_entries

RUNTIMES = ("apptainer", "singularity")
VERBS = (["exec"], ["run"], ["shell"], ["test"], ["instance", "start"], ["instance", "run"])
BEFORE_VERB = Grammar("d debug nocolor q quiet s silent v verbose build-config", "c config", letters=True)
AFTER_VERB = Grammar(
    flags="""allow-setuid boot compat disable-cache docker-login keep-privs no-eval no-home no-https no-init
        no-pid no-privs no-umask nv nvccli oom-kill-disable passphrase rocm sharens unsquash uts
        writable-tmpfs C containall c contain e cleanenv f fakeroot i ipc n net p pid u userns w
        writable""",
    valued="""add-caps app apply-cgroups authfile blkio-weight blkio-weight-device cpu-shares cpus
        cpuset-cpus cpuset-mems cwd pwd dmtcp-launch dmtcp-restart dns docker-host drop-caps env env-file
        fusemount hostname memory memory-reservation memory-swap mount netns-path network network-args
        no-mount pem-path pid-file pids-limit runscript-timeout security B bind H home S scratch W workdir o
        overlay s shell""",
    letters=True,
)
CLEANING = ("cleanenv", "containall", "compat")
TRUE = ("1", "t", "true")


def _find_container(command: Sequence[str]) -> tuple[str, Part] | None:
    """The container runtime in the command, wherever it stands, and its options up to the image."""
    for place, word in enumerate(command):
        if os.path.basename(word) in RUNTIMES:
            rest = list(BEFORE_VERB.part(command[place + 1 :]).program)
            if verb := next((verb for verb in VERBS if rest[: len(verb)] == verb), None):
                return word, AFTER_VERB.part(rest[len(verb) :])
    return None


def container_settings(
    command: Sequence[str],
    environment: Mapping[str, str],
    names: Sequence[str],
    directories: Sequence[str],
    merge: Merge,
) -> dict[str, str]:
    """The variables that pass `names` and bind `directories` into the command's container, if it has one."""
    found = _find_container(command)
    if found is None:
        return {}
    program, options = found
    # Apptainer installs itself under the older name too. Its own variables hide the older ones.
    place = os.path.dirname(os.path.realpath(shutil.which(program) or program))
    is_apptainer = os.path.exists(f"{place}/apptainer") or os.path.basename(program) == "apptainer"
    prefixes = ("APPTAINER", "SINGULARITY") if is_apptainer else ("SINGULARITY",)

    def in_use(ending: str) -> list[str]:
        return [prefix + ending for prefix in prefixes if prefix + ending in environment]

    switches = [option.value.lstrip("=") or "1" for option in options_named([options], *CLEANING, "e", "C")]
    switches += [environment[name] for switch in CLEANING for name in in_use(f"_{switch.upper()}")[:1]]
    is_clean = any(value.lower() in TRUE for value in switches)

    settings = {}
    for name in names:
        # The host's own preloads go inside, as they do without a guard, unless the environment is cleaned.
        passes = name == "LD_PRELOAD" and not is_clean
        value = environment[name] if passes else without_users_entries(name, environment, merge)
        for variable in in_use(f"ENV_{name}") or [f"{prefixes[0]}ENV_{name}"]:
            settings[variable] = merge(name, environment.get(variable, value))
    for variable in in_use("_BIND") or [f"{prefixes[0]}_BIND"]:
        binds = [environment.get(variable, ""), *(d.replace(",", "\\,") for d in dict.fromkeys(directories))]
        settings[variable] = ",".join(filter(None, binds))
    return settings
