"""A job under a module follows the policy as it is at that start, and the names that its user gives."""

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import execute

# For each, a step that it gets wrong, and its defect. A mend cures the first, and a setting the second.
STEPS = {
    DEBIAN_OPENMPI: ("create,accumulate,SUM,C_FLOAT_COMPLEX,1,5", "rdma-short-accumulate"),
    DEBIAN_MPICH: ("allocate,accumulate,MAX,UNSIGNED,2,3", "mpich-unsigned-compared-signed"),
}


@pytest.fixture(scope="module")
def unguarded_output(compiled):
    outputs = {}

    def output_on(build):
        job = [*build.launch(2), compiled("reductions", "-g", build=build), STEPS[build][0]]
        return outputs.get(build) or outputs.setdefault(build, execute(*job, env=build.settings()).stdout)

    return output_on


@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize(
    ("policy", "variables", "guard", "outcome"),
    [
        ([], {}, "guarded", "cured"),
        (["observe user ann"], {"USER": "ann"}, "observed", "observed"),
        (["leave program reductions-*", "guard nonsense"], {}, "off", None),
        (["observe", "guard defect DEFECT"], {}, "observed", "cured"),
        (["observe defect DEFECT"], {}, "guarded", "observed"),
        ([], {"RMAGUARD_DISABLE": "DEFECT"}, "guarded", None),
    ],
)
def test_a_job_is_cured_only_where_it_should_be(
    build, compiled, site, unguarded_output, policy, variables, guard, outcome
):
    step, defect = STEPS[build]
    site.set_policy(*(line.replace("DEFECT", defect) for line in policy))
    variables = {name: value.replace("DEFECT", defect.upper()) for name, value in variables.items()}
    done = site.job(build, compiled("reductions", "-g", build=build), step, **variables)
    record = site.take_job()
    assert (done.returncode, done.stderr, done.stdout != unguarded_output(build)) == (
        0,
        "",
        outcome == "cured",
    )
    assert (record["guard"], [one["outcome"] for one in record.get("met", ())]) == (
        guard,
        [outcome] * bool(outcome),
    )
    assert record.get("without", "").lower() == (defect if guard == "guarded" and outcome != "cured" else "")


@on(DEBIAN_OPENMPI)
def test_run_outranks_the_sites_mode_and_builds_nothing(build, compiled, site, unguarded_output):
    site.set_policy("leave")
    job = [*build.launch(2), compiled("reductions", "-g", build=build), STEPS[build][0]]
    settings = {**build.settings(), "RMAGUARD_CACHE": site.folder / "cache", "PATH": "/usr/bin:/bin"}
    done = site.run("openmpi-4.1", "rmaguard", "run", "--", *job, **settings)
    assert (done.stderr, done.stdout != unguarded_output(build), site.take_job()["guard"]) == (
        "",
        True,
        "guarded",
    )
    done = site.run("openmpi-4.1", "rmaguard", "run", "--observe", "--", *job, **settings)
    assert (STEPS[build][1] in done.stderr, done.stdout) == (True, unguarded_output(build))
    assert not (site.folder / "cache/builds").exists()


@on(DEBIAN_OPENMPI)
def test_a_defects_name_switches_on_its_opt_in_mend_or_its_setting(build, site):
    script = "import os; from mpi4py import MPI; os.system('ulimit -Sn; printenv OMPI_MCA_osc')"
    rank = ["prlimit", "--nofile=1000:2000", "/usr/bin/python3", "-c", script]
    done = site.job(build, *rank, ranks=1, RMAGUARD_ENABLE="rank-out-of-descriptors, UCX_priority_message")
    assert (done.stdout.split(), done.stderr) == (["2000", "^ucx"], "")


@on(DEBIAN_MPICH)
def test_a_quiet_path_raises_no_alarm_and_hides_no_other(build, compiled, site):
    site.set_policy(f"quiet {site.folder}/*.darshan")
    program = compiled("last_rank_converts", build=build)
    assert (site.job(build, program, "a.darshan", "ufs:b.darshan").stderr, site.take_job().get("met")) == (
        "",
        None,
    )
    done = site.job(build, program, "a.darshan", "ufs:data")
    assert f"cannot cure romio-external32 in {site.folder}/data (could go wrong): " in done.stderr
    assert [one["subject"] for one in site.take_job()["met"]] == [f"{site.folder}/data"]
