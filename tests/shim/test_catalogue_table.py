"""The shim reads its table as the driver reads the catalogue."""

from dataclasses import replace

import pytest

from driving import ROOT, execute
from rmaguard.catalogue.shim_table import shim_table
from rmaguard.mpi.release import Release, Span

OPENMPI = """#define OPEN_MPI 1
#define OMPI_MAJOR_VERSION {}
#define OMPI_MINOR_VERSION {}
#define OMPI_RELEASE_VERSION {}
"""
MPICH = "#define MPICH_NUMVERSION {}{:02}{:02}300\n"
RELEASES = [
    *(Release("openmpi", "Open MPI", version) for version in ("4.0.2", "5.0.11")),
    Release("mpich", "MPICH", "4.2.3"),
    *(Release("intel", "Intel MPI", version, "3.4") for version in ("2021.9", "2021.17", "2022.0")),
]


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_a_defect_and_its_mends_are_catalogued_for_the_same_releases(release, catalogue, tmp_path):
    of_vendor = replace(catalogue[0], name="own", spans=(Span("intel", "2021.10", "2022"),))
    of_two_spans = replace(catalogue[0], name="back", spans=(Span("openmpi", "", "4"), Span("openmpi", "5")))
    defects = [defect for defect in (*catalogue, of_vendor, of_two_spans) if defect.spans]
    answers = {}
    for defect in defects:
        for name in (defect.name, *(mend for c in defect.cures if c.wraps_calls for mend in c.mends)):
            answers[name] = answers.get(name) or defect.affects(release)

    (tmp_path / "core").mkdir()
    (tmp_path / "core/catalogue.inc").write_text(shim_table(defects))
    header = (OPENMPI if release.family == "openmpi" else MPICH).format(*release.numbers)
    (tmp_path / "mpi.h").write_text(f"{header}typedef int MPI_Comm;\n")
    claims = (
        f'static_assert(shim::is_catalogued("{n}") == {int(is_so)}, "{n}");' for n, is_so in answers.items()
    )
    (tmp_path / "claims.cpp").write_text("\n".join(['#include "core/catalogue.hpp"', *claims]))
    vendor = [f"-DINTEL_RELEASE={release.version.replace('.', ',')}"] * (release.family == "intel")
    folders = (f"-I{folder}" for folder in (tmp_path, ROOT / "shim", ROOT / "shim/calls"))
    done = execute("g++", "-std=c++17", "-fsyntax-only", *vendor, *folders, tmp_path / "claims.cpp")
    assert done.returncode == 0, done.stderr
