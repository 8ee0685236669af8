"""Reading and applying patches, and judging what they change."""

import difflib
import gzip
import lzma
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driving import ROOT, rmaguard
from measured import MEASURED
from rmaguard.catalogue.patch_index import all_series
from rmaguard.checking.survey import Request
from rmaguard.mpi.installation import Installation
from rmaguard.mpi.release import Release
from rmaguard.patching import whole_build
from rmaguard.patching.applying import apply_to_copies
from rmaguard.patching.judgement import expected_of, objections, target_of
from rmaguard.patching.own_patches import messages_of
from rmaguard.patching.patch_files import Patch, git, parse_patch, read_patches
from rmaguard.patching.reports import how_to_use
from rmaguard.patching.sources import Source
from rmaguard.patching.whole_build import WholeBuild
from rmaguard.results.comparison import compare
from rmaguard.results.exit_status import bisect_status
from rmaguard.results.result import Result
from rmaguard.system.errors import Refusal
from rmaguard.system.steps import run_step

LONGEST_PATCH = 350  # lines; a maintainer takes a longer one only in parts
FILE = "ompi/mca/osc/sm/post.c"
OLD, NEW = "one\n\ntwo\nthree\n", "one\n\ncaf\xe9\nthree\n"
PLAIN = "--- a/{0}\n+++ b/{0}\n@@ -1,4 +1,4 @@\n one\n \n-two\n+caf\xe9\n three\n"
MESSAGE = "From 12ab\nSubject: [PATCH 1/2] osc/sm: a long\n subject\n\nRMAguard-Defect:  a, b \n"
MAIL = f"{MESSAGE}---\n{PLAIN}-- \n2.39\n"
VARIANTS = {
    "format-patch": MAIL.format(FILE),
    "plain": PLAIN.format(FILE),
    "no prefix": PLAIN.format(FILE).replace(" a/", " ").replace(" b/", " "),
    "deep prefix": PLAIN.format(f"home/ann/src/{FILE}"),
    "made in a folder": PLAIN.format("post.c").replace(" a/", " ").replace(" b/", " "),
    "beside a copy": PLAIN.format(FILE).replace(".c\n", ".c.orig\t2024-01-01 10:00:00\n", 1),
    "crlf": MAIL.format(FILE).replace("\n", "\r\n"),
    "bom": "\xef\xbb\xbf" + PLAIN.format(FILE),
    "trimmed": PLAIN.format(FILE).replace("\n \n", "\n\n").rstrip(),
    "moved": PLAIN.format(FILE).replace("-1,4 +1,4", "-30,4 +30,4"),
    "coloured": re.sub(r"(?m)^[-+@].+", "\x1b[1;31m\\g<0>\x1b[m", PLAIN.format(FILE)),
    "gzip": gzip.compress(MAIL.format(FILE).encode("latin-1")).decode("latin-1"),
}


def applied(directory, *texts, content=OLD):
    (directory / "source" / FILE).parent.mkdir(parents=True)
    (directory / "source" / FILE).write_text(content, "latin-1")
    patches = [parse_patch(Path("fix.patch"), text.encode("latin-1")) for text in texts]
    touched = apply_to_copies(
        [patch for patch in patches if patch.diff], directory / "source", directory / "copies"
    )
    assert (directory / "source" / FILE).read_text("latin-1") == content
    paths = (directory / "copies" / path for path in touched)
    return {name: path.read_text("latin-1") if path.exists() else None for name, path in zip(touched, paths)}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_forms_of_a_patch_apply(tmp_path, variant):
    assert applied(tmp_path, VARIANTS[variant]) == {FILE: NEW}


def test_gits_own_colours_go_and_those_in_the_source_stay(tmp_path):
    for name, text in (("old", OLD), ("new", NEW)):
        (tmp_path / name / FILE).parent.mkdir(parents=True)
        (tmp_path / name / FILE).write_text(text, "latin-1")
    coloured = git(tmp_path, b"", "diff", "--no-index", "--color=always", "old", "new").stdout
    assert b"\x1b[" in coloured
    assert applied(tmp_path / "1", coloured.decode("latin-1")) == {FILE: NEW}
    assert applied(tmp_path / "2", PLAIN.format(FILE).replace("caf\xe9", "\x1b[1m")) == {
        FILE: NEW.replace("caf\xe9", "\x1b[1m")
    }


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (gzip.compress(b"x" * 99)[:-12], "is a damaged gzip file"),
        (gzip.compress(bytes(17 << 20)), "is larger than 16.* once it is unpacked"),
        (lzma.compress(PLAIN.encode()), "is compressed, and not with gzip"),
    ],
    ids=["cut", "huge", "xz"],
)
def test_a_compressed_patch_that_cannot_be_read_is_not_called_empty(content, complaint):
    with pytest.raises(Refusal, match=complaint):
        parse_patch(Path("fix.patch.gz"), content)


