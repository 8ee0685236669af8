"""A mend acts where it is asked for, also in a release for which the catalogue does not have it."""

import json

import pytest

from builds import DEBIAN_OPENMPI
from driving import ROOT, execute, fired, rmaguard

MENDS = ("drop-no-locks", "complete-at-once")
RUN = ["run", "--mpi", DEBIAN_OPENMPI.wrapper]


@pytest.fixture
def job(compiled):
    return [*DEBIAN_OPENMPI.launch(2), compiled("hinted_window", build=DEBIAN_OPENMPI)]


def environment(**variables):
    return {**DEBIAN_OPENMPI.settings(), "RMAGUARD_LOG": "1", **variables}


def acting_in(done):
    assert done.returncode == 0, done.stderr
    return [mend for mend in MENDS if fired(done.stderr, mend)]


@pytest.mark.parametrize(
    ("options", "enabled", "acting"),
    [
        ([], "", []),
        ([], "all", []),
        ([], "drop-no-locks", ["drop-no-locks"]),
        ([], "rdma-request-freed-early", ["complete-at-once"]),
        (["--only", "drop-no-locks,split-pairs"], "", []),
    ],
)
def test_by_its_name_or_its_defects(job, options, enabled, acting):
    done = rmaguard(*RUN, *options, "--", *job, env=environment(RMAGUARD_ENABLE=enabled))
    assert acting_in(done) == acting


def test_by_a_saved_check(job, tmp_path):
    shown = ["ucx-no-locks-crash", "rdma-request-freed-early"]
    saved = {"format": 1, "date": "today", "files": {}, "shown": shown, "ruled_out": []}
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    done = rmaguard(*RUN, "--", *job, env=environment(RMAGUARD_SAVED_CHECK=tmp_path / "saved.json"))
    assert acting_in(done) == [*MENDS]


def test_by_a_sites_defect_file(job, tmp_path):
    text = (ROOT / "defects/ucx-no-locks-crash.toml").read_text()
    (tmp_path / "ours.toml").write_text(text.replace('first = "5.0"', 'first = "4.1"'))
    done = rmaguard(*RUN, "--", *job, env=environment(RMAGUARD_DEFECTS=tmp_path))
    assert acting_in(done) == ["drop-no-locks"]


@pytest.mark.parametrize("needed", [[], ["RMAGUARD_NEEDED=drop-no-locks,drop-no-locks@openmpi-5.0"]])
def test_but_not_by_default_or_by_what_another_mpi_of_the_shell_needs(job, needed):
    preload = rmaguard(*RUN, "--", "printenv", "LD_PRELOAD").stdout.strip()
    assert acting_in(execute("env", *needed, *job, env=environment(LD_PRELOAD=preload))) == []


def test_a_mend_that_cannot_work_says_so_once(job):
    done = rmaguard(*RUN, "--", *job, env=environment(RMAGUARD_ENABLE="narrow-counts"))
    assert done.stderr.count("narrow-counts is off, since it cannot work in this MPI") == 1
