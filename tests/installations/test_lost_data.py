"""A job exits with 74 while data is missing that the library by itself would have hidden, or hung over."""

import json

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import RMAGUARD, execute

STILL_MISSING = [
    "keeps",
    "reads_count",
    "reopens",
    "extends",
    "renames",
    "moves",
    "renames_folder",
    "skips_handlers",
    "has_own_status",
]
MADE_GOOD = [
    "writes_again",
    "reopens_and_writes",
    "sets_size",
    "repairs",
    "overwrites",
    "replaces_content",
    "truncates",
    "removes",
]


@pytest.fixture
def lose(compiled, tmp_path):
    def run(build, way, then, ranks=3, options=(), **settings):
        job = ["timeout", "60", *build.launch(ranks), compiled("losing", "-w", build=build), way, then]
        guard = [*RMAGUARD, "run", "--mpi", build.wrapper, *options, "--"]
        settings = {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0", **settings}
        return execute(*guard, *job, env=settings, cwd=tmp_path)

    return run


@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("then", STILL_MISSING + MADE_GOOD)
def test_the_status_follows_what_has_become_of_the_file(build, lose, then):
    done = lose(build, "collective", then)
    assert "so data is missing from" in done.stderr
    assert done.returncode == (74 if then in STILL_MISSING else 0), done.stderr


@pytest.mark.parametrize(
    ("build", "way", "then", "status"),
    [
        (DEBIAN_OPENMPI, "independent", "keeps", 74),  # The guard has returned an error.
        (DEBIAN_OPENMPI, "independent", "reads_count", 74),
        (DEBIAN_OPENMPI, "independent", "repairs", 0),
        (DEBIAN_OPENMPI, "nonblocking", "never_closes", 74),
        (DEBIAN_MPICH, "collective", "keeps", 74),  # ROMIO would hang in the second round.
        (DEBIAN_MPICH, "collective", "repairs", 0),
        (DEBIAN_MPICH, "nonblocking", "reads_count", 74),
        (DEBIAN_MPICH, "nonblocking", "sieves", 74),
        (DEBIAN_MPICH, "nonblocking", "preallocates", 74),
        (DEBIAN_MPICH, "independent", "keeps", 0),  # ROMIO itself returns an error.
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_only_an_error_of_the_librarys_own_leaves_the_status_alone(build, way, then, status, lose):
    assert lose(build, way, then, ranks=2).returncode == status


@on(DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5)
def test_no_report_calls_such_a_job_cured(build, lose, tmp_path):
    log, report = tmp_path / "log", tmp_path / "report.json"
    ranks = 2 if build == DEBIAN_MPICH else 3
    done = lose(build, "collective", "keeps", ranks, ["--json", report], RMAGUARD_LOG=log)
    exposures = json.loads(report.read_text())["exposures"]
    assert (done.returncode, {exposure["cured"] for exposure in exposures}) == (74, {False})
    assert "Are my results wrong? Yes: data is missing" in log.read_text()
    assert "cured" not in log.read_text()
