"""MPICH and its derivatives, under Hydra."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ..tools import answer_of
from . import hydra
from .family import (
    DEFAULT,
    Configuration,
    Family,
    Merge,
    Release,
    loopback_settings,
    siblings,
    text_or_nothing,
)


@cache
def _info(wrapper: Path) -> str:
    program = next(siblings(wrapper, "mpichversion"), None)
    return answer_of(program) if program else ""


class Mpich(Family):
    key = "mpich"
    source_paths = r"(^|/)(src/(mpi|mpid|mpl|pm|binding|include)|modules/yaksa)/"
    slurm_protocol = "pmi2"
    autogen_command = ("./autogen.sh",)

    def release_of_source(self, tree: Path) -> Release | None:
        found = re.search(r"\[MPICH_VERSION_m4\],\s*\[(.*?)\]", text_or_nothing(tree / "maint/version.m4"))
        return Release(self.key, "MPICH", found[1]) if found else None

    def configure_arguments(self, release: Release, parts: Mapping[str, Sequence[str]]) -> list[str]:
        # The optimizer would spend most of the build on Yaksa's generated code.
        devices = [f"--with-device={device}" for device in parts.get("device", ())]
        return [
            "CFLAGS=-O0",
            "--enable-fast=O0",
            "--disable-fortran",
            "--disable-cxx",
            "--disable-static",
            *devices,
        ]

    def release_of_wrapper(self, wrapper: Path) -> Release | None:
        found = re.search(r" for (MPICH|MVAPICH\S*) version (\d\S*)", answer_of(wrapper, "-v"))
        # MVAPICH 4's wrapper calls itself MPICH.
        name = "MVAPICH" if found and _info(wrapper).startswith("MVAPICH ") else found and found[1]
        return Release(self.key, name, found[2]) if found and name else None

    def release_of_launcher(self, version_text: str) -> Release | None:
        found = re.search(r"HYDRA build details:\s+Version:\s+(\d\S*)", version_text)
        return Release(self.key, "MPICH", found[1]) if found else None

    def describe(self, wrapper: Path) -> dict[str, list[str]]:
        return {"device": re.findall(r"Device:\s*(.*\S)", _info(wrapper))}

    def configurations(self, parts: Mapping[str, Sequence[str]]) -> list[Configuration]:
        return [DEFAULT]

    def test_settings(self, release: Release) -> dict[str, str]:
        return loopback_settings()

    def temporary_settings(self, directory: Path) -> dict[str, str]:
        return {}

    def local_launch(self, launcher: Path, ranks: int) -> list[str]:
        return [str(launcher), "-launcher", "fork", "-hosts", "127.0.0.1", "-n", str(ranks)]

    def spread_launch(self, launcher: Path, ranks: int, hosts: Sequence[str]) -> list[str]:
        return [str(launcher), "-hosts", ",".join(hosts), "-ppn", "1", "-n", str(ranks)]

    def configured_with(self, wrapper: Path) -> str:
        return "".join(re.findall(r"configure:\s*(.*\S)", _info(wrapper)))

    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        below = [*library.parent.glob("libucp.so*"), *library.parent.glob("libfabric.so*")]
        return [*below, Path(environment.get("HOME", "/"), ".mpiexec.hydra.conf"), Path("/etc/ucx/ucx.conf")]

    def ranks_started_by(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        return hydra.ranks(command, environment)

    def settings_outside_environment(
        self, names: Sequence[str], command: Sequence[str], environment: Mapping[str, str]
    ) -> dict[str, str]:
        return {name: value for name, value in hydra.settings(command, environment).items() if name in names}

    def obstacle_unseen(self, environment: Mapping[str, str]) -> str:
        return "" if environment.get("HYDRA_ENV", "all") == "all" else f"HYDRA_ENV={environment['HYDRA_ENV']}"

    def forward(
        self,
        release: Release,
        command: Sequence[str],
        environment: dict[str, str],
        names: Sequence[str],
        merge: Merge,
    ) -> list[str]:
        return hydra.forward(command, environment, names, merge)
