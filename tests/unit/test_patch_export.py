"""Choosing patches for a source, weeding them, and the files for a site's tools. The source is a toy."""

import ast
import hashlib
import textwrap
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from driving import execute, words
from rmaguard.catalogue import patch_index
from rmaguard.checking.survey import Request
from rmaguard.cli import main
from rmaguard.patching import weeding
from rmaguard.patching.judgement import target_of
from rmaguard.patching.line_counts import COUNTERS, count_lines
from rmaguard.patching.selection import MISFIT, NOT_NEEDED, PRESENT, select
from rmaguard.patching.sides import DoesNotCompile
from rmaguard.patching.sources import find_source
from rmaguard.results.comparison import compare
from rmaguard.results.result import Result

FILE = "ompi/a.c"
# By name: the line that it replaces, its defect, and what it needs.
SERIES = {
    "step": ("one", None, None),
    "on-step": ("one by step", "stride-of-minus-one", "step"),
    "old": ("two", "window-name-collision", None),
    "astray": ("absent", "sm-nocheck-wait-early", None),
    "plain": ("three", "close-error-lost", None),
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    series = tmp_path / "patches/openmpi/4.1"
    series.mkdir(parents=True)
    for number, (name, (line, defect, need)) in enumerate(SERIES.items(), 1):
        trailers = f"Rmaguard-Defect: {defect}\n" * bool(defect) + f"Needs: {need}\n" * bool(need)
        diff = f"--- a/{FILE}\n+++ b/{FILE}\n@@ -9,3 +9,3 @@\n .\n-{line}\n+{line} by {name}\n .\n"
        (series / f"000{number}-{name}.patch").write_text(f"Subject: {name}\n\n{trailers}---\n{diff}")
    monkeypatch.setattr(patch_index, "PATCHES", tmp_path / "patches")
    (tmp_path / "tree/ompi").mkdir(parents=True)
    (tmp_path / "tree" / FILE).write_text(".\none\n.\ntwo\n.\nthree\n.\n")
    (tmp_path / "tree/VERSION").write_text("major=5\nminor=0\nrelease=3\n")
    return tmp_path / "tree"


def names(selection):
    return [patch.name for patch in selection.patches]


def test_a_source_gets_what_it_needs_and_takes_and_its_own_tools_apply_that(tree, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["patch", "export", "--source", str(tree), "--out", str(out)]) == 0
    shown = words(capsys.readouterr().out)
    assert f"Since {NOT_NEEDED}: old Since {MISFIT}: astray" in shown
    staying = shown.partition("Defects that stay")[2]
    assert ("sm-nocheck-wait-early" in staying, "close-error-lost" in staying) == (True, False)

    files = (out / "series").read_text().split()
    assert files == ["rmaguard-01-step.patch", "rmaguard-02-on-step.patch", "rmaguard-03-plain.patch"]
    for name in files:
        done = execute("patch", "-p1", "--fuzz=0", "--input", out / name, cwd=tree)
        assert (done.returncode, done.stdout) == (0, f"patching file {FILE}\n")
    assert (tree / FILE).read_text() == ".\none by step by on-step\n.\ntwo\n.\nthree by plain\n.\n"

    sums = [hashlib.sha256((out / name).read_bytes()).hexdigest() for name in files]
    additions = ast.parse((out / "easybuild.txt").read_text()).body
    assert {line.target.id: ast.literal_eval(line.value) for line in additions} == {
        "patches": files,
        "checksums": sums,
    }
    calls = ast.parse(textwrap.dedent((out / "spack.txt").read_text())).body
    assert list(map(ast.unparse, calls)) == [f"patch({name!r}, when='@5.0.3')" for name in files]

    assert main(["patch", "export", "--source", str(tree), "--out", str(tmp_path / "again")]) == 1
    assert f"Since {PRESENT}: on-step, plain" in words(capsys.readouterr().out)
    assert not (tmp_path / "again").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["--full"], "--full is for --validate"), (["--out", "."], "nothing is overwritten")],
)
def test_a_mistake_is_refused(tree, arguments, complaint, capsys):
    assert main(["patch", "export", "--source", str(tree), *arguments]) == 2
    assert complaint in capsys.readouterr().err


