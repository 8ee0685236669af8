import os
import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builds import DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, conda, on
from driving import RMAGUARD, execute, rmaguard, wait_until
from namespaces import needs_namespaces, private_node
from rmaguard.node.stale import examine
from rmaguard.system.processes import ProcessTree
from segments import BTL_SIZE, DEAD_PID, MARK, MPICH_5_SEGMENT, OPEN_MPI_4_SEGMENT, OPEN_MPI_5_SEGMENT, PAGE

HOST = os.uname().nodename
SEGMENT = f"vader_segment.{HOST}.0.2cf60001.0"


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
@on(DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, conda("openmpi-3.1.4", True), conda("openmpi-5.0.0", True))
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
@on(DEBIAN_OPENMPI, conda("mpich-5.0.2", True))
def test_segments_with_other_names_go_too(build, node):
    killed, _ = ready(node.start(build, "killed", OMPI_MCA_shmem="posix"))
    killed.freeze()
    killed.end()
    assert any(path.name.startswith(("open_mpi.", "mpich_shm_")) for path in node.files())
    assert node.clean("--yes").returncode == 0
    assert node.files() == set()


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


def plant(path, content=OPEN_MPI_4_SEGMENT, mode=0o600):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)
    return path


def plant_session(path):
    """What a killed launcher leaves. Gives its contact file."""
    pid = path.name.rpartition(".")[2]
    plant(path / f"pmix_dstor_ds12_{pid}/dstore_sm.lock", bytes(PAGE))
    return plant(path / "contact.txt", f"1936130048.0;tcp://127.0.0.1:35167\n{pid}\n".encode())


def test_only_what_is_proven_stale_goes(tmp_path):
    place, outside = tmp_path / "place", tmp_path / "outside"
    top = place / f"ompi.{HOST}.0"
    stale = [
        plant(place / SEGMENT),
        plant(place / f"{SEGMENT}.new-x7Qa0Z"),
        plant_session(top / f"pid.{DEAD_PID}"),
        plant(place / "open_mpi.0007"),
        plant(place / "open_mpi.0008", OPEN_MPI_5_SEGMENT),
        plant(place / "mpich_shm_bde38e4e_0", MPICH_5_SEGMENT),
    ]
    kept = [
        plant(place / "vader_segment.elsewhere.0.2cf60001.0"),
        plant_session(place / f"ompi.elsewhere.0/pid.{DEAD_PID}"),
        plant(place / f"ompi.{DEAD_PID}/pmix.elsewhere.tool", b"prterun@0.0;tcp4://127.0.0.1:5\n5.0.8\n7\n"),
        plant_session(top / f"pid.{os.getpid()}"),
        plant_session(top / f"pid.{DEAD_PID - 1}"),
        plant(top / f"pid.{DEAD_PID - 1}/1/0/output-0", b"the result"),
        plant(place / f"osc_sm.{HOST}.2cf60001.0.4", b""),
        plant(place / "vader_segment.notes"),
        plant(place / f"{SEGMENT}.backup"),
        plant(outside / SEGMENT),
        plant_session(outside / f"pid.{DEAD_PID}"),
        plant_session(top / f"pid.{DEAD_PID - 4}"),
    ]
    (place / f"sm_segment.{HOST}.0.2cf60001.0").symlink_to(outside / SEGMENT)
    (place / f"ompi.{HOST}.1").symlink_to(outside)
    (top / f"pid.{DEAD_PID - 2}").symlink_to(outside / f"pid.{DEAD_PID}")
    (top / f"pid.{DEAD_PID - 4}/1").symlink_to(outside)
    if os.getuid() == 0:
        for path in (plant(place / "open_mpi.0001"), plant_session(top / f"pid.{DEAD_PID - 3}")):
            kept.append(path)
            os.chown(path, 65534, 65534)

    done = rmaguard("clean", "--yes", place)
    assert done.returncode == 0
    assert [path for path in stale if path.exists()] == []
    assert [path for path in kept if not path.exists()] == []
    assert "it is from another host, elsewhere" in done.stdout
    assert "it holds a rank's output" in done.stdout


SEGMENT_NAMES = [
    SEGMENT,
    f"sm_segment.{HOST}.0.2cf60001.0",
    f"osc_rdma.{HOST}.2cf60001.4",
    f"osc_sm.{HOST}.2cf60001.0.4",
    "open_mpi.0001",
    "open_mpi.2024",
    "mpich_shar_tmpresult",
    "mpich_shm_2024_1",
    "ucx_shm_posix_cafe",
]
SESSION_NAMES = [
    "ompi.4000001",
    "ompi.20261201",
    f"prterun.{HOST}.{DEAD_PID}.0",
    f"ompi.{HOST}.0/pid.{DEAD_PID}",
    f"prte.{HOST}.0/dvm.{DEAD_PID}",
    f"ompi.{HOST}.0/jf.7",
]