def test_the_message_gives_the_subject_and_the_defects():
    patch = parse_patch(Path("fix.patch"), VARIANTS["crlf"].encode("latin-1"))
    assert (patch.subject, patch.defects) == ("osc/sm: a long subject", ["a", "b"])


def test_files_are_created_renamed_and_deleted(tmp_path):
    create = "--- /dev/null\n+++ b/ompi/new.h\n@@ -0,0 +1 @@\n+new\n"
    rename = f"diff --git a/{FILE} b/ompi/moved.c\nrename from {FILE}\nrename to ompi/moved.c\n"
    rename += PLAIN.format(FILE).replace(f"b/{FILE}", "b/ompi/moved.c")
    delete = "--- a/ompi/new.h\n+++ /dev/null\n@@ -1 +0,0 @@\n-new\n"
    assert applied(tmp_path, create, rename, delete) == {"ompi/new.h": None, FILE: None, "ompi/moved.c": NEW}


@pytest.mark.parametrize(
    ("text", "content", "complaint"),
    [
        (PLAIN.format(FILE), NEW, f"fix.patch is already applied: patch failed: {FILE}:1"),
        (PLAIN.format(FILE), "other\n", f"fix.patch does not apply: patch failed: {FILE}:1"),
        (
            PLAIN.format("ompi/mca/osc/rdma/post.c"),
            OLD,
            "fix.patch does not apply: ompi/mca/osc/rdma/post.c: No such",
        ),
        (
            MAIL.format(FILE).replace("-two", "?two"),
            OLD,
            "fix.patch does not apply: corrupt patch at line 12",
        ),
        ("--- /dev/null\n+++ b/../up\n@@ -0,0 +1 @@\n+x\n", OLD, "fix.patch does not apply: invalid path"),
    ],
)
def test_a_bad_patch_is_refused_with_its_place(tmp_path, text, content, complaint):
    with pytest.raises(Refusal) as refusal:
        applied(tmp_path, text, content=content)
    assert str(refusal.value).startswith(complaint)


LINES = st.lists(
    st.sampled_from(["a\n", "\n", "-- x\n", "++ y\n", "@@ -1 +1 @@\n", "\\\n"]), min_size=1, max_size=8
)


@settings(max_examples=30)
@given(LINES, LINES, st.integers(0, 3))
def test_any_diff_gives_its_new_text(tmp_path_factory, old, new, context):
    text = "".join(difflib.unified_diff(old, new, f"a/{FILE}", f"b/{FILE}", n=context))
    found = applied(tmp_path_factory.mktemp("diff"), text, content="".join(old))
    assert found == ({FILE: "".join(new)} if text else {})


@settings(max_examples=30)
@given(st.integers(0, len(MAIL)), st.integers(0, 30), st.binary(max_size=8))
def test_a_damaged_patch_is_applied_to_copies_alone_or_refused(tmp_path_factory, start, length, filler):
    text, directory = VARIANTS["format-patch"], tmp_path_factory.mktemp("damaged")
    with suppress(Refusal):
        applied(directory, text[:start] + filler.decode("latin-1") + text[start + length :])
    assert (directory / "source" / FILE).read_text() == OLD


def result(case, verdict, *causes, symptoms=()):
    defect = next((cause for cause in causes if ":" not in cause), None)
    symptom = "wrong data" if causes else None
    return Result(
        case, "default", False, verdict, defect, "", symptom, "", frozenset(causes), symptoms=symptoms
    )


