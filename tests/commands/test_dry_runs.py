"""`run --dry-run` changes a real launcher's options, and never an application's words."""

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from driving import rmaguard

MPIRUN, HYDRA = (build.wrapper.name.replace("mpicc", "mpiexec") for build in (DEBIAN_OPENMPI, DEBIAN_MPICH))


@pytest.mark.parametrize(
    ("launcher", "application"),
    [
        ("srun", "./app --export out.csv"),
        ("srun", f"./app {MPIRUN} -n 100000"),
        ("nice", f"./app {MPIRUN} srun --export out.csv"),
        (MPIRUN, "./app -x LD_PRELOAD=x.so --mca osc_rdma_max_attach 8 -np 100000 mca_base_env_list A"),
        (HYDRA, "./app -genv LD_PRELOAD x.so -env MPIR_CVAR_ENABLE_YAKSA_REDUCTION 1 -n 100000"),
    ],
)
def test_run_leaves_the_application_its_words(launcher, application):
    done = rmaguard("run", "--dry-run", "--", launcher, *application.split())
    assert done.stdout.endswith(f" {application}\n")
    assert "stands" not in done.stderr
    assert "400064" not in done.stderr, "the descriptors for that many ranks"


def test_a_dry_run_shows_the_copy_of_an_appfile(tmp_path):
    text = "# two programs\n-n 1 a -x b\n\n-n 1 -x LD_PRELOAD=x.so b\n"
    (tmp_path / "apps").write_text(text)
    shown = rmaguard("run", "--dry-run", "--", MPIRUN, "--app", tmp_path / "apps").stdout
    assert "\n    # two programs\n    -x LD_PRELOAD " in shown
    assert " -n 1 a -x b\n" in shown
    assert " -x LD_PRELOAD=x.so:/" in shown
    assert (tmp_path / "apps").read_text() == text


def test_a_restriction_that_run_cannot_reach_is_told():
    done = rmaguard("run", "--mpi", DEBIAN_MPICH.wrapper, "--", "true", env={"HYDRA_ENV": "none"})
    assert "your HYDRA_ENV=none keeps the guard from other hosts" in done.stderr
