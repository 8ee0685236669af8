"""The mends reach a job whatever it is written in."""

import os
import re
import shutil
import sys

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import ROOT, check, execute, fired, rmaguard

SOURCES = ROOT / "tests/programs/languages"
FORTRAN = ["mpif90.openmpi", SOURCES / "swap.F90"]
COMPILERS = {
    "C++": ["mpicxx.openmpi", "-DOMPI_SKIP_MPICXX", SOURCES / "swap.cpp"],
    "mpif.h": FORTRAN,
    "use mpi": [*FORTRAN, "-DUSE_MPI"],
    "use mpi_f08": [*FORTRAN, "-DUSE_MPI_F08"],
    "ARMCI-MPI": ["mpicc.openmpi", SOURCES / "armci.c", "-larmci-openmpi", "-lm"],
    "OpenCoarrays": ["mpif90.openmpi", "-fcoarray=lib", SOURCES / "coarrays.f90", "-lcaf_openmpi"],
    "ARMCI-MPI's groups": ["mpicc.openmpi", SOURCES / "armci_groups.c", "-larmci-openmpi", "-lm"],
    "OpenCoarrays' one image": [
        "mpif90.openmpi",
        "-fcoarray=lib",
        SOURCES / "one_image.f90",
        "-lcaf_openmpi",
    ],
}
MPI_ERR_WIN = 53
SCRIPTS = {"mpi4py": "swap.py", "mpi4py's own window": "own_window.py"}
SETTINGS = {"RMAGUARD_LOG": "1", "OMPI_MCA_odls_base_sigkill_timeout": "0"}


def job_in(language, directory, ranks=2):
    if language in SCRIPTS:
        return [*DEBIAN_OPENMPI.launch(ranks), sys.executable, SOURCES / SCRIPTS[language]]
    built = execute(*COMPILERS[language], "-o", directory / "program", cwd=directory)
    assert built.returncode == 0, built.stderr
    return [*DEBIAN_OPENMPI.launch(ranks), directory / "program"]


@pytest.mark.parametrize("language", ["C++", "mpif.h", "use mpi", "use mpi_f08", "mpi4py"])
def test_a_swap_that_crashes_is_mended(language, tmp_path):
    job, settings = job_in(language, tmp_path), {**DEBIAN_OPENMPI.settings(), **SETTINGS}
    done = rmaguard("run", "--require-guard", "--", *job, env=settings)
    assert (done.returncode, done.stdout) == (0, "right\nright\n"), done.stderr
    assert fired(done.stderr, "swap-under-lock") == {"0": 1, "1": 1}


@pytest.mark.parametrize("language", ["ARMCI-MPI", "OpenCoarrays"])
def test_a_library_on_top_of_mpi_is_guarded_and_right(language, tmp_path):
    job, settings = job_in(language, tmp_path), {**DEBIAN_OPENMPI.settings(), **SETTINGS}
    done = rmaguard("run", "--require-guard", "--", *job, env=settings)
    assert (done.returncode, done.stdout) == (0, "right\nright\n"), done.stderr
    assert fired(done.stderr, "unique-names")


@pytest.mark.parametrize(
    ("library", "ranks"),
    [("ARMCI-MPI's groups", 2), ("OpenCoarrays' one image", 1), ("mpi4py's own window", 2)],
)
def test_a_program_on_a_real_library_goes_from_red_to_green(library, ranks, tmp_path):
    job, settings = job_in(library, tmp_path, ranks), {**DEBIAN_OPENMPI.settings(), **SETTINGS}
    bare = execute(*job, env=settings)
    # Open MPI 4's launcher sometimes garbles a rank's abort message, but the job's status is the error class.
    assert bare.returncode == MPI_ERR_WIN or "mpi4py.MPI.Exception: MPI_ERR_WIN" in bare.stderr, bare.stderr
    assert bare.stdout == ""
    done = rmaguard("run", "--", *job, env=settings)
    assert (done.returncode, done.stdout) == (0, "right\n" * ranks), done.stderr
    assert len(fired(done.stderr, "lone-window")) == ranks


def openshmem_job(build, directory, *flags):
    folder = build.wrapper.parent
    command = [
        folder / "oshcc",
        SOURCES / "openshmem.c",
        *flags,
        f"-Wl,-rpath,{folder.parent}/lib",
        "-o",
        "program",
    ]
    built = execute(*command, env={"OSHMEM_CC": "gcc"}, cwd=directory)
    assert built.returncode == 0, built.stderr
    job = [folder / "oshrun", *build.launch(2)[1:], "./program"]
    return job, {"env": {**build.settings(), **SETTINGS}, "cwd": directory}


