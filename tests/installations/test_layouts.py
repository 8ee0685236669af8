"""What the shim assumes of an MPI's insides stands in one folder, and is what that MPI's own headers say."""

import re

import pytest

from builds import DEBIAN_OPENMPI, on
from driving import ROOT, execute
from rmaguard.patching.sources import find_source

INCLUDES = [f"-I{ROOT}/shim", f"-I{ROOT}/shim/calls"]
MPICH_WINDOW = """
#include <cstddef>
#include "mpich/abi/layouts.hpp"
#define MPIR_OBJECT_HEADER int handle, references
using MPID_Thread_mutex_t = long;
struct MPIR_Errhandler;
struct MPIR_Attribute;
struct MPIR_Comm;
%s};
constexpr auto start = offsetof(MPIR_Win, size);
#define SAME(ours, theirs) \\
    static_assert(offsetof(shim::WindowFields, ours) == offsetof(MPIR_Win, theirs) - start);
SAME(unit, disp_unit) SAME(attributes, attributes) SAME(communicator, comm_ptr) SAME(copy_of_size, copySize)
"""


def complaints_about(source, *flags):
    done = execute("g++", "-std=c++17", "-fsyntax-only", "-fpermissive", "-w", *INCLUDES, *flags, source)
    return done.returncode, done.stderr


def against_open_mpi(build, *flags):
    own = execute(build.wrapper, "--showme:compile").stdout.split()
    pmix = execute("pkg-config", "--cflags", "pmix").stdout.split()
    return complaints_about(
        ROOT / "tests/programs/openmpi_layouts.cpp", "-DOMPI_SKIP_MPICXX", *own, *pmix, *flags
    )


@on(DEBIAN_OPENMPI)
def test_the_layouts_are_those_of_open_mpis_installed_headers(build, tmp_path):
    # op.h includes this header, which is not installed, for a conversion in one of its functions.
    missing = tmp_path / "ompi/mpi/fortran/base/fint_2_int.h"
    missing.parent.mkdir(parents=True)
    missing.write_text("#define OMPI_INT_2_FINT(number) (number)\n")
    assert against_open_mpi(build, "-idirafter", tmp_path) == (0, "")


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_the_layouts_of_osc_rdma_are_those_of_the_source(build):
    tree = find_source("debian", "openmpi", print).tree
    assert against_open_mpi(build, "-DOF_THE_SOURCE", "-idirafter", tree) == (0, "")


@pytest.mark.full
@pytest.mark.parametrize("source", ["debian", "debian:trixie"])
def test_the_fields_of_a_window_are_those_of_mpichs_source(source, tmp_path):
    """MPICH installs no internal header, and the whole of this one needs a configured tree."""
    header = (find_source(source, "mpich", print).tree / "src/include/mpir_win.h").read_text()
    (tmp_path / "window.cpp").write_text(
        MPICH_WINDOW % re.search(r"(?s)struct MPIR_Win \{.*? copySize;", header)[0]
    )
    flags = execute("pkg-config", "--cflags", "mpich").stdout.split()
    assert complaints_about(tmp_path / "window.cpp", "-DMPICH_SKIP_MPICXX", *flags) == (0, "")


def test_no_private_symbol_is_named_outside_a_familys_folder_abi():
    folders = ("any", "core", "mpich", "openmpi")
    sources = [path for folder in folders for path in (ROOT / "shim/calls" / folder).rglob("*.?pp")]
    naming = {
        path.parent.relative_to(ROOT / "shim/calls").as_posix()
        for path in sources
        if re.search(r'("|^HOOK .*)\b(opal|ompi|mca|MPIR|MPID)_[a-z]', path.read_text(), re.MULTILINE)
    }
    assert naming == {"openmpi/abi"}
