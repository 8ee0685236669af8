"""Open MPI 3.1 to 5.0."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..tools import answer_of
from .family import (
    DEFAULT,
    Configuration,
    Family,
    Merge,
    Release,
    loopback_settings,
    siblings,
    version_numbers,
)

COMPONENTS = {"osc": ("rdma", "ucx", "sm", "pt2pt"), "shmem": ("mmap", "posix", "sysv")}

# UCX stands aside on a machine without a fabric, and the names of these settings vary by release.
FORCE_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_opal_common_ucx_tls": "any",
    "OMPI_MCA_opal_common_ucx_devices": "any",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
}

ENV_LIST = "mca_base_env_list"


def forcing(**components: str) -> Configuration:
    settings = {f"OMPI_MCA_{framework}": name for framework, name in components.items()}
    if components.get("osc") == "ucx":
        settings.update(FORCE_UCX)
    return Configuration(" ".join(map("=".join, components.items())), settings, components)


def _setting_in_files(name: str, launcher: str, environment: Mapping[str, str]) -> str:
    """From the user's parameter file, or else the site's."""
    prefix = Path(shutil.which(launcher) or launcher).resolve().parent.parent
    site = Path("/etc/openmpi") if prefix == Path("/usr") else prefix / "etc"
    for path in (
        Path(environment.get("HOME", "/"), ".openmpi/mca-params.conf"),
        site / "openmpi-mca-params.conf",
    ):
        with suppress(OSError):
            if values := re.findall(rf"(?m)^\s*{name}\s*=[ \t]*(.*\S)", path.read_text(errors="replace")):
                return str(values[-1])
    return ""


class OpenMpi(Family):
    key = "openmpi"

    def release_of_wrapper(self, wrapper: Path) -> Release | None:
        found = re.search(r"Open MPI (\d\S*)", answer_of(wrapper, "--showme:version"))
        return Release(self.key, "Open MPI", found[1]) if found else None

    def release_of_launcher(self, version_text: str) -> Release | None:
        found = re.search(r"\((?:Open MPI|OpenRTE)\) (\d\S*)", version_text)
        return Release(self.key, "Open MPI", found[1]) if found else None

    def describe(self, wrapper: Path) -> dict[str, list[str]]:
        program = next(siblings(wrapper, "ompi_info"), None)
        listing = answer_of(program, "--parsable") if program else ""
        return {
            framework: sorted(set(re.findall(rf"^mca:{framework}:(\w+):version", listing, re.MULTILINE)))
            for framework in COMPONENTS
        }

    def configurations(self, parts: Mapping[str, Sequence[str]]) -> list[Configuration]:
        osc, shmem = ([name for name in names if name in parts[key]] for key, names in COMPONENTS.items())
        return [
            DEFAULT,
            *(forcing(osc=name) for name in osc),
            *(forcing(shmem=name) for name in shmem),
            *(forcing(osc=first, shmem=second) for first in osc for second in shmem),
        ]

    def configuration_named(self, name: str) -> Configuration:
        return {known.name: known for known in self.configurations(COMPONENTS)}[name]

    def test_settings(self, release: Release) -> dict[str, str]:
        settings = {
            **loopback_settings(),
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl_tcp_if_include": "lo",
        }
        if version_numbers(release.version) < (5,):
            settings["OMPI_MCA_oob_tcp_if_include"] = "lo"
            settings["OMPI_MCA_orte_base_help_aggregate"] = "0"
        return settings

    def quick_abort_settings(self) -> dict[str, str]:
        return {"OMPI_MCA_odls_base_sigkill_timeout": "0"}

    def temporary_settings(self, directory: Path) -> dict[str, str]:
        return dict.fromkeys(("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"), str(directory))

    def local_launch(self, launcher: Path, ranks: int) -> list[str]:
        placement = ["--host", f"localhost:{ranks}", "--oversubscribe", "--bind-to", "none"]
        return [str(launcher), "--allow-run-as-root", *placement, "-n", str(ranks)]

    def forward(
        self, command: Sequence[str], environment: dict[str, str], names: Sequence[str], merge: Merge
    ) -> list[str]:
        # The launcher forwards its own kind of variable unasked.
        names = [name for name in names if not name.startswith(("OMPI_", "PMIX_", "PRTE_"))]

        def merged(assignment: str) -> str:
            name, equals, value = assignment.partition("=")
            return f"{name}={merge(name, value)}" if equals and name in names else assignment

        def extended(listing: str) -> str:
            entries = [merged(entry) for entry in listing.split(";") if entry]
            listed = {entry.partition("=")[0] for entry in entries}
            return ";".join(entries + [name for name in names if name not in listed])

        # mpirun refuses -x beside mca_base_env_list.
        words = list(command)
        if ENV_LIST in words[:-1]:
            place = words.index(ENV_LIST) + 1
            words[place] = extended(words[place])
            return words
        listing = environment.get(f"OMPI_MCA_{ENV_LIST}") or _setting_in_files(
            ENV_LIST, words[0], environment
        )
        if listing:
            environment[f"OMPI_MCA_{ENV_LIST}"] = extended(listing)
            return words

        # -x holds for one program of an MPMD line, and the last -x of a name wins.
        exports = [word for name in names for word in ("-x", name)]
        rewritten = [words[0], *exports]
        for before, word in zip(words, words[1:]):
            rewritten.append(merged(word) if before in ("-x", "--x") else word)
            if word == ":":
                rewritten += exports
        return rewritten
