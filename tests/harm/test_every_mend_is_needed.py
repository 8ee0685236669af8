"""Without --full, each mend has a test that is red without it: a harm row, or else a case of its defect."""

import io

import pytest
from table import Cured, rows, runs_by_default

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from measured import MEASURED
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.catalogue.mends import load_mends
from rmaguard.checking import testbed
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.runner import Runner
from rmaguard.checking.survey import cases_of
from rmaguard.mpi.builds import build_cases
from rmaguard.mpi.installation import find_installation

CATALOGUE = load_catalogue()
RACE = "its defect is a race that no case can force"
LARGE = "only --full moves 2 GiB in one call"
EXCUSED = {
    ("answer-in-finalize", "mpich"): "test_across_hosts.py has it, which takes minutes",
    ("complete-at-once", "openmpi"): RACE,
    ("deliver-small-puts", "mpich"): RACE,
    ("drain-before-free", "openmpi"): RACE,
    ("finish-emulated-transfers", "openmpi"): RACE,
    ("wait-for-launcher", "openmpi"): RACE,
    ("finish-long-reads", ""): LARGE,
    ("tell-cut-requests", ""): LARGE,
    ("tell-large-pieces", ""): LARGE,
    ("narrow-counts", "openmpi"): "only --full has Open MPI 6",
    ("split-pairs", "mpich"): "only --full has Intel MPI",
}


def defects_of(mend):
    found = (defect for defect in CATALOGUE if any(mend.name in cure.mends for cure in defect.cures))
    return sorted(found, key=lambda defect: defect.verdict != "fail")


def has_a_row(mend):
    """All that a mend does which only tells is to fire."""

    def is_red_without(row):
        if mend.name.startswith("tell-"):
            return mend.name in row.mends.split() and (isinstance(row, Cured) or row.fires)
        return isinstance(row, Cured) and row.mends == mend.name and row.is_red_without

    found = ((row, build) for row in rows() if is_red_without(row) for build in row.builds)
    return any(runs_by_default(row, build) and mend.family in build.name for row, build in found)


def trials_of(mend):
    """Each build and configuration in which a default case always shows one of its defects."""
    return [
        pytest.param(
            mend, defect, build, row.configurations[0], marks=on(build).args[1][0].marks, id=mend.name
        )
        for build in (DEBIAN_OPENMPI, DEBIAN_MPICH, OPENMPI_5)
        for defect in defects_of(mend)
        for row in MEASURED
        if row.defect == defect.name and build.name in row.builds and mend.family in build.name
        if not (defect.is_intermittent or row.sweep or row.full or row.hosts)
    ]


WITHOUT_A_ROW = [mend for mend in load_mends() if not has_a_row(mend)]


def test_only_the_excused_mends_have_neither_a_row_nor_a_case():
    assert {(mend.name, mend.family) for mend in WITHOUT_A_ROW if not trials_of(mend)} == set(EXCUSED)


@pytest.mark.parametrize(
    ("mend", "defect", "build", "configuration"),
    [trial for mend in WITHOUT_A_ROW for trial in trials_of(mend)[:1]],
)
def test_a_case_is_green_with_the_mend_and_red_without(mend, defect, build, configuration):
    installation = find_installation(str(build.wrapper))
    built, setup = build_cases(installation, print), installation.family.configuration_named(configuration)
    every_case = cases_of(built)
    named = [case for case in every_case if defect.has_case(case.name) and not (case.full or case.sweep)]
    cases = [case for case in every_case if case.name in defect.quick or case in named[:3]]
    # Another mend of the same defect might cure it alone.
    others = {name for cure in defect.cures for name in cure.mends} - {mend.name}

    def failing(**switches):
        settings = {f"RMAGUARD_{switch}": ",".join(names) for switch, names in switches.items()}
        bed = testbed.Testbed(installation, built, CATALOGUE, settings)
        runner = Runner(bed, every_case, Progress(io.StringIO()))
        runner.probe([setup])
        results = runner.run("", [(Setup(setup, guarded=True), cases)])[0]
        return {result.case for result in results if result.verdict not in ("pass", "unsupported")}

    assert failing(DISABLE={*others, mend.name}) > failing(DISABLE=others, ENABLE=[mend.name])
