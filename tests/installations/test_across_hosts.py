"""What `check` and `explore` find on two simulated hosts, and that the guard cures it there."""

import json

import pytest

from builds import BUILDS, DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import check, rmaguard, verdicts, words
from measured import MEASURED, wrong_in_silence
from namespaces import needs_namespaces

pytestmark = needs_namespaces
TWO_HOSTS = ("--simulate-hosts", "2")
MEASURED_BUILDS = [
    b for b in BUILDS if b.name.endswith(("-4.1.4", "-4.1.6", "-5.0.11", "mpich-4.0.2", "-5.0.2", "-2021.17"))
]


@on(DEBIAN_OPENMPI)
def test_windows_that_no_component_serves_work_guarded(build):
    done, document = check(build, *TWO_HOSTS, "--configuration", "default", "--only", "SingleLock")
    assert verdicts(document, guarded=False) == {("fail", "no-window-component"), ("unsupported", None)}
    assert verdicts(document, guarded=True) - {("unsupported", None)} == {("pass", None)}
    assert sum(r["guarded"] and r["verdict"] == "pass" for r in document["results"]) > 3
    assert (document["hosts"], document["simulated"]) == (["host1", "host2"], True)
    assert "They cannot show the faults of a fabric's own RDMA" in words(done.stdout)


@on(DEBIAN_OPENMPI)
def test_a_window_that_only_the_guard_serves_refuses_a_fetch_that_would_go_wrong(build):
    _, document = check(build, *TWO_HOSTS, "--configuration", "default", "--only", "LongFetchInTurn")
    failed = [r for r in document["results"] if r["guarded"] and r["verdict"] != "pass"]
    assert [(r["case"][-4:], r["symptom"], r["defect"]) for r in failed] == [
        ("3000", "error", "pt2pt-long-fetch-misplaces")
    ]


@on(DEBIAN_OPENMPI)
def test_three_uneven_hosts_are_the_default_and_show_a_wrong_target(build):
    _, document = check(
        build, "--simulate-hosts", "--configuration", "btl=ofi", "--only", "EveryTarget.*/allocate"
    )
    assert verdicts(document, False, "btl=ofi") - {("pass", None)} == {("fail", "rdma-uneven-nodes")}
    assert verdicts(document, True, "btl=ofi") == {("pass", None)}


@on(OPENMPI_5)
def test_a_fence_waits_for_an_outsider(build):
    only = "RelatedGroups.UseWindowsOneAfterAnother/nested_split_allocate"
    _, document = check(build, *TWO_HOSTS, "--configuration", "osc=ucx", "--only", only)
    assert ("fail", "ucx-fence-waits-for-outsider") in verdicts(document, False, "osc=ucx")
    assert not document["harmed"]


@on(OPENMPI_5)
def test_freeing_waits_for_a_rank_that_has_left(build):
    _, document = check(build, *TWO_HOSTS, "--full", "--configuration", "osc=ucx", "--only", "SlowFreeing")
    assert ("fail", "ucx-free-waits-for-leaver") in verdicts(document, False, "osc=ucx")
    assert not document["harmed"]


@on(DEBIAN_OPENMPI)
def test_the_guard_takes_no_message_for_romios_shared_pointer(build):
    _, document = check(build, *TWO_HOSTS, "--configuration", "io=romio321", "--only", "EndOfFileInOrder")
    assert ("fail", "romio-counts-past-end") in verdicts(document, False, "io=romio321")
    assert verdicts(document, True, "io=romio321") == {("pass", None)}


@on(OPENMPI_5)
def test_a_probe_that_crashes_is_a_finding(build):
    narrowly = ["--configuration", "default", "--only", "Probe"]
    done, document = check(build, *TWO_HOSTS, *narrowly, "--env", "OMPI_MCA_btl=self")
    assert (done.returncode, verdicts(document, False)) == (1, {("fail", "rdma-unreachable-peer-crash")})


@pytest.mark.full
@on(DEBIAN_MPICH)
def test_mpich_hangs_at_its_end_only_unguarded(build):
    _, document = check(build, *TWO_HOSTS, "--only", "LateSender")
    assert verdicts(document, guarded=False) == {("fail", "mpich-finalize-unanswered")}
    assert verdicts(document, guarded=True) == {("pass", None)}


@pytest.mark.full
@on(*MEASURED_BUILDS)
def test_every_failure_is_catalogued_and_none_is_silent_or_new_guarded(build, catalogue):
    done, document = check(build, "--simulate-hosts", "--fail-on", "new", timeout=7200)
    results = document["results"]
    intermittent = {defect.name for defect in catalogue if defect.is_intermittent}
    rows = [row for row in MEASURED if row.hosts and not row.full and build.name in row.builds]
    rows = [row for row in rows if row.defect not in intermittent]
    shown = {(r["defect"], r["configuration"]) for r in results if not r["guarded"]}
    assert {(row.defect, name) for row in rows for name in row.configurations} <= shown
    assert [r for r in results if r["harmed"]] == []
    assert wrong_in_silence(results, catalogue) == []
    assert done.returncode == 0, done.stdout


@pytest.mark.full
@on(OPENMPI_5)
def test_the_explorer_finds_nothing_new_across_hosts_guarded(build, tmp_path):
    arguments = ["--mpi", build.wrapper, *TWO_HOSTS, "--seconds", "20", "--seed", "1", "--guarded"]
    arguments += ["--fail-on", "new"]
    done = rmaguard("explore", *arguments, "--out", tmp_path, "--json", tmp_path / "found.json")
    assert (done.returncode, "on 2 simulated hosts" in words(done.stdout)) == (0, True), done.stdout
    assert json.loads((tmp_path / "found.json").read_text())["programs"] > 0
