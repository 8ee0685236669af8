"""`deploy`, `stale` and `undeploy`. test_rollout.py has them with the checks, under Slurm."""

import json
import os
import time
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, OPENMPI_5, conda, on
from driving import ROOT, rmaguard, words

EARLIER = conda("openmpi-5.0.0")


def dates_in(folder):
    paths = (path for path in folder.rglob("*") if not path.is_dir() and path.suffix != ".lock")
    return {path: path.lstat().st_ctime_ns for path in paths}


def said_by_stale(site):
    done = rmaguard("stale", site.prefix)
    assert done.returncode == bool(done.stdout), done.stderr
    return words(done.stdout)


@on(DEBIAN_MPICH)
def test_running_it_again_changes_only_what_has_changed(build, empty_site):
    site, mask = empty_site, os.umask(0o077)
    try:
        site.deploy("--mpi", build.wrapper)
    finally:
        os.umask(mask)
    before = dates_in(site.prefix)
    assert [path for path in site.prefix.rglob("*") if not path.stat().st_mode & 0o004] == []
    assert ("unchanged" in site.deploy().stdout, dates_in(site.prefix), said_by_stale(site)) == (
        True,
        before,
        "",
    )
    site.deploy("--mode", " Guard")
    assert {path.name for path, _ in dates_in(site.prefix).items() - before.items()} == {
        "site",
        "deployment.json",
    }
    assert "Jobs are guarded" in site.deploy().stdout


@on(OPENMPI_5)
@pytest.mark.skipif(not EARLIER.wrapper.exists(), reason=f"{EARLIER.name} is not installed")
def test_an_upgrade_makes_a_module_stale_and_the_old_libraries_stay(build, empty_site):
    site, link = empty_site, empty_site.folder / "mpi"
    link.symlink_to(EARLIER.wrapper.parents[1])
    site.deploy("--mpi", link)
    old = (site.prefix / "guards/openmpi-5.0/current").resolve()
    before = dates_in(old)
    link.unlink()
    link.symlink_to(build.wrapper.parents[1])
    assert "rmaguard/openmpi-5.0 is stale: it was deployed for Open MPI 5.0.0, and is now" in said_by_stale(
        site
    )
    site.deploy()
    assert (said_by_stale(site), dates_in(old)) == ("", before)
    assert (site.prefix / "guards/openmpi-5.0/current").resolve() != old
    link.unlink()
    assert "is stale: no MPI at" in said_by_stale(site)
    assert "NOT deployed" in site.deploy(status=2).stdout


@on(DEBIAN_MPICH)
def test_stale_notices_each_kind_of_damage_and_deploy_repairs_it(build, empty_site):
    site = empty_site
    site.deploy("--mpi", build.wrapper)
    for damage, said in (
        ((site.prefix / "guards/mpich-4.0/current/librmaguard.so").unlink, "librmaguard.so is gone"),
        ((site.prefix / "modules/rmaguard/mpich-4.0.lua").unlink, "mpich-4.0.lua is gone"),
        (lambda: site.records.chmod(0o755), "Jobs leave no records"),
    ):
        damage()
        assert said in said_by_stale(site)
        site.deploy()
        assert said_by_stale(site) == ""
    site.set_policy("leave user 0 defect Offset_Compared_Unsigned")
    assert "line 2 of the policy also leaves these uncured: rdma-short-" in words(site.deploy().stderr)
    site.set_policy("guard", "observe defect romio-extrnal32")
    assert (
        "line 3: no defect or mend is named 'romio-extrnal32'. Did you mean romio-external32"
        in said_by_stale(site)
    )


@on(DEBIAN_MPICH)
def test_bad_input_is_refused_and_changes_nothing(build, empty_site):
    site, policy = empty_site, empty_site.folder / "policy"
    site.deploy("--mpi", build.wrapper, "--policy", ROOT / "examples/policy")
    before = dates_in(site.prefix)
    policy.write_text("format 1\nguard user nobody-of-that-name\n")
    for arguments, said in (
        (["--policy", policy], "line 2: this machine has no user 'nobody-of-that-name'"),
        (["--readers", "no-such-group"], "no group 'no-such-group'"),
        (["--records", ROOT / "docs"], "has other files than records"),
    ):
        assert said in site.deploy("--mode", "guard", *arguments, status=2).stderr
    assert dates_in(site.prefix) == before
    assert "has other files" in rmaguard("deploy", site.folder, "--mpi", build.wrapper).stderr
    assert "nothing is deployed" in rmaguard("undeploy", site.folder).stderr


@on(DEBIAN_MPICH)
def test_undeploy_waits_for_jobs_and_keeps_what_is_not_its_own(build, compiled, empty_site):
    site = empty_site
    site.deploy("--mpi", build.wrapper)
    site.job(build, compiled("empty_job", build=build), modules=Path("/usr/share/modules/init/bash"))
    (path,), (line,) = site.records.iterdir(), site.lines()
    path.write_text(json.dumps({**line, "status": None}))
    done = rmaguard("undeploy", site.prefix)
    assert (done.returncode, "1 job of the last 14 days may still be running" in words(done.stdout)) == (
        1,
        True,
    )
    assert [(site.prefix / name).exists() for name in ("modules", "guards")] == [False, True]
    long_ago = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 15 * 86400))
    path.write_text(json.dumps({**line, "status": None, "time": long_ago}))
    assert (rmaguard("undeploy", site.prefix).returncode, [*site.prefix.rglob("*")]) == (
        0,
        [site.records, path],
    )
    site.deploy("--mpi", build.wrapper)
    assert (rmaguard("undeploy", site.prefix, "--with-records").returncode, site.prefix.exists()) == (
        0,
        False,
    )


def test_a_deployment_of_format_1_opens(empty_site):
    empty_site.prefix.mkdir()
    (empty_site.prefix / "deployment.json").write_bytes(
        (ROOT / "tests/stored/deployment-format-1.json").read_bytes()
    )
    assert "rmaguard/openmpi-4.1.4 is stale" in said_by_stale(empty_site)
