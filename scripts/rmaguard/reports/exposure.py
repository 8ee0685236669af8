"""Answers "is my job affected?" from what the shim has counted in it, as text and as JSON."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from rmaguard.catalogue.defects import EFFECTS, Catalogue, Defect
from rmaguard.guard.exposures import Exposure
from rmaguard.guard.selection import ENABLE, names_in
from rmaguard.reports.callers import place_of
from rmaguard.reports.ending import JobEnding
from rmaguard.system.terminal import printable

FORMAT = 1
QUESTION = "Are my results wrong?"
UNSEEN = (
    "Observing cannot see unknown defects, races that did not happen this time, "
    "or the calls that other input would make."
)
# By the worst effect, and then as the heading of a lesser one.
ANSWERS = {
    "wrong": "Yes, as far as they rest on these calls: {mpi} was seen to get them wrong.",
    "suspect": "They could be: with other values or timing {mpi} gets these calls wrong.",
    "stopped": "Not from these, but this job made calls that can make {mpi} hang, crash or fail.",
    "safe": "Not from these: the defects of {mpi} that this job met leave its data alone.",
    "cured": "Not from these: this job made calls that {mpi} gets wrong, and the guard cured them.",
}
HEADINGS = {
    "wrong": "These were seen to go wrong:",
    "suspect": "These could make them wrong:",
    "stopped": "These can make it hang, crash or fail:",
    "safe": "These leave its data alone:",
    "cured": "The guard cured these:",
}
GRADES = ("wrong", *EFFECTS, "cured")


@dataclass(frozen=True)
class Met:
    exposure: Exposure
    defect: Defect

    @property
    def grade(self) -> str:
        first, effect = self.exposure.first, self.defect.effect
        return "cured" if first.is_cured else "wrong" if first.is_seen and effect == "suspect" else effect

    @property
    def certainty(self) -> str:
        return "seen" if self.exposure.first.is_seen else "could"

    @property
    def row(self) -> str:
        verdict = "seen to go wrong" if self.exposure.first.is_seen else "could go wrong"
        return f"{verdict}   {self.extent}   {self.exposure.first.call}"

    def details(self) -> Iterator[str]:
        own, through = place_of(self.exposure.first)
        if self.exposure.first.subject:
            yield f"in {self.exposure.first.subject}"
        if own or through:
            yield f"first{own and f' from {own}'}{' through ' * bool(through)}{' and '.join(through)}"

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


def is_curable(defect: Defect) -> bool:
    return not all(cure.only_tells for cure in defect.named_cures)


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
    ending: JobEnding = field(default_factory=JobEnding)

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

    def _answer(self) -> str:
        if self.damaged_file:
            return f"Yes: data is missing from {self.damaged_file}."
        if self.met and (self.met[0].grade in ("wrong", "suspect") or not self.ending.how):
            return ANSWERS[self.met[0].grade].format(mpi=self.mpi)
        if self.ending.how:
            return f"They may be incomplete: the job {self.ending.how}."
        if self.gap:
            return f"Observing cannot tell: {self.gap}."
        return f"No call of this job met a known defect of {self.mpi}. {UNSEEN}"

    def _lines(self) -> Iterator[str]:
        yield f"{QUESTION} {(answer := self._answer())}"
        yield from self._alarms(answer)
        if self.ending.how:
            yield from [f"  The job {self.ending.how}."] * (self.ending.how not in answer)
            yield from (f"  {line}" for line in self.ending.explanation())
        if self.gap and self.gap not in answer:
            yield f"  There may be more: {self.gap}."

    def _alarms(self, answer: str) -> Iterator[str]:
        width = max((len(one.defect.name) for one in self.met), default=0)
        for grade, group in groupby(self.met, lambda one: one.grade):
            yield from [HEADINGS[grade]] if answer != ANSWERS[grade].format(mpi=self.mpi) else []
            for one in group:
                yield f"  {one.defect.name:<{width}}   {one.row}"
                yield from (f"  {'':<{width}}   {detail}" for detail in one.details())
        if self.cure:
            yield f"  To cure just {'this' if len(self.uncured) == 1 else 'these'}:  {self.cure}"
        for defect in self.uncured:
            for cure in defect.cures if self.cure else ():
                if ENABLE in cure.settings or (cure in defect.named_cures and not cure.automatic):
                    yield f"  The risk of its cure for {defect.name}: {cure.risk or 'none is known.'}"
                if cure.is_partial and not cure.only_tells and cure.text:
                    yield f"  The cure for {defect.name} is not whole. {cure.text}"
            if not is_curable(defect):
                yield f"  Nothing in rmaguard cures {defect.name}: see `rmaguard explain {defect.name}`."

    def as_text(self) -> str:
        return "".join(f"{printable(line)}\n" for line in self._lines())

    def as_document(self) -> dict[str, Any]:
        exposures = [
            {
                "defect": one.defect.name,
                "title": one.defect.title,
                "effect": one.defect.effect,
                "cured": one.exposure.first.is_cured,
                "certainty": one.certainty,
                "subject": one.exposure.first.subject or None,
                "calls": one.exposure.calls,
                "ranks": one.exposure.ranks,
                "first_call": one.exposure.first.call,
                "first_from": own or None,
                "through": through,
                "executable": one.exposure.first.executable,
            }
            for one in self.met
            for own, through in [place_of(one.exposure.first)]
        ]
        return {
            "format": FORMAT,
            "mpi": self.mpi,
            "command": list(self.command),
            "status": self.status,
            "ended_badly": self.ending.how or None,
            "output_points_to": self.ending.causes,
            "not_observed": self.gap or None,
            "exposures": exposures,
            "cure": self.cure or None,
        }
