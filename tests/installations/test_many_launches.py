"""Repeat counts for the life of a segment."""

import io
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from builds import DEBIAN_OPENMPI, on
from driving import RMAGUARD, execute
from namespaces import needs_namespaces, private_node
from rmaguard.checking import testbed
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import Runner
from rmaguard.checking.survey import cases_of
from rmaguard.mpi.builds import build_cases
from rmaguard.mpi.families.family import DEFAULT


@needs_namespaces
@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("launches", [16, pytest.param(200, marks=pytest.mark.full)])
def test_guarded_launches_eight_at_a_time_succeed_and_leave_nothing(build, compiled, launches, tmp_path):
    (tmp_path / "go").touch()
    (tmp_path / "tmp").mkdir()
    job = [*RMAGUARD, "run", "--", *build.launch(2), compiled("waiting", build=build)]
    variables = {**build.settings(), "TMPDIR": tmp_path / "tmp"}
    assert execute(*job, env=variables, cwd=tmp_path).returncode == 0, "this one may build the shim"

    with private_node() as (inside, dev_shm), ThreadPoolExecutor(8) as pool:
        done = list(
            pool.map(lambda _: execute(*inside, "env", "-C", tmp_path, *job, env=variables), range(launches))
        )
        assert os.listdir(dev_shm) == []
        assert len(execute(*inside, "cat", "/proc/sysvipc/shm").stdout.splitlines()) == 1
    assert {(launch.returncode, launch.stdout, launch.stderr) for launch in done} == {(0, "", "")}
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.full
@needs_namespaces
def test_each_case_of_a_segments_life_gives_one_verdict_in_20_runs(debian, catalogue):
    build = build_cases(debian, print)
    every_case = cases_of(build)
    runner = Runner(testbed.Testbed(debian, build, catalogue, jobs=8), every_case, Progress(io.StringIO()))
    posix = debian.family.configuration_named("shmem=posix")
    runner.probe([DEFAULT, posix])
    stages = [case for case in every_case if case.stage and not case.full]
    work = [(Setup(known), [case for case in stages if case.runs_under(known)]) for known in (DEFAULT, posix)]
    # A case that passes here has its defect, if any, on another build.
    first = runner.run("", work)
    red = [
        (setup, runner.cases_named(r.case for r in results if r.is_red))
        for (setup, _), results in zip(work, first)
    ]
    runs = [[r for r in results if r.is_red] for results in first] + runner.run("", red * 19)
    counts = Counter((r.case, r.configuration, r.verdict, r.defect) for results in runs for r in results)
    assert len(counts) > 20
    assert {outcome: count for outcome, count in counts.items() if count != 20 or not outcome[-1]} == {}