def test_a_step_goes_with_the_patch_that_needs_it(tree, catalogue):
    source = find_source(str(tree), "", print)
    selection = select(source, catalogue, {"step": "it does not compile"}, {})
    assert (names(selection), selection.left_out["on-step"]) == (
        ["plain"],
        "it needs step, and it does not compile",
    )
    (tree / FILE).write_text(".\none\n.\n")
    assert names(select(source, catalogue, {}, {"on-step": "it no longer fixes"})) == []


@pytest.mark.parametrize(
    ("version", "order"),
    [("4.1.8", ["4.1"]), ("3.1.6", ["4.1", "5.0"]), ("6.0.0", ["5.0", "4.1"]), ("5.1.0", ["5.0", "4.1"])],
)
def test_a_release_without_a_series_tries_the_nearest_first(version, order):
    assert [series.name for series in patch_index.series_for("openmpi", version)] == order


def result(case, cause=None):
    return Result(
        case, "default", False, "fail" if cause else "pass", cause, causes=frozenset(filter(None, [cause]))
    )


@pytest.mark.parametrize(
    ("fault", "culprit", "kept", "reason"),
    [
        ("build", "step", ["plain"], "it does not compile"),
        ("build", "plain", ["step", "on-step"], "it does not compile"),
        ("break", "on-step", ["plain"], "it breaks other [default]"),
        ("idle", "plain", ["step", "on-step"], "it no longer fixes: close-error-lost is still red"),
    ],
)
def test_validation_leaves_out_the_patch_that_fails(
    tree, catalogue, monkeypatch, fault, culprit, kept, reason
):
    @contextmanager
    def sides(patches, _):
        if fault == "build" and culprit in (patch.name for patch in patches):
            raise DoesNotCompile(SimpleNamespace(excerpt=""), tree, tree)
        yield patches

    def validate(patches, defects, must_fix):
        present = {patch.name for patch in patches}
        fixed = {d for patch in patches for d in patch.defects if (fault, culprit) != ("idle", patch.name)}
        breaks = "new" if fault == "break" and culprit in present else None
        before = [result("other"), *(result(d, d) for d in defects)]
        changes = compare(
            before, [result("other", breaks), *(result(d, None if d in fixed else d) for d in defects)]
        )
        return SimpleNamespace(changes=changes, targets=[target_of(d, changes) for d in defects])

    monkeypatch.setattr(weeding, "Validator", lambda *_: SimpleNamespace(validate=validate))
    source, choice = find_source(str(tree), "", print), SimpleNamespace(sides=sides)
    selection, _ = weeding.Weeding(source, choice, Request(), catalogue, SimpleNamespace(say=print)).run()
    assert names(selection) == kept
    assert any(text.startswith(reason) or text.endswith(reason) for text in selection.left_out.values())


def test_only_changed_lines_with_code_are_counted(tmp_path):
    texts = {
        "old": "int main(int count, char** words) {\n  if (count > 5)\n    return 5;\n  return 0;\n}\n",
        "new": "int main(int count, char** words) {\n  /* new */\n  if (count > 1)\n    return 1;\n"
        "  if (count > 5)\n    return 5;\n  return 0;\n}\n",
    }
    for side, text in texts.items():
        (tmp_path / side).mkdir()
        for name in ("a.c", "other.c"):
            (tmp_path / side / name).write_text(text)
    arguments = (tmp_path / "old", tmp_path / "new", ["a.c", "other.c"])
    assert count_lines(*arguments) is None
    execute("gcc", *COUNTERS, "a.c", cwd=tmp_path / "new")
    execute(tmp_path / "new/a.out")
    assert vars(count_lines(*arguments)) == {
        "executed": 1,
        "missed": ["a.c:4: return 1;"],
        "unbuilt": ["other.c"],
    }
