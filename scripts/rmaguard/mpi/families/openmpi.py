"""Open MPI 3.1 to 6.0."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from rmaguard.mpi.families.family import (
    DEFAULT,
    LOOPBACK,
    Component,
    Configuration,
    Family,
    SourceBuild,
    siblings,
)
from rmaguard.mpi.launchers.launcher import Launcher
from rmaguard.mpi.launchers.mpirun import Mpirun, parameter_files
from rmaguard.mpi.release import Release
from rmaguard.system.paths import text_or_nothing
from rmaguard.system.tools import answer_of

COMPONENT_PATH = "OMPI_MCA_mca_base_component_path"
COMPONENTS = {
    "osc": ("rdma", "ucx", "sm", "pt2pt"),
    "shmem": ("mmap", "posix", "sysv"),
    "io": ("ompio", "romio314", "romio321", "romio341"),
    "fcoll": ("vulcan", "dynamic", "dynamic_gen2", "two_phase", "individual"),
    "sharedfp": ("lockedfile", "individual"),
}
# How ompio locks on NFS, and on a file system that it knows to need no locks.
LOCKING = {"whole_file": "2", "never": "1"}
# Parameters that a site may set, each of which chooses other code in ompio.
TUNINGS = {
    "locks=ranges": {"fs_ufs_lock_algorithm": "3"},
    "buffers=small": {"io_ompio_cycle_buffer_size": "200", "fbtl_posix_max_tmpbuf_size": "4096"},
    # A group of ranks is split if it has more bytes than an aggregator takes, and merged if it has fewer.
    **{f"grouping={n}": {"io_ompio_grouping_option": n, "io_ompio_bytes_per_agg": "256"} for n in "12347"},
    **{
        f"{name}=two_groups": {"fcoll": name, f"fcoll_{name}_num_groups": "2"}
        for name in ("vulcan", "dynamic_gen2")
    },
}
WINDOW_TUNINGS = {
    "locking=on_demand": ("rdma", "locking_mode", "on_demand"),
    "accumulates=nonblocking": ("ucx", "enable_nonblocking_accumulate", "1"),
}
# The ROMIO of earlier releases takes a driver only from a file's name.
ROMIO_ON_NFS = Configuration(
    "driver=nfs", {"OMPI_MCA_io": "romio341", "ROMIO_FSTYPE_FORCE": "nfs:"}, {"storage": "nfs"}
)

# UCX stands aside on a machine without a fabric, and the names of these settings vary by release.
FORCE_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_opal_common_ucx_tls": "any",
    "OMPI_MCA_opal_common_ucx_devices": "any",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
}

# Of libfabric's providers over TCP, btl/ofi can use only `sockets`: it refuses ofi_rxm, and `tcp` has no
# atomics. It gets the messages too, so that no job can pass without it.
FORCE_OFI = {
    "OMPI_MCA_osc": "rdma",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,uct,usnic,openib",
    "OMPI_MCA_btl_ofi_mode": "2",
    "OMPI_MCA_btl_ofi_progress_mode": "manual",  # Otherwise a thread of each rank spins.
    "FI_SOCKETS_PE_WAITTIME": "0",
    "OMPI_MCA_opal_common_ofi_provider_include": "sockets",
}


def forcing(**components: str) -> Configuration:
    settings = {f"OMPI_MCA_{framework}": name for framework, name in components.items()}
    if components.get("osc") == "ucx":
        settings.update(FORCE_UCX)
    if components.keys() & {"fcoll", "sharedfp"}:
        settings["OMPI_MCA_io"] = "ompio"
    return Configuration(" ".join(map("=".join, components.items())), settings, components)


def _locking(way: str) -> Configuration:
    settings = {"OMPI_MCA_io": "ompio", "OMPI_MCA_fs_ufs_lock_algorithm": LOCKING[way]}
    return Configuration(f"locks={way}", settings, {"storage": way})


def _tuning(name: str) -> Configuration:
    settings = {f"OMPI_MCA_{key}": value for key, value in {"io": "ompio", **TUNINGS[name]}.items()}
    return Configuration(name, settings, {"tuning": name.partition("=")[0]})


def _window_tuning(name: str) -> Configuration:
    osc, parameter, value = WINDOW_TUNINGS[name]
    settings = {**forcing(osc=osc).settings, f"OMPI_MCA_osc_{osc}_{parameter}": value}
    return Configuration(name, settings, {"osc": osc, "window_tuning": name.partition("=")[0]})


@cache
def _info(wrapper: Path, *arguments: str) -> str:
    program = next(siblings(wrapper, "ompi_info"), None)
    return answer_of(program, "--parsable", *arguments) if program else ""


class OpenMpiSource(SourceBuild):
    paths = r"(^|/)(ompi|opal|orte|oshmem)/"
    autogen = ("./autogen.pl", "--force")

    def release_in(self, tree: Path) -> Release | None:
        numbers = re.findall(r"(?m)^(?:major|minor|release)=(\d+)", text_or_nothing(tree / "VERSION"))
        return (
            Release(OpenMpi.key, "Open MPI", ".".join(numbers))
            if numbers and (tree / "ompi").is_dir()
            else None
        )

    def configure_arguments(self, release: Release, parts: Mapping[str, Sequence[str]]) -> list[str]:
        arguments = ["CFLAGS=-O1", "--disable-mpi-fortran", "--disable-oshmem"]
        if release.numbers >= (5,):
            # Components would be part of libmpi, and a system's PMIx may be too old for the launcher.
            arguments += ["--enable-mca-dso=osc,btl", "--with-pmix=internal", "--disable-sphinx"]
        return arguments

    def component_of(self, path: str) -> Component | None:
        found = re.fullmatch(
            r"((?:ompi|opal|orte)/mca/(?!common/|base/)(\w+)/(?!base/)(\w+))/[^/]+\.[ch]", path
        )
        return Component(found[1], f"mca_{found[2]}_{found[3]}.so") if found else None

    def folders_to_remake(self, touched: Sequence[str]) -> list[Path]:
        # Since 5.0 ROMIO lies apart from the component that links it.
        apart = sorted(
            {Path(*Path(path).parts[:2]) for path in touched if path.startswith("3rd-party/romio")}
        )
        linking = [f"ompi/mca/io/{folder.name}/linked.c" for folder in apart]
        others = super().folders_to_remake([*touched, *linking])
        return list(dict.fromkeys([*apart, *others])) if others else []

    def component_path(self, wrapper: Path) -> tuple[str, list[Path]]:
        listing = _info(wrapper, "--level", "9", "--param", "mca", "base")
        found = re.search(r':mca_base_component_path:value:"?(.*?)"?$', listing, re.MULTILINE)
        return COMPONENT_PATH, [*map(Path, found[1].split(":"))] if found else []

    def way_to_use(self, folder: Path, release: Release, wrapper: Path | None) -> tuple[str, str]:
        search_path = (wrapper and self.component_path(wrapper)[1]) or [Path("SITE_PREFIX/lib/openmpi")]
        # Since 5.0 the launcher hands the search path on to PMIx, which then complains of each file in it.
        if release.numbers >= (5,):
            command = (
                f"cp --remove-destination {shlex.quote(str(folder))}/*.so {shlex.quote(str(search_path[0]))}"
            )
            return "Keep a copy of the original, and replace it while no job runs:", command
        command = f"export {COMPONENT_PATH}={shlex.quote(':'.join(map(str, [folder, *search_path])))}"
        return (
            "Copy the folder to a place that every node sees, and put that first in the search path:",
            command,
        )


class OpenMpi(Family):
    name = "Open MPI"
    key = "openmpi"
    variables = ("OMPI_MCA_", "PMIX_MCA_", "PRTE_MCA_", "OPAL_")
    slurm_protocol = "pmix"
    source_build = OpenMpiSource()

    def launcher(self, release: Release) -> Launcher:
        return Mpirun(is_orte=release.numbers < (5,))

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

    def configurations(self, parts: Mapping[str, Sequence[str]] | None = None) -> list[Configuration]:
        osc, shmem, io, fcoll, sharedfp = (
            [name for name in names if parts is None or name in parts.get(key, ())]
            for key, names in COMPONENTS.items()
        )
        return [
            DEFAULT,
            *(forcing(osc=name) for name in osc),
            *(forcing(shmem=name) for name in shmem),
            *(forcing(io=name) for name in io),
            *(forcing(fcoll=name) for name in fcoll),
            *(forcing(sharedfp=name) for name in sharedfp),
            *(_locking(way) for way in LOCKING if "ompio" in io),
            *(_tuning(n) for n in TUNINGS if "ompio" in io and TUNINGS[n].get("fcoll") in (None, *fcoll)),
            *(_window_tuning(name) for name, tuning in WINDOW_TUNINGS.items() if tuning[0] in osc),
            *[ROMIO_ON_NFS] * ("romio341" in io),
            *(forcing(osc=first, shmem=second) for first in osc for second in shmem),
        ]

    def transports(self, wrapper: Path) -> list[Configuration]:
        known = {
            "osc:ucx": forcing(osc="ucx"),
            "btl:ofi": Configuration("btl=ofi", FORCE_OFI, {"osc": "rdma"}),
        }
        return [transport for component, transport in known.items() if f"mca:{component}:" in _info(wrapper)]

    def test_settings(self, release: Release) -> dict[str, str]:
        settings = {
            **super().test_settings(release),
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl_tcp_if_include": LOOPBACK,
        }
        if release.numbers < (5,):
            settings["OMPI_MCA_oob_tcp_if_include"] = LOOPBACK
            settings["OMPI_MCA_orte_base_help_aggregate"] = "0"
        return settings

    def quick_abort_settings(self) -> dict[str, str]:
        return {"OMPI_MCA_odls_base_sigkill_timeout": "0"}

    def temporary_settings(self, directory: Path) -> dict[str, str]:
        return dict.fromkeys(("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"), str(directory))

    def configured_with(self, wrapper: Path) -> str:
        return "".join(re.findall(r'(?m)^config:cli:"?(.*?)"?$', _info(wrapper)))

    def files_that_matter(self, launcher: Path, library: Path, environment: Mapping[str, str]) -> list[Path]:
        # Debian keeps the components two folders further down.
        folders = [library.parent / "openmpi", *library.parent.glob("openmpi/lib/openmpi*")]
        components = [path for folder in folders for path in folder.glob("mca_*.so")]
        # From 6.0 on, libmpi has only the bindings, and libopen_mpi all the rest.
        names = ("libopen_mpi", "libopen-pal", "libucp")
        below = [path for name in names for path in library.parent.glob(f"{name}.so*")]
        return [*folders, *components, *below, *parameter_files(str(launcher), environment)]
