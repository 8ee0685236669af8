"""Slurm's srun, as the launcher of either family."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rmaguard.mpi.launchers.command_line import Grammar, Option, Part, joined, options_named, ranks_in
from rmaguard.mpi.launchers.launcher import Launcher, Merge, without_users_entries

EXPORTS = "SLURM_EXPORT_ENV"  # sbatch --export sets it for every srun of the script.
GRAMMAR = Grammar(
    flags="""contiguous X disable-status exact h help H hold l label multi-prog Z no-allocate O overcommit
        overlap s oversubscribe E preserve-env pty Q quiet quit-on-interrupt reboot spread-job test-only u
        unbuffered usage use-min-nodes v verbose V version""",
    optional="""I immediate k no-kill K kill-on-bad-exit bcast compress exclusive nice propagate resv-ports
        send-libs x11""",
    valued="""A account acctg-freq accel-bind B extra-node-info b begin bb bbf bcast-exclude c cpus-per-task
        comment C constraint cluster-constraint container cores-per-socket cpu-bind cpu_bind cpu-freq
        cpus-per-gpu d dependency D chdir deadline delay-boot e error epilog export F nodefile G gpus
        gpu-bind gpu-freq gpus-per-node gpus-per-socket gpus-per-task gres gres-flags het-group hint i input
        J job-name jobid L licenses m distribution M clusters mail-type mail-user mcs-label mem mem-bind
        mem-per-cpu mem-per-gpu mincpus mpi msg-timeout n ntasks N nodes network ntasks-per-core
        ntasks-per-gpu ntasks-per-node ntasks-per-socket o output open-mode p partition power prefer
        priority profile prolog q qos r relative reservation S core-spec signal slurmd-debug
        sockets-per-node switches t time T threads task-epilog task-prolog thread-spec threads-per-core
        time-min tmp w nodelist W wait wckey x exclude""",
    letters=True,
    abbreviations=True,
)


def is_srun(program: str) -> bool:
    return os.path.basename(program) == "srun"


def _extended(listing: str, environment: Mapping[str, str], names: Sequence[str], merge: Merge) -> str:
    entries = [entry for entry in listing.split(",") if entry.upper() not in ("", "NONE", "NIL")]
    given = dict.fromkeys(entry.partition("=")[0] for entry in entries)
    for place, entry in enumerate(entries):
        name, equals, value = entry.partition("=")
        entries[place] = f"{name}={merge(name, value)}" if equals and name in names else entry
    if _has_all(listing):
        return ",".join(entries)
    for name in (name for name in names if name not in given):
        value = without_users_entries(name, environment, merge)
        entries.append(name if value == environment[name] or "," in value else f"{name}={value}")
    return ",".join(entries)


def _has_all(listing: str) -> bool:
    return "ALL" in listing.upper().split(",")


def _overriding(
    listings: Sequence[str], environment: Mapping[str, str], names: Sequence[str], merge: Merge
) -> list[str]:
    """The variables that only the guard has set, and that a list with ALL assigns: there they would win."""
    assigned = {
        e.partition("=")[0] for each in listings if _has_all(each) for e in each.split(",") if "=" in e
    }
    return [
        name
        for name in names
        if name in assigned
        and (environment[name] == merge(name, "") if name.startswith("LD_") else name not in os.environ)
    ]


def _move_into_lists(parts: Sequence[Part], environment: dict[str, str], name: str) -> None:
    """The user's value does not go into the environment, since srun itself would then preload it."""
    value = environment.pop(name)
    for export in options_named(parts, "export"):
        entries = export.value.split(",")
        if "," not in value and not any(entry.startswith(f"{name}=") for entry in entries):
            export.values = [",".join([*(entry for entry in entries if entry != name), f"{name}={value}"])]


@dataclass(frozen=True)
class Srun(Launcher):
    protocol: str = ""  # for --mpi, which only `start` gives; empty leaves it to the site

    def ranks(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        return ranks_in(GRAMMAR.parts(command[1:]), "n", "ntasks")

    def start(
        self, program: Sequence[str], ranks: int, hosts: Sequence[str] = (), per_host: int = 1
    ) -> list[str]:
        """The srun command; the user's options come last and win. `hosts` may be a count of nodes."""
        counted = len(hosts) == 1 and hosts[0].isdecimal()
        nodes = max(min(int(hosts[0]) if counted else len(hosts), ranks), 1)
        placement = [f"--nodes={nodes}", f"--ntasks={ranks}"]
        placement += ["--distribution=block" if per_host > 1 else "--distribution=cyclic"]
        placement += [f"--nodelist={','.join(hosts[:nodes])}"] if hosts and not counted else []
        sharing = ["--overcommit", "--cpu-bind=none", "--kill-on-bad-exit=1", "--quiet", "--export=ALL"]
        sharing += ["--overlap"] if "SLURM_JOB_ID" in os.environ else []
        return [
            program[0],
            *[f"--mpi={self.protocol}"] * bool(self.protocol),
            *placement,
            *sharing,
            *program[1:],
        ]

    def forward(
        self, command: Sequence[str], environment: dict[str, str], names: Sequence[str], merge: Merge
    ) -> list[str]:
        """Extends srun's export lists: those in the environment too, since any script may call srun."""
        for variable in (EXPORTS, "SRUN_EXPORT_ENV"):
            if variable in environment:
                environment[variable] = _extended(environment[variable], environment, names, merge)
        if not command or not is_srun(command[0]):
            return list(command)
        parts = GRAMMAR.parts(command[1:])
        for export in options_named(parts, "export"):
            export.values = [_extended(listing, environment, names, merge) for listing in export.values]
        # A later program of the job inherits the list of the one before it.
        default = environment.get("SRUN_EXPORT_ENV", environment.get(EXPORTS, "ALL"))
        implied = (
            [] if options_named(parts[:1], "export") else [Option("export", "--export=", [default], True)]
        )
        listings = [export.value for export in (*implied, *options_named(parts, "export"))]
        if moved := _overriding(listings, environment, names, merge):
            parts[0].options += implied
        for name in moved:
            _move_into_lists(parts, environment, name)
        return [command[0], *joined(parts)]
