"""Which cures `run` chooses, from the catalogue and the saved check."""

import json
import os
import zlib
from dataclasses import replace

import pytest

from builds import DEBIAN_OPENMPI
from rmaguard.catalogue.defects import defect_named
from rmaguard.catalogue.prescriptions import load_prescriptions
from rmaguard.catalogue.signatures import Circumstances
from rmaguard.checking.judging import is_ruled_out
from rmaguard.guard.choice import treatments_for
from rmaguard.guard.roll_call import absentees
from rmaguard.guard.saved_check import SavedCheck, mpi_settings, read_saved_check, save_check
from rmaguard.guard.selection import Selection
from rmaguard.mpi.installation import find_installation
from rmaguard.mpi.release import Release
from rmaguard.results.result import Result
from rmaguard.system.memo import remembered, stamps_of

SETTING = "OMPI_MCA_osc_rdma_max_attach"


LAUNCHER = DEBIAN_OPENMPI.wrapper.with_name("mpiexec.openmpi")


def test_no_automatic_cure_replaces_the_sites_components(catalogue):
    names = {name for d in catalogue for cure in d.cures if cure.automatic for name in cure.settings}
    assert SETTING in names
    assert names.isdisjoint(f"OMPI_MCA_{framework}" for framework in ("pml", "btl", "osc", "mtl", "shmem"))


def test_a_program_that_imports_a_defects_functions_gets_its_first_setting_beside_its_mends(catalogue):
    mended = defect_named(catalogue, "window-name-collision")
    defects, release = [replace(mended, imports="shmem_")], Release("openmpi", "Open MPI", "4.1.4")
    for exposed, kinds in ((frozenset(), ["mend"]), (frozenset([mended.name]), ["setting", "mend"])):
        treatments = treatments_for(release, defects, SavedCheck(""), Selection(exposed=exposed), True)
        assert [treatment.cure.kind for treatment in treatments] == kinds


def test_a_saved_check_adds_and_removes_cures(catalogue):
    def treated(version, **found):
        release = Release("openmpi", "Open MPI", version)
        return {
            t.defect for t in treatments_for(release, catalogue, SavedCheck("", **found), Selection(), True)
        }

    crash = "compare-and-swap-crash"
    assert treated("4.1.4") - treated("4.1.4", ruled_out={crash}) == {crash}
    assert treated("5.0.3", shown={crash}) - treated("5.0.3") == {crash}


@pytest.mark.parametrize(
    ("verdicts", "component", "ruled_out"),
    [
        (["pass"], "rdma", True),
        (["pass"], "sm", False),
        (["pass", "fail"], "rdma", False),
        ([], "rdma", False),
    ],
)
def test_only_passes_where_it_would_show_rule_a_defect_out(catalogue, verdicts, component, ruled_out):
    defect = defect_named(catalogue, "compare-and-swap-crash")
    case = "osc/CompareAndSwap.SwapsOnlyOnEquality/allocate_64_bits"
    around = Circumstances(Release("openmpi", "Open MPI", "4.1.4"), frozenset({("osc", component)}))
    results = [Result(case, "default", False, verdict, circumstances=around) for verdict in verdicts]
    assert is_ruled_out(defect, results) == ruled_out
    assert not is_ruled_out(replace(defect, is_hidden_on_one_node=True), results)
    assert not is_ruled_out(replace(defect, is_intermittent=True), results)


@pytest.mark.parametrize("change", ["none", "library", "new file", "setting", "damage", "format"])
def test_a_saved_check_counts_only_while_nothing_has_changed(change, tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path))
    library, configuration = tmp_path / "libmpi.so", tmp_path / "mca-params.conf"
    library.write_text("one")
    place = save_check(LAUNCHER, stamps_of([library, configuration]), ["shown"], [])
    environment = json.loads(place.read_text())["environment"]
    changes = {
        "none": lambda: None,
        "library": lambda: library.write_text("another"),
        "new file": configuration.touch,
        "setting": lambda: environment.update(OMPI_MCA_osc="ucx"),
        "damage": lambda: place.write_text("[1, "),
        "format": lambda: place.write_text('{"format": 2}'),
    }
    changes[change]()
    assert set(read_saved_check(LAUNCHER, environment).shown) == ({"shown"} if change == "none" else set())


def test_a_remembered_answer_goes_when_its_file_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path))
    file = tmp_path / "file"
    assert [remembered("question", [file], lambda n=n: n) for n in (1, 2)] == [1, 1]
    file.touch()
    assert remembered("question", [file], lambda: 3) == 3


def test_the_quick_prescriptions_are_the_catalogues(catalogue):
    def essence(defects):
        return [(d.name, d.spans, [replace(c, mends=tuple(c.mends)) for c in d.cures]) for d in defects]

    load_prescriptions()
    assert essence(load_prescriptions()) == essence(catalogue)


@pytest.mark.parametrize(
    ("answers", "missing"),
    [
        ({"2.0": 1, "2.1": 1, "1.0": 3}, ""),
        ({"2.0": 2, "2.1": 1}, "rank 1 of 2 ran unguarded"),
        ({"14.13": 1}, "ranks 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 3 more of 14 ran unguarded"),
        ({".nfs0001": 1}, "no rank started MPI under the guard"),
    ],
)
def test_the_roll_call(answers, missing):
    assert absentees(answers) == missing


def test_a_check_that_an_earlier_release_saved_is_still_found(tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path))
    place = save_check(LAUNCHER, {}, ["shown"], [])
    text = repr((os.path.realpath(LAUNCHER),)).encode()
    place.rename(place.with_name(f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}.json"))
    assert set(read_saved_check(LAUNCHER, mpi_settings(os.environ)).shown) == {"shown"}


def test_a_derivative_is_treated_as_the_release_that_it_is_based_on(catalogue):
    def treated(release):
        return {t.defect for t in treatments_for(release, catalogue, SavedCheck(""), Selection(), True)}

    mvapich = treated(Release("mpich", "MVAPICH", "4.0", based_on="4.3.0"))
    assert mvapich == treated(Release("mpich", "MPICH", "4.3.0")) != treated(Release("mpich", "MPICH", "4.0"))


def test_mvapichs_base_is_the_version_of_its_hydra(tmp_path):
    answers = {
        "mpicc": "mpicc for MPICH version 4.1",
        "mpichversion": "MVAPICH Version: 4.1",
        "mpiexec": "HYDRA build details: Version: 4.3.0",
    }
    for name, answer in answers.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho {answer}\n")
        (tmp_path / name).chmod(0o755)
    assert find_installation(str(tmp_path)).release == Release("mpich", "MVAPICH", "4.1", "4.3.0")
