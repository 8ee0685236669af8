"""An entry of an accepted file that matches nothing is reported, unless the user left its cases out."""

import json
from dataclasses import replace

import pytest

from driving import rmaguard, words
from rmaguard.results.acceptance import Scope, read_acceptances, unmatched
from rmaguard.results.result import Result
from rmaguard.system.errors import Refusal

SCOPE = Scope(
    mpi="Open MPI 4.1.4",
    cases=["osc/A.fails", "osc/A.passes", "osc/A.lacks", "osc/B.slow", "shmem/FaultSweep.Survives"],
    sweeps=["FaultSweep"],
    configurations=["default", "osc=ucx"],
    is_narrowed=False,
)
RESULTS = [
    Result("osc/A.fails", "default", False, "fail", "twin-job-ids"),
    Result("osc/A.passes", "default", False, "pass"),
    Result("osc/A.lacks", "default", False, "unsupported"),
]


@pytest.fixture
def entries(tmp_path, catalogue):
    def read(keys):
        (tmp_path / "accepted.toml").write_text(f"format = 1\n[[accept]]\nreason = 'known'\n{keys}\n")
        return read_acceptances(tmp_path / "accepted.toml", catalogue)

    return read


@pytest.mark.parametrize(
    ("keys", "why", "also_if_narrowed"),
    [
        ("defect = 'twin-job-ids'", None, False),
        ("case = 'passes'", None, False),
        ("case = 'failz'", "no case has such a name", True),
        ("case = 'fails'\ndefect = 'lone-rank-window'", "no case of lone-rank-window has such a name", True),
        ("case = 'fails'\nmpi = 'OpenMPI'", "its `mpi` does not match Open MPI 4.1.4", True),
        ("case = 'fails'\nconfiguration = 'ucx'", "Open MPI 4.1.4 has no configuration ucx", True),
        ("case = 'lacks'", "its cases could not be tested, or failed for another cause", True),
        ("case = 'fails'\nconfiguration = 'osc=ucx'", "none of its cases ran under osc=ucx", False),
        ("case = 'slow'", "none of its cases ran", False),
        ("case = 'FaultSweep.*ENOMEM'", "none of its cases ran", False),
    ],
)
def test_the_reason_is_given(entries, keys, why, also_if_narrowed):
    whole, narrowed = (
        list(unmatched(entries(keys), replace(SCOPE, is_narrowed=flag), RESULTS).values())
        for flag in (False, True)
    )
    assert whole == ([why] if why else [])
    assert narrowed == whole * also_if_narrowed


def test_a_misspelt_defect_is_refused_before_anything_runs(entries):
    with pytest.raises(Refusal, match=r"accept 1: .*Did you mean twin-job-ids"):
        entries("defect = 'twin-job-id'")


def test_a_matrix_warns_only_of_what_matched_on_no_installation(tmp_path):
    columns = [
        {"unmatched_acceptances": {"entry 1": "not here", "entry 2": "not here"}},
        {"error": "it has no compiler"},
        {"unmatched_acceptances": {"entry 2": "nor there"}},
    ]
    installations = [{"format": 1, "mpi": {}, "results": [], **column} for column in columns]
    (tmp_path / "m.json").write_text(json.dumps({"format": 1, "installations": installations}))
    done = rmaguard("report", tmp_path / "m.json", "--html", tmp_path / "page")
    sentence = "entry 2 matches nothing: not here; nor there."
    assert (done.returncode, words(done.stderr)) == (0, f"rmaguard: warning: {sentence}")
    assert sentence in (tmp_path / "page").read_text()
