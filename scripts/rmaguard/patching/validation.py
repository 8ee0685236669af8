"""Runs the cases on both sides of a patch."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rmaguard.catalogue.cures import defect_files
from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.plan import PROBE
from rmaguard.checking.progress import Progress
from rmaguard.checking.result_writing import as_result_file
from rmaguard.checking.survey import Request, survey
from rmaguard.guard.saved_check import mpi_settings
from rmaguard.mpi.builds import CASE_FOLDERS, state_of
from rmaguard.patching.judgement import Target, objections, target_of
from rmaguard.patching.line_counts import LineCounts
from rmaguard.patching.patch_files import Patch
from rmaguard.patching.sides import Side, Sides
from rmaguard.results.comparison import Change, compare
from rmaguard.results.result_file import ResultFile, read_installations, write_document
from rmaguard.system.errors import Refusal
from rmaguard.system.memo import digest
from rmaguard.system.paths import PACKAGE, cache_root


@dataclass(frozen=True)
class Validation:
    """The outcome of validating a patch. `loaded` names the changed files that the patched job loaded."""

    before: ResultFile
    after: ResultFile
    changes: Sequence[Change]
    targets: Sequence[Target]
    loaded: Sequence[str]
    objections: Sequence[str]
    lines: LineCounts | None

    def as_document(self, patches: Sequence[Patch], method: str) -> dict[str, Any]:
        """The result file of the patched side, with the rest as its `validation`."""
        fields = {
            "accepted": not self.objections,
            "objections": self.objections,
            "defects": [{**vars(target), "fixed": target.is_fixed} for target in self.targets],
            "loaded": self.loaded,
            "lines": self.lines and vars(self.lines),
            "before": self.before.document,
            "patches": [str(patch.path) for patch in patches],
            "method": method,
        }
        return {**self.after.document, "validation": fields}


class Validator:
    def __init__(self, request: Request, catalogue: Catalogue, progress: Progress) -> None:
        self._request, self._catalogue, self._progress = request, catalogue, progress

    def _run(self, side: Side, request: Request, more: Mapping[str, str] | None = None) -> ResultFile:
        side.enter()
        settings = {**request.settings, **side.settings, **(more or {})}
        done = survey(side.installation, replace(request, settings=settings), self._catalogue, self._progress)
        return as_result_file(done)

    def _run_unpatched(self, side: Side, request: Request, defects: Sequence[str]) -> ResultFile:
        """The unpatched results, cached until the MPI, its settings or rmaguard itself changes."""
        if not side.identity:
            return self._run(side, request)
        state = state_of(CASE_FOLDERS, *sorted(PACKAGE.rglob("*.py")), *map(Path, defect_files()))
        name = digest(side.identity, request, mpi_settings(os.environ), state, os.uname().nodename)
        place = cache_root() / "sources" / "unpatched-results" / f"{name}.json"
        with suppress(Refusal):
            (saved,) = read_installations(place)
            # A race that did not show then may show now.
            if set(defects) <= {cause for result in saved.results for cause in result.causes}:
                self._progress.say("Taking the unpatched results from an earlier validation")
                return saved
        saved = self._run(side, request)
        place.parent.mkdir(exist_ok=True)
        write_document(place, saved.document)
        return saved

    def _code_loaded(self, side: Side, request: Request) -> dict[str, set[str]]:
        """The checksums of the files that one launch loads, by file name, as LD_DEBUG reports them."""
        with tempfile.TemporaryDirectory(prefix="loaded-", dir=cache_root()) as directory:
            self._run(side, request, {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{directory}/process"})
            account = b"".join(path.read_bytes() for path in Path(directory).iterdir())
        found: dict[str, set[str]] = {}
        started = re.findall(rb"(?m)(?:calling init|initialize program): (/.*)$", account)
        for path in {Path(os.fsdecode(name)).resolve() for name in set(started)}:
            if path.is_file() and not path.name.startswith("librmaguard"):
                found.setdefault(path.name, set()).add(hashlib.sha256(path.read_bytes()).hexdigest())
        return found

    def _patched_code_loaded(
        self, sides: Sides, changes: Sequence[Change], defects: Sequence[str]
    ) -> list[str]:
        examples = (c.old for c in changes if c.old and c.old.causes.intersection(defects))
        example = next(examples, None)
        request = replace(
            self._request,
            only=[f"^{re.escape(example.case if example else PROBE)}$"],
            configuration=example.configuration if example else "default",
        )
        before, after = (self._code_loaded(side, request) for side in (sides.before, sides.after))
        # A file that is also loaded in its unpatched form may not be the one that ran.
        return sorted(name for name, checksums in after.items() if checksums.isdisjoint(before.get(name, ())))

    def _lines(self, sides: Sides, request: Request, after: ResultFile) -> LineCounts | None:
        """A rank writes its counts as it exits, so a case that ends a launch loses the others' too."""
        ending = {result.case for result in after.results if result.symptom in ("crash", "error", "hang")}
        others = sorted({result.case for result in after.results if result.was_tested} - ending)
        if (lines := sides.lines()) and lines.missed and ending and others:
            self._progress.say("Counting lines, without the cases that end their launch")
            self._run(sides.after, replace(request, only=[f"^({'|'.join(map(re.escape, others))})$"]))
            return sides.lines()
        return lines

    def lines_executed(self, sides: Sides) -> LineCounts | None:
        """Runs the patched side alone. The counts add to those of earlier runs."""
        return self._lines(sides, self._request, self._run(sides.after, self._request))

    def _compare(
        self, sides: Sides, request: Request, title: str, defects: Sequence[str]
    ) -> tuple[ResultFile, ResultFile, list[Change]]:
        self._progress.say(f"{title}, without the patch")
        before = self._run_unpatched(sides.before, request, defects)
        self._progress.say(f"{title}, with the patch")
        after = self._run(sides.after, request)
        races = {d.name for d in self._catalogue if d.is_intermittent and d.name not in defects}
        return before, after, compare(before.results, after.results, races)

    def validate(self, sides: Sides, defects: Sequence[str], must_fix: bool = True) -> Validation:
        only = self._request.only
        whole = replace(self._request, only=sorted({*only, *defects}) if only else ())
        own = replace(self._request, only=sorted(defects))
        if defects and own != whole:
            *_, changes = self._compare(sides, own, "The defect's own cases", defects)
            for defect in defects:
                self._progress.say(f"First verdict: {target_of(defect, changes)}")
        before, after, changes = self._compare(sides, whole, "The cases", defects)
        self._progress.say("Asking the loader what ran")
        loaded = self._patched_code_loaded(sides, changes, defects)
        targets = [target_of(defect, changes) for defect in defects]
        against = objections(targets, changes, loaded, must_fix)
        return Validation(before, after, changes, targets, loaded, against, self._lines(sides, whole, after))
