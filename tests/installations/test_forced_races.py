"""The two forced races are red for their own reason, and each mend cures what it claims and no more."""

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_4_0, OPENMPI_5, on
from driving import check, verdicts, words

COLLISION = "WindowNameCollision.*/allocate"
VADER_RACE = "VaderUnlinkRace"
PASS = {("pass", None)}
affected = on(DEBIAN_OPENMPI, OPENMPI_4_0)


@on(DEBIAN_OPENMPI)
def test_the_collision_names_both_ranks_and_the_file(build):
    done, document = check(build, "--only", COLLISION)
    assert done.returncode == 1
    assert verdicts(document, guarded=False) == {("fail", "window-name-collision")}
    assert verdicts(document, guarded=True) == PASS
    for piece in ("Rank 0 read rank 2's data", "both map /dev/shm/osc_rdma.", "verified here: rmaguard run"):
        assert piece in words(done.stdout)


@affected
def test_hiding_enoent_does_not_cure_the_collision(build):
    only_enoent = "RMAGUARD_DISABLE=unique-names,teardown-gate"
    done, document = check(build, "--only", COLLISION, "--env", only_enoent, "--fail-on", "new")
    assert verdicts(document, guarded=True) == {("fail", "window-name-collision")}
    assert done.returncode == 1, "a guarded failure of a mended defect is never forgiven"
    assert "verified here: rmaguard run" not in words(done.stdout)


@affected
@pytest.mark.parametrize(
    ("disabled", "fired", "expected"),
    [
        ("tolerate-enoent", "teardown-gate: waited", PASS),
        ("teardown-gate", "tolerate-enoent: found", PASS),
        ("teardown-gate,tolerate-enoent", None, {("fail", "vader-unlink-race")}),
    ],
)
def test_either_mend_alone_cures_the_vader_race(build, disabled, fired, expected, tmp_path):
    log = tmp_path / "log"
    log.touch()
    settings = ["--env", f"RMAGUARD_DISABLE={disabled}", "--env", f"RMAGUARD_LOG={log}"]
    _, document = check(build, "--only", VADER_RACE, *settings)
    assert verdicts(document, guarded=False) == {("fail", "vader-unlink-race")}
    assert verdicts(document, guarded=True) == expected
    assert fired is None or fired in log.read_text()
    assert [mend for mend in disabled.split(",") if mend in log.read_text()] == []


@on(OPENMPI_5, DEBIAN_MPICH)
def test_a_race_that_cannot_apply_is_unsupported_with_its_reason(build):
    done, document = check(build, "--only", VADER_RACE, "--fail-on", "new")
    (race,) = (r for r in document["results"] if VADER_RACE in r["case"] and not r["guarded"])
    assert (race["verdict"], "segment" in race["detail"], done.returncode) == ("unsupported", True, 0)


@pytest.mark.full
@affected
@pytest.mark.parametrize("run", range(20))
def test_both_races_show_every_time_and_never_guarded(build, run):
    _, document = check(
        build, "--only", f"{COLLISION}|{VADER_RACE}", "--env", "RMAGUARD_DISABLE=tolerate-enoent"
    )
    assert verdicts(document, guarded=False) == {
        ("fail", "window-name-collision"),
        ("fail", "vader-unlink-race"),
    }
    assert verdicts(document, guarded=True) == PASS
