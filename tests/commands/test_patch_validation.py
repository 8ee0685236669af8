"""Real validations, on Debian's source."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import ROOT, check, execute, rmaguard, verdicts, words
from rmaguard.patching.own_patches import after_its_needs, messages_of
from rmaguard.patching.sources import find_source

SERIES = ROOT / "patches/openmpi/4.1"
(NOCHECK,) = SERIES.glob("*-sm-nocheck.patch")
HOUR = 3600


def validate(*arguments, source="debian", **options):
    return rmaguard("patch", "validate", "--source", source, *arguments, **options)


def quickly(*arguments, only):
    return validate("--mpi", DEBIAN_OPENMPI.wrapper, "--only", only, *arguments)


@on(DEBIAN_OPENMPI)
def test_a_fix_is_accepted_and_leaves_a_component_that_cures_the_installation(build, tmp_path):
    files = ["--json", tmp_path / "r.json", "--markdown", tmp_path / "r.md"]
    done = quickly(NOCHECK, *files, only="sm-nocheck-wait-early")
    assert done.returncode == 0, done.stdout + done.stderr
    document = json.loads((tmp_path / "r.json").read_text())
    assert document["validation"]["loaded"] == ["mca_osc_sm.so"]
    lines = document["validation"]["lines"]
    assert (lines["executed"] > 0, lines["missed"]) == (True, [])
    assert ("fail", "sm-nocheck-wait-early") in verdicts(document["validation"]["before"], guarded=False)
    assert (
        (tmp_path / "r.md").read_text().startswith("### rmaguard: accepted\n\n- sm-nocheck-wait-early went")
    )

    (setting,) = re.findall(r"export (\S+)", done.stdout)
    assert b".gcda" not in Path(setting.partition("=")[2].partition(":")[0], "mca_osc_sm.so").read_bytes()
    bisect = ["--bisect", "sm-nocheck-wait-early", "--configuration", "default"]
    assert [check(build, *bisect, *more)[0].returncode for more in ([], ["--env", setting])] == [1, 0]


def test_a_patch_that_only_hides_the_warning_is_rejected():
    patch = ROOT / "tests/patches/hide-the-warning.diff"
    done = quickly(patch, "--expect", "Window_Name_Collision", only="window-name-collision")
    assert done.returncode == 1, done.stderr
    assert "window-name-collision is still red" in words(done.stdout)
    assert "now without its warning" in words(done.stdout)


def test_a_fix_that_breaks_another_case_is_rejected():
    done = quickly(NOCHECK, ROOT / "tests/patches/never-done.diff", only="LateRank.*/shared")
    assert done.returncode == 1, done.stderr
    assert "sm-nocheck-wait-early went from red to green" in words(done.stdout)
    assert re.search(r"Turned red: \d", done.stdout)


def test_an_empty_patch_is_rejected(tmp_path):
    (tmp_path / "empty.patch").write_text("Subject: nothing\n")
    done = validate(tmp_path / "empty.patch", "--expect", "sm-nocheck-wait-early")
    assert (done.returncode, done.stdout.split()[0]) == (1, "REJECTED")


def test_a_patch_that_does_not_compile_is_refused_with_the_line(tmp_path):
    (tmp_path / "typo.patch").write_text(
        NOCHECK.read_text().replace("+    opal_atomic_mb();", "+    opal_atomic_mb()")
    )
    done = quickly(tmp_path / "typo.patch", only="sm-nocheck-wait-early")
    assert done.returncode == 2
    assert re.search(
        r"does not compile.*\nompi/mca/osc/sm/osc_sm_active_target\.c:\d+:\d+: error", done.stderr
    )


def prepare(defect, out, *arguments, build=DEBIAN_OPENMPI):
    options = ["--mpi", build.wrapper, "--only", defect, "--out", out]
    return rmaguard("patch", "prepare", defect, *options, *arguments)


@on(DEBIAN_OPENMPI)
def test_preparing_writes_all_that_upstream_asks_for_and_overwrites_nothing(build, tmp_path):
    done = prepare("sm-nocheck-wait-early", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    names = ["0001-sm-nocheck.patch", "report.md", "reproducer.c", "results.json", "validation.md"]
    assert sorted(path.name for path in tmp_path.iterdir()) == names
    assert (tmp_path / names[0]).read_text() == NOCHECK.read_text()
    assert re.search(r"exited with 1, and printed:\s+```text\nWRONG", (tmp_path / "report.md").read_text())
    assert (tmp_path / "validation.md").read_text().startswith("### rmaguard: accepted")
    again = prepare("sm-nocheck-wait-early", tmp_path)
    assert (again.returncode, "nothing is overwritten" in words(again.stderr)) == (2, True)


@on(DEBIAN_OPENMPI)
def test_a_c_file_that_does_not_fail_is_not_handed_over(build, tmp_path):
    (tmp_path / "fine.c").write_bytes(b"/*\r\n * launch: mpiexec -n 1 true */\r\nint main(void) {}\r\n")
    done = prepare("stride-of-minus-one", tmp_path / "out", "--no-patch", "--reproducer", tmp_path / "fine.c")
    assert (done.returncode, "NOT READY the C file does not fail" in words(done.stdout)) == (1, True)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.md"]
    assert "```c" not in (tmp_path / "out/report.md").read_text()


@pytest.mark.parametrize("package", ["openmpi", "mpich"])
def test_all_of_a_series_is_exported_for_its_own_source(package, tmp_path):
    source = find_source("debian", package, print)
    done = rmaguard("patch", "export", "--source", source.tree, "--out", tmp_path)
    assert (done.returncode, "left out" in done.stdout) == (0, False), done.stdout + done.stderr


@on(DEBIAN_MPICH)
def test_nothing_is_prepared_for_a_defect_that_does_not_show(build, tmp_path):
    done = prepare("stride-of-minus-one", tmp_path / "out", "--no-patch", build=build)
    assert (done.returncode, "does not show on MPICH" in words(done.stderr)) == (2, True)
    assert not (tmp_path / "out").exists()


def test_bisecting_skips_a_commit_that_was_not_built(tmp_path):
    assert rmaguard("check", "--mpi", tmp_path, "--bisect", "window-name-collision").returncode == 125


@pytest.mark.full
@on(OPENMPI_5)
def test_two_existing_builds(build):
    def between(before, after):
        builds = ["--before", before.wrapper, "--after", after.wrapper]
        return rmaguard(
            "patch", "validate", *builds, "--expect", "compare-and-swap-crash", "--only", "OnSelf"
        )

    assert "compare-and-swap-crash went from red to green" in words(between(DEBIAN_OPENMPI, build).stdout)
    assert "was not red before" in words(between(DEBIAN_MPICH, DEBIAN_MPICH).stdout)


@pytest.mark.full
@on(DEBIAN_OPENMPI)
def test_the_recipe_checks_a_pull_request_against_its_base(build, tmp_path):
    clone = shutil.copytree(find_source("debian", "openmpi", print).tree, tmp_path / "clone", symlinks=True)

    def git(*arguments):
        done = execute("git", "-c", "user.name=test", "-c", "user.email=test@invalid", *arguments, cwd=clone)
        assert done.returncode == 0, done.stderr

    def verdict(base):
        options = ["--mpi", build.wrapper, "--only", "LateRank.*/shared"]
        path = {"PATH": f"{ROOT}:{os.environ['PATH']}"}
        done = execute(ROOT / "examples/check-pull-request", base, *options, cwd=clone, env=path)
        return done.returncode, words(done.stdout).partition("ED ")[2]

    for command in (["init"], ["add", "--all", "--force"], ["commit", "-m", "base"], ["am", NOCHECK]):
        git(*command)
    assert verdict("HEAD~")[1].startswith("sm-nocheck-wait-early went from red to green")
    with (clone / "ompi/mca/osc/sm/osc_sm_comm.c").open("a") as source:
        source.write("/* harmless */\n")
    git("commit", "-am", "harmless")
    status, reason = verdict("HEAD~")
    assert (status, reason.startswith("nothing regressed")) == (0, True)
    git("apply", "--unidiff-zero", ROOT / "tests/patches/never-done.diff")
    git("commit", "-am", "harmful")
    status, reason = verdict("HEAD~")
    assert (status, "turned red" in reason) == (1, True)


SOURCES = {
    "openmpi/4.1": "debian",
    "openmpi/5.0": "debian:trixie",
    "mpich/4.0": "debian",
    "mpich/4.2": "debian:trixie",
}
# Debian's device, ch4:ucx alone, has neither libfabric nor MPICH's own shared memory.
CONFIGURED = {"mpich/4.2": ["--configure=--with-device=ch4:ucx,ofi"]}
MESSAGES = {series: messages_of(ROOT / "patches" / series) for series in SOURCES}
ALONE = [(series, patch.name) for series in SOURCES for patch in MESSAGES[series] if patch.defects]


def recent_ucx(folder):
    """The arguments that make a job load conda's UCX, and nothing else of that installation."""
    libraries = Path(OPENMPI_5.wrapper).parents[1] / "lib"
    for path in [*libraries.glob("libuc[pstm].so.0"), libraries / "ucx"]:
        (folder / path.name).symlink_to(path)
    return ["--env", f"LD_LIBRARY_PATH={folder}"]


@pytest.mark.full
@pytest.mark.parametrize(("series", "name"), ALONE)
def test_source_build_of_one_patch(series, name, tmp_path):
    patch = next(patch for patch in MESSAGES[series] if patch.name == name)
    setup = "".join(patch.trailers("Needs-setup"))
    more = recent_ucx(tmp_path) if "UCX" in setup else setup.split()
    more += [*CONFIGURED.get(series, []), "--only", patch.defects[0], "--expect", ",".join(patch.defects)]
    needed = [other.path for other in after_its_needs(patch, MESSAGES[series])]
    done = validate(*needed, *more, source=SOURCES[series], timeout=HOUR)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("series", "where"),
    [
        *((series, []) for series in SOURCES),
        *((series, ["--simulate-hosts", "2"]) for series in ("openmpi/5.0", "mpich/4.2")),
    ],
)
def test_source_build_of_a_series(series, where):
    more = [*where, *CONFIGURED.get(series, [])]
    done = validate(ROOT / "patches" / series, *more, source=SOURCES[series], timeout=HOUR)
    assert done.returncode == 0, done.stdout + done.stderr
