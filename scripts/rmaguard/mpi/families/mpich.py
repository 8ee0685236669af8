"""MPICH and its derivatives, under Hydra."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from rmaguard.mpi.families.family import DEFAULT, Configuration, Family, SourceBuild, siblings
from rmaguard.mpi.launchers.hydra import Hydra
from rmaguard.mpi.launchers.launcher import Launcher
from rmaguard.mpi.library import Library, ask_library, is_library
from rmaguard.mpi.release import Release
from rmaguard.system.paths import text_or_nothing
from rmaguard.system.tools import answer_of

HYDRA_VERSION = r"HYDRA build details:\s+Version:\s+(\d\S*)"
OFI_OVER_TCP = {"FI_PROVIDER": "tcp"}


@cache
def _info(wrapper: Path) -> str:
    if is_library(wrapper) and (library := ask_library(wrapper)):
        exported = {"Device": library.device, "configure": library.configured_with}
        lines = (
            f"{key}: {value}" for key, value in exported.items() if value and f"{key}:" not in library.text
        )
        return "\n".join([library.text, *lines])
    program = next(siblings(wrapper, "mpichversion"), None)
    return answer_of(program) if program else ""


def _base_by_the_rest_of(library: Library, own_version: str) -> str:
    """The MPICH that a derivative's header or Hydra names. A header may have the derivative's own version."""
    from rmaguard.mpi.headers import defined_in, own_header  # Late, so that `run` starts quickly.

    header = own_header(library)
    hydra = answer_of(library.path.parent.parent / "bin/mpiexec.hydra", "--version")
    found = [defined_in(header, "MPICH_VERSION") if header else "", *re.findall(HYDRA_VERSION, hydra)]
    return min(filter(None, found), key=lambda version: version == own_version, default="")


class MpichSource(SourceBuild):
    paths = r"(^|/)(src/(mpi|mpid|mpl|pm|binding|include)|modules/yaksa)/"
    autogen = ("./autogen.sh",)

    def release_in(self, tree: Path) -> Release | None:
        found = re.search(r"\[MPICH_VERSION_m4\],\s*\[(.*?)\]", text_or_nothing(tree / "maint/version.m4"))
        return Release(Mpich.key, "MPICH", found[1]) if found else None

    def configure_arguments(self, release: Release, parts: Mapping[str, Sequence[str]]) -> list[str]:
        # The optimizer would spend most of the build on Yaksa's generated code. C++ stays on: without it
        # MPICH 4.2 still offers the types of C++, and aborts on a reduction of their complex numbers.
        devices = [f"--with-device={device.replace(' ', ',')}" for device in parts.get("device", ())]
        return [
            "CFLAGS=-O0",
            "--enable-fast=O0",
            "--disable-fortran",
            "--disable-static",
            *devices,
        ]


class Mpich(Family):
    name = "MPICH"
    key = "mpich"
    variables: tuple[str, ...] = ("MPIR_CVAR_", "MPICH_", "MV2_")
    slurm_protocol = "pmi2"
    source_build = MpichSource()

    def launcher(self, release: Release) -> Launcher:
        return Hydra()

    def release_of_wrapper(self, wrapper: Path) -> Release | None:
        found = re.search(r" for (MPICH|MVAPICH\S*) version (\d\S*)", answer_of(wrapper, "-v"))
        if found is None:
            return None
        # MVAPICH 4's wrapper and header give its own version as MPICH's. Only its Hydra has the real one.
        name = "MVAPICH" if _info(wrapper).startswith("MVAPICH ") else found[1]
        hydra = next(siblings(wrapper, "mpiexec.hydra", "mpiexec"), None) if name != "MPICH" else None
        base = hydra and self.release_of_launcher(answer_of(hydra, "--version"))
        return Release(self.key, name, found[2], base.version if base else "")

    def release_of_launcher(self, version_text: str) -> Release | None:
        found = re.search(HYDRA_VERSION, version_text)
        return Release(self.key, "MPICH", found[1]) if found else None

    def release_of_library(self, library: Library) -> Release | None:
        if found := re.match(r"MPICH Version:\s*(\d\S*)", library.text):
            return Release(self.key, "MPICH", found[1])
        # As in "MPI VERSION    : CRAY MPICH version 8.1.28.15 (ANL base 3.4a2)".
        found = re.match(
            r"(?i)(?:MPI VERSION\s*:)?\s*(\S.*?)[\s:]+(?:version[\s:]*|v)?(\d[\w.]*)", library.headline
        )
        if found is None or found[1] == "Open MPI":
            return None
        stated = re.search(r"ANL base (\d[\w.]*)", library.text)
        base = stated[1] if stated else library.base or _base_by_the_rest_of(library, found[2])
        name = "Cray MPICH" if found[1] == "CRAY MPICH" else found[1]
        return Release(self.key, name, found[2], base) if base else None

    def describe(self, wrapper: Path) -> dict[str, list[str]]:
        return {"device": re.findall(r"Device:\s*(.*\S)", _info(wrapper))}

    def configurations(self, parts: Mapping[str, Sequence[str]] | None = None) -> list[Configuration]:
        return [DEFAULT, Configuration("driver=nfs", {"ROMIO_FSTYPE_FORCE": "nfs:"}, {"storage": "nfs"})]

    def transports(self, wrapper: Path) -> list[Configuration]:
        # Of a device such as "ch4:ucx ofi", the first network module is the default.
        others = re.findall(r"[ ,](ucx|ofi)", "".join(self.describe(wrapper)["device"]))
        return [Configuration(f"netmod={n}", {"MPIR_CVAR_CH4_NETMOD": n, **OFI_OVER_TCP}) for n in others]

    def configured_with(self, wrapper: Path) -> str:
        return "".join(re.findall(r"configure:\s*(.*\S)", _info(wrapper)))

    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        below = [*library.parent.glob("libucp.so*"), *library.parent.glob("libfabric.so*")]
        return [*below, Path(environment.get("HOME", "/"), ".mpiexec.hydra.conf"), Path("/etc/ucx/ucx.conf")]
