"""The command of Hydra, MPICH's launcher: what it sets, and how variables get past its restrictions."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rmaguard.mpi.launchers.command_line import Grammar, Option, Part, joined, option, options_named, ranks_in
from rmaguard.mpi.launchers.launcher import Launcher, Merge, without_users_entries
from rmaguard.mpi.launchers.option_files import copy_with, text_of

GRAMMAR = Grammar(
    flags="""h help genvnone genvall envnone envall profile prepend-rank l enable-x disable-x verbose v
        debug info version print-all-exitcodes disable-auto-cleanup dac enable-auto-cleanup pmi-port
        skip-launch-node disable-hostname-propagation enable-hostname-propagation""",
    valued="""genvlist envlist f hostfile machinefile machine machines machinelist host hosts hostlist ppn n
        np output-from prepend-pattern outfile-pattern errfile-pattern outfile errfile wdir configfile
        launcher launcher-exec bootstrap bootstrap-exec rmk topolib binding bind-to map-by membind demux
        iface nameserver order-nodes localhost usize gpus-per-proc g""",
    assignments="env genv",
    any_case=True,
)


def _assignment(setter: Option) -> tuple[str, str]:
    name, equals, value = setter.value.partition("=")
    return name, value if equals else "".join(setter.values[1:])


def _lets_through(restrictions: Sequence[Option], name: str, otherwise: bool) -> bool:
    if not restrictions:
        return otherwise
    first = restrictions[0]
    return first.name.endswith("all") or (first.name.endswith("list") and name in first.value.split(","))


def _carry(name: str, parts: Sequence[Part], environment: Mapping[str, str], merge: Merge) -> None:
    """Edits `parts` so that a variable reaches every rank. -env beats -genv, which beats the environment."""

    def setters(where: Sequence[Part], *kinds: str) -> list[Option]:
        return [setter for setter in options_named(where, *kinds) if _assignment(setter)[0] == name]

    for setter in setters(parts, "genv", "env"):
        value = merge(name, _assignment(setter)[1])
        setter.values = [f"{name}={value}"] if "=" in setter.value else [name, value][: len(setter.values)]
    if setters(parts, "genv"):
        return
    values = {True: environment[name], False: without_users_entries(name, environment, merge)}
    restrictions = options_named(parts, "genvnone", "genvlist", "genvall")
    everywhere = _lets_through(restrictions, name, environment.get("HYDRA_ENV", "all") == "all")
    for part in parts:
        here = _lets_through(options_named([part], "envnone", "envlist", "envall"), name, everywhere)
        if here != everywhere and not setters([part], "env"):
            part.options.insert(0, option("env", name, values[here]))
    if not everywhere:
        parts[0].options.insert(0, option("genv", name, values[False]))


class Hydra(Launcher):
    grammar = GRAMMAR

    def usual_files(self, launcher: str, environment: Mapping[str, str]) -> list[str]:
        """The configuration files of which the first is read, if the command names none."""
        prefix = Path(shutil.which(launcher) or launcher).resolve().parent.parent
        return [
            environment.get("HYDRA_CONFIG_FILE", ""),
            os.path.join(environment.get("HOME", "/"), ".mpiexec.hydra.conf"),
            os.path.join("/" if prefix == Path("/usr") else prefix, "etc/mpiexec.hydra.conf"),
        ]

    def _configuration(
        self, launcher: str, parts: Sequence[Part], environment: Mapping[str, str]
    ) -> list[Part] | None:
        """The parsed lines of the configuration file, or None if there is no such file."""
        named = [option.value for option in options_named(parts, "configfile")]
        texts = map(text_of, named or self.usual_files(launcher, environment))
        text = next((text for text in texts if text is not None), None)
        if text is None:
            return None
        lines = (line.partition("#")[0].split() for line in text.split("\n"))
        # A line's end separates programs, whether a colon stands before it or not.
        return [part for words in lines for part in self.grammar.parts(words) if part.words]

    def _every_part(self, command: Sequence[str], environment: Mapping[str, str]) -> list[Part]:
        parts = self.grammar.parts(command[1:])
        return parts + (self._configuration(command[0], parts, environment) or [])

    def start(
        self, program: Sequence[str], ranks: int, hosts: Sequence[str] = (), per_host: int = 1
    ) -> list[str]:
        where = (
            ["-hosts", ",".join(hosts), "-ppn", str(per_host)]
            if hosts
            else ["-launcher", "fork", "-hosts", "127.0.0.1"]
        )
        return [*program, *where, "-n", str(ranks)]

    def ranks(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        return ranks_in(self._every_part(command, environment), "n", "np")

    def settings(self, command: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
        return dict(map(_assignment, options_named(self._every_part(command, environment), "genv", "env")))

    def remote_shell(self, program: str) -> dict[str, str]:
        return {"HYDRA_LAUNCHER": "ssh", "HYDRA_LAUNCHER_EXEC": program}

    def obstacle_unseen(self, environment: Mapping[str, str]) -> str:
        return "" if environment.get("HYDRA_ENV", "all") == "all" else f"HYDRA_ENV={environment['HYDRA_ENV']}"

    def forward(
        self, command: Sequence[str], environment: dict[str, str], names: Sequence[str], merge: Merge
    ) -> list[str]:
        parts = self.grammar.parts(command[1:])
        lines = self._configuration(command[0], parts, environment)
        before = joined(lines or [])
        for name in reversed(names):
            _carry(name, parts + (lines or []), environment, merge)
        named = options_named(parts, "configfile")
        # The launcher needs a copy if the file must change, or was a pipe that is now empty.
        if lines is not None and (joined(lines) != before or (named and not os.path.isfile(named[0].value))):
            if named:
                named[0].values = [copy_with(lines)]
            else:
                parts[0].options.insert(0, option("configfile", copy_with(lines)))
        return [command[0], *joined(parts)]


class IntelHydra(Hydra):
    """Intel MPI's, which has more options and other variables."""

    grammar = replace(
        GRAMMAR,
        flags=f"""{GRAMMAR.flags} aps mps gdb trace trace-imbalance check_mpi check-mpi silent-abort nolocal
            rr print-rank-map prepend-timestamp prot""",
        valued=f"{GRAMMAR.valued} genvexcl gdb-args gtool gtoolfile gwdir hosts-group s perhost grr cpu-bind",
    )

    def usual_files(self, launcher: str, environment: Mapping[str, str]) -> list[str]:
        return []

    def remote_shell(self, program: str) -> dict[str, str]:
        return {"I_MPI_HYDRA_BOOTSTRAP": "ssh", "I_MPI_HYDRA_BOOTSTRAP_EXEC": program}
