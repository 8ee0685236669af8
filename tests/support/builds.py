"""The installations that the catalogue's measured rows name."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

from rmaguard.checking.placement import simulated_network
from rmaguard.mpi.headers import header_for
from rmaguard.mpi.installation import find_installation
from rmaguard.mpi.library import ask_library, is_library
from rmaguard.system.paths import cache_root


@dataclass(frozen=True)
class MpiBuild:
    name: str
    wrapper: Path
    full: bool = field(default=False, compare=False)

    def launch(self, ranks, hosts=()):
        return find_installation(str(self.wrapper)).start(ranks, hosts)

    def compiler(self, source, *flags):
        """The command that compiles and links a C file."""
        rpath = f"-Wl,-rpath,{self.wrapper.parents[1]}/lib"
        if not is_library(self.wrapper):
            return ["env", "OMPI_CC=gcc", "MPICH_CC=gcc", self.wrapper, source, rpath, *flags]
        library = ask_library(self.wrapper)
        abi = ["-DMPI_ABI"] * library.has_standard_abi
        return ["gcc", f"-I{header_for(library).parent}", *abi, source, self.wrapper, rpath, *flags]

    def settings(self, is_simulated=False):
        installation = find_installation(str(self.wrapper))
        network = simulated_network(installation) if is_simulated else {}
        return {**installation.family.test_settings(installation.release), **network}


def conda(release, full=False):
    return MpiBuild(f"conda-{release}", cache_root() / "conda" / release / "bin/mpicc", full)


DEBIAN_OPENMPI = MpiBuild("debian-openmpi-4.1.4", Path("/usr/bin/mpicc.openmpi"))
DEBIAN_MPICH = MpiBuild("debian-mpich-4.0.2", Path("/usr/bin/mpicc.mpich"))
OPENMPI_4_0 = conda("openmpi-4.0.2", full=True)
OPENMPI_5 = conda("openmpi-5.0.11")
# scripts/unpack-openmpi has it from Debian's unstable suite.
OPENMPI_6 = MpiBuild(
    "sid-openmpi-6.0.0rc2", cache_root() / "unstable/openmpi-6.0.0rc2/usr/bin/mpicc", full=True
)
# These two go by their libraries. Intel's borrows the headers of Debian's MPICH.
INTEL = MpiBuild("conda-intel-2021.17", cache_root() / "conda/impi-2021.17/lib/libmpi.so.12", full=True)
STANDARD_ABI = MpiBuild("abi-mpich-5.0.2", cache_root() / "conda/mpich-5.0.2/lib/libmpi_abi.so.1", full=True)
SWEEP = ("openmpi-3.1.4", "openmpi-4.1.6", "openmpi-5.0.0", "mpich-3.4.3", "mpich-4.2.3", "mpich-5.0.2")
BUILDS = [
    DEBIAN_OPENMPI,
    DEBIAN_MPICH,
    OPENMPI_4_0,
    OPENMPI_5,
    OPENMPI_6,
    *(conda(name, full=True) for name in SWEEP),
    INTEL,
    STANDARD_ABI,
]


def on(*builds):
    """Runs a test on each of these, as its argument `build`."""

    def marks(build):
        absent = pytest.mark.skipif(not build.wrapper.exists(), reason=f"{build.name} is not installed")
        return [absent, pytest.mark.full] if build.full else [absent]

    return pytest.mark.parametrize("build", [pytest.param(b, id=b.name, marks=marks(b)) for b in builds])
