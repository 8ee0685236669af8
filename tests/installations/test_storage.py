"""What `doctor` and `check` say of a mount, and the guard on a real distributed file system."""

import json
import os
import re
import shutil

import pytest
from hypothesis import given, strategies

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import RMAGUARD, ROOT, check, execute, rmaguard, verdicts, words
from measured import wrong_in_silence
from namespaces import needs_namespaces
from rmaguard.node.storage import Mount, diagnose_mount, kind_and_options
from rmaguard.system import io_folders
from rmaguard.system.errors import Refusal

MOUNTINFO = r"""
36 35 98:0 / /a\040-\040b rw,noatime master:1 - ext4 /dev/root rw
360 35 0:51 / /home rw,relatime shared:7 - nfs4 server:/home rw,vers=4.2,local_lock=all
61 35 0:52 / /scratch rw - lustre 10.0.0.1@o2ib:/fs rw,localflock
"""


@pytest.mark.parametrize(
    ("number", "kind", "failing"),
    [(36, "ext4", []), (360, "nfs4", ["locks", "file sizes"]), (61, "lustre", ["locks"]), (6, "unknown", [])],
)
def test_the_options_of_a_mount_say_what_it_lacks(number, kind, failing):
    mount = Mount(*kind_and_options(MOUNTINFO, number), "", True)
    assert (mount.kind, [each.subject for each in diagnose_mount(mount) if each.cure]) == (kind, failing)


@given(strategies.integers(0, len(MOUNTINFO)), strategies.text(" -,\n3", max_size=4))
def test_a_damaged_list_of_mounts_still_gives_a_kind(place, filler):
    assert kind_and_options(MOUNTINFO[:place] + filler + MOUNTINFO[place + 1 :], 360)[0]


def test_doctor_tries_a_lock_and_leaves_nothing(compiled, tmp_path):
    sound = rmaguard("doctor", "--io-dir", tmp_path)
    assert re.search(r"(?m)^ok +locks +are granted", sound.stdout), sound.stdout + sound.stderr
    lockless = execute(compiled("without_locks"), *RMAGUARD, "doctor", "--io-dir", tmp_path)
    assert (lockless.returncode, "FAIL locks are refused" in words(lockless.stdout)) == (1, True)
    assert "fallocate is missing" in words(lockless.stdout)
    assert list(tmp_path.iterdir()) == []
    missing = rmaguard("doctor", "--io-dir", tmp_path / "none")
    assert (missing.returncode, "No such file" in missing.stderr) == (2, True)


def test_storage_that_stops_answering_ends_the_check(tmp_path, monkeypatch):
    (tmp_path / "rm").write_text("#!/bin/sh\nexec sleep 1000\n")
    (tmp_path / "rm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(Refusal, match="has not answered"), io_folders.fresh_folder_in(tmp_path) as folder:
        assert folder.is_dir()
        monkeypatch.setattr(io_folders, "SECONDS_TO_ANSWER", 0.1)


@needs_namespaces
@on(DEBIAN_OPENMPI)
def test_the_hosts_directories_must_be_one_file_system(build, tmp_path):
    for name in ("host1", "host2"):
        (tmp_path / name).mkdir()
    arguments = ["--simulate-hosts", "2", "--io-dir", tmp_path / "{host}", "--only", "SharedFileSystem"]
    done = rmaguard("check", "--mpi", build.wrapper, *arguments)
    assert (done.returncode, "host2 is not another mount of" in done.stderr) == (2, True)
    assert list((tmp_path / "host1").iterdir()) == []
    (tmp_path / "host2").rmdir()
    (tmp_path / "host2").symlink_to("host1")
    assert verdicts(check(build, *arguments, "--configuration", "default")[1], True) == {("pass", None)}


def on_glusterfs(build, folder, only, *options):
    if os.getuid() != 0 or not shutil.which("glusterd"):
        pytest.skip("it takes GlusterFS, and root")
    arguments = ["--simulate-hosts", "--io-dir", "../{host}", "--only", only, "--configuration", "default"]
    arguments += ["--mpi", build.wrapper, "--json", folder / "found.json"]
    execute(ROOT / "scripts/on-gluster", *options, *RMAGUARD, "check", *arguments, timeout=3000)
    return [
        r for r in json.loads((folder / "found.json").read_text())["results"] if r["case"].startswith("io/")
    ]


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_the_caches_of_glusterfs_are_not_blamed_on_the_mpi(build, tmp_path):
    results = on_glusterfs(build, tmp_path, "SharedFileSystem|AppendMode")
    assert {(r["verdict"], r["defect"]) for r in results} == {
        ("pass", None),
        ("hazard", "file-size-cached"),
        ("unsupported", None),
    }


@pytest.mark.full
@on(DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5)
def test_on_glusterfs_with_a_client_for_each_host(build, catalogue, tmp_path):
    results = on_glusterfs(build, tmp_path, "^io/", "--no-caches")
    assert sum(r["verdict"] == "pass" for r in results) > len(results) / 2
    assert [r for r in results if r["harmed"] or (r["verdict"] == "fail" and not r["defect"])] == []
    assert wrong_in_silence(results, catalogue) == []
