import os
from pathlib import Path

import pytest

from builds import DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, on
from driving import RMAGUARD, execute, rmaguard, wait_until
from namespaces import needs_namespaces, private_node
from rmaguard.processes import ProcessTree

HOST = os.uname().nodename
SEGMENT = f"vader_segment.{HOST}.0.2cf60001.0"
DEAD_PID = 4194303


@pytest.fixture
def node(tmp_path, compiled):
    """Starts jobs, and cleans, on a node of their own."""
    trees = []
    with private_node() as (inside, dev_shm):
        (tmp_path / "tmp").mkdir()

        class Node:
            def start(self, build, name, *prefix, **variables):
                directory = tmp_path / name
                directory.mkdir()
                command = [
                    *inside,
                    "env",
                    "-C",
                    directory,
                    *prefix,
                    *build.launch(2),
                    compiled("waiting", build=build),
                ]
                environment = {**os.environ, **build.settings(), "TMPDIR": str(tmp_path / "tmp"), **variables}
                trees.append(
                    ProcessTree(list(map(str, command)), environment, directory, directory / "output")
                )
                return trees[-1], directory

            def clean(self, *arguments, prefix=()):
                return execute(*inside, *prefix, *RMAGUARD, "clean", "/dev/shm", tmp_path / "tmp", *arguments)

            def files(self):
                places = (Path(dev_shm), tmp_path / "tmp")
                return {path for place in places for path in place.rglob("*") if not path.is_dir()}

        yield Node()
        for tree in trees:
            tree.end()


def finish(tree, directory):
    (directory / "go").touch()
    wait_until(lambda: tree.ends_within(0), "the job to end")
    assert tree.end() == 0, (directory / "output").read_text()


def ready(job):
    tree, directory = job
    wait_until(lambda: tree.ends_within(0) or (directory / "ready").exists(), "the job to be ready")
    assert not tree.ends_within(0), (directory / "output").read_text()
    return job


@needs_namespaces
@on(DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5)
def test_a_killed_job_goes_and_a_running_one_stays(build, node):
    running = ready(node.start(build, "running"))
    alive = node.files()
    killed, _ = ready(node.start(build, "killed"))
    killed.freeze()
    killed.end()
    everything = node.files()
    assert len(everything - alive) > 2

    listed = node.clean()
    assert (listed.returncode, node.files()) == (0, everything)
    assert listed.stdout.count("stale    ") == 3, "two segments and a session directory"
    assert "a running job uses it" in listed.stdout

    assert node.clean("--yes").returncode == 0
    assert node.files() == alive
    finish(*running)


@needs_namespaces
@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(
    "settings", [{}, {"PMIX_MCA_gds": "hash", "OMPI_MCA_rtc_hwloc_vmhole": "none"}], ids=["store", "no store"]
)
def test_a_job_in_another_pid_namespace_stays(build, node, settings):
    new_namespace = ["unshare", "-pf", "--mount-proc"]
    job = ready(
        node.start(
            build,
            "hidden",
            *new_namespace,
            "sh",
            "-c",
            'for n in $(seq 50); do env true; done; "$@"; exit',
            "sh",
            **settings,
        )
    )
    alive = node.files()
    for prefix in ((), new_namespace):
        assert "Nothing is stale" in node.clean("--yes", prefix=prefix).stdout
    assert node.files() == alive
    finish(*job)


@needs_namespaces
@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize(
    "moment",
    [
        "launcher mkdir directory1 1 hold-after",
        "launcher mkdir directory2 1 hold-after",
        "rank0 ftruncate vader_segment 1 hold-before",
    ],
)
def test_a_job_that_is_just_starting_stays(build, node, debian_build, moment, tmp_path):
    holding = {"RMAGUARD_INJECT": moment, "RMAGUARD_REPORTS": str(tmp_path), "RMAGUARD_NO_LEDGER": "1"}
    job = node.start(
        build,
        "starting",
        "env",
        f"LD_LIBRARY_PATH={debian_build.injector.parent}",
        f"LD_PRELOAD={debian_build.injector.name}",
        **holding,
    )
    wait_until((tmp_path / "held").exists, "the job to be held")
    assert "Nothing is stale" in node.clean("--yes").stdout
    (tmp_path / "release").touch()
    finish(*ready(job))


def plant(path, content="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def test_only_what_is_proven_stale_goes(tmp_path):
    place, outside = tmp_path / "place", tmp_path / "outside"
    session = f"ompi.{HOST}.0/pid.{DEAD_PID}"
    stale = [
        plant(place / SEGMENT),
        plant(place / session / "dstore_sm.lock"),
        plant(place / "open_mpi.0007"),
    ]
    kept = [
        plant(place / "vader_segment.elsewhere.0.2cf60001.0"),
        plant(place / f"ompi.elsewhere.0/pid.{DEAD_PID}/dstore_sm.lock"),
        plant(place / f"ompi.{DEAD_PID}/pmix.elsewhere.tool"),
        plant(place / f"ompi.{HOST}.0/pid.{os.getpid()}/contact.txt"),
        plant(place / f"ompi.{HOST}.0/jf.7/notes"),
        plant(place / f"ompi.{HOST}.0/pid.{DEAD_PID - 1}/1/0/output-0"),
        plant(place / f"osc_sm.{HOST}.2cf60001.0.4", ""),
        plant(place / "vader_segment.notes"),
        plant(outside / SEGMENT),
        plant(outside / f"pid.{DEAD_PID}/dstore_sm.lock"),
    ]
    (place / f"sm_segment.{HOST}.0.2cf60001.0").symlink_to(outside / SEGMENT)
    (place / f"ompi.{HOST}.1").symlink_to(outside)
    (place / f"ompi.{HOST}.0/pid.{DEAD_PID - 2}").symlink_to(outside / f"pid.{DEAD_PID}")
    (place / session / "link").symlink_to(outside)
    if os.getuid() == 0:
        for name in ("open_mpi.0001", f"ompi.{HOST}.0/pid.{DEAD_PID - 3}/dstore_sm.lock"):
            kept.append(plant(place / name))
            os.chown(kept[-1], 65534, 65534)

    done = rmaguard("clean", "--yes", place)
    assert done.returncode == 0
    assert [path for path in stale if path.exists()] == []
    assert [path for path in kept if not path.exists()] == []
    assert "it is from another host, elsewhere" in done.stdout


def test_a_file_stays_for_as_long_as_it_is_open(tmp_path):
    with plant(tmp_path / SEGMENT).open():
        assert "a running job uses it" in rmaguard("clean", "--yes", tmp_path).stdout
    assert "removed" in rmaguard("clean", "--yes", tmp_path).stdout


def test_a_missing_directory_is_refused():
    done = rmaguard("clean", "/no/such/place")
    assert (done.returncode, done.stderr) == (2, "rmaguard: /no/such/place is not a directory\n")
