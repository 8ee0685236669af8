"""Each job under a deployed module leaves one true record, and no trouble with that reaches the job."""

import os
import shutil
import time

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import execute
from namespaces import needs_namespaces, two_hosts

COMPLEX_SUM = "create,accumulate,SUM,C_FLOAT_COMPLEX,1,5"
UNSIGNED_MAX = "allocate,allreduce,MAX,UNSIGNED,2,3"
HARMLESS = "create,accumulate,SUM,INT,1,5"
as_root = pytest.mark.skipif(os.getuid() != 0, reason="it takes root to be two users")


@pytest.fixture
def program(build, compiled):
    return compiled("reductions", "-g", build=build)


def met_by(record):
    return [(one["defect"], one["outcome"]) for one in record.get("met", ())]


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_a_clean_job_of_many_ranks_leaves_one_line_and_says_nothing(build, program, site):
    before = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 1))
    done = site.job(build, program, ranks=4, SLURM_JOB_USER="ann", PBS_JOBID='4711 "x"\n')
    (line,) = site.lines()
    assert (done.returncode, done.stderr) == (0, "")
    assert before <= line.pop("time") <= time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    assert line == {
        "format": 1,
        "run": line["run"],
        "uid": os.getuid(),
        "user": "ann",
        "job": '4711 "x"\n',
        "host": os.uname().nodename,
        "program": str(program),
        "mpi": "Open MPI 4.1.4" if build == DEBIAN_OPENMPI else "MPICH 4.0.2",
        "ranks": 4,
        "guard": "guarded",
        "status": 0,
    }


@on(DEBIAN_OPENMPI)
def test_a_killed_job_leaves_what_it_had_met(build, program, site):
    site.job(build, program, COMPLEX_SUM, "kill")
    record = site.take_job()
    assert (record["status"], met_by(record)) == (None, [("rdma-short-accumulate", "cured")])
    assert record["met"][0]["subject"].startswith("a created window")


@needs_namespaces
@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
def test_what_a_rank_meets_on_another_host_goes_to_its_own_job(build, compiled, site, tmp_path):

    program = compiled("last_rank_converts", build=build)
    with two_hosts(tmp_path) as (way_in, agent):
        settings = {**build.settings(is_simulated=True), "OMPI_MCA_plm_rsh_agent": agent}
        module = "openmpi-4.1" if build == DEBIAN_OPENMPI else "mpich-4.0"
        for arguments in ([], ["converts"], []):
            site.run(module, *way_in, *build.launch(2, ["host1", "host2"]), program, *arguments, **settings)
    assert {line["host"] for line in site.lines()} == {"host1", "host2"}
    assert [[outcome for _, outcome in met_by(record)] for record in site.jobs()] == [[], ["told"], []]


@on(DEBIAN_OPENMPI)
def test_lost_data_and_mends_that_stood_aside_are_in_the_record(build, compiled, program, site):
    site.job(build, compiled("losing", "-w", build=build), "independent", "keeps", ranks=1)
    record = site.take_job()
    assert (record["status"], [os.path.dirname(path) for path in record["lost"]]) == (
        74,
        [f"{site.folder}/out"],
    )
    site.job(build, program, ":", "-n", "1", "env", "-u", "LD_PRELOAD", program, ranks=1)
    assert "since rank 1 has no guard" in site.take_job()["aside"][0]


@on(DEBIAN_MPICH)
def test_launches_that_share_hydras_port_stay_apart(build, program, site):
    for steps in ([], [UNSIGNED_MAX], [UNSIGNED_MAX]):
        site.job(build, program, *steps, MPIEXEC_PORT_RANGE="50000:50100")
    assert [len(met_by(record)) for record in site.jobs()] == [0, 1, 1]


@pytest.fixture
def awkward(build, compiled, site):
    def run(scene, ranks=2, **settings):
        done = site.job(build, compiled("awkward", "-pthread", build=build), scene, ranks=ranks, **settings)
        return done.returncode, site.take_job()

    return run


@on(DEBIAN_OPENMPI)
def test_a_thread_with_a_small_stack_can_meet_a_defect(awkward):
    status, record = awkward("small_stack")
    assert (status, met_by(record)) == (0, [("unsigned-long-compared-signed", "cured")])


@on(DEBIAN_OPENMPI)
def test_a_setting_gives_way_to_the_users_own_file(awkward, tmp_path):
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi/mca-params.conf").write_text(" osc_rdma_max_attach=4096\n")
    assert awkward("many_regions", HOME=tmp_path)[0] == 0
    # That line is not one for `osc`, though it starts so.
    assert awkward("has_an_osc_setting", HOME=tmp_path, RMAGUARD_ENABLE="ucx-priority-message")[0] == 0


