"""The command of Open MPI's launcher: what it sets, and how variables get to every rank."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rmaguard.mpi.launchers.command_line import Grammar, Option, Part, joined, option, options_named, ranks_in
from rmaguard.mpi.launchers.launcher import Launcher, Merge
from rmaguard.mpi.launchers.option_files import copy_with, text_of
from rmaguard.system.paths import text_or_nothing

SETTERS = {
    "mca": "OMPI",
    "gmca": "OMPI",
    "omca": "OMPI",
    "gomca": "OMPI",
    "prtemca": "PRTE",
    "pmixmca": "PMIX",
}
GRAMMAR = Grammar(
    flags="""h help V version v verbose q quiet p parseable parsable report-state-on-timeout
        get-stack-traces xml report-child-jobs-separately tag-output timestamp-output merge-stderr-to-stdout
        index-argv-by-rank s preload-binary do-not-resolve display-map display-devel-map display-topo
        display-diffable-map nolocal nooversubscribe oversubscribe bycore bynode byslot pernode
        use-hwthread-cpus bind-to-core bind-to-socket report-bindings display-allocation
        display-devel-allocation set-cwd-to-session-dir tv debug d debug-devel output-proctable
        debug-daemons debug-daemons-file leave-session-attached do-not-launch noprefix novm show-progress
        use-regexp enable-recovery continuous disable-recovery allow-run-as-root fwd-mpirun-port
        stop-on-exec stop-in-init stop-in-app fwd-environment display-comm display-comm-finalize soft""",
    valued="""c n np N x H host app report-pid report-uri timeout spawn-timeout hnp xml-file output xterm
        stdin output-filename output-directory launch-agent preload-files max-vm-size hostfile machinefile
        cf cartofile default-hostfile ompi-server rf rankfile cpus-per-proc cpus-per-rank npernode
        npersocket map-by rank-by bind-to cpu-list cpu-set ppr wdir wd path debugger prefix report-events
        max-restarts personality tune am amca tmpdir forward-signals pset display runtime-options with-ft
        initial-errhandler memory-alloc-kinds arch file stream-buffering""",
    pairs=" ".join(SETTERS),
    abbreviations=True,
)
ENV_LIST = "OMPI_MCA_mca_base_env_list"

# The launcher splits its agent at spaces only. Over ssh a shell of either kind reads the words: it drops the
# backslash, and puts that host's own preloads first. A scheduler starts the agent without a shell, and
# forwards the environment by itself: there the backslash makes this a variable that means nothing.
APPEND_TO_PRELOAD = "LD_PRELOAD\\=`printenv\tLD_PRELOAD|tr\t'\\040'\t:`:"


def _site_folder(prefix: Path) -> Path:
    """Debian keeps the settings in /etc/openmpi, and RHEL those of /usr/lib64/NAME in /etc/NAME-ARCH."""
    if prefix == Path("/usr"):
        return Path("/etc/openmpi")
    if (prefix.match("usr/lib64/*") or prefix.match("usr/lib/*")) and not (prefix / "etc").is_dir():
        return prefix.parents[2] / "etc" / f"{prefix.name}-{os.uname().machine}"
    return prefix / "etc"


def parameter_files(launcher: str, environment: Mapping[str, str]) -> list[Path]:
    """Open MPI's MCA parameter files, the highest precedence first."""
    site = _site_folder(Path(shutil.which(launcher) or launcher).resolve().parent.parent)
    users = Path(environment.get("HOME", "/"), ".openmpi/mca-params.conf")
    return [site / "openmpi-mca-params-override.conf", users, site / "openmpi-mca-params.conf"]


def _daemon_of(launcher: str) -> str:
    """Open MPI 6 renames the daemon of the PRRTE that it bundles. A PRRTE of the system's keeps its name."""
    bundled = Path(shutil.which(launcher) or launcher).resolve().parent / "ompi-prted"
    return bundled.name if launcher and bundled.exists() else "prted"


def _options_in_files(launcher: str, parts: Sequence[Part], environment: Mapping[str, str]) -> Part:
    """The settings in parameter and --tune files as options, the lowest precedence first."""
    tuned = [Path(name) for tune in options_named(parts, "tune") for name in tune.value.split(",")]
    options = []
    for path in reversed([*filter(Path.is_file, tuned), *parameter_files(launcher, environment)]):
        for line in text_or_nothing(path).splitlines():
            if found := re.match(r"\s*(\w+)\s*=\s*(.*\S)", line):
                options.append(option("mca", *found.groups()))
            else:
                options += GRAMMAR.part([word.strip("\"'") for word in line.split()]).options
    return Part(options, [])


def _lines_of(appfile: Option) -> list[Part] | None:
    """The parsed lines of an --app file. Comments are kept, since releases read them differently."""
    text = text_of(appfile.value)
    if text is None:
        return None
    lines = text.removesuffix("\n").split("\n")
    return [GRAMMAR.part([word for word in line.split(" ") if word]) for line in lines]


def _every_part(command: Sequence[str]) -> list[Part]:
    parts = GRAMMAR.parts(command[1:])
    return parts + [line for appfile in options_named(parts, "app") for line in _lines_of(appfile) or []]


def _setting(setter: Option) -> tuple[str, str]:
    if setter.name == "x":
        return setter.value.partition("=")[::2]
    return f"{SETTERS[setter.name]}_MCA_{setter.value}", "".join(setter.values[1:])