RED, GREEN, OTHER = result("own", "fail", "bug"), result("own", "pass"), result("other", "pass")


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        ([RED, OTHER], [GREEN, OTHER], ""),
        ([RED, OTHER], [GREEN, result("other", "fail", "race")], ""),
        ([GREEN], [GREEN], "was not red before"),
        ([RED], [RED], "is still red"),
        ([RED], [result("own", "unsupported")], "none of its 1 red results now passes"),
        ([RED, OTHER], [GREEN, result("other", "fail", "crash: new")], "1 result turned red"),
        ([RED, OTHER], [GREEN, result("other", "broken")], "1 result can no longer be tested"),
        ([RED, OTHER], [GREEN], "1 result can no longer be tested"),
        ([RED, result("other", "hazard", "mild")], [GREEN, result("other", "fail", "mild")], "turned red"),
        (
            [RED, result("other", "fail", "loud", symptoms=("warning",))],
            [GREEN, result("other", "fail", "loud")],
            "loud still gives wrong data, and now without its warning",
        ),
    ],
)
def test_only_red_to_green_without_a_regression_is_accepted(before, after, complaint):
    changes = compare(before, after, races={"race"})
    found = " ".join(objections([target_of("bug", changes)], changes, ["libmpi.so"]))
    assert complaint in found
    assert bool(found) == bool(complaint)
    assert "loaded no code" in objections([target_of("bug", changes)], changes, [])[0]


def test_a_patch_that_need_fix_nothing_may_still_break_nothing():
    assert objections([], compare([OTHER], [OTHER], races=set()), [], must_fix=False) == []
    broken = compare([OTHER], [result("other", "fail", "crash: new")], races=set())
    assert objections([], broken, ["libmpi.so"], must_fix=False) == ["1 result turned red"]


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ([RED, OTHER], 1),
        ([GREEN, result("other", "fail", "known")], 0),
        ([GREEN, result("other", "fail", "crash: new")], 125),
        ([result("own", "unsupported")], 125),
    ],
)
def test_bisecting_skips_what_it_cannot_tell(results, status):
    assert bisect_status("bug", results) == status


def test_a_first_build_resumes_and_leaves_the_users_tree_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path / "cache"))
    tree, mended = tmp_path / "tree", tmp_path / "mended"
    tree.mkdir()
    (tree / "configure").write_text(f"#!/bin/sh\necho once >>{tmp_path}/configured\n")
    (tree / "configure").chmod(0o755)
    (tree / "Makefile").write_text(
        f"all:\n\t@test -e {mended} || ! echo 'a.c:7: error: no'\ninstall:\n\ttouch done\n"
    )
    said = []
    build = WholeBuild(Source(tree, Release("openmpi", "Open MPI", "4.1.4"), "", "1"), [], said.append)
    with pytest.raises(Refusal, match=r"make failed; from .*build\.log:\na\.c:7: error: no"):
        build.build_unpatched()
    mended.touch()
    build.build_unpatched()
    assert [line.split()[0] for line in said] == ["Building", "Resuming"]
    assert (tmp_path / "configured").read_text() == "once\n"
    assert (build.directory / "clean/tree/done").exists()
    assert sorted(path.name for path in tree.iterdir()) == ["Makefile", "configure"]


def test_a_failed_link_names_the_library_that_is_missing(tmp_path):
    script = "echo '/usr/bin/ld: cannot find -lpsm2'; seq 20; echo 'collect2: error: ld returned 1'; exit 1"
    with pytest.raises(Refusal, match="cannot find -lpsm2"):
        run_step("make", ["sh", "-c", script], tmp_path, tmp_path / "log")


