"""How a vendor's MPI is recognised by its library, and what it inherits."""

import pytest

from rmaguard.guard.choice import treatments_for
from rmaguard.guard.saved_check import SavedCheck
from rmaguard.guard.selection import Selection
from rmaguard.mpi.families import FAMILIES, launcher_of
from rmaguard.mpi.headers import HEADERS, header_for
from rmaguard.mpi.library import Library
from rmaguard.mpi.release import Release, Span
from rmaguard.system.errors import Refusal

INTEL = Release("intel", "Intel MPI", "2021.17", "3.4a2")
CRAY = Release("mpich", "Cray MPICH", "8.1.28.15", "3.4a2")


@pytest.mark.parametrize(
    ("family", "text", "exported_base", "release"),
    [
        ("intel", "Intel(R) MPI Library 2021.17 for Linux* OS\n", "3.4a2", INTEL),
        (
            "intel",
            "Intel(R) MPI Library 2019 Update 9 for Linux* OS",
            "3.3",
            Release("intel", "Intel MPI", "2019.9", "3.3"),
        ),
        ("intel", "MPICH Version:\t4.0.2\n", "4.0.2", None),
        (
            "mpich",
            "MPI VERSION    : CRAY MPICH version 8.1.28.15 (ANL base 3.4a2)\nMPI BUILD INFO : x",
            "",
            CRAY,
        ),
        ("mpich", "MPICH Version:      5.0.2\n", "", Release("mpich", "MPICH", "5.0.2")),
        ("mpich", "Acme MPI Version:\t2.1\n", "4.0", Release("mpich", "Acme MPI", "2.1", "4.0")),
        ("mpich", "Acme MPI Version:\t2.1\n", "", None),
        ("mpich", "Open MPI v6.0.0, package: Debian", "", None),
        ("mpich", "", "", None),
    ],
)
def test_a_library_says_what_it_is(family, text, exported_base, release, tmp_path):
    library = Library(tmp_path / "lib/libmpi.so.12", text, 4, exported_base)
    assert FAMILIES[family].release_of_library(library) == release


def test_a_derivative_that_does_not_say_its_base_goes_by_its_header(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/mpi.h").write_text('#define MPICH_VERSION "4.1.2"\n')
    library = Library(tmp_path / "lib/libmpi.so.12", "Acme MPI 7.0", 4)
    assert FAMILIES["mpich"].release_of_library(library) == Release("mpich", "Acme MPI", "7.0", "4.1.2")


@pytest.mark.parametrize(
    ("span", "holders"),
    [
        (Span("mpich", "3.4", "4.0"), [INTEL, CRAY]),
        (Span("mpich", "4.0"), []),
        (Span("intel", "2021.17"), [INTEL]),
        (Span("intel", "", "2021.17"), []),
        (Span("openmpi"), []),
    ],
)
def test_mpichs_releases_count_by_the_base_and_intels_by_their_own_number(span, holders):
    assert [release for release in (INTEL, CRAY) if span.holds(release)] == holders


def test_only_a_derivative_that_was_never_measured_is_distrusted(catalogue):
    others = [INTEL, Release("mpich", "MVAPICH", "4.1", "4.3.0"), Release("mpich", "MPICH", "4.0.2")]
    assert [release for release in (CRAY, *others) if release.is_unmeasured] == [CRAY]
    assert Release("intel", "Intel MPI", "2021.17", "3.4a2", "standard").is_unmeasured
    selection = Selection(enabled=frozenset({"exact-base"}), trusted=frozenset({"mpich-short-int-fetch"}))
    treated = {t.defect for t in treatments_for(CRAY, catalogue, SavedCheck(""), selection, True)}
    assert treated == {"mpich-short-int-fetch", "mpich-window-base-rounded"}


def test_intels_launcher_has_options_of_its_own():
    command = ["mpiexec", "-genvnone", "-gtool", "gdb:0", "-s", "true", "-rr", "-n", "3", "app", "-n", "5"]
    launcher = launcher_of(INTEL)
    assert launcher.ranks(command, {}) == 3
    forwarded = launcher.forward(command, {"NAME": "value"}, ["NAME"], lambda _, value: value)
    assert forwarded == [command[0], "-genv", "NAME", "value", *command[1:]]


def test_headers_are_borrowed_only_from_the_same_abi(tmp_path, monkeypatch):
    own, standard = (Library(tmp_path / "lib" / name, "", 4) for name in ("libmpi.so.12", "libmpi_abi.so.1"))
    for name, value in (("PATH", "/usr/bin:/bin"), ("HOME", str(tmp_path))):
        monkeypatch.setenv(name, value)
    for name in (HEADERS, "CONDA_PREFIX", "MAMBA_ROOT_PREFIX", "SPACK_ROOT"):
        monkeypatch.delenv(name, raising=False)
    assert header_for(own).parts[-2:] == ("mpich", "mpi.h")
    with pytest.raises(Refusal, match=f"has no headers.*standard ABI.*{HEADERS}"):
        header_for(standard)
    (tmp_path / "mpi_abi.h").write_text("#define MPI_ABI_VERSION 1\n")
    monkeypatch.setenv(HEADERS, str(tmp_path))
    assert header_for(standard) == tmp_path / "mpi_abi.h"
    with pytest.raises(Refusal, match="does not hold the headers of an MPICH"):
        header_for(own)
