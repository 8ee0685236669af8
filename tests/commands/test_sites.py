"""Many installations, a site's own files, and a scheduler's ways."""

import json
import os
import shutil
import signal
import subprocess

import jsonschema
import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import RMAGUARD, ROOT, check, execute, rmaguard, verdicts, wait_until, words
from namespaces import needs_namespaces, two_hosts
from rmaguard.checking.matrix_file import Entry, environment_for, read_entries
from rmaguard.results.acceptance import read_acceptances
from rmaguard.system.errors import Refusal

SCHEMA = json.loads((ROOT / "docs/result.schema.json").read_text())
QUICK = ["--only", "LoneRank", "--configuration", "default"]


def program(path, text="exit 1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_installations_are_found_in_each_kind_of_place(tmp_path):
    wrappers = [program(tmp_path / prefix / "bin/mpicc") for prefix in ("path", "spack store/x", "conda")]
    program(tmp_path / "path/bin/spack", f"echo zlib /z; echo 'openmpi {tmp_path}/spack store/x'")
    program(tmp_path / ".conda/environments.txt", f"{tmp_path}/conda\r")
    for name in ("mpi/openmpi/4.1.lua", "mpi/openmpi/.version", "gcc/12", "rmaguard/openmpi-4.1"):
        program(tmp_path / "modules" / name)
    places = {
        "PATH": f"{tmp_path}/path/bin:/usr/bin:/bin",
        "HOME": tmp_path,
        "MODULEPATH": tmp_path / "modules",
    }
    found = rmaguard("matrix", "--list", env={**places, "CONDA_PREFIX": "", "MAMBA_ROOT_PREFIX": ""}).stdout
    debians = [DEBIAN_MPICH.wrapper, DEBIAN_OPENMPI.wrapper]
    assert sorted(found.splitlines()) == sorted([*map(str, wrappers + debians), "module mpi/openmpi/4.1"])


def test_each_installation_gets_a_clean_environment(tmp_path):
    program(tmp_path / "loaded/bin/mpicc")
    callers = {
        "PATH": f"{tmp_path}/loaded/bin:/opt/cmake/bin:/usr/bin",
        "OMPI_MCA_osc": "sm",
        "SLURM_JOB_ID": "7",
    }
    wanted = {"PATH": "/opt/cmake/bin:/usr/bin", "SLURM_JOB_ID": "7", "UCX_TLS": "sm"}
    assert environment_for(Entry("", "mpicc", settings={"UCX_TLS": "sm"}), callers) == wanted


@pytest.mark.skipif(not shutil.which("modulecmd"), reason="Environment Modules is not installed")
def test_a_module_is_loaded_or_its_failure_is_told(tmp_path):
    (tmp_path / "mpich").write_text("#%Module\nprepend-path PATH /opt/mpich/bin\n")
    callers = {"PATH": "/usr/bin:/bin", "MODULEPATH": str(tmp_path)}
    assert environment_for(Entry("", modules=["mpich"]), callers)["PATH"].startswith("/opt/mpich/bin:")
    with pytest.raises(Refusal, match="cannot load none"):
        environment_for(Entry("", modules=["none"]), callers)


def test_the_examples_are_read_in_ordinary_variants(tmp_path, catalogue):
    for name in ("matrix.toml", "accepted.toml"):
        (tmp_path / name).write_bytes(
            b"\xef\xbb\xbf" + (ROOT / "examples" / name).read_bytes().replace(b"\n", b"\r\n")
        )
    assert [entry.options for entry in read_entries(tmp_path / "matrix.toml")] == [
        [],
        ["--hdf5=/opt/hdf5-mpich"],
    ]
    assert len(read_acceptances(tmp_path / "accepted.toml", catalogue)) == 2
    (tmp_path / "accepted.toml").write_text("format = 1\n[[accept]]\ndefect = 'lone-rank-window'\n")
    with pytest.raises(Refusal, match="accept 1: `reason` is missing"):
        read_acceptances(tmp_path / "accepted.toml", catalogue)


def test_a_matrix_outlives_a_broken_installation_and_resumes(tmp_path):
    gate, out = tmp_path / "gate", tmp_path / "out"
    slow = program(
        tmp_path / "slow/bin/mpicc", f"touch {gate}.reached; until [ -e {gate} ]; do sleep 0.1; done"
    )
    mpis = [
        word for mpi in (DEBIAN_OPENMPI.wrapper, slow, DEBIAN_MPICH.wrapper) for word in ("--mpi", str(mpi))
    ]
    arguments = [
        "matrix",
        *mpis,
        *QUICK,
        "--out",
        str(out),
        "--fail-on",
        "new",
        "--json",
        str(tmp_path / "m.json"),
    ]
    with subprocess.Popen([*RMAGUARD, *arguments], stderr=subprocess.DEVNULL) as first:
        wait_until(gate.with_suffix(".reached").exists, "the second installation")
        first.terminate()
        gate.touch()
    assert first.returncode == 128 + signal.SIGTERM

    done = rmaguard(*arguments, env={"OMPI_MCA_osc": "none"})
    assert words(done.stderr).count("was checked before the interruption") == 1
    assert done.returncode == 2
    assert "lone-rank-window X. -- .." in words(done.stdout)
    document = json.loads((tmp_path / "m.json").read_text())
    jsonschema.validate(document, SCHEMA)
    assert ["is not the compiler wrapper" in one.get("error", "") for one in document["installations"]] == [
        False,
        True,
        False,
    ]
    assert rmaguard("diff", tmp_path / "m.json", tmp_path / "m.json").returncode == 0


@on(DEBIAN_OPENMPI)
def test_a_site_names_and_accepts_its_own_failures(build, tmp_path):
    (tmp_path / "defects").mkdir()
    shutil.copy(ROOT / "defects/lone-rank-window.toml", tmp_path / "defects/our-ticket.toml")
    entries = (
        f"[[accept]]\n{what}\nreason = 'as agreed'\n"
        for what in (
            "defect = 'Our_Ticket'",
            "case = '/allocate'",
            "case = 'LonRank'",
            "defect = 'twin-job-ids'",
        )
    )
    (tmp_path / "accepted.toml").write_text("format = 1\n" + "".join(entries))
    done, document = check(
        build, *QUICK, "--defects", tmp_path / "defects", "--accept", tmp_path / "accepted.toml"
    )
    assert {(r["defect"], r["accepted"]) for r in document["results"] if r["verdict"] == "fail"} == {
        ("our-ticket", "as agreed")
    }
    assert "Accepted, but it passes now: /allocate (as agreed)" in words(done.stdout)
    # The last entry's cases exist, and only --only has left them out.
    warning = (
        f"warning: entry 3 of {tmp_path}/accepted.toml (LonRank) matches nothing: no case has such a name."
    )
    assert (warning in words(done.stderr), done.stderr.count("warning")) == (True, 1)
    jsonschema.validate(document, SCHEMA)
    assert done.returncode == 0


@on(DEBIAN_OPENMPI)
def test_the_build_and_the_run_can_be_on_different_nodes(build, tmp_path):
    refused = rmaguard("check", "--mpi", build.wrapper, "--no-build", env={"RMAGUARD_CACHE": tmp_path})
    assert (refused.returncode, "--build-only" in refused.stderr) == (2, True)
    assert rmaguard("check", "--mpi", build.wrapper, "--build-only").stdout.startswith("Built in")
    for tool in ("cmake", "make", "cc", "c++", "gcc", "g++"):
        program(tmp_path / "bin" / tool)
    _, document = check(build, "--no-build", *QUICK, env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"})
    assert ("fail", "lone-rank-window") in verdicts(document, guarded=False)


@on(DEBIAN_MPICH)
def test_a_schedulers_kill_saves_the_results_and_is_not_blamed_on_the_mpi(build, tmp_path):
    """The site's launcher is killed in its third launch, and rmaguard itself only in the next."""
    script = f"""echo >>{tmp_path}/launches
case $(wc -l <{tmp_path}/launches) in
3) kill -KILL $$ ;;
4) kill $PPID; exec sleep 60 ;;
*) exec "$@" ;;
esac
"""
    launcher = f"{program(tmp_path / 'launch', script)} {' '.join(build.launch(2)[:-1])} {{ranks}}"
    done, document = check(
        build, "--launcher", launcher, "--only", "FileTransfers|Reductions.*signed_32", "--jobs", "1"
    )
    assert (done.returncode, document["complete"]) == (128 + signal.SIGTERM, False)
    assert "The check was stopped" in done.stdout
    assert ("pass", None) in verdicts(document, guarded=False)
    assert [r for r in document["results"] if r["verdict"] in ("fail", "broken") and not r["defect"]] == []


@needs_namespaces
@on(OPENMPI_5)
def test_ranks_are_spread_over_two_hosts(build, tmp_path):
    only = ["--only", r"LateRank.*fence|Collision.*/shared|SharedWindow\.Shares", "--configuration=default"]
    command = [
        "check",
        "--mpi",
        build.wrapper,
        "--hosts",
        "host1, host2",
        *only,
        "--json",
        tmp_path / "r.json",
    ]
    with two_hosts(tmp_path) as (enter, agent):
        done = execute(*enter, *RMAGUARD, *command, env={"PRTE_MCA_plm_ssh_agent": agent})
    assert "on host1, host2 over TCP" in words(done.stdout), done.stderr
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert {r["verdict"] for r in results if "SharedWindow" in r["case"]} == {"unsupported"}
    assert {r["verdict"] for r in results if "Collision" in r["case"] or "allocate" in r["case"]} == {"pass"}


@pytest.mark.full
@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmd"), reason="Slurm needs its packages, and root"
)
@on(DEBIAN_OPENMPI)
def test_the_sample_batch_script_checks_under_slurm(build, slurm, tmp_path):
    program(tmp_path / "bin/rmaguard", f'exec {" ".join(RMAGUARD)} "$@" --mpi {build.wrapper}')
    assert rmaguard("check", "--mpi", build.wrapper, "--build-only").returncode == 0
    batch = [
        "sbatch",
        "--wait",
        "--nodes=1",
        "--ntasks-per-node=1",
        f"--chdir={tmp_path}",
        ROOT / "examples/check.sbatch",
        "--only",
        "NameCollision|PmixStore",
    ]
    done = execute(
        *slurm, *batch, "--configuration", "default", cwd=tmp_path, env={"PATH": f"{tmp_path}/bin:/usr/bin"}
    )
    assert done.returncode == 0, [done.stderr, *(log.read_text() for log in tmp_path.glob("slurm-*.out"))]
    document = json.loads(next(tmp_path.glob("rmaguard-*.json")).read_text())
    assert document["hosts"] == ["first"]
    assert ("fail", "window-name-collision") in verdicts(document, guarded=False)
    assert verdicts(document, guarded=True) == {("pass", None), ("unsupported", None)}
