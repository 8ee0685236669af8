"""Open MPI 3.1 to 5.0."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ..tools import answer_of
from . import mpirun
from .family import (
    DEFAULT,
    LOOPBACK,
    Configuration,
    Family,
    Merge,
    Release,
    loopback_settings,
    siblings,
    text_or_nothing,
    version_numbers,
)

COMPONENTS = {
    "osc": ("rdma", "ucx", "sm", "pt2pt"),
    "shmem": ("mmap", "posix", "sysv"),
    "io": ("ompio", "romio314", "romio321", "romio341"),
}

# UCX stands aside on a machine without a fabric, and the names of these settings vary by release.
FORCE_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_opal_common_ucx_tls": "any",
    "OMPI_MCA_opal_common_ucx_devices": "any",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
}


def forcing(**components: str) -> Configuration:
    settings = {f"OMPI_MCA_{framework}": name for framework, name in components.items()}
    if components.get("osc") == "ucx":
        settings.update(FORCE_UCX)
    return Configuration(" ".join(map("=".join, components.items())), settings, components)


@cache
def _info(wrapper: Path, *arguments: str) -> str:
    program = next(siblings(wrapper, "ompi_info"), None)
    return answer_of(program, "--parsable", *arguments) if program else ""


class OpenMpi(Family):
    key = "openmpi"
    source_paths = r"(^|/)(ompi|opal|orte|oshmem)/"
    slurm_protocol = "pmix"
    autogen_command = ("./autogen.pl", "--force")

    def release_of_source(self, tree: Path) -> Release | None:
        numbers = re.findall(r"(?m)^(?:major|minor|release)=(\d+)", text_or_nothing(tree / "VERSION"))
        return (
            Release(self.key, "Open MPI", ".".join(numbers)) if numbers and (tree / "ompi").is_dir() else None
        )

    def configure_arguments(self, release: Release, parts: Mapping[str, Sequence[str]]) -> list[str]:
        arguments = ["CFLAGS=-O1", "--disable-mpi-fortran", "--disable-oshmem"]
        if version_numbers(release.version) >= (5,):
            # Components would be part of libmpi, and a system's PMIx may be too old for the launcher.
            arguments += ["--enable-mca-dso=osc,btl", "--with-pmix=internal", "--disable-sphinx"]
        return arguments

    def component_folder(self, path: str) -> str:
        found = re.fullmatch(r"((?:ompi|opal|orte)/mca/(?!common/|base/)\w+/(?!base/)\w+)/[^/]+\.[ch]", path)
        return found[1] if found else ""

    def component_file(self, folder: str) -> str:
        return "mca_{}_{}.so".format(*folder.split("/")[2:])

    def component_path(self, wrapper: Path) -> list[Path]:
        listing = _info(wrapper, "--level", "9", "--param", "mca", "base")
        found = re.search(r':mca_base_component_path:value:"?(.*?)"?$', listing, re.MULTILINE)
        return [Path(folder) for folder in found[1].split(":")] if found else []

    def component_settings(self, search_path: Sequence[Path]) -> dict[str, str]:
        return {"OMPI_MCA_mca_base_component_path": ":".join(map(str, search_path))}

    def release_of_wrapper(self, wrapper: Path) -> Release | None:
        found = re.search(r"Open MPI (\d\S*)", answer_of(wrapper, "--showme:version"))
        return Release(self.key, "Open MPI", found[1]) if found else None

    def release_of_launcher(self, version_text: str) -> Release | None:
        found = re.search(r"\((?:Open MPI|OpenRTE)\) (\d\S*)", version_text)
        return Release(self.key, "Open MPI", found[1]) if found else None

    def describe(self, wrapper: Path) -> dict[str, list[str]]:
        listing = _info(wrapper)
        return {
            framework: sorted(set(re.findall(rf"^mca:{framework}:(\w+):version", listing, re.MULTILINE)))
            for framework in COMPONENTS
        }

    def configurations(self, parts: Mapping[str, Sequence[str]]) -> list[Configuration]:
        osc, shmem, io = (
            [name for name in names if name in parts.get(key, ())] for key, names in COMPONENTS.items()
        )
        return [
            DEFAULT,
            *(forcing(osc=name) for name in osc),
            *(forcing(shmem=name) for name in shmem),
            *(forcing(io=name) for name in io),
            *(forcing(osc=first, shmem=second) for first in osc for second in shmem),
        ]

    def configuration_named(self, name: str) -> Configuration:
        return {known.name: known for known in self.configurations(COMPONENTS)}[name]

    def test_settings(self, release: Release) -> dict[str, str]:
        settings = {
            **loopback_settings(),
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl_tcp_if_include": LOOPBACK,
        }
        if version_numbers(release.version) < (5,):
            settings["OMPI_MCA_oob_tcp_if_include"] = LOOPBACK
            settings["OMPI_MCA_orte_base_help_aggregate"] = "0"
        return settings

    def quick_abort_settings(self) -> dict[str, str]:
        return {"OMPI_MCA_odls_base_sigkill_timeout": "0"}

    def temporary_settings(self, directory: Path) -> dict[str, str]:
        return dict.fromkeys(("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"), str(directory))

    def local_launch(self, launcher: Path, ranks: int) -> list[str]:
        placement = ["--host", f"localhost:{ranks}", "--oversubscribe", "--bind-to", "none"]
        return [str(launcher), "--allow-run-as-root", *placement, "-n", str(ranks)]

    def spread_launch(self, launcher: Path, ranks: int, hosts: Sequence[str]) -> list[str]:
        placement = ["--host", ",".join(f"{host}:{ranks}" for host in hosts), "--map-by", "node"]
        return [str(launcher), "--allow-run-as-root", *placement, "--bind-to", "none", "-n", str(ranks)]

    def configured_with(self, wrapper: Path) -> str:
        return "".join(re.findall(r'(?m)^config:cli:"?(.*?)"?$', _info(wrapper)))

    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        # Debian keeps the components two folders further down.
        folders = [library.parent / "openmpi", *library.parent.glob("openmpi/lib/openmpi*")]
        components = [path for folder in folders for path in folder.glob("mca_*.so")]
        below = [*library.parent.glob("libopen-pal.so*"), *library.parent.glob("libucp.so*")]
        return [*folders, *components, *below, *mpirun.parameter_files(str(launcher), environment)]

    def ranks_started_by(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        return mpirun.ranks(command)

    def settings_outside_environment(
        self, names: Sequence[str], command: Sequence[str], environment: Mapping[str, str]
    ) -> dict[str, str]:
        return {name: value for name, value in mpirun.settings(command, environment).items() if name in names}

    def forward_unseen(self, release: Release, variables: Mapping[str, str]) -> dict[str, str]:
        return mpirun.launch_agent(release, variables)

    def forward(
        self,
        release: Release,
        command: Sequence[str],
        environment: dict[str, str],
        names: Sequence[str],
        merge: Merge,
    ) -> list[str]:
        return mpirun.forward(release, command, environment, names, merge)
