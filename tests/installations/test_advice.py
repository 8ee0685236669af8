"""What rmaguard tells a user to set is tested like a cure, and names each defect that it leads into."""

import functools
import io
import os
import re
import shlex
from dataclasses import dataclass, replace

import pytest

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, on
from driving import execute, wait_until
from measured import MEASURED
from namespaces import needs_namespaces
from nodes import HEALTHY, ROOMY, SHM
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.progress import Progress
from rmaguard.checking.survey import Request, survey
from rmaguard.mpi.installation import find_installation
from rmaguard.node.diagnosis import Demand, diagnose
from rmaguard.system.processes import ProcessTree

SICK = {
    "ptrace": replace(HEALTHY, ptrace_scope=2),
    "no room anywhere": replace(HEALTHY, temporary=replace(ROOMY, free=0), spare_directories=[]),
    "no room in /dev/shm": replace(HEALTHY, dev_shm=replace(SHM, free=0)),
}


@dataclass(frozen=True)
class Advice:
    giver: str
    settings: dict
    risk: str

    def warns_of(self, defect):
        return defect in self.risk or f"`{defect.partition('-')[0]}-*`" in self.risk

    def __str__(self):
        return f"{self.giver}: {' '.join(map('='.join, self.settings.items()))}"


def doctors(trouble):
    (check,) = (check for check in diagnose(SICK[trouble], Demand(2)) if check.cure)
    exports = shlex.split(check.cure.partition("export ")[2])
    return Advice(f"doctor, {trouble}", dict(word.split("=", 1) for word in exports), check.risk)


ADVICE = [
    *map(doctors, SICK),
    *(
        Advice(defect.name, dict(cure.settings), cure.risk)
        for defect in load_catalogue()
        for cure in defect.cures
        if cure.kind == "setting"
    ),
]


def test_every_setting_states_its_risk():
    assert [str(advice) for advice in ADVICE if not advice.risk] == []


def test_a_risk_names_only_defects_that_there_are(catalogue):
    risks = " ".join(cure.risk for defect in catalogue for cure in defect.cures)
    named = set(re.findall(r"`([a-z0-9]+(?:-[a-z0-9]+)+)`", risks))
    assert named
    assert named <= {defect.name for defect in catalogue}


def test_leaving_ompio_names_all_that_only_romio_was_measured_to_have():
    romios = {
        row.defect
        for row in MEASURED
        if "default" not in row.configurations and any("romio" in name for name in row.configurations)
    }
    (advice,) = (advice for advice in ADVICE if advice.settings == {"OMPI_MCA_io": "^ompio"})
    assert romios
    assert [name for name in romios if not advice.warns_of(name)] == []
    assert "Open MPI 6" in advice.risk


@on(*BUILDS)
def test_doctors_cure_for_a_strict_ptrace_scope_works(build, compiled):
    settings = doctors("ptrace").settings
    if "openmpi-3" in build.name:  # as its risk says
        settings = {name: value.replace("emulated", "none") for name, value in settings.items()}
    has_ucx_priority_message = re.search("openmpi-[56]", build.name)
    quiet = {"OMPI_MCA_osc": "^ucx"} if has_ucx_priority_message else {}
    job = [*build.launch(2), compiled("no_single_copy", build=build)]
    done = execute(*job, env={**build.settings(), **quiet, **settings}, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0 wrong\n" * 2, "")


@on(DEBIAN_OPENMPI)
def test_that_program_needs_the_cure(build, compiled, tmp_path):
    """Without it the ranks try again without end, and complain each time."""
    job, output = [*build.launch(2), str(compiled("no_single_copy", build=build))], tmp_path / "output"
    private = dict.fromkeys(("TMPDIR", "OMPI_MCA_btl_vader_backing_directory"), str(tmp_path))
    environment = {**os.environ, **build.settings(), **private}
    tree = ProcessTree(job, environment, tmp_path, output)
    try:
        wait_until(lambda: tree.ends_within(0) or output.stat().st_size > 1000, "a complaint")
    finally:
        tree.end()
    assert "errno = 1" in output.read_text()


# By a piece of a variable's name: the cases that it can change. The last are about starting and ending.
CASES = {
    "_io|sharedfp|fbtl": "^io/",
    "_shmem": "DisjointGroups|WindowNameCollision|SegmentLife|StaleNames|AbnormalEnd|UnderEachEpoch",
    "_osc|single_copy|RMA|YAKSA": "^osc/|SingleCopy",
    "": "Probe|UnderEachEpoch|SegmentLife|BtlSegments|AbnormalEnd|vader/Finalize",
}
# Advice to go back to the usual is for those who have left it.
BEFORE = {("OMPI_MCA_io", "ompio"): "^ompio", ("OMPI_MCA_shmem", "mmap"): "posix"}


@functools.cache
def results_under(build, only, settings):
    request = Request([only], "default", settings=dict(settings), guarded=False)
    done = survey(find_installation(str(build.wrapper)), request, load_catalogue(), Progress(io.StringIO()))
    return {result.case: result for result in done.results}


def trials():
    for build, own in ((DEBIAN_OPENMPI, ("OMPI_", "PMIX_")), (DEBIAN_MPICH, ("MPIR_", "UCX_"))):
        for advice in ADVICE:
            if any(name.startswith(own) for name in advice.settings):
                yield pytest.param(build, advice, id=f"{build.name}, {advice}")


@pytest.mark.full
@needs_namespaces
@pytest.mark.parametrize(("build", "advice"), trials())
def test_a_setting_leads_only_into_the_defects_that_its_risk_names(build, advice, catalogue):
    only = next(cases for piece, cases in CASES.items() if re.search(piece, " ".join(advice.settings)))
    settings = tuple(advice.settings.items())
    before = results_under(build, only, tuple((pair[0], BEFORE[pair]) for pair in settings if pair in BEFORE))
    after = results_under(build, only, settings)
    races = {defect.name for defect in catalogue if defect.is_intermittent}
    new = {
        cause: f"{case}: {result.detail}"
        for case, result in after.items()
        for cause in result.causes - before[case].causes - races
    }
    new.update((r.detail, case) for case, r in after.items() if r.verdict == "broken")
    assert {cause: example for cause, example in new.items() if not advice.warns_of(cause)} == {}
    assert any(result.verdict == "pass" for result in after.values())
