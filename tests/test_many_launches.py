"""Repeat counts for the life of a segment."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from builds import DEBIAN_OPENMPI, on
from driving import RMAGUARD, check, execute
from namespaces import needs_namespaces, private_node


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
@on(DEBIAN_OPENMPI)
def test_each_case_of_a_segments_life_gives_one_verdict_in_20_runs(build):
    topics = (
        "SessionDirectoryRace|Twin|StaleNames|TemporaryDirectory|PmixStore|Descriptors|Window\\.|AbnormalEnd"
    )
    outcomes = set()
    for _ in range(20):
        results = check(build, "--only", f"^(shmem|vader)/.*({topics})")[1]["results"]
        outcomes.add(
            frozenset(
                (r["case"], r["configuration"], r["guarded"], r["verdict"], r["defect"]) for r in results
            )
        )
    assert frozenset.union(*outcomes) - frozenset.intersection(*outcomes) == set()
