"""Answers "is my job affected?" from what the shim has counted in it, as text and as JSON."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from rmaguard.catalogue.defects import EFFECTS, Catalogue, Defect
from rmaguard.guard.exposures import Count, Exposure
from rmaguard.guard.selection import ENABLE, cures_by_name, names_in
from rmaguard.system.terminal import printable
from rmaguard.system.tools import answer_of

FORMAT = 1
QUESTION = "Are my results wrong?"
UNSEEN = (
    "Observing cannot see unknown defects, races that did not happen this time, "
    "or the calls that other input would make."
)
# By the worst effect, and then as the heading of a lesser one.
ANSWERS = {
    "suspect": "They may be: this job made calls that {mpi} gets wrong.",
    "stopped": "Not from these, but this job made calls that can make {mpi} hang, crash or fail.",
    "safe": "Not from these: the defects of {mpi} that this job met leave its data alone.",
    "cured": "Not from these: this job made calls that {mpi} gets wrong, and the guard cured them.",
}
HEADINGS = {
    "stopped": "These can make it hang, crash or fail:",
    "safe": "These leave its data alone:",
    "cured": "The guard cured these:",
}
GRADES = (*EFFECTS, "cured")


@dataclass(frozen=True)
class Met:
    exposure: Exposure
    defect: Defect

    @property
    def grade(self) -> str:
        return "cured" if self.exposure.first.is_cured else self.defect.effect

    @property
    def extent(self) -> str:
        calls, ranks, size = self.exposure.calls, len(self.exposure.ranks), self.exposure.first.ranks
        where = f" on {ranks} of {size} ranks" if size else f" on {ranks} rank{'s' * (ranks != 1)}"
        return f"{calls:,} call{'s' * (calls != 1)}{where * bool(ranks) * (size != 1)}"


def worst_first(
    exposures: Sequence[Exposure], catalogue: Catalogue, has_lost_data: bool = False
) -> list[Met]:
    """A defect does not count as cured while some of its calls were not."""
    uncured = {e.first.defect for e in exposures if not e.first.is_cured}
    exposures = [
        e for e in exposures if not (e.first.is_cured and (has_lost_data or e.first.defect in uncured))
    ]
    defects = {defect.name: defect for defect in catalogue}
    met = [Met(e, defects[e.first.defect]) for e in exposures if e.first.defect in defects]
    return sorted(met, key=lambda one: (GRADES.index(one.grade), -one.exposure.calls, one.defect.name))


def caller_of(count: Count) -> str:
    """As in "add_forces (forces.c:88)", or as much of that as the program's symbols tell."""
    path, _, address = count.site.rpartition("+")
    if not address:
        return ""
    path = path or count.executable
    answer = answer_of(Path("addr2line"), "--functions", "--demangle", f"--exe={path}", address)
    function, place = [*answer.splitlines(), "", ""][:2]
    line = re.match(r"(?:.*/)?([^?/]+:[1-9][0-9]*)", place)
    where = line[1] if line else f"{os.path.basename(path)}+{address}"
    return f"{function} ({where})" if place and function != "??" else where


def is_curable(defect: Defect) -> bool:
    return not all(cure.only_tells for cure in cures_by_name(defect))


@dataclass(frozen=True)
class JobReport:
    """`options` are those of `run` that name the MPI. `gap` says what was not observed, if anything.

    `damaged_file` is one that lacked data when a rank exited. Nothing in such a job is called cured.
    """

    mpi: str
    options: Sequence[str]
    command: Sequence[str]
    status: int
    met: Sequence[Met]
    gap: str
    is_guarded: bool = False
    damaged_file: str = ""

    @property
    def uncured(self) -> list[Defect]:
        return [one.defect for one in self.met if one.grade != "cured"]

    @property
    def cure(self) -> str:
        """The command that cures all that the job met and that can be cured, or ""."""
        names = []
        for defect in filter(is_curable, [] if self.is_guarded else self.uncured):
            # An opt-in mend goes further than a partial one beside it.
            opt_in = {name for cure in defect.cures for name in names_in(cure.settings.get(ENABLE, ""))}
            names += [defect.name, *sorted(opt_in if any(cure.is_partial for cure in defect.cures) else ())]
        words = ["rmaguard", "run", *self.options, "--only", ",".join(names), "--", *self.command]
        return shlex.join(words) if names else ""

    def _lines(self) -> Iterator[str]:
        if not self.met and self.damaged_file:
            yield f"{QUESTION} Yes: data is missing from {self.damaged_file}."
            return
        if not self.met:
            answer = f"No call of this job met a known defect of {self.mpi}. {UNSEEN}"
            yield f"{QUESTION} Observing cannot tell: {self.gap}." if self.gap else f"{QUESTION} {answer}"
            return
        names, extents = (max(map(len, c)) for c in zip(*((m.defect.name, m.extent) for m in self.met)))
        lost = self.damaged_file and f"Yes: data is missing from {self.damaged_file}."
        yield f"{QUESTION} {lost or ANSWERS[self.met[0].grade].format(mpi=self.mpi)}"
        for grade, group in groupby(self.met, lambda one: one.grade):
            yield from [HEADINGS[grade]] if grade != self.met[0].grade else []
            for one in group:
                yield f"  {one.defect.name:<{names}}   {one.extent:<{extents}}   {one.exposure.first.call}"
                if caller := caller_of(one.exposure.first):
                    yield f"  {'':<{names}}   first from {caller}"
        if self.cure:
            yield f"  To cure just {'this' if len(self.uncured) == 1 else 'these'}:  {self.cure}"
        for defect in self.uncured:
            for cure in defect.cures if self.cure else ():
                if ENABLE in cure.settings or (cure in cures_by_name(defect) and not cure.automatic):
                    yield f"  The risk of its cure for {defect.name}: {cure.risk or 'none is known.'}"
                if cure.is_partial and not cure.only_tells and cure.text:
                    yield f"  The cure for {defect.name} is not whole. {cure.text}"
            if not is_curable(defect):
                yield f"  Nothing in rmaguard cures {defect.name}: see `rmaguard explain {defect.name}`."
        if self.gap:
            yield f"  There may be more: {self.gap}."

    def as_text(self) -> str:
        return "".join(f"{printable(line)}\n" for line in self._lines())

    def as_document(self) -> dict[str, Any]:
        exposures = [
            {
                "defect": one.defect.name,
                "title": one.defect.title,
                "effect": one.defect.effect,
                "cured": one.exposure.first.is_cured,
                "calls": one.exposure.calls,
                "ranks": one.exposure.ranks,
                "first_call": one.exposure.first.call,
                "first_from": caller_of(one.exposure.first) or None,
                "executable": one.exposure.first.executable,
            }
            for one in self.met
        ]
        return {
            "format": FORMAT,
            "mpi": self.mpi,
            "command": list(self.command),
            "status": self.status,
            "not_observed": self.gap or None,
            "exposures": exposures,
            "cure": self.cure or None,
        }
