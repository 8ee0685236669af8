"""Real software on Debian's Open MPI. Each command writes its files into the folder that it starts in."""

import shlex
import shutil

import pytest

from builds import DEBIAN_OPENMPI
from driving import ROOT, execute

SOURCES = ROOT / "tests/programs/languages"
PACKAGES = {"PnetCDF": "pnetcdf", "netCDF": "netcdf-mpi"}
NAMES = [*PACKAGES, "h5py", "LAMMPS"]


def command_of(name, folder, meets_a_defect=False):
    """What it needs goes into that folder, where any user can read it."""
    if not shutil.which("lmp") or execute("pkg-config", *PACKAGES.values()).returncode != 0:
        pytest.skip("PnetCDF, netCDF or LAMMPS is not installed")
    if name == "LAMMPS":
        return ["lmp", "-in", shutil.copy(SOURCES / "melt.lammps", folder), "-log", "none"]
    if name == "h5py":
        return [
            "/usr/bin/python3",
            shutil.copy(SOURCES / "fields.py", folder),
            "out.h5",
            *["x"] * meets_a_defect,
        ]
    flags = shlex.split(execute("pkg-config", "--cflags", "--libs", PACKAGES[name]).stdout)
    flags.append(f"-I{execute('pkg-config', '--variable=prefix', PACKAGES[name]).stdout.strip()}/include")
    built = execute(
        *DEBIAN_OPENMPI.compiler(SOURCES / "fields.c", "-g", f"-D{name.upper()}", *flags), "-o", folder / name
    )
    assert built.returncode == 0, built.stderr
    return [folder / name, "out.nc", *["overlapping"] * meets_a_defect]