@pytest.mark.parametrize("inside", ["thesis.tex", "contact.txt", "pmix_dstor_7/dstore_sm.lock", "1/0/x"])
def test_a_users_own_files_stay_whatever_their_names(tmp_path, inside):
    text = b"three years of work\n".ljust(PAGE)
    own = [plant(tmp_path / name, text) for name in SEGMENT_NAMES]
    own += [plant(tmp_path / name / inside, text) for name in SESSION_NAMES]
    own.append(tmp_path / "ompi.4000002")
    own[-1].mkdir()
    done = rmaguard("clean", "--yes", tmp_path)
    assert [path for path in own if not path.exists()] == []
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Nothing is stale.")
    assert f"{tmp_path}/ompi.4000001: nothing in it shows that an MPI made it" in done.stdout


@pytest.mark.parametrize("name", ["results.h5", "1/0/checkpoint", "hwloc.sm", f"1/{SEGMENT}", "notes/"])
def test_a_real_session_stays_if_the_user_has_put_something_in_it(tmp_path, name):
    session = plant_session(tmp_path / f"ompi.{HOST}.0/pid.{DEAD_PID}").parent
    if name.endswith("/"):
        (session / name).mkdir()
    else:
        plant(session / name, b"mine")
    done = rmaguard("clean", "--yes", tmp_path)
    assert (session / name).exists()
    assert f"it holds {name.rstrip('/')}, which is not known as an MPI's" in done.stdout


def test_a_copy_that_was_set_aside_stays(tmp_path):
    plant(tmp_path / "open_mpi.0001", mode=0o644)
    os.link(plant(tmp_path / "open_mpi.0002"), tmp_path / "evidence")
    assert "Nothing is stale" in rmaguard("clean", "--yes", tmp_path).stdout


@given(st.sampled_from(SEGMENT_NAMES), st.text(st.characters(min_codepoint=9, max_codepoint=999), min_size=1))
def test_no_text_is_taken_for_a_segment(tmp_path_factory, name, text):
    path = plant(tmp_path_factory.getbasetemp() / "texts" / name, (text * PAGE).encode()[: PAGE + 8])
    found = examine(path)
    assert found is None or found.objection


ORDINARY = {
    "counting": struct.pack(f"={PAGE}i", *range(PAGE)),
    "counting in longs": struct.pack(f"={PAGE}q", *range(1, PAGE + 1)),
    "two sizes": struct.pack("=2q", 512, 1024),
    "two sentinels": struct.pack("=2q", -2, -2),
    "a test pattern": struct.pack("=I", MARK) * PAGE,
    "a count and the pattern": struct.pack("=2Q", 1, MARK),
    "zeros": b"",
}


@pytest.mark.parametrize("size", [0, PAGE, BTL_SIZE, BTL_SIZE + 8])
@pytest.mark.parametrize("kind", ORDINARY)
def test_no_ordinary_array_is_taken_for_a_segment(tmp_path, kind, size):
    for name in SEGMENT_NAMES:
        path = plant(tmp_path / name, ORDINARY[kind])
        os.truncate(path, size or path.stat().st_size)
        found = examine(path)
        assert found is None or found.objection, name


@pytest.mark.parametrize("place", [0, 2**24], ids=["first", "behind a hole"])
def test_nor_in_a_real_session(tmp_path, place):
    session = plant_session(tmp_path / f"ompi.{HOST}.0/pid.{DEAD_PID}").parent
    with plant(session / "1" / SEGMENT, b"").open("wb") as file:
        file.seek(place)
        file.write(ORDINARY["counting"])
    assert "Nothing is stale" in rmaguard("clean", "--yes", tmp_path).stdout


def test_a_file_stays_for_as_long_as_it_is_open(tmp_path):
    with plant(tmp_path / SEGMENT).open():
        assert "a running job uses it" in rmaguard("clean", "--yes", tmp_path).stdout
    assert "removed" in rmaguard("clean", "--yes", tmp_path).stdout


def test_a_missing_directory_is_refused():
    done = rmaguard("clean", "/no/such/place")
    assert (done.returncode, done.stderr) == (2, "rmaguard: /no/such/place is not a directory\n")
