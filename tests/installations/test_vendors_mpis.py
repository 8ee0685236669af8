"""MPIs that go by their library: Intel's, the standard ABI, and a renamed MPICH in the place of Cray's."""

import json
import os
import shutil

import pytest

from builds import DEBIAN_MPICH, INTEL, STANDARD_ABI, MpiBuild, on
from driving import ROOT, check, execute, rmaguard, words
from renamed_mpich import renamed_mpich, script
from rmaguard.mpi.installation import find_installation
from rmaguard.system.paths import cache_root

CRAY = "Cray MPICH 8.1.28.15"
SOURCE = ROOT / "defects/reproducers/romio-end-before-view.c"


@pytest.fixture(scope="module")
def site():
    """It keeps its place from run to run, as does what is built for it."""
    folder = cache_root() / "renamed-mpich"
    shutil.rmtree(folder, ignore_errors=True)
    renamed_mpich(folder)
    return folder


def loaded(site, launcher):
    """The environment of a login there."""
    flux = {"FLUX_URI": "local:///none"} if launcher == "flux" else {}
    path = f"{site / launcher}:{os.environ['PATH']}"
    return {**DEBIAN_MPICH.settings(), "PATH": path, "CRAY_MPICH_DIR": str(site / "mpich"), **flux}


@pytest.mark.parametrize("name", [None, "craype/cc", "mpich", "mpich/lib/libmpi_gnu_123.so.12"])
def test_a_derivative_is_found_by_its_module_wrapper_prefix_or_library(name, site, monkeypatch):
    for variable, value in loaded(site, "mpiexec").items():
        monkeypatch.setenv(variable, value)
    found = find_installation(name and str(site / name))
    assert (str(found.release), found.release.based_on) == (CRAY, "4.0.2")
    assert found.site_launcher == [str(site / "mpiexec/mpiexec")]


def test_flux_starts_the_cases_in_its_instance_and_else_srun_with_the_sites_protocol(
    site, monkeypatch, tmp_path
):
    script(tmp_path / "srun", "")
    monkeypatch.setenv("PATH", f"{tmp_path}:{site / 'flux'}:{os.environ['PATH']}")
    found = find_installation(str(site / "mpich"))
    assert (found.site_launcher, found.slurm_protocol) == ([str(tmp_path / "srun")], "")
    monkeypatch.setenv("FLUX_URI", "local:///none")
    assert find_installation(str(site / "mpich")).site_launcher == [str(site / "flux/flux"), "run"]


def test_without_a_check_a_derivative_gets_no_cure(site):
    done = rmaguard("run", "--", "mpiexec", "-n", "1", "printenv", "LD_PRELOAD", env=loaded(site, "mpiexec"))
    assert f"{CRAY} gets only the cures that `rmaguard check` has seen work" in done.stderr
    assert os.path.basename(done.stdout.strip()) == "librmaguard.so" and ":" not in done.stdout


def test_a_derivative_is_not_taken_for_the_mpich_of_its_hydra(tmp_path):
    prefix = renamed_mpich(tmp_path, "Acme MPI Version:\t2.1\n")
    script(prefix / "bin/mpiexec", 'exec /usr/bin/mpiexec.mpich "$@"')
    done = rmaguard("run", "--dry-run", "--", prefix / "bin/mpiexec", "-n", "2", "app")
    assert "Acme MPI 2.1 gets only the cures" in done.stderr
    assert "librmaguard-calls" not in done.stdout


def test_a_library_that_is_no_mpi_is_refused(tmp_path):
    (tmp_path / "libmpi.so.12").write_text("not a library")
    done = rmaguard("check", "--mpi", tmp_path / "libmpi.so.12")
    assert (done.returncode, "cannot be loaded" in done.stderr) == (2, True)


@pytest.mark.full
def test_a_check_through_flux_finds_the_defects_of_the_base(site):
    done, document = check(
        MpiBuild(CRAY, site / "craype/cc"), "--only", "romio-end-before-view", env=loaded(site, "flux")
    )
    assert [(f["defect"], f["cures"][0]["verified"]) for f in document["findings"]] == [
        ("romio-end-before-view", True)
    ], done.stdout


@pytest.mark.full
def test_run_applies_on_a_derivative_just_what_its_check_has_seen_work(site, tmp_path):
    environment = {**loaded(site, "mpiexec"), "RMAGUARD_SAVED_CHECK": ""}
    assert execute(site / "craype/cc", SOURCE, "-o", tmp_path / "app").returncode == 0
    job = ["--", "mpiexec", "-n", "1", tmp_path / "app"]
    assert "WRONG" in rmaguard("run", *job, env=environment, cwd=tmp_path).stdout

    done = rmaguard("check", "--fail-on", "new", "--json", tmp_path / "json", env=environment, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "OK" in rmaguard("run", *job, env=environment, cwd=tmp_path).stdout
    findings = json.loads((tmp_path / "json").read_text())["findings"]
    seen = {f["defect"] for f in findings if any(c["automatic"] and c["verified"] for c in f["cures"])}
    plan = words(rmaguard("run", "--dry-run", *job, env=environment).stdout)
    assert plan.count("the check showed it") == len(seen) and "the catalogue has it" not in plan


@on(INTEL)
def test_intels_runtime_is_found_on_path_although_another_mpi_has_the_mpicc(build, monkeypatch):
    monkeypatch.setenv("PATH", f"{build.wrapper.parents[1]}/bin:{os.environ['PATH']}")
    assert find_installation(None) == find_installation(str(build.wrapper.parents[1]))
    assert str(find_installation(None).release) == "Intel MPI 2021.17"


@on(INTEL, STANDARD_ABI)
@pytest.mark.parametrize("options", [[], ["-genvnone"], ["-genv", "LD_PRELOAD", "libm.so.6"]], ids="".join)
def test_run_tells_the_mpi_and_its_abi_from_the_command_alone(build, options, tmp_path):
    assert execute(*build.compiler(SOURCE, "-o", tmp_path / "app")).returncode == 0
    launcher, *placement = build.launch(1)
    settings = [word for pair in build.settings().items() for word in ("-genv", *pair)]
    job = [launcher, *options, *settings, *placement, tmp_path / "app"]
    assert "WRONG" in execute(*job, cwd=tmp_path).stdout
    done = rmaguard("run", "--require-guard", "--", *job, cwd=tmp_path)
    assert (done.returncode, done.stdout.split()[-1:], "stand aside" in done.stderr) == (0, ["OK"], False)


@on(STANDARD_ABI)
def test_a_shim_for_the_standard_abi_stands_aside_under_the_mpis_own(build, tmp_path):
    own = MpiBuild("own", build.wrapper.parents[1] / "bin/mpicc")
    assert execute(*own.compiler(SOURCE, "-o", tmp_path / "app")).returncode == 0
    job = [*own.launch(1), tmp_path / "app"]
    done = rmaguard("run", "--mpi", build.wrapper, "--", *job, env=own.settings(), cwd=tmp_path)
    assert "WRONG" in done.stdout
    assert done.stderr.count("is not MPICH 5.0.2 with the standard ABI") == 1
