"""Cures are chosen by name, and nothing that the user has typed is ignored in silence."""

import re
import shutil

import pytest

from builds import DEBIAN_OPENMPI
from driving import ROOT, execute, rmaguard

LAUNCHER = DEBIAN_OPENMPI.wrapper.with_name("mpiexec.openmpi")


def dry_run(*options, **variables):
    return rmaguard("run", "--dry-run", *options, "--", LAUNCHER, "-n", "2", "./app", env=variables)


def variable(done, name):
    found = re.search(rf"(?m)^{name}=(\S*)", done.stdout)
    return set(found[1].split(",")) if found else set()


def mends_on(done):
    return (variable(done, "RMAGUARD_NEEDED") | variable(done, "RMAGUARD_ENABLE")) - variable(
        done, "RMAGUARD_DISABLE"
    )


def uncured(done):
    return re.findall(r"(?m)^  ([a-z0-9-]+)  ", done.stdout.partition("These stay uncured:")[2])


@pytest.mark.parametrize(
    ("options", "mends"),
    [
        (["--only", "rdma-short-accumulate"], {"avoid-wrong-atomics", "compare-by-sign"}),
        (["--only", " Split_Pairs, STRIDE-of-minus-one\r"], {"split-pairs", "step-in-pairs"}),
        (["--only", "finish-writes", "--only", "reserve-pages"], {"finish-writes", "reserve-pages"}),
        (["--only", "shared-query-rounds-up"], {"drop-noncontig"}),
        (
            ["--only", "fetch-by-accumulate"],
            {"fetch-by-accumulate", "finish-emulated-transfers", "plain-bounds"},
        ),
        (["--only", "rdma-short-accumulate", "--without", "compare-by-sign"], {"avoid-wrong-atomics"}),
    ],
)
def test_only_the_named_cures_are_applied(options, mends):
    done = dry_run(*options)
    assert mends_on(done) == mends
    assert "unique-names" in variable(done, "RMAGUARD_DISABLE")
    assert "max_attach" not in done.stdout
    assert {"window-name-collision", "refused-attach-keeps-lock"} <= set(uncured(done))


def test_a_setting_is_chosen_or_left_out_by_its_defects_name():
    assert "max_attach=1024" in dry_run("--only", "refused-attach-keeps-lock").stdout
    done = dry_run("--without", "refused-attach-keeps-lock")
    assert ("max_attach" in done.stdout, mends_on(done)) == (False, mends_on(dry_run()))
    assert set(uncured(done)) - set(uncured(dry_run())) == {"refused-attach-keeps-lock"}


def test_the_nodes_cures_follow_the_names(tmp_path):
    missing = tmp_path / "missing"
    assert "orte_tmpdir_base" in dry_run("--only", "tmpdir-unusable", TMPDIR=missing).stdout
    assert "orte_tmpdir_base" not in dry_run("--without", "tmpdir-unusable", TMPDIR=missing).stdout


def test_env_takes_the_same_names():
    shown = rmaguard("env", "--mpi", DEBIAN_OPENMPI.wrapper, "--without", "window-name-collision").stdout
    assert "export RMAGUARD_DISABLE=unique-names;" in shown


def test_a_defects_name_in_a_variable_stands_for_its_mends():
    done = dry_run(RMAGUARD_DISABLE="Window_Name_Collision", RMAGUARD_ENABLE="window-fits-only-on-paper")
    assert variable(done, "RMAGUARD_DISABLE") == {"unique-names"}
    assert (variable(done, "RMAGUARD_ENABLE"), done.stderr) == ({"reserve-pages"}, "")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--only", "split-pair"], "Did you mean split-pairs?"),
        (["--without", " , "], "needs the name"),
        (["--only", "size-zero-base"], "no setting or mend cures size-zero-base"),
        (["--observe", "--without", "split-pairs"], "--observe applies no cure"),
        (["--json", "report.json"], "takes --observe"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused(options, reason):
    done = dry_run(*options)
    assert (done.returncode, done.stdout, reason in done.stderr) == (2, "", True), done.stderr


@pytest.mark.parametrize(
    ("options", "variables", "warning"),
    [
        ([], {"RMAGUARD_DISABLE": "unique-name"}, "Did you mean unique-names?"),
        ([], {"RMAGUARD_ENABLE": "reserve-page"}, "Did you mean reserve-pages?"),
        ([], {"RMAGUARD_ENABLE": "reserve-pages", "RMAGUARD_DISABLE": "all"}, "mends of reserve-pages too"),
        (["--without", "keep-session"], {"RMAGUARD_ENABLE": "keep-session"}, "so it stays off"),
        ([], {"RMAGUARD_SAVED_CHECK": "/no/check.json"}, "there is no /no/check.json"),
        ([], {"RMAGUARD_LOG": "/no/log"}, "cannot write to RMAGUARD_LOG=/no/log"),
        ([], {"RMAGUARD_LOG": "job.log"}, "write ./job.log"),
        ([], {"RMAGUARD_GATE_MS": "5s"}, "is not a number"),
        ([], {"RMAGUARD_DISABLED": "all"}, "Did you mean RMAGUARD_DISABLE?"),
        (["--only", "match-posts"], {}, "does not need match-posts"),
        (["--without", "sm-nocheck-wait-early"], {}, "stay uncured: pt2pt-nocheck-lock-hangs"),
        (["--mpi", "/no/mpicc", "--mpi", DEBIAN_OPENMPI.wrapper], {}, "--mpi is given more than once"),
    ],
)
def test_what_has_no_effect_gets_a_warning(options, variables, warning):
    done = dry_run(*options, **variables)
    assert (done.returncode, len(done.stderr.splitlines()), warning in done.stderr) == (0, 1, True), (
        done.stderr
    )


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        (
            {"RMAGUARD_DISABLE": "Split_Pairs unique-name"},
            "RMAGUARD_DISABLE names unique-name, which is neither a defect nor a mend",
        ),
        ({"RMAGUARD_DISABLE": "all", "RMAGUARD_ENABLE": "keep-session"}, "has no effect beside"),
    ],
)
def test_without_the_driver_the_first_rank_warns(variables, warning, shim):
    first, other = (execute("true", env={**variables, "LD_PRELOAD": shim, "PMI_RANK": n}) for n in (0, 1))
    assert (len(first.stderr.splitlines()), warning in first.stderr, other.stderr) == (1, True, "")


def test_a_defect_file_is_read_whatever_the_case_of_its_suffix(tmp_path):
    shutil.copy(ROOT / "defects/size-zero-base.toml", tmp_path / "Mine.TOML")
    assert rmaguard("explain", "--defects", tmp_path, "mine").returncode == 0