def test_an_openshmem_program_alone_gets_the_setting_that_lets_it_end(tmp_path):
    job, options = openshmem_job(DEBIAN_OPENMPI, tmp_path)
    assert execute(*job, **options).returncode != 0
    done = rmaguard("run", "--", *job, **options)
    assert (done.returncode, done.stdout) == (0, "right\nright\n"), done.stderr
    assert "cannot cure" not in done.stderr and "going on without" not in done.stderr
    os.mkfifo(tmp_path / "pipe", 0o700)
    other = rmaguard("run", "--dry-run", "--", *job[:-1], "cat", "./pipe", **options)
    assert (other.returncode, "OMPI_MCA_memory" in other.stdout) == (0, False)


@pytest.mark.parametrize(
    ("build", "flag", "told"),
    [
        (DEBIAN_OPENMPI, "-DSWAP", ["openshmem-narrow-swap"]),
        pytest.param(OPENMPI_5, "-DTEAM", ["openshmem-teams-missing"], marks=on(OPENMPI_5).args[1][0].marks),
        pytest.param(OPENMPI_5, "-DSWAP", [], marks=on(OPENMPI_5).args[1][0].marks),
    ],
)
def test_an_openshmem_program_is_told_of_the_calls_that_have_no_cure(build, flag, told, tmp_path):
    job, options = openshmem_job(build, tmp_path, flag, "-rdynamic")
    done = rmaguard("run", "--dry-run", "--", *job, **options)
    assert re.findall(r"cannot cure (\S+) in \./program", done.stderr) == told


def test_the_cases_notice_wrong_values_from_openshmem(compiled):
    plant = compiled("planted_openshmem_bug", "-shared", "-fPIC")
    _, document = check(DEBIAN_OPENMPI, "--only", "OpenShmemJob", "--env", f"LD_PRELOAD={plant}")
    assert {(result["symptom"], result["defect"]) for result in document["results"]} == {("wrong data", None)}


def on_mpich(directory, *source):
    built = execute("mpif90.mpich", *source, "-o", directory / "program", cwd=directory)
    assert built.returncode == 0, built.stderr
    return [*DEBIAN_MPICH.launch(1), directory / "program"], {**DEBIAN_MPICH.settings(), **SETTINGS}


def test_a_section_in_a_message_is_named_when_observed_and_right_when_guarded(tmp_path):
    job, settings = on_mpich(tmp_path, ROOT / "defects/reproducers/mpich-misreads-array-sections.f90")
    observed = rmaguard("run", "--observe", "--", *job, env=settings)
    assert observed.stdout.startswith("WRONG: element 7: expected 14, found 12\n")
    assert re.search(r"(?m)^  mpich-misreads-array-sections +could go wrong +1 call", observed.stderr), (
        observed.stderr
    )
    assert rmaguard("run", "--", *job, env=settings).stdout == "OK\n"


@pytest.mark.parametrize("module", ["-DUSE_MPI", "-DUSE_MPI_F08"])
def test_a_programs_own_types_are_not_taken_for_those_of_a_section(module, tmp_path):
    job, settings = on_mpich(tmp_path, SOURCES / "own_types.F90", module)
    done = rmaguard("run", "--require-guard", "--", *job, env=settings)
    assert (done.returncode, done.stdout) == (0, "84\n"), done.stderr


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("nwchem.openmpi"), reason="NWChem is not installed")
def test_nwchem_gives_the_same_energy(tmp_path):
    job = [*DEBIAN_OPENMPI.launch(2), "nwchem.openmpi", SOURCES / "water.nw"]
    options = {"env": {**DEBIAN_OPENMPI.settings(), **SETTINGS}, "cwd": tmp_path}
    runs = [execute(*job, **options), rmaguard("run", "--require-guard", "--", *job, **options)]
    assert [done.returncode for done in runs] == [0, 0], runs[1].stderr
    bare, guarded = (float(re.search(r"Total MP2 energy +(\S+)", done.stdout)[1]) for done in runs)
    assert guarded == pytest.approx(bare, abs=1e-9)
    assert bare == pytest.approx(-76.2, abs=0.05)
    assert fired(runs[1].stderr, "unique-names")