@on(DEBIAN_MPICH)
def test_a_setting_comes_before_a_tool_reads_it(awkward):
    assert awkward("tools_first")[0] == 0


@on(DEBIAN_MPICH)
def test_a_later_ranks_status_and_an_overlap_that_romio_misses_are_recorded(awkward, site):
    _, record = awkward("atomic_around_an_idle_rank", ranks=3)
    assert (record["status"], met_by(record)) == (3, [("romio-atomic-write-unlocked", "told")])
    assert record["met"][0]["subject"] == f"{site.folder}/data"
    assert met_by(awkward("atomic_out_of_order", ranks=4)[1]) == []


@on(OPENMPI_5)
def test_under_another_mpi_the_record_and_the_log_say_that_the_module_is_stale(build, program, site):
    done = site.job(build, program, HARMLESS, module="openmpi-4.1", RMAGUARD_LOG=site.folder / "log")
    (line,) = site.lines()
    assert [line[name] for name in ("guard", "mpi", "built_for", "ranks", "status")] == [
        *("stale", "Open MPI 5.0.11", "Open MPI 4.1.4", 2, 0)
    ]
    assert (done.stderr.count("stand aside"), (site.folder / "log").read_text().count("stand aside")) == (
        1,
        1,
    )


@needs_namespaces
@on(DEBIAN_MPICH)
@pytest.mark.parametrize("trouble", ["missing", "full", "at_the_size_limit", "a_pipe_in_its_place"])
def test_records_that_cannot_be_written_do_not_stop_a_job(build, program, site, trouble):
    own = site.records / f"{time.strftime('%Y-%m', time.gmtime())}.{os.getuid()}.{os.uname().nodename}.jsonl"
    job, settings = [*build.launch(2), program, UNSIGNED_MAX], build.settings()
    if trouble == "missing":
        settings["RMAGUARD_RECORDS"] = site.folder / "none"
    elif trouble == "full":
        fill = 'mount -t tmpfs -o size=4k x "$0" && head -c 4096 /dev/zero >"$0/x" && exec "$@"'
        job = ["unshare", "-Urm", "sh", "-c", fill, site.records, *job]
    elif trouble == "at_the_size_limit":
        own.touch()
        os.truncate(own, 1 << 30)
        job, settings["RMAGUARD_LOG"] = ["prlimit", f"--fsize={1 << 30}", *job], own
    else:
        os.mkfifo(own)
    done = site.run("mpich-4.0", *job, **settings)
    assert (done.returncode, done.stdout.strip().isdigit()) == (0, True), done.stderr
    assert trouble != "a_pipe_in_its_place" or met_by(site.take_job()) == [
        ("mpich-unsigned-compared-signed", "cured")
    ]


@as_root
@on(DEBIAN_MPICH)
def test_users_can_neither_read_nor_change_nor_catch_each_others_records(build, program, empty_site):
    site, (ann, bob, admins) = empty_site, (61001, 61002, 61003)
    site.deploy(f"--mpi={build.wrapper}", "--readers", admins)
    program = shutil.copy(program, site.folder)

    def attempt(user, script, *more):
        return execute(
            "setpriv", f"--reuid={user}", f"--regid={user}", *(more or ["--clear-groups"]), "sh", "-c", script
        )

    # Bob gets in first under the name of Ann's file.
    planted = site.records / f"{time.strftime('%Y-%m', time.gmtime())}.{ann}.{os.uname().nodename}.jsonl"
    attempt(bob, f"umask 0; : >{planted}")
    assert site.job(build, "sh", "-c", f"umask 077; exec {program}", user=ann).returncode == 0
    (own,) = set(site.records.iterdir()) - {planted}
    assert (planted.read_text(), [record["uid"] for record in site.jobs()]) == ("", [ann])
    for script in ("cat {0}", "echo >>{0}", "rm -f {0}", "mv {0} {0}.x"):
        assert attempt(bob, script.format(own)).returncode != 0
    assert attempt(61004, f"cat {own}", f"--groups={admins}").stdout == own.read_text()
    planted.write_text(own.read_text())
    assert len(site.jobs()) == 1
    shown = site.run("mpich-4.0", "rmaguard", "jobs", "--month", "all", user=bob, PATH="/usr/bin:/bin").stdout
    assert "Files that you may not read: 1." in shown