def _settings_in(parts: Sequence[Part]) -> dict[str, str]:
    setters = options_named(parts, "x", *SETTERS)
    return dict(_setting(setter) for setter in setters if setter.name != "x" or "=" in setter.value)


def _merged(assignment: str, names: Sequence[str], merge: Merge) -> str:
    name, equals, value = assignment.partition("=")
    return f"{name}={merge(name, value)}" if equals and name in names else assignment


def _extended(listing: str, delimiter: str, names: Sequence[str], merge: Merge) -> str:
    entries = [_merged(entry, names, merge) for entry in listing.split(delimiter) if entry]
    if delimiter == ":":  # The loader splits at spaces too.
        entries = [entry.replace(":", " ") if entry.startswith("LD_PRELOAD=") else entry for entry in entries]
    listed = {entry.partition("=")[0] for entry in entries}
    return delimiter.join(entries + [name for name in names if name not in listed])


def _export(part: Part, names: Sequence[str], in_files: Mapping[str, str], merge: Merge) -> None:
    """Adds -x for each variable to one program's options. It overrides an -x in a file, so merges it."""
    own = options_named([part], "x")
    for export in own:
        export.values = [_merged(value, names, merge) for value in export.values]
    exported = {_setting(export)[0] for export in own}
    part.options[:0] = [
        option("x", f"{name}={merge(name, in_files[name])}" if name in in_files else name)
        for name in names
        if name not in exported
    ]


@dataclass(frozen=True)
class Mpirun(Launcher):
    is_orte: bool  # as before Open MPI 5, which has PRRTE

    def start(
        self, program: Sequence[str], ranks: int, hosts: Sequence[str] = (), per_host: int = 1
    ) -> list[str]:
        slots = ",".join(f"{host}:{per_host if per_host > 1 else ranks}" for host in hosts or ["localhost"])
        order = ["--map-by", "slot" if per_host > 1 else "node"]
        where = ["--host", slots, *(order if hosts else ["--oversubscribe"])]
        return [*program, "--allow-run-as-root", *where, "--bind-to", "none", "-n", str(ranks)]

    def ranks(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        return ranks_in(_every_part(command), "n", "np", "c")

    def settings(self, command: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
        parts = _every_part(command)
        in_files = _settings_in([_options_in_files(command[0], parts, environment)])
        return {**{n: value for n, value in in_files.items() if n not in environment}, **_settings_in(parts)}

    def remote_shell(self, program: str) -> dict[str, str]:
        return {"OMPI_MCA_plm_rsh_agent" if self.is_orte else "PRTE_MCA_plm_ssh_agent": program}

    def forward_unseen(self, variables: Mapping[str, str], program: str = "") -> dict[str, str]:
        """Sets a launch agent with these variables, since mca_base_env_list would clash with any -x."""
        plain = {name: value for name, value in variables.items() if re.fullmatch(r"[\w=/:,.+@-]*", value)}
        if any(name.startswith("LD_") for name in variables.keys() - plain.keys()):
            return {}
        assignments = (
            (APPEND_TO_PRELOAD if name == "LD_PRELOAD" else f"{name}=") + value
            for name, value in plain.items()
            if not name.startswith("OMPI_")
        )
        agent = " ".join(assignments)
        if self.is_orte:
            return {"OMPI_MCA_orte_launch_agent": f"env {agent} orted"}
        daemon = _daemon_of(program)
        # A daemon that is to start others gets this only up to its first "=". So the launcher must start them
        # all, and if it is told not to, what is left must still start a daemon.
        return {
            "PRTE_MCA_prte_launch_agent": f"env {daemon}= {agent} {daemon}",
            "PRTE_MCA_plm_ssh_no_tree_spawn": "1",
        }

    def forward(
        self, command: Sequence[str], environment: dict[str, str], names: Sequence[str], merge: Merge
    ) -> list[str]:
        # The launcher forwards variables with these prefixes by itself.
        names = [name for name in names if not name.startswith(("OMPI_", "PMIX_", "PRTE_"))]
        parts = GRAMMAR.parts(command[1:])
        appfiles = [(appfile, _lines_of(appfile)) for appfile in options_named(parts, "app")]
        every = parts + [line for _, lines in appfiles for line in lines or []]
        users = {**environment, **self.settings(command, environment)}

        # The launcher refuses -x beside the list. From Open MPI 5 on it ignores another delimiter.
        if ENV_LIST in users:
            chosen = users.get(f"{ENV_LIST}_delimiter", "")
            delimiter = chosen if len(chosen) == 1 and self.is_orte else ";"
            lists = [s for s in options_named(every, *SETTERS) if _setting(s)[0] == ENV_LIST]
            for setter in lists:
                setter.values[1:] = [_extended(value, delimiter, names, merge) for value in setter.values[1:]]
            if not lists:
                environment[ENV_LIST] = _extended(users[ENV_LIST], delimiter, names, merge)
        else:
            in_files = _settings_in([_options_in_files(command[0], every, environment)])
            for part in every:
                if "".join(part.program).strip() and not part.program[0].strip().startswith(("#", "//")):
                    _export(part, names, in_files, merge)
        for appfile, lines in appfiles:
            if lines is not None:
                appfile.values = [copy_with(lines)]
        return [command[0], *joined(parts)]