def test_installing_a_patched_build_leaves_the_times_of_unchanged_files(tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(whole_build, "find_installation", lambda prefix: None)
    tree, copies = tmp_path / "tree", tmp_path / "copies"
    for folder, text in ((tree, "old"), (copies, "new")):
        folder.mkdir()
        (folder / "inside.h").write_text(text)
    (tree / "configure").write_text("#!/bin/sh\n")
    (tree / "configure").chmod(0o755)
    (tree / "Makefile").write_text(
        "all:\ninstall:\n\tmkdir -p ../prefix; cp inside.h ../prefix; echo same >../prefix/mpi.h\n"
    )
    build = WholeBuild(Source(tree, Release("openmpi", "Open MPI", "4.1.4"), "", "1"), [], print)
    build.build_unpatched()
    (tmp_path / "build").mkdir()
    build.build_patched(copies, ["inside.h"], tmp_path)
    before, after = build.directory / "clean/prefix", build.directory / "patched"
    assert (after / "inside.h").read_text() == "new"
    assert (after / "mpi.h").stat().st_mtime_ns == (before / "mpi.h").stat().st_mtime_ns


@pytest.mark.parametrize(("names", "offered"), [(["sm"], ["mca_btl_sm.so"]), (["sm", "self"], [])])
def test_components_are_offered_only_if_they_hold_the_whole_patch(names, offered, tmp_path, monkeypatch):
    monkeypatch.setenv("RMAGUARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(whole_build, "find_installation", lambda prefix: None)
    tree, copies = tmp_path / "tree", tmp_path / "copies"
    for folder, text in ((tree, "old"), (copies, "new")):
        for name in ("sm", "self"):
            (folder / "opal/mca/btl" / name).mkdir(parents=True)
            (folder / "opal/mca/btl" / name / "a.c").write_text(text)
    (tree / "configure").write_text("#!/bin/sh\n")
    (tree / "configure").chmod(0o755)
    (tree / "Makefile").write_text(
        "all all-am:\ninstall install-am:\n\tmkdir -p ../prefix; cd opal/mca/btl; "
        "cp sm/a.c ../../../../prefix/mca_btl_sm.so; cp self/a.c ../../../../prefix/libopen-pal.so\n"
    )
    build = WholeBuild(Source(tree, Release("openmpi", "Open MPI", "5.0.7"), "", "1"), [], print)
    build.build_unpatched()
    (tmp_path / "build").mkdir()
    sides = build.build_patched(copies, [f"opal/mca/btl/{name}/a.c" for name in names], tmp_path)
    assert [path.name for path in sides.components()] == offered


def test_a_component_of_open_mpi_5_is_not_offered_through_the_search_path(tmp_path):
    installation = Installation(
        Release("openmpi", "Open MPI", "5.0.7"), tmp_path / "mpicc", tmp_path / "mpirun"
    )
    advice = how_to_use([tmp_path / "mca_osc_sm.so"], installation, is_sites=False)
    assert advice.endswith(f"cp --remove-destination {tmp_path}/*.so SITE_PREFIX/lib/openmpi")
    assert "component_path" not in advice


def test_each_patch_of_the_project_says_what_it_is_for(catalogue):
    paths = sorted((ROOT / "patches").rglob("*.patch"))
    listing = rmaguard("patch", "list").stdout
    assert len(paths) >= 12
    patches = read_patches(paths)
    for patch in patches:
        later = (other for other in patches if other.path.parent == patch.path.parent)
        assert patch.defects or any(patch.name in other.trailers("Needs") for other in later)
        assert set(patch.defects) <= {defect.name for defect in catalogue}
        assert set(patch.trailers("Needs")) <= {other.name for other in patches}
        assert all(patch.trailers(key) for key in ("Rmaguard-Case", "Validated-on", "Upstream-fix"))
        assert any(patch.path.parent.name in source for source in patch.trailers("Validated-on"))
        assert (b" a/src/" in patch.content) == (patch.path.parts[-3] == "mpich"), patch.path
        assert patch.path.name in listing
        assert patch.content.count(b"\n") < LONGEST_PATCH


@pytest.mark.parametrize("series", all_series(), ids=lambda series: series.name)
def test_a_patch_names_its_defects_that_were_measured_only_with_full(series):
    build = f"{series.parent.name}-{series.name}."
    rows = [row for row in MEASURED if any(build in name for name in row.builds)]
    only_full = {row.defect for row in rows} - {row.defect for row in rows if not row.full}
    for patch in messages_of(series):
        assert only_full & set(patch.defects) <= set(patch.needs_full) <= set(patch.defects), patch.name
        assert " ".join(patch.trailers("Needs-full")).replace(",", " ").split() == patch.needs_full, (
            patch.name
        )


def test_a_needs_full_line_that_names_no_defect_holds_for_all_of_the_patch():
    messages = ("a", "b, c\nNeeds-full: yes")
    patches = [Patch(Path(), "", f"Rmaguard-Defect: {message}".encode(), b"") for message in messages]
    assert expected_of(patches, Request())[0] == ["a"]
    assert expected_of(patches, Request(full=True))[0] == ["a", "b", "c"]


def test_a_series_expects_no_fix_that_this_run_cannot_show():
    messages = ("a, b\nNeeds-full: b", "c\nNeeds-setup: NFS", "d\nNeeds-hosts: 2")
    patches = [Patch(Path(), "", f"Rmaguard-Defect: {message}".encode(), b"") for message in messages]
    expected, left_out = expected_of(patches, Request())
    assert (expected, [line[-1] for line in left_out]) == (["a"], ["d", "b", "c"])
    assert expected_of(patches, Request(full=True))[0] == ["a", "b"]
